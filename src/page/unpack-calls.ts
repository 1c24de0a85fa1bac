// Undoes output/page/pack-calls.ts.

import { HAS_OTHER_RETVAL, HAS_SPLIT, HAS_TIMES } from "../analysis/store/row-columns.ts";
import type { Fn, Symbols } from "../model/symbols.ts";
import { BlockReader, TableReader } from "../output/page/block.ts";
import { LastRow, NO_CHILDREN, type OpenRow, TracerCosts } from "../output/page/expected.ts";
import {
  CALL_COLUMNS,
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
} from "../output/page/page-data.ts";
import type { CallTable, PageRows } from "./call-table.ts";

/** A line of the graph is a number: its row, or the index of its separator, times four, plus one of these. */
export const [BEGINS, CLOSES, SEPARATES] = [0, 1, 2];

export const lineOf = (index: number, kind: number): number => 4 * index + kind;

export interface Separator {
  readonly task: number;
  readonly comm: string | null;
  readonly cpu: number | null;
}

export class CallUnpacker {
  readonly separators: Separator[] = [];
  private readonly allLines: Int32Array;
  private lineCount = 0;
  private readonly costs = new TracerCosts();
  private readonly lasts: LastRow[] = [];
  /** By the kind of line, the parts of the last one. */
  private readonly lastParts = new Int32Array(SEPARATOR_LINE);
  private readonly names = new TableReader();
  /** By the index of a name, the id of the function that has it. */
  private readonly fnIds: number[] = [];
  /** The block that is being read, and the task of the last separator. */
  private block!: BlockReader<(typeof CALL_COLUMNS)[number]>;
  private task = -1;
  private last = new LastRow();

  constructor(
    private readonly table: CallTable,
    private readonly tasks: readonly PageRows[],
    private readonly symbols: Symbols,
    mostLines: number,
  ) {
    this.allLines = new Int32Array(mostLines);
  }

  get lines(): Int32Array {
    return this.allLines.subarray(0, this.lineCount);
  }

  read(bytes: Uint8Array): void {
    this.block = new BlockReader(CALL_COLUMNS, bytes, this.names, this.table.texts);
    for (const { line } = this.block.columns; !line.isAtEnd; ) {
      const kind = line.take();
      if (kind === SEPARATOR_LINE) {
        this.separate();
      } else if (kind === ENTRY_LINE) {
        const row = this.begin();
        this.last.enter().row = row;
      } else if (kind === CLOSE_LINE) {
        const own = this.last.leave();
        this.complete(own.row, kind, own);
        // A call whose children were all left out is one line.
        if (this.table.size[own.row] !== 1) this.allLines[this.lineCount++] = lineOf(own.row, CLOSES);
      } else {
        this.complete(this.begin(), kind, NO_CHILDREN);
      }
    }
  }

  private separate(): void {
    const { columns, names } = this.block;
    this.task = columns.task.take();
    this.last = this.lasts[this.task] ??= new LastRow();
    const [cpu, comm] = [columns.task.take(), names.stringOf(columns.task.take())];
    const index = this.separators.push({ task: this.task, cpu: cpu < 0 ? null : cpu, comm }) - 1;
    this.allLines[this.lineCount++] = lineOf(index, SEPARATES);
  }

  /** Gives the row of a call or note that begins. */
  private begin(): number {
    const { table, task, last } = this;
    const calls = this.tasks[task] as PageRows;
    const row = calls.first + calls.length++;
    table.task[row] = task;
    table.parent[row] = last.innermost?.row ?? -1;
    if (last.openCount === 0) calls.roots.push(row - calls.first);
    this.allLines[this.lineCount++] = lineOf(row, BEGINS);
    return row;
  }

