import { firstIndexWhere } from "../../base/search.ts";
import { type Call, restoredCall } from "../../model/call.ts";
import type { Entry, Exit } from "../../model/call-marks.ts";
import type { Note } from "../../model/note.ts";
import { HAS_RETVAL, type RecordBatch, timeIn } from "../../model/record-batch.ts";
import type { Fn, Symbols } from "../../model/symbols.ts";
import type { Task } from "../../model/task.ts";
import { RegisterValue, type Value } from "../../model/value.ts";

const BLOCK_BITS = 14;
const BLOCK_ROWS = 1 << BLOCK_BITS;
const FIRST_ROWS = 8;

const ENTRIES: readonly Entry[] = ["seen", "lost", "untraced", "inferred"];
const EXITS: readonly Exit[] = ["returned", "open", "lost", "elsewhere", "untraced"];
// The low five bits of a row's flags are its entry and its exit.
const [IS_NOTE, IS_IN_IRQ, IS_PARTIAL, HAS_START, HAS_REGISTER] = [32, 64, 128, 256, 512];

/** What few rows have. */
type Detail = Note | Pick<Call, "args" | "retval" | "caller" | "callerOffset">;

const orNaN = (ns: number | null): number => ns ?? Number.NaN;

/** 66 bytes a row, and 8 more where there are return values. NaN is an unknown time. */
class Block {
  readonly startNs: Float64Array;
  readonly endNs: Float64Array;
  readonly durationNs: Float64Array;
  readonly sleptNs: Float64Array;
  readonly offCpuNs: Float64Array;
  readonly irqNs: Float64Array;
  readonly fn: Int32Array;
  readonly comm: Int32Array;
  /** How many rows further on its subtree ends. */
  readonly size: Int32Array;
  readonly cpu: Int16Array;
  readonly depth: Int16Array;
  readonly flags: Int16Array;
  registers: Uint32Array | null;
  readonly details: Map<number, Detail>;

  constructor(rows: number, smaller?: Block) {
    const grown = <Column extends Float64Array | Int32Array | Int16Array>(
      column: Column,
      old: Column | undefined,
    ): Column => {
      if (old !== undefined) column.set(old);
      return column;
    };
    this.startNs = grown(new Float64Array(rows), smaller?.startNs);
    this.endNs = grown(new Float64Array(rows), smaller?.endNs);
    this.durationNs = grown(new Float64Array(rows), smaller?.durationNs);
    this.sleptNs = grown(new Float64Array(rows), smaller?.sleptNs);
    this.offCpuNs = grown(new Float64Array(rows), smaller?.offCpuNs);
    this.irqNs = grown(new Float64Array(rows), smaller?.irqNs);
    this.fn = grown(new Int32Array(rows), smaller?.fn);
    this.comm = grown(new Int32Array(rows), smaller?.comm);
    this.size = grown(new Int32Array(rows), smaller?.size);
    this.cpu = grown(new Int16Array(rows), smaller?.cpu);
    this.depth = grown(new Int16Array(rows), smaller?.depth);
    this.flags = grown(new Int16Array(rows), smaller?.flags);
    this.registers = smaller?.registers ? new Uint32Array(2 * rows) : null;
    this.registers?.set(smaller?.registers ?? []);
    this.details = smaller?.details ?? new Map();
  }

  setRegister(at: number, high: number, low: number): void {
    this.registers ??= new Uint32Array(2 * this.fn.length);
    this.registers[2 * at] = high;
    this.registers[2 * at + 1] = low;
  }
}

/** One task's calls and notes as columns, in the order of entry, so that a subtree is a range of rows. */
export class TaskCalls {
  length = 0;
  /** The rows that are in no call. */
  readonly roots: number[] = [];

  private readonly blocks = [new Block(FIRST_ROWS)];
  private readonly open: number[] = [];
  private lastComm: { readonly text: string | null; readonly id: number } = { text: null, id: -1 };

  constructor(
    readonly task: Task,
    private readonly symbols: Symbols,
  ) {}

  enter(): void {
    this.open.push(this.addRow());
  }

