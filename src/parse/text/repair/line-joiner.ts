const EVENT_START = /(?:\d\.\d{6,9}|\dus.):(?: |$)/;
const WHOLE_CALL = /graph_\w+: .*\| .*(?:[{};]|\*\/|\((?:\d+|ret=\S+)\))$/;
// It ends in the time, an arrow or the name of an event that always has a body, or it has a parenthesis open.
const UNFINISHED =
  /(?:(?:\d\.\d{6,9}|\dus.):|<-+|->|==>|,)$|\d: +(?!sys_enter_)[\w:]+:$|\([^()]*$|sched_switch:(?!.*(?:next_prio=|\]$))/;
// It starts with a field, an arrow or the rest of a list.
const GOES_ON = /^(?:\[?[A-Za-z_]\w*=|<-|-> |==> |\([\da-f]+, )/;
const NOT_A_TAIL = /^(?:$|#(?! \d)|=> |-{3}|```|cpus=\d+$|CPU:\d+ \[)/;
const TERMINAL_WIDTHS = [80, 100, 120, 132, 160];
const MAX_PIECES = 8;

interface Unjoined {
  text: string;
  readonly number: number;
  pieces: number;
  /** The length of its last piece, as it was in the input. */
  width: number;
}

/**
 * Puts wrapped event lines together again. Their first piece often looks like a whole event, so it waits for the next:
 *
 *     tool-61 [001] ...1 9.100010: crate_open <-
 *     crate_ioctl
 *
 * A wrapped line of function_graph never looks whole, and is left to the parser.
 */
export class LineJoiner {
  private waiting: Unjoined | null = null;
  private widest = 0;

  constructor(
    private readonly beginsRecord: (line: string) => boolean,
    private readonly emit: (line: string, number: number) => void,
  ) {}

  get isEmpty(): boolean {
    return this.waiting === null;
  }

  get looksWhole(): boolean {
    return this.waiting === null || !UNFINISHED.test(this.waiting.text.trimEnd());
  }

  push(line: string, number: number, width: number): void {
    this.widest = Math.max(this.widest, width);
    const isStart = EVENT_START.test(line);
    if (this.waiting !== null && !isStart && this.join(this.waiting, line, width)) return;
    this.release();
    if (isStart && !WHOLE_CALL.test(line)) this.waiting = { text: line, number, pieces: 1, width };
    else this.emit(line, number);
  }

  release(): void {
    const { waiting } = this;
    this.waiting = null;
    if (waiting !== null) this.emit(waiting.text, waiting.number);
  }

  private join(head: Unjoined, line: string, width: number): boolean {
    const [text, tail] = [head.text.trimEnd(), line.trim()];
    if (head.pieces === MAX_PIECES || NOT_A_TAIL.test(tail) || line.startsWith("\t") || WHOLE_CALL.test(text))
      return false;
    // A terminal breaks anywhere, at its last column. A mail program breaks at a space, and before column 80.
    // Without a bar, "50) x=1" is the end of "+0x450)", and no CPU.
    if (
      head.width === this.widest &&
      TERMINAL_WIDTHS.includes(head.width) &&
      (/^\d+\)[^|]*$/.test(line) || !this.beginsRecord(line))
    )
      head.text += line;
    // A break in the indentation has lost the depth.
    else if (text.endsWith("|")) return false;
    else if (
      text.includes("graph_")
        ? !/^\d+\) |^\w+: /.test(tail)
        : (UNFINISHED.test(text) || GOES_ON.test(tail)) && !/\d\) .*\|/.test(tail)
    ) {
      // The function tracer has no space after its arrow, but a return probe has.
      head.text = text + (/: [\w.]+(?:\(.*\))? <-$/.test(text) ? "" : " ") + tail;
    } else return false;
    head.pieces++;
    head.width = width;
    return true;
  }
}
