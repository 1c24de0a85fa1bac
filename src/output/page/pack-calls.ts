// Writes the lines of the graph into blocks. page/unpack-calls.ts reads each column in the same order.

import type { Details } from "../../analysis/store/details.ts";
import { HAS_OTHER_RETVAL, HAS_REGISTER, HAS_SPLIT, HAS_TIMES } from "../../analysis/store/row-columns.ts";
import type { TaskRows } from "../../analysis/store/task-rows.ts";
import type { Call } from "../../model/call.ts";
import { SavedArguments } from "../../model/saved-arguments.ts";
import type { Task } from "../../model/task.ts";
import type { FieldList } from "../../model/value.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import { ArgumentWriter } from "../graph/argument-writer.ts";
import { BlockWriter } from "./block.ts";
import { DeflatedBlocks } from "./deflated.ts";
import { LastRow, OpenRow, TracerCosts } from "./expected.ts";
import { notePieces } from "./pack-notes.ts";
import { CALL_COLUMNS, CLOSE_LINE, ENTRY_LINE, LEAF_LINE, NOTE_LINE, SEPARATOR_LINE, TICK_NS } from "./page-data.ts";
import type { Run } from "./run-order.ts";
import type { SourceSites } from "./source-sites.ts";

const LINES_PER_BLOCK = 100_000;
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
  readonly bytes: number;
}

export class CallPacker {
  readonly blocks = new DeflatedBlocks();
  /** The tasks that have a line, in the order of their first. */
  readonly cursors: TaskCursor[] = [];
  rows = 0;
  lines = 0;
  /** A limit was met before the last run. */
  isCutShort = false;
  private block = new BlockWriter(CALL_COLUMNS);
  private readonly argumentWriter = new ArgumentWriter((text) => text);
  private readonly scratch = new ByteBuffer();
  private readonly costs = new TracerCosts();
  /** The run whose separator is yet to be written. One that has only short calls gets none. */
  private heading: Run | null = null;
  private written: Run | null = null;

  constructor(
    private readonly limits: CallLimits,
    private readonly sites: SourceSites | null,
  ) {}

