// Writes the lines of the graph into blocks. page/unpack-calls.ts reads each column in the same order.

import type { Details } from "../../analysis/store/details.ts";
import {
  HAS_OTHER_RETVAL,
  HAS_REGISTER,
  HAS_SPLIT,
  HAS_TIMES,
  IS_NOTE,
  type RowColumns,
} from "../../analysis/store/row-columns.ts";
import type { TaskRows } from "../../analysis/store/task-rows.ts";
import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import type { Symbols } from "../../model/symbols.ts";
import type { Task } from "../../model/task.ts";
import type { ArgumentTexts } from "./argument-texts.ts";
import { CallBlock } from "./call-block.ts";
import { DeflatedBlocks } from "./deflated.ts";
import { LastRow, OpenRow, TracerCosts } from "./expected.ts";
import { notePieces } from "./pack-notes.ts";
import { CLOSE_LINE, ENTRY_LINE, LEAF_LINE, NOTE_LINE, SEPARATOR_LINE, TICK_NS } from "./page-data.ts";
import type { Run } from "./run-order.ts";
import type { SourceSites } from "./source-sites.ts";

const NO_CHILDREN = new OpenRow(-1, -1);
/** `why` tells by a call's end only whether its duration leaves its sleeps out. A smaller difference is not kept. */
const END_SLACK_NS = 50_000;

interface TaskCursor {
  /** Its place among the tasks of the page, or -1 while it has no line. */
  index: number;
  readonly calls: TaskRows;
  readonly last: LastRow;
  /** The next row of the store, and the ends of the open calls. */
  row: number;
  readonly ends: number[];
  /** The open calls as objects, which only `--source` needs. */
  readonly outers: Call[];
  packedRows: number;
}

interface CallLimits {
  /** Shorter calls are left out. */
  readonly leastNs: number;
  readonly rows: number;
  /** Says, of the size that the first rows have come to, whether to give up. */
  isTooLarge(bytes: number, rows: number): boolean;
}

export class CallPacker {
  readonly blocks = new DeflatedBlocks();
  /** The tasks that have a line, in the order of their first. */
  readonly cursors: TaskCursor[] = [];
  rows = 0;
  lines = 0;
  /** A limit was met before the last run. */
  isCutShort = false;
  private block: CallBlock;
  /** The block before, which may still be being deflated. */
  private spareBlock: CallBlock;
  private deflating: Promise<void> | null = null;
  private rowsInBlocks = 0;
  private readonly costs = new TracerCosts();
  /** The run whose separator is yet to be written. One that has only short calls gets none. */
  private heading: Run | null = null;
  private written: Run | null = null;

  constructor(
    private readonly limits: CallLimits,
    symbols: Symbols,
    argumentTexts: ArgumentTexts,
    private readonly sites: SourceSites | null,
  ) {
    this.block = new CallBlock(symbols, argumentTexts);
    this.spareBlock = new CallBlock(symbols, argumentTexts);
  }

  async pack(tasks: readonly TaskRows[], runs: readonly Run[]): Promise<void> {
    const stored = new Map(tasks.map((calls) => [calls.task, calls]));
    const cursors = new Map<Task, TaskCursor>();
    const lastRuns = new Map<TaskCursor, Run>();
    for (const run of runs) {
      const calls = stored.get(run.task);
      if (calls === undefined) continue;
      const cursor = cursors.get(run.task) ?? {
        index: -1,
        calls,
        last: new LastRow(),
        row: 0,
        ends: [],
        outers: [],
        packedRows: 0,
      };
      cursors.set(run.task, cursor);
      lastRuns.set(cursor, run);
      this.heading = run;
      while (!this.isCutShort && !this.packRun(cursor, run)) await this.endBlock();
      if (this.isCutShort) break;
    }
    for (const [cursor, run] of lastRuns) {
      this.heading = run;
      while (cursor.ends.length > 0) this.close(cursor);
    }
    await this.deflating;
    await this.blocks.addInBackground(this.block.end());
  }

