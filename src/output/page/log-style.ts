import { HAS_OTHER_RETVAL, HAS_START, HAS_TIMES, IS_NOTE } from "../../analysis/store/row-columns.ts";
import { endOfRow, flagsOfCall, flagsOfRow } from "../../analysis/store/row-flags.ts";
import { errnoInRegister } from "../../kernel/errno.ts";
import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { ENTRY, HAS_ARGS, HAS_CALLER, HAS_RETVAL, NONE } from "../../model/record-batch.ts";
import type { Subtree } from "../../model/subtree.ts";
import { PerTask } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { MAX_RUN_BYTES, type Style } from "../graph/style.ts";
import type { LineLog } from "./line-log.ts";
import { LEAST_CALL_BYTES, LoggedLine, writeEntry } from "./logged-line.ts";
import { notePieces } from "./pack-notes.ts";
import { CLOSE_LINE, LEAF_LINE, NOTE_LINE } from "./page-data.ts";

interface OpenCall {
  readonly fnId: number;
  /** The log's number of its entry, or NONE where that came too late. */
  readonly entry: number;
}

/** Writes the graph's lines for a LineLog. Once that has `mostBytes`, only the calls that are open get their last line. */
export class LogStyle implements Style {
  runCpu: number | null = null;
  readonly namesCpuOnEachLine = false;
  isCutShort = false;
  private readonly line = new LoggedLine();
  private readonly openCalls = new PerTask<OpenCall[]>(() => []);
  private comm: string | null = null;
  private commId = NONE;

  constructor(
    private readonly trace: Trace,
    private readonly log: LineLog,
    private readonly mostBytes: number,
  ) {}

  separator(): void {}
  heading(): void {}
  context(): void {}

  open(out: ByteBuffer, call: Call): void {
    const entry = this.hasRoom() ? this.log.addEntry() : NONE;
    this.openCalls.get(call.task).push({ fnId: call.fn?.id ?? NONE, entry });
    if (entry !== NONE) writeEntry(out, entry);
  }

  leaf(out: ByteBuffer, call: Call, level: number): void {
    if (this.hasRoom()) this.writeCall(out, LEAF_LINE, call, level);
  }

  close(out: ByteBuffer, call: Call, level: number): void {
    const open = this.openCalls.get(call.task);
    const { entry } = open.pop() as OpenCall;
    if (open.length === 0) this.openCalls.delete(call.task);
    if (entry === NONE) return;
    this.log.setDuration(entry, call.durationNs ?? Number.NaN);
    this.writeCall(out, CLOSE_LINE, call, level);
  }

  note(out: ByteBuffer, note: Note, level: number): void {
    if (!this.hasRoom()) return;
    const { line } = this;
    const [kind, name, text] = notePieces(note);
    this.begin(NOTE_LINE, note, level);
    line.flags = IS_NOTE | (note.timeNs === null ? 0 : HAS_TIMES);
    line.noteKind = 2 * kind + Number(note.inIrq);
    line.id = this.trace.symbols.wordId(name);
    line.text = this.log.texts.numberOf(text);
    line.startNs = note.timeNs ?? Number.NaN;
    line.durationNs = line.lateNs = line.netNs = line.netSelfNs = Number.NaN;
    line.children = line.childNs = 0;
    line.write(out);
  }

  writeRows(out: ByteBuffer, tree: Subtree, level: number): number {
    if (!this.hasRoom()) return tree.calls;
    if (this.trace.sources !== null || out.length + LEAST_CALL_BYTES * tree.calls > MAX_RUN_BYTES) return 0;
    const { batch, first, last } = tree;
    const { kind, next, matchingRow, durationNs, depth } = batch;
    const levelShift = level - (depth[first] as number);
    let lines = 0;
    for (let row = first; row <= last; row = next[row] as number, lines++) {
      const other = matchingRow[row] as number;
      if (kind[row] !== ENTRY) {
        this.writeRow(out, tree, other, levelShift);
      } else if (other !== next[row]) {
        const entry = this.log.addEntry();
        this.log.setDuration(entry, durationNs[other] as number);
        writeEntry(out, entry);
      }
    }
    return lines;
  }

  private hasRoom(): boolean {
    this.isCutShort ||= this.log.bytes > this.mostBytes;
    return !this.isCutShort;
  }

