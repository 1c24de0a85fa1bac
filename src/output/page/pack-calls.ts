// Writes the lines of the graph into blocks. page/unpack-calls.ts reads each column in the same order.

import { HAS_OTHER_RETVAL, HAS_SPLIT, HAS_TIMES } from "../../analysis/store/row-columns.ts";
import { NONE } from "../../model/record-batch.ts";
import type { Symbols } from "../../model/symbols.ts";
import type { Task } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { CallBlock } from "./call-block.ts";
import { DeflatedBlocks } from "./deflated.ts";
import { LastRow, NO_CHILDREN, type OpenRow, TracerCosts } from "./expected.ts";
import type { LineLog } from "./line-log.ts";
import { LoggedLine } from "./logged-line.ts";
import {
  CLOSE_LINE,
  ENDS_LATE,
  ENTRY_LINE,
  HAS_CALLERS,
  HAS_DURATION,
  HAS_END,
  HAS_NET,
  HAS_NET_SELF,
  HAS_NEW_PLACE,
  IS_EXACT,
  NOTE_LINE,
  SEPARATOR_LINE,
  TICK_NS,
} from "./page-data.ts";
import { SizeSample } from "./page-size.ts";
import { SourceSites } from "./source-sites.ts";

class PackedTask extends LastRow {
  /** Its place among the tasks of the page, or NONE while it has no line. */
  index = NONE;
  rows = 0;
  /** How deep it is in a call that is left out. */
  skipped = 0;

  constructor(readonly task: Task) {
    super();
  }
}

interface CallLimits {
  /** Shorter calls are left out. */
  readonly leastNs: number;
  readonly rows: number;
  /** Says, of the size that the first rows have come to, whether to give up. */
  isTooLarge(sample: SizeSample): boolean;
}

/** One try to pack the log. */
export class CallPacker {
  readonly blocks = new DeflatedBlocks();
  readonly sites: SourceSites;
  /** The tasks that have a line, in the order of their first. */
  readonly tasks: PackedTask[] = [];
  rows = 0;
  lines = 0;
  /** The limit on rows was met before the last line. */
  isCutShort = false;
  /** It was too large, by what `sample` shows. */
  isGivenUp = false;
  readonly sample = new SizeSample();
  private readonly symbols: Symbols;
  private readonly block: CallBlock;
  private deflating: Promise<void> | null = null;
  private rowsInBlocks = 0;
  private readonly line = new LoggedLine();
  private readonly costs = new TracerCosts();
  /** By the kind of line, the parts of the last one. */
  private readonly lastParts = new Int32Array(SEPARATOR_LINE);
  /** By their numbers in the log. */
  private readonly allTasks: PackedTask[] = [];
  /** The run that is being read. It gets its separator with its first line, so none if it has only short calls. */
  private runTask!: PackedTask;
  private runCpu = NONE;
  private runComm = NONE;
  private isSeparated = true;
  private separated: { readonly task: PackedTask; readonly cpu: number } | null = null;

  constructor(
    trace: Trace,
    private readonly log: LineLog,
    private readonly limits: CallLimits,
  ) {
    this.symbols = trace.symbols;
    this.sites = new SourceSites(trace, log.sites);
    this.block = new CallBlock(trace.symbols, log.texts);
  }

  async pack(): Promise<void> {
    for (const piece of this.log.pieces()) {
      for (let at = this.packLines(piece, 0); at < piece.byteLength; at = this.packLines(piece, at)) {
        await this.endBlock();
        if (this.isGivenUp) return;
      }
    }
    await this.deflating;
    await this.blocks.addInBackground(this.block.end());
  }

  /** Packs until the block is full, and gives the offset that it has come to. */
  private packLines(piece: DataView, from: number): number {
    const { line, block } = this;
    const end = piece.byteLength;
    let at = from;
    while (at < end && !block.isFull) {
      at = line.read(piece, at);
      if (line.kind === SEPARATOR_LINE) this.beginRun();
      else if (this.isKept()) this.packLine();
    }
    return at;
  }

  /** A block is deflated while the next is packed, so the size that is known lags by one. */
  private async endBlock(): Promise<void> {
    await this.deflating;
    this.sample.grow(this.rowsInBlocks, this.blocks.bytes);
    this.isGivenUp = this.limits.isTooLarge(this.sample);
    if (this.isGivenUp) return;
    this.deflating = this.blocks.addInBackground(this.block.end());
    this.rowsInBlocks = this.rows;
  }

  private beginRun(): void {
    const { id, cpu, comm } = this.line;
    this.runTask = this.allTasks[id] ??= new PackedTask(this.log.taskWithNumber(id));
    this.runCpu = cpu;
    this.runComm = comm;
    this.isSeparated = false;
  }

  /** A call that is left out takes all that is in it along. One that has begun in the page also ends there. */
  private isKept(): boolean {
    const { line, limits, runTask: task } = this;
    const { kind } = line;
    if (kind === CLOSE_LINE) {
      if (task.skipped === 0) return true;
      task.skipped--;
      return false;
    }
    const durationNs = kind === ENTRY_LINE ? this.log.durationOf(line.id) : line.durationNs;
    if (task.skipped === 0 && !(durationNs < limits.leastNs)) {
      if (this.rows < limits.rows) return true;
      this.isCutShort = true;
    }
    if (kind === ENTRY_LINE) task.skipped++;
    return false;
  }