  /** False where the block is full before the run's end. */
  private packRun(cursor: TaskCursor, run: Run): boolean {
    const { calls, ends } = cursor;
    for (const rows = Math.min(run.rows, calls.length); cursor.row < rows; ) {
      if (this.block.isFull) return false;
      this.isCutShort = this.rows >= this.limits.rows;
      if (this.isCutShort) break;
      const { row } = cursor;
      while (ends.length > 0 && (ends[ends.length - 1] as number) <= row) this.close(cursor);
      const page = calls.find(row);
      const { at } = calls;
      const isShort = (page.durationNs[at] as number) < this.limits.leastNs;
      cursor.row = row + (isShort ? (page.size[at] as number) : 1);
      if (!isShort) this.begin(cursor, row, page, at);
    }
    while (ends.length > run.open && (ends.at(-1) as number) <= cursor.row) this.close(cursor);
    return true;
  }

  /** A block is deflated while the next is packed, so the size that is known lags by one. */
  private async endBlock(): Promise<void> {
    await this.deflating;
    this.isCutShort = this.limits.isTooLarge(this.blocks.bytes, this.rowsInBlocks);
    if (this.isCutShort) return;
    this.deflating = this.blocks.addInBackground(this.block.end());
    this.rowsInBlocks = this.rows;
    [this.block, this.spareBlock] = [this.spareBlock, this.block];
    this.block.clear();
  }

  private line(cursor: TaskCursor, kind: number): void {
    if (this.heading !== null) this.separate(cursor, this.heading);
    this.block.columns.line.put(kind);
    this.lines++;
  }

  private separate(cursor: TaskCursor, heading: Run): void {
    const { columns, names } = this.block;
    this.heading = null;
    if (heading.task === this.written?.task && heading.cpu === this.written.cpu) return;
    if (cursor.index < 0) cursor.index = this.cursors.push(cursor) - 1;
    columns.line.put(SEPARATOR_LINE);
    for (const number of [cursor.index, heading.cpu ?? -1, names.numberOf(heading.comm)]) columns.task.put(number);
    this.written = heading;
    this.lines++;
  }

  private begin(cursor: TaskCursor, row: number, page: RowColumns, at: number): void {
    const { calls, last } = cursor;
    const size = page.size[at] as number;
    this.rows++;
    cursor.packedRows++;
    if ((page.flags[at] as number) & IS_NOTE) {
      this.packNote(cursor, calls.noteAt(row), page, at);
      return;
    }
    this.line(cursor, size === 1 ? LEAF_LINE : ENTRY_LINE);
    this.packPlace(last, page, at, calls.commWithId(page.comm[at] as number), page.cpu[at] as number);
    this.packEntry(cursor, row, page, at);
    if (size === 1) {
      this.packEnd(last, NO_CHILDREN, page, at);
    } else {
      last.open.push(new OpenRow(row, page.fn[at] as number));
      cursor.ends.push(row + size);
    }
    if (this.sites !== null) this.packSite(cursor, row, this.sites);
  }

  private packNote(cursor: TaskCursor, note: Note, page: RowColumns, at: number): void {
    this.line(cursor, NOTE_LINE);
    this.packPlace(cursor.last, page, at, note.comm, note.cpu ?? -1);
    const [[kind, name, text], { columns, names, texts }] = [notePieces(note), this.block];
    columns.kind.put(2 * kind + Number(note.inIrq));
    columns.name.put(names.numberOf(name));
    columns.text.put(texts.numberOf(text));
  }

  private packPlace(last: LastRow, page: RowColumns, at: number, comm: string | null, cpu: number): void {
    const { columns, names } = this.block;
    const flags = page.flags[at] as number;
    const extraLevel = (page.level[at] as number) - last.open.length;
    columns.flags.put(flags & HAS_REGISTER ? (flags ^ HAS_REGISTER) | HAS_OTHER_RETVAL : flags);
    columns.comm.putRare(comm === last.comm ? 0 : 1 + names.numberOf(comm));
    columns.cpu.putRare(cpu - last.cpu);
    columns.level.putRare(extraLevel - last.extraLevel);
    last.comm = comm;
    last.cpu = cpu;
    last.extraLevel = extraLevel;
    if ((flags & HAS_TIMES) === 0) return;
    const startNs = page.startNs[at] as number;
    const ticks = startNs / TICK_NS;
    const isExact = ticks === Math.floor(ticks) ? 0 : 1;
    columns.isExact.putRare(isExact - last.isExact);
    last.isExact = isExact;
    columns.start.put((isExact ? startNs : ticks) - last.expectedStart);
    last.timeNs = startNs;
  }

