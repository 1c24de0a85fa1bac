import { isDiscontinuity, isGraphRecord, TraceRecord, UNKNOWN_DEPTH } from "../../../model/record.ts";
import type { RecordBatch } from "../../../model/record-batch.ts";
import type { RecordSink } from "../../../model/record-sink.ts";
import type { Fn, Symbols } from "../../../model/symbols.ts";

/** The kernel prints seven digits of a duration, so a call can look a little shorter than its children. */
const CUT_DIGITS = 1.00001;
/** Nobody edits more lines than this by hand. In a longer trace, a line that is out of place tells of a hole. */
const MAX_EXCERPT_RECORDS = 500;

interface OpenCall {
  readonly fn: Fn | null;
  childNs: number;
}

interface Correction {
  readonly record: TraceRecord;
  readonly depth: number;
}

/** The open calls of lines that are all of one task and CPU, as the braces count them. */
interface Block {
  readonly cpu: number | null;
  readonly pid: number | null;
  /** The depth of the outermost. */
  readonly depth: number;
  readonly open: OpenCall[];
  /** The lines that are out of place, and for which the braces have yet to balance. */
  suspects: Correction[];
  /** How many of the open calls were entered before those. */
  around: number;
}

/**
 * In an excerpt, an author may have moved some lines, to mark them or to fit a mail. Where the call around them still
 * closes in its place, and names and times fit, their depth is what the braces say:
 *
 *                 |  outer() {
 *     1.000 us    |          look_here();
 *     3.000 us    |  }
 */
export class ShiftedLines implements RecordSink {
  private block: Block | null = null;
  /** All that has come since the first line that was out of place. */
  private held: TraceRecord[] = [];
  private corrections: Correction[] = [];
  private records = 0;

  constructor(
    private readonly symbols: Symbols,
    private readonly next: RecordSink,
  ) {}

  record(record: TraceRecord): void {
    if (this.isPastExcerpt || !this.hold(record.copy())) this.next.record(record);
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    let unsent = from;
    for (let row = from; row < to && !this.isPastExcerpt; row++) {
      if (!this.hold(batch.read(row, this.symbols, new TraceRecord()))) continue;
      if (unsent < row) this.next.rows(batch, unsent, row);
      unsent = row + 1;
    }
    if (unsent < to) this.next.rows(batch, unsent, to);
  }

  flush(): void {
    this.release(this.corrections);
  }

  finish(): void {
    this.release(this.corrections);
  }

  private get isPastExcerpt(): boolean {
    return this.records > MAX_EXCERPT_RECORDS;
  }

  /** Says whether the record has to wait. */
  private hold(record: TraceRecord): boolean {
    this.records++;
    if (this.isPastExcerpt) this.release([]);
    else if (this.follow(record) || this.held.length > 0) this.held.push(record);
    return this.held.length > 0;
  }

  private release(corrections: readonly Correction[]): void {
    const { held } = this;
    for (const { record, depth } of corrections) record.depth = depth;
    [this.held, this.corrections] = [[], []];
    if (held.length > 0) this.block = null;
    for (const record of held) this.next.record(record);
  }

  /** Counts a line's brace, and says whether its indentation disagrees. */
  private follow(record: TraceRecord): boolean {
    const { kind, cpu, pid, fn, depth: printed } = record;
    if (isDiscontinuity(record) || kind === "switch") this.block = null;
    if (!isGraphRecord(record)) return false;
    const { block } = this;
    if (block?.pid !== pid || block.cpu !== cpu || record.marks !== null || printed === UNKNOWN_DEPTH)
      return this.begin(record);

    const call = kind === "exit" ? block.open.pop() : undefined;
    const depth = block.depth + block.open.length;
    if (depth !== printed && block.suspects.push({ record, depth }) === 1) block.around = block.open.length;
    // The kernel itself misplaces the lines of an interrupt or a preemption, and the nester knows how.
    const isKernelsDoing =
      block.suspects.length > 0 &&
      (fn?.role === "resumed" || (depth !== printed && (record.inIrq || fn?.role === "interrupt")));
    if (isKernelsDoing || (call !== undefined && !canClose(call, record))) return this.begin(record);

    const outer = block.open.at(-1);
    if (outer !== undefined) outer.childNs += record.durationNs ?? 0;
    if (kind === "entry") block.open.push({ fn, childNs: 0 });
    if (call !== undefined && block.open.length < block.around && depth === printed)
      this.corrections.push(...block.suspects.splice(0));
    block.around = Math.min(block.around, block.open.length);
    if (block.open.length === 0) this.block = null;
    return depth !== printed;
  }

  /** Gives up the count, and starts another if the line opens a call. */
  private begin({ kind, cpu, pid, fn, depth }: TraceRecord): false {
    this.block = kind === "entry" ? { cpu, pid, depth, open: [{ fn, childNs: 0 }], suspects: [], around: 0 } : null;
    return false;
  }
}

function canClose(call: OpenCall, { fn, durationNs }: TraceRecord): boolean {
  const hasOtherName = fn !== null && call.fn !== null && fn.name !== call.fn.name;
  return !hasOtherName && (durationNs === null || call.childNs <= durationNs * CUT_DIGITS);
}