  private begin(kind: number, { comm, cpu }: Call | Note, level: number): void {
    const { line } = this;
    if (comm !== this.comm) this.commId = this.trace.symbols.wordId(comm);
    this.comm = comm;
    line.kind = kind;
    line.comm = this.commId;
    line.cpu = cpu ?? NONE;
    line.level = level;
    line.caller = line.parent = line.site = NONE;
  }

  private writeCall(out: ByteBuffer, kind: number, call: Call, level: number): void {
    const { line } = this;
    const { texts, sites } = this.log;
    const { args, retval, caller } = call;
    const around = this.openCalls.peek(call.task)?.at(-1);
    this.begin(kind, call, level);
    line.flags = flagsOfCall(call) | (retval === null ? 0 : HAS_OTHER_RETVAL);
    line.id = call.fn?.id ?? NONE;
    line.text = args === null ? NONE : texts.numberOfArguments(args);
    line.depth = call.depth;
    line.durationNs = call.durationNs ?? Number.NaN;
    line.children = call.children;
    line.childNs = call.childNs;
    line.netNs = call.netNs ?? Number.NaN;
    line.netSelfNs = call.netSelfNs ?? Number.NaN;
    line.sleptNs = call.sleptNs ?? Number.NaN;
    line.offCpuNs = call.offCpuNs ?? Number.NaN;
    line.irqNs = call.irqNs ?? Number.NaN;
    line.startNs = call.placedStartNs ?? Number.NaN;
    line.lateNs = (call.endNs ?? Number.NaN) - line.startNs - call.leastNs;
    if (retval !== null) {
      line.result = texts.numberOf(retval.text);
      line.errno = retval.errno ?? 0;
    }
    if (caller !== null && caller.id !== around?.fnId) line.caller = caller.id;
    if (around === undefined) line.parent = call.parent?.id ?? NONE;
    if (this.trace.sources !== null) line.site = sites.idOf(call, this.trace.sources);
    line.write(out);
  }

  /** Writes the last line of the call that begins at `row`. A subtree is always inside a call that is drawn. */
  private writeRow(out: ByteBuffer, tree: Subtree, row: number, levelShift: number): void {
    const { line } = this;
    const { batch } = tree;
    const end = batch.matchingRow[row] as number;
    const bits = batch.flags[row] as number;
    const endNs = endOfRow(batch, row);
    const durationNs = batch.durationNs[end] as number;
    const netNs = batch.netNs[row] as number;
    line.children = batch.children[row] as number;
    line.kind = line.children === 0 ? LEAF_LINE : CLOSE_LINE;
    line.flags = flagsOfRow(tree, row);
    line.id = batch.fn[row] as number;
    line.text = bits & HAS_ARGS ? this.log.texts.numberOfArgumentsIn(batch, row) : NONE;
    line.comm = batch.comm[row] as number;
    line.cpu = tree.cpu;
    line.depth = batch.depth[row] as number;
    line.level = line.depth + levelShift;
    line.durationNs = durationNs;
    line.childNs = batch.childNs[row] as number;
    line.netNs = netNs === NONE ? Number.NaN : netNs;
    line.netSelfNs = netNs === NONE ? Number.NaN : (batch.netSelfNs[row] as number);
    line.caller = line.parent = line.site = NONE;
    line.startNs = line.flags & HAS_START ? (batch.timeNs[row] as number) : endNs - durationNs;
    line.lateNs = endNs - line.startNs - durationNs;
    if ((batch.flags[end] as number) & HAS_RETVAL) this.setResult(tree, end);
    if (bits & HAS_CALLER && row === tree.first) this.setCaller(tree);
    line.write(out);
  }

  private setResult({ batch }: Subtree, row: number): void {
    const { line } = this;
    const high = batch.retvalHigh[row] as number;
    const low = batch.retvalLow[row] as number;
    line.flags |= HAS_OTHER_RETVAL;
    line.result = this.log.texts.numberOfRegister(high, low);
    line.errno = errnoInRegister(high >>> 0, low >>> 0) ?? 0;
  }

  /** The other calls of a subtree have no caller but the call around them. */
  private setCaller({ batch, first, task }: Subtree): void {
    const caller = batch.caller[first] as number;
    if (caller !== this.openCalls.peek(task)?.at(-1)?.fnId) this.line.caller = caller;
  }
}
