// Undoes output/page/pack-calls.ts.

import { HAS_OTHER_RETVAL, HAS_SPLIT, HAS_TIMES } from "../analysis/store/row-columns.ts";
import type { Symbols } from "../model/symbols.ts";
import { BlockReader } from "../output/page/block.ts";
import { LastRow, OpenRow, TracerCosts } from "../output/page/expected.ts";
import { CALL_COLUMNS, CLOSE_LINE, LEAF_LINE, NOTE_LINE, SEPARATOR_LINE, TICK_NS } from "../output/page/page-data.ts";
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
  /** By task, the word of `LastRow.comm`. */
  private readonly comms: number[] = [];
  /** The block that is being read, the ids of the functions among its names, and the task of the last separator. */
  private block!: BlockReader<(typeof CALL_COLUMNS)[number]>;
  private fnIds: number[] = [];
  private task = -1;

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
    this.block = new BlockReader(CALL_COLUMNS, bytes);
    this.fnIds = new Array(this.block.names.strings.length).fill(-1);
    this.table.texts.push(this.block.texts);
    for (const { line } = this.block.columns; !line.isAtEnd; ) {
      const kind = line.take();
      if (kind === SEPARATOR_LINE) {
        this.separate();
      } else if (kind === CLOSE_LINE) {
        const row = this.end();
        // A call whose children were all left out is one line.
        if (this.table.size[row] !== 1) this.allLines[this.lineCount++] = lineOf(row, CLOSES);
      } else {
        const row = this.begin();
        if (kind === NOTE_LINE) this.note(row);
        else this.enter(row);
        if (kind === LEAF_LINE) this.end();
      }
    }
  }

  private separate(): void {
    const { columns, names } = this.block;
    this.task = columns.task.take();
    this.lasts[this.task] ??= new LastRow();
    this.comms[this.task] ??= -1;
    const [cpu, comm] = [columns.task.take(), names.stringOf(columns.task.take())];
    const index = this.separators.push({ task: this.task, cpu: cpu < 0 ? null : cpu, comm }) - 1;
    this.allLines[this.lineCount++] = lineOf(index, SEPARATES);
  }

  private begin(): number {
    const { table, task } = this;
    const { columns, names } = this.block;
    const calls = this.tasks[task] as PageRows;
    const last = this.lasts[task] as LastRow;
    const row = calls.first + calls.length++;
    const flags = columns.flags.take();
    const comm = columns.comm.takeRare();
    if (comm !== 0) this.comms[task] = this.symbols.wordId(names.stringOf(comm - 1));
    last.cpu += columns.cpu.takeRare();
    last.extraLevel += columns.level.takeRare();
    table.flags[row] = flags;
    table.comm[row] = this.comms[task] as number;
    table.cpu[row] = last.cpu;
    table.level[row] = last.open.length + last.extraLevel;
    table.task[row] = task;
    table.block[row] = table.texts.length - 1;
    table.parent[row] = last.open.at(-1)?.row ?? -1;
    if (last.open.length === 0) calls.roots.push(row - calls.first);
    this.allLines[this.lineCount++] = lineOf(row, BEGINS);
    if ((flags & HAS_TIMES) === 0) return row;
    last.isExact += columns.isExact.takeRare();
    last.timeNs = (last.expectedStart + columns.start.take()) * (last.isExact ? 1 : TICK_NS);
    table.startNs[row] = last.timeNs;
    return row;
  }

  private note(row: number): void {
    const [{ table }, { columns, names, texts }] = [this, this.block];
    table.errno[row] = columns.kind.take();
    table.details[row] = this.symbols.wordId(names.stringOf(columns.name.take()));
    table.text[row] = texts.indexOf(columns.text.take());
    table.durationNs[row] = table.endNs[row] = table.netNs[row] = table.netSelfNs[row] = Number.NaN;
    table.fn[row] = table.retval[row] = -1;
    table.size[row] = 1;
  }

  private enter(row: number): void {
    const { table } = this;
    const { columns, texts } = this.block;
    const last = this.lasts[this.task] as LastRow;
    const flags = table.flags[row] as number;
    last.extraDepth += columns.depth.takeRare();
    table.depth[row] = (table.level[row] as number) + last.extraDepth;
    table.fn[row] = this.fnIdOf(columns.name.take());
    table.text[row] = texts.indexOf(columns.text.take());
    table.retval[row] = flags & HAS_OTHER_RETVAL ? texts.indexOf(columns.retval.take()) : -1;
    if (flags & HAS_OTHER_RETVAL) table.errno[row] = columns.errno.takeRare();
    const caller = this.fnIdOf(columns.caller.takeRare());
    const parent = this.fnIdOf(columns.outer.takeRare());
    if (caller >= 0 || parent >= 0 || flags & HAS_SPLIT) this.addRare(row, caller, parent);
    table.site[row] = columns.site.isAtEnd ? -1 : columns.site.take();
    last.open.push(new OpenRow(row, table.fn[row] as number));
  }

  private addRare(row: number, caller: number, parent: number): void {
    const { table, symbols } = this;
    const time = (): number | null => {
      const ns = (table.flags[row] as number) & HAS_SPLIT ? this.block.columns.split.take() : 0;
      return ns < 0 ? null : ns;
    };
    table.rare.set(row, {
      caller: symbols.fnWithId(caller),
      parent: symbols.fnWithId(parent),
      sleptNs: time(),
      offCpuNs: time(),
      irqNs: time(),
    });
  }

  private end(): number {
    const { table } = this;
    const { columns } = this.block;
    const calls = this.tasks[this.task] as PageRows;
    const last = this.lasts[this.task] as LastRow;
    const own = last.open.pop() as OpenRow;
    const { row } = own;
    const childNs = own.childNs + columns.childNs.takeRare();
    const children = own.children + columns.children.takeRare();
    const isUntimed = columns.isUntimed.takeRare() === 1;
    const selfNs = isUntimed ? 0 : columns.self.take();
    table.size[row] = calls.first + calls.length - row;
    table.childNs[row] = childNs;
    table.children[row] = children;
    table.durationNs[row] = isUntimed ? Number.NaN : childNs + selfNs;
    if ((table.flags[row] as number) & HAS_TIMES) {
      last.timeNs = (table.startNs[row] as number) + childNs + selfNs;
      const lateNs = columns.end.takeRare();
      table.endNs[row] = lateNs === 1 ? Number.NaN : last.timeNs + lateNs;
    }
    const hasNet = columns.hasNet.take();
    const netSelfNs = hasNet & 1 ? this.costs.expectedNet(selfNs, children) + columns.netSelf.takeRare() : Number.NaN;
    const netNs = hasNet & 2 ? (netSelfNs || 0) + own.netNs + columns.net.takeRare() : Number.NaN;
    this.costs.learn(selfNs, children, netSelfNs);
    table.netSelfNs[row] = netSelfNs;
    table.netNs[row] = netNs;
    last.open.at(-1)?.addChild(childNs + selfNs, netNs);
    return row;
  }

  private fnIdOf(number: number): number {
    const { names } = this.block;
    const index = names.indexOf(number);
    if (index < 0) return -1;
    if (this.fnIds[index] === -1) this.fnIds[index] = this.symbols.fn(names.strings[index] as string).id;
    return this.fnIds[index] as number;
  }
}