  pack(tasks: readonly TaskRows[], runs: readonly Run[]): this {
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
      this.packRun(cursor, run);
      if (this.isCutShort) break;
    }
    for (const [cursor, run] of lastRuns) {
      this.heading = run;
      while (cursor.ends.length > 0) this.close(cursor);
    }
    this.blocks.add(this.block.contents());
    return this;
  }

  private packRun(cursor: TaskCursor, run: Run): void {
    const { calls, ends } = cursor;
    this.heading = run;
    for (const rows = Math.min(run.rows, calls.length); cursor.row < rows && this.hasRoom(); ) {
      const { row } = cursor;
      while ((ends.at(-1) ?? row + 1) <= row) this.close(cursor);
      const [end, isShort] = [calls.endOf(row), (calls.timeAt("durationNs", row) ?? Number.NaN) < this.limits.leastNs];
      cursor.row = isShort ? end : row + 1;
      if (!isShort) this.begin(cursor, row, end);
    }
    while (ends.length > run.open && (ends.at(-1) as number) <= cursor.row) this.close(cursor);
  }

  private hasRoom(): boolean {
    if (this.block.columns.line.firsts.length >= LINES_PER_BLOCK || this.block.hasMuchText) {
      this.blocks.add(this.block.contents());
      this.block = new BlockWriter(CALL_COLUMNS);
    }
    this.isCutShort = this.rows >= this.limits.rows || this.blocks.bytes >= this.limits.bytes;
    return !this.isCutShort;
  }

  private line(cursor: TaskCursor, kind: number): void {
    const { columns, names } = this.block;
    const { heading, written } = this;
    if (heading !== null && (heading.task !== written?.task || heading.cpu !== written.cpu)) {
      if (cursor.index < 0) cursor.index = this.cursors.push(cursor) - 1;
      columns.line.put(SEPARATOR_LINE);
      for (const number of [cursor.index, heading.cpu ?? -1, names.numberOf(heading.comm)]) columns.task.put(number);
      this.written = heading;
      this.lines++;
    }
    this.heading = null;
    columns.line.put(kind);
    this.lines++;
  }

  private begin(cursor: TaskCursor, row: number, end: number): void {
    const { calls, last } = cursor;
    const note = calls.isNote(row) ? calls.noteAt(row) : null;
    this.line(cursor, note !== null ? NOTE_LINE : end === row + 1 ? LEAF_LINE : ENTRY_LINE);
    this.rows++;
    cursor.packedRows++;
    if (note !== null) {
      this.packPlace(cursor, row, note.comm, note.cpu ?? -1);
      const [[kind, name, text], { columns, names, texts }] = [notePieces(note), this.block];
      columns.kind.put(2 * kind + Number(note.inIrq));
      columns.name.put(names.numberOf(name));
      columns.text.put(texts.numberOf(text));
      return;
    }
    this.packPlace(cursor, row, calls.commAt(row), calls.find(row).cpu[calls.at] as number);
    this.packEntry(cursor, row);
    last.open.push(new OpenRow(row));
    cursor.ends.push(end);
    if (end === row + 1) this.packEnd(cursor);
  }

  private packPlace({ calls, last }: TaskCursor, row: number, comm: string | null, cpu: number): void {
    const [{ columns, names }, page, { at }] = [this.block, calls.find(row), calls];
    const [flags, extraLevel] = [page.flags[at] as number, (page.level[at] as number) - last.open.length];
    columns.flags.put(flags & HAS_REGISTER ? (flags ^ HAS_REGISTER) | HAS_OTHER_RETVAL : flags);
    columns.comm.putRare(comm === last.comm ? 0 : 1 + names.numberOf(comm));
    columns.cpu.putRare(cpu - last.cpu);
    columns.level.putRare(extraLevel - last.extraLevel);
    last.comm = comm;
    last.cpu = cpu;
    last.extraLevel = extraLevel;
    if ((flags & HAS_TIMES) === 0) return;
    const startNs = page.startNs[at] as number;
    const isExact = Number(startNs % TICK_NS !== 0);
    columns.isExact.putRare(isExact - last.isExact);
    last.isExact = isExact;
    columns.start.put((isExact ? startNs : startNs / TICK_NS) - last.expectedStart);
    last.timeNs = startNs;
  }

  private packEntry({ calls, last, outers }: TaskCursor, row: number): void {
    const [{ columns, names, texts }, page, { at }] = [this.block, calls.find(row), calls];
    const [flags, extraDepth] = [page.flags[at] as number, (page.depth[at] as number) - (page.level[at] as number)];
    const details = calls.detailsAt(row) as Details | null;
    const retval = calls.retvalAt(row);
    columns.depth.putRare(extraDepth - last.extraDepth);
    last.extraDepth = extraDepth;
    columns.name.put(names.numberOf(calls.fnAt(row)?.label ?? null));
    columns.text.put(texts.numberOf(details?.args ? this.textOf(details.args) : null));
    if (retval !== null) {
      columns.retval.put(texts.numberOf(retval.text));
      columns.errno.putRare(retval.errno ?? 0);
    }
    // The graph names a caller only where that is not the call around it.
    const around = last.open.at(-1);
    const isAround = around !== undefined && details?.caller === calls.fnAt(around.row);
    columns.caller.putRare(isAround ? 0 : names.numberOf(details?.caller?.label ?? null));
    columns.outer.putRare(around === undefined ? names.numberOf(details?.parent?.label ?? null) : 0);
    if (flags & HAS_SPLIT)
      for (const ns of [details?.sleptNs, details?.offCpuNs, details?.irqNs]) columns.split.put(ns ?? -1);
    if (this.sites === null) return;
    const call = calls.callAt(row, outers.at(-1) ?? null);
    outers.push(call);
    columns.site.put(this.sites.numberOf(call));
  }

  /** Saved registers take several times as long to become text by way of strings. */
  private textOf(args: FieldList): string {
    if (!(args instanceof SavedArguments)) return args.text;
    this.scratch.length = 0;
    this.argumentWriter.write(this.scratch, args);
    return this.scratch.toString();
  }

  private close(cursor: TaskCursor): void {
    this.line(cursor, CLOSE_LINE);
    this.packEnd(cursor);
  }

  private packEnd({ calls, last, ends, outers }: TaskCursor): void {
    const [{ columns }, own] = [this.block, last.open.pop() as OpenRow];
    const [page, { at }] = [calls.find(own.row), calls];
    const [durationNs, childNs, children] = [
      page.durationNs[at] as number,
      page.childNs[at] as number,
      page.children[at] as number,
    ];
    const [netNs, netSelfNs] = [page.netNs[at] as number, page.netSelfNs[at] as number];
    const leastNs = Number.isNaN(durationNs) ? childNs : durationNs;
    ends.pop();
    outers.pop();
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