  leave(call: Call): void {
    const row = this.open.pop() as number;
    const [block, at] = [this.blockOf(row), row % BLOCK_ROWS];
    const { args, retval, caller, callerOffset } = call;
    if (call.comm !== this.lastComm.text) this.lastComm = { text: call.comm, id: this.symbols.wordId(call.comm) };
    block.startNs[at] = orNaN(call.placedStartNs);
    block.endNs[at] = orNaN(call.endNs);
    block.durationNs[at] = orNaN(call.durationNs);
    block.sleptNs[at] = orNaN(call.sleptNs);
    block.offCpuNs[at] = orNaN(call.offCpuNs);
    block.irqNs[at] = orNaN(call.irqNs);
    block.fn[at] = call.fn === null ? -1 : call.fn.id;
    block.comm[at] = this.lastComm.id;
    block.size[at] = this.length - row;
    block.cpu[at] = call.cpu ?? -1;
    block.depth[at] = call.depth;
    const isRegister = retval instanceof RegisterValue;
    const ends =
      call.entry === "seen" && call.exit === "returned"
        ? 0
        : ENTRIES.indexOf(call.entry) | (EXITS.indexOf(call.exit) << 2);
    block.flags[at] =
      ends |
      (call.inIrq ? IS_IN_IRQ : 0) |
      (call.partial ? IS_PARTIAL : 0) |
      (call.startNs === null ? 0 : HAS_START) |
      (isRegister ? HAS_REGISTER : 0);
    if (isRegister) block.setRegister(at, retval.high, retval.low);
    if (args !== null || caller !== null || (retval !== null && !isRegister))
      block.details.set(at, { args, retval, caller, callerOffset });
  }

  /** See `CallSink.leafRow`. */
  leafRow(batch: RecordBatch, from: number, inIrq: boolean): void {
    const row = this.addRow();
    const block = this.blockOf(row);
    const at = row % BLOCK_ROWS;
    const hasRegister = ((batch.flags[from] as number) & HAS_RETVAL) !== 0;
    block.startNs[at] = batch.timeNs[from] as number;
    block.endNs[at] = batch.leafEndNs[from] as number;
    block.durationNs[at] = batch.durationNs[from] as number;
    block.irqNs[at] = inIrq ? (batch.durationNs[from] as number) : 0;
    block.fn[at] = batch.fn[from] as number;
    block.comm[at] = batch.comm[from] as number;
    block.size[at] = 1;
    block.cpu[at] = batch.cpu[from] as number;
    block.depth[at] = batch.depth[from] as number;
    block.flags[at] = HAS_START | (inIrq ? IS_IN_IRQ : 0) | (hasRegister ? HAS_REGISTER : 0);
    if (hasRegister) block.setRegister(at, batch.retvalHigh[from] as number, batch.retvalLow[from] as number);
  }

  note(note: Note): void {
    const row = this.addRow();
    const [block, at] = [this.blockOf(row), row % BLOCK_ROWS];
    block.startNs[at] = orNaN(note.timeNs);
    block.durationNs[at] = Number.NaN;
    block.fn[at] = -1;
    block.size[at] = 1;
    block.flags[at] = IS_NOTE;
    block.details.set(at, { ...note, outer: null });
  }

  fnAt(row: number): Fn | null {
    return this.symbols.fnWithId(this.blockOf(row).fn[row % BLOCK_ROWS] as number);
  }

  /** The row after its subtree. */
  endOf(row: number): number {
    return row + (this.blockOf(row).size[row % BLOCK_ROWS] as number);
  }

  timeAt(column: "startNs" | "durationNs" | "sleptNs" | "offCpuNs", row: number): number | null {
    return timeIn(this.blockOf(row)[column], row % BLOCK_ROWS);
  }

  /** The duration, or the least that it can have been. */
  leastNs(row: number): number {
    return timeIn(this.blockOf(row).durationNs, row % BLOCK_ROWS) ?? this.childNs(row);
  }