  /** Reads a note, or the last line of a call. */
  private complete(row: number, kind: number, own: OpenRow): void {
    const { table, last, lastParts } = this;
    const { columns } = this.block;
    const calls = this.tasks[this.task] as PageRows;
    const parts = (lastParts[kind] as number) ^ columns.parts.takeRare();
    lastParts[kind] = parts;
    last.flags ^= columns.flags.take();
    if (parts & HAS_NEW_PLACE) this.readPlace();
    table.flags[row] = last.flags;
    table.comm[row] = last.comm;
    table.cpu[row] = last.cpu;
    table.level[row] = last.openCount + last.extraLevel;
    table.size[row] = calls.first + calls.length - row;
    if (last.flags & HAS_TIMES) {
      const start = last.expectedStart(own, parts) + own.gapSign * columns.start.take();
      table.startNs[row] = last.timeNs = parts & IS_EXACT ? start : start * TICK_NS;
    }
    if (kind === NOTE_LINE) {
      this.readNote(row);
    } else {
      table.depth[row] = last.openCount + last.extraLevel + last.extraDepth;
      this.readTexts(row, parts);
      this.readTimes(row, own, parts);
    }
  }

  private readPlace(): void {
    const [{ last }, { columns, names }] = [this, this.block];
    last.comm = this.symbols.wordId(names.stringOf(columns.place.take()));
    last.cpu = columns.place.take();
    last.extraLevel = columns.place.take();
    last.extraDepth = columns.place.take();
  }

  private readNote(row: number): void {
    const [{ table }, { columns, names, texts }] = [this, this.block];
    table.errno[row] = columns.kind.take();
    table.details[row] = this.symbols.wordId(names.stringOf(columns.name.take()));
    table.text[row] = texts.indexOf(columns.text.take());
    table.durationNs[row] = table.endNs[row] = table.netNs[row] = table.netSelfNs[row] = Number.NaN;
    table.fn[row] = table.retval[row] = -1;
  }

  private readTexts(row: number, parts: number): void {
    const { table } = this;
    const { columns, texts } = this.block;
    const { flags } = this.last;
    table.fn[row] = this.fnIdOf(columns.name.take());
    table.text[row] = texts.indexOf(columns.text.take());
    table.retval[row] = flags & HAS_OTHER_RETVAL ? texts.indexOf(columns.retval.take()) : -1;
    if (flags & HAS_OTHER_RETVAL) table.errno[row] = columns.errno.takeRare();
    if (parts & HAS_CALLERS || flags & HAS_SPLIT) this.readRare(row, parts);
    table.site[row] = columns.site.isAtEnd ? -1 : columns.site.take();
  }

  private readRare(row: number, parts: number): void {
    const { columns } = this.block;
    const fn = (): Fn | null => this.symbols.fnWithId(parts & HAS_CALLERS ? this.fnIdOf(columns.callers.take()) : -1);
    const time = (): number | null => {
      const ns = this.last.flags & HAS_SPLIT ? columns.split.take() : 0;
      return ns < 0 ? null : ns;
    };
    this.table.rare.set(row, { caller: fn(), parent: fn(), sleptNs: time(), offCpuNs: time(), irqNs: time() });
  }

  private readTimes(row: number, own: OpenRow, parts: number): void {
    const { table, last, costs } = this;
    const { columns } = this.block;
    const hasTimes = (last.flags & HAS_TIMES) !== 0;
    const childNs = own.childNs + columns.childNs.takeRare();
    const children = own.children + columns.children.takeRare();
    const selfNs = parts & HAS_DURATION ? columns.self.take() : 0;
    const lateNs = parts & ENDS_LATE ? columns.late.take() : 0;
    const netSelfNs =
      parts & HAS_NET_SELF ? costs.expectedNet(selfNs, children) + columns.netSelf.takeRare() : Number.NaN;
    const netNs = parts & HAS_NET ? (netSelfNs || 0) + own.netNs + columns.net.takeRare() : Number.NaN;
    costs.learn(selfNs, children, netSelfNs);
    table.childNs[row] = childNs;
    table.children[row] = children;
    table.durationNs[row] = parts & HAS_DURATION ? childNs + selfNs : Number.NaN;
    table.netSelfNs[row] = netSelfNs;
    table.netNs[row] = netNs;
    last.innermost?.addChild(hasTimes ? last.timeNs : Number.NaN, childNs + selfNs, netNs);
    if (!hasTimes) return;
    last.timeNs += childNs + selfNs;
    table.endNs[row] = parts & HAS_END ? last.timeNs + lateNs : Number.NaN;
  }

  private fnIdOf(number: number): number {
    const { names } = this.block;
    const index = names.indexOf(number);
    if (index < 0) return -1;
    this.fnIds[index] ??= this.symbols.fn(names.at(index) as string).id;
    return this.fnIds[index];
  }
}