  private packLine(): void {
    const { line, runTask: task } = this;
    const { kind } = line;
    if (!this.isSeparated) this.separate();
    this.block.columns.line.put(kind);
    this.lines++;
    if (kind !== CLOSE_LINE) {
      this.rows++;
      task.rows++;
    }
    if (kind === ENTRY_LINE) {
      task.enter();
      return;
    }
    const own = kind === CLOSE_LINE ? task.leave() : NO_CHILDREN;
    const parts = this.packPlaceAndStart(own);
    if (kind === NOTE_LINE) {
      this.packNote();
    } else {
      this.packTexts(parts);
      this.packTimes(own, parts);
    }
  }

  private separate(): void {
    const { runTask: task, runCpu: cpu, separated } = this;
    const { columns, names } = this.block;
    this.isSeparated = true;
    if (task === separated?.task && cpu === separated.cpu) return;
    if (task.index === NONE) task.index = this.tasks.push(task) - 1;
    columns.line.put(SEPARATOR_LINE);
    for (const number of [task.index, cpu, names.numberOf(this.symbols.wordWithId(this.runComm))])
      columns.task.put(number);
    this.separated = { task, cpu };
    this.lines++;
  }

  /** Gives the line's parts. */
  private packPlaceAndStart(own: OpenRow): number {
    const { line, lastParts, runTask: task } = this;
    const { columns } = this.block;
    const { kind, flags, startNs } = line;
    const extraLevel = line.level - task.openCount;
    const extraDepth = kind === NOTE_LINE ? task.extraDepth : line.depth - line.level;
    const isInPlace =
      line.comm === task.comm &&
      line.cpu === task.cpu &&
      extraLevel === task.extraLevel &&
      extraDepth === task.extraDepth;
    const parts = partsOf(line) | (isInPlace ? 0 : HAS_NEW_PLACE);
    columns.flags.put(flags ^ task.flags);
    columns.parts.putRare(parts ^ (lastParts[kind] as number));
    task.flags = flags;
    lastParts[kind] = parts;
    if (!isInPlace) this.packPlace(extraLevel, extraDepth);
    if (flags & HAS_TIMES) {
      const start = parts & IS_EXACT ? startNs : startNs / TICK_NS;
      columns.start.put(own.gapSign * (start - task.expectedStart(own, parts)));
      task.timeNs = startNs;
    }
    return parts;
  }

  private packPlace(extraLevel: number, extraDepth: number): void {
    const { line, runTask: task } = this;
    const { columns, names } = this.block;
    const comm = names.numberOf(this.symbols.wordWithId(line.comm) ?? task.task.comm);
    for (const number of [comm, line.cpu, extraLevel, extraDepth]) columns.place.put(number);
    task.comm = line.comm;
    task.cpu = line.cpu;
    task.extraLevel = extraLevel;
    task.extraDepth = extraDepth;
  }

  private packNote(): void {
    const { line } = this;
    const { columns, names, keptTexts } = this.block;
    columns.kind.put(line.noteKind);
    columns.name.put(names.numberOf(this.symbols.wordWithId(line.id)));
    columns.text.put(keptTexts.numberOf(line.text));
  }

  private packTexts(parts: number): void {
    const { line } = this;
    const { columns, functions, keptTexts } = this.block;
    columns.name.put(functions.numberOf(line.id));
    columns.text.put(keptTexts.numberOf(line.text));
    if (line.flags & HAS_OTHER_RETVAL) {
      columns.retval.put(keptTexts.numberOf(line.result));
      columns.errno.putRare(line.errno);
    }
    if (parts & HAS_CALLERS) for (const id of [line.caller, line.parent]) columns.callers.put(functions.numberOf(id));
    if (line.site !== NONE) columns.site.put(this.sites.numberOf(line.site));
  }

  private packTimes(own: OpenRow, parts: number): void {
    const { line, costs, runTask: task } = this;
    const { columns } = this.block;
    const { childNs, children, netNs, netSelfNs } = line;
    const selfNs = parts & HAS_DURATION ? line.durationNs - childNs : 0;
    columns.childNs.putRare(childNs - own.childNs);
    columns.children.putRare(children - own.children);
    if (parts & HAS_DURATION) columns.self.put(selfNs);
    if (parts & ENDS_LATE) columns.late.put(line.lateNs);
    if (parts & HAS_NET_SELF) {
      columns.netSelf.putRare(netSelfNs - costs.expectedNet(selfNs, children));
      costs.learn(selfNs, children, netSelfNs);
    }
    if (parts & HAS_NET) columns.net.putRare(netNs - (netSelfNs || 0) - own.netNs);
    if (line.flags & HAS_SPLIT)
      for (const ns of [line.sleptNs, line.offCpuNs, line.irqNs]) columns.split.put(Number.isNaN(ns) ? NONE : ns);
    if (line.flags & HAS_TIMES) task.timeNs += childNs + selfNs;
    task.innermost?.addChild(line.startNs, childNs + selfNs, netNs);
  }
}

const partsOf = (line: LoggedLine): number =>
  (Number.isNaN(line.durationNs) ? 0 : HAS_DURATION) |
  (Number.isNaN(line.lateNs) ? 0 : HAS_END) |
  (Number.isNaN(line.netNs) ? 0 : HAS_NET) |
  (Number.isNaN(line.netSelfNs) ? 0 : HAS_NET_SELF) |
  (Number.isInteger(line.startNs / TICK_NS) ? 0 : IS_EXACT) |
  (line.caller === NONE && line.parent === NONE ? 0 : HAS_CALLERS) |
  (line.lateNs ? ENDS_LATE : 0);