  private packEntry({ calls, last }: TaskCursor, row: number, page: RowColumns, at: number): void {
    const { columns, names, texts, functions, argumentLists } = this.block;
    const flags = page.flags[at] as number;
    const extraDepth = (page.depth[at] as number) - (page.level[at] as number);
    columns.depth.putRare(extraDepth - last.extraDepth);
    last.extraDepth = extraDepth;
    columns.name.put(functions.numberOf(page.fn[at] as number));
    columns.text.put(argumentLists.numberOf(page.text[at] as number));
    const retval = flags & (HAS_REGISTER | HAS_OTHER_RETVAL) ? calls.retvalAt(row) : null;
    if (retval !== null) {
      columns.retval.put(texts.numberOf(retval.text));
      columns.errno.putRare(retval.errno ?? 0);
    }
    const details = (page.details[at] as number) < 0 ? null : (calls.detailsAt(row) as Details);
    // The graph names a caller only where that is not the call around it.
    const caller = details?.caller ?? null;
    const isNamed = caller !== null && caller.id !== last.open.at(-1)?.fnId;
    columns.caller.putRare(isNamed ? names.numberOf(caller.label) : 0);
    columns.outer.putRare(last.open.length === 0 ? names.numberOf(details?.parent?.label ?? null) : 0);
    if (flags & HAS_SPLIT)
      for (const ns of [details?.sleptNs, details?.offCpuNs, details?.irqNs]) columns.split.put(ns ?? -1);
  }

  private packSite({ calls, last, outers }: TaskCursor, row: number, sites: SourceSites): void {
    const call = calls.callAt(row, outers.at(-1) ?? null);
    if (outers.length < last.open.length) outers.push(call);
    this.block.columns.site.put(sites.numberOf(call));
  }

  private close(cursor: TaskCursor): void {
    const { calls, last, ends, outers } = cursor;
    this.line(cursor, CLOSE_LINE);
    ends.pop();
    outers.pop();
    const own = last.open.pop() as OpenRow;
    this.packEnd(last, own, calls.find(own.row), calls.at);
  }

  private packEnd(last: LastRow, own: OpenRow, page: RowColumns, at: number): void {
    const { columns } = this.block;
    const durationNs = page.durationNs[at] as number;
    const childNs = page.childNs[at] as number;
    const children = page.children[at] as number;
    const netNs = page.netNs[at] as number;
    const netSelfNs = page.netSelfNs[at] as number;
    const leastNs = Number.isNaN(durationNs) ? childNs : durationNs;
    columns.childNs.putRare(childNs - own.childNs);
    columns.children.putRare(children - own.children);
    columns.isUntimed.putRare(Number(Number.isNaN(durationNs)));
    if (!Number.isNaN(durationNs)) columns.self.put(durationNs - childNs);
    if ((page.flags[at] as number) & HAS_TIMES) {
      last.timeNs = (page.startNs[at] as number) + leastNs;
      const lateNs = (page.endNs[at] as number) - last.timeNs;
      columns.end.putRare(Number.isNaN(lateNs) ? 1 : Math.abs(lateNs) > END_SLACK_NS ? lateNs : 0);
    }
    columns.hasNet.put(Number(!Number.isNaN(netSelfNs)) + 2 * Number(!Number.isNaN(netNs)));
    if (!Number.isNaN(netSelfNs)) {
      columns.netSelf.putRare(netSelfNs - this.costs.expectedNet(leastNs - childNs, children));
      this.costs.learn(leastNs - childNs, children, netSelfNs);
    }
    if (!Number.isNaN(netNs)) columns.net.putRare(netNs - (netSelfNs || 0) - own.netNs);
    last.open.at(-1)?.addChild(leastNs, netNs);
  }
}