  retvalAt(row: number): Value | null {
    const { registers, details } = this.blockOf(row);
    const at = row % BLOCK_ROWS;
    if (this.flagsAt(row) & HAS_REGISTER)
      return new RegisterValue(registers?.[2 * at] ?? 0, registers?.[2 * at + 1] ?? 0);
    const detail = details.size === 0 ? undefined : details.get(at);
    return detail !== undefined && "retval" in detail ? detail.retval : null;
  }

  commAt(row: number): string | null {
    return this.symbols.wordWithId(this.blockOf(row).comm[row % BLOCK_ROWS] as number) ?? this.task.comm;
  }

  isNote(row: number): boolean {
    return (this.flagsAt(row) & IS_NOTE) !== 0;
  }

  isInIrq(row: number): boolean {
    return (this.flagsAt(row) & IS_IN_IRQ) !== 0;
  }

  /** Says for each call of `fn` where it is. */
  forEachCallOf(fn: Fn, visit: (row: number) => void): void {
    for (const [index, block] of this.blocks.entries()) {
      const rows = block.fn.subarray(0, this.length - index * BLOCK_ROWS);
      for (let at = rows.indexOf(fn.id); at >= 0; at = rows.indexOf(fn.id, at + 1)) visit(index * BLOCK_ROWS + at);
    }
  }

  /** The rows that `row` is inside of, from the outermost. */
  ancestorsOf(row: number): number[] {
    const ancestors: number[] = [];
    let at = this.roots[firstIndexWhere(this.roots.length, (index) => (this.roots[index] as number) > row) - 1] ?? row;
    while (at < row) at = this.endOf(at) > row ? ancestors.push(at) && at + 1 : this.endOf(at);
    return ancestors;
  }

  noteAt(row: number): Note {
    return this.blockOf(row).details.get(row % BLOCK_ROWS) as Note;
  }

  callAt(row: number, outer: Call | null): Call {
    const [block, at, flags] = [this.blockOf(row), row % BLOCK_ROWS, this.flagsAt(row)];
    const [durationNs, childNs] = [timeIn(block.durationNs, at), this.childNs(row)];
    const partial = (flags & IS_PARTIAL) !== 0;
    const cpu = block.cpu[at] === -1 ? null : (block.cpu[at] as number);
    return restoredCall(this.task, {
      fn: this.fnAt(row),
      comm: this.symbols.wordWithId(block.comm[at] as number),
      depth: block.depth[at] as number,
      outer,
      entry: ENTRIES[flags & 3] as Entry,
      exit: EXITS[(flags >> 2) & 7] as Exit,
      cpu,
      startNs: flags & HAS_START ? timeIn(block.startNs, at) : null,
      endNs: timeIn(block.endNs, at),
      durationNs,
      childNs,
      selfNs: durationNs === null || partial ? null : Math.max(0, durationNs - childNs),
      sleptNs: timeIn(block.sleptNs, at),
      offCpuNs: timeIn(block.offCpuNs, at),
      irqNs: timeIn(block.irqNs, at),
      inIrq: (flags & IS_IN_IRQ) !== 0,
      partial,
      ...block.details.get(at),
      retval: this.retvalAt(row),
    });
  }

  private childNs(row: number): number {
    let ns = 0;
    for (let child = row + 1, end = this.endOf(row); child < end; child = this.endOf(child)) ns += this.leastNs(child);
    return ns;
  }

  private flagsAt(row: number): number {
    return this.blockOf(row).flags[row % BLOCK_ROWS] as number;
  }

  private blockOf(row: number): Block {
    return this.blocks[row >> BLOCK_BITS] as Block;
  }

  /** Most tasks have few calls, so the first block starts small. */
  private addRow(): number {
    const row = this.length++;
    const first = this.blocks[0] as Block;
    if (row === first.fn.length && row < BLOCK_ROWS) this.blocks[0] = new Block(2 * row, first);
    else if (row > 0 && row % BLOCK_ROWS === 0) this.blocks.push(new Block(BLOCK_ROWS));
    if (this.open.length === 0) this.roots.push(row);
    return row;
  }
}
