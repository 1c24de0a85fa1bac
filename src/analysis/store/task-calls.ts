import type { Pager } from "../../base/pager.ts";
import { PagedList } from "../../base/pager.ts";
import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { EXIT, HAS_ARGS, HAS_CALLER, HAS_RETVAL, NONE } from "../../model/record-batch.ts";
import type { Subtree } from "../../model/subtree.ts";
import type { Symbols } from "../../model/symbols.ts";
import type { Task } from "../../model/task.ts";
import { RegisterValue } from "../../model/value.ts";
import type { Details } from "./details.ts";
import { DETAILS_AND_NOTES } from "./details.ts";
import { PAGE_BITS, PAGE_ROWS, type Pages, type RowPage } from "./pages.ts";
import { HAS_OTHER_RETVAL, HAS_REGISTER, HAS_SPLIT, HAS_START, HAS_TIMES, IS_NOTE } from "./row-columns.ts";
import { endOfRow, flagsOfCall, flagsOfRow } from "./row-flags.ts";
import { TaskRows } from "./task-rows.ts";

/** Stores a row's flags, and its timestamps if those say that it has any. */
function setFlagsAndTimes(page: RowPage, at: number, flags: number, startNs: number, endNs: number): void {
  page.flags[at] = flags;
  if ((flags & HAS_TIMES) === 0) return;
  page.startNs[at] = startNs;
  page.endNs[at] = endNs;
}

/** Writes one task's calls and notes into pages. */
export class TaskCalls extends TaskRows {
  /** The first slot of each block of rows. They double in size, up to a page. */
  private readonly blocks: number[] = [];
  private readonly details: PagedList<Details | Note>;
  private readonly open: number[] = [];
  private lastComm: string | null = null;
  private lastCommId = -1;

  constructor(
    task: Task,
    symbols: Symbols,
    private readonly pages: Pages,
    pager: Pager,
  ) {
    super(task, symbols);
    this.details = new PagedList(pager, DETAILS_AND_NOTES);
  }

  enter(): void {
    this.noteRoot();
    this.open.push(this.addRow());
  }

  leave(call: Call, level: number): void {
    const row = this.open.pop() as number;
    const page = this.findToWrite(row);
    const { at } = this;
    const { args, retval, caller, callerOffset, sleptNs, offCpuNs, irqNs } = call;
    if (call.comm !== this.lastComm) [this.lastComm, this.lastCommId] = [call.comm, this.symbols.wordId(call.comm)];
    page.durationNs[at] = call.durationNs ?? Number.NaN;
    page.fn[at] = call.fn === null ? -1 : call.fn.id;
    page.comm[at] = this.lastCommId;
    page.size[at] = this.length - row;
    page.cpu[at] = call.cpu ?? -1;
    page.depth[at] = call.depth;
    page.level[at] = level;
    page.childNs[at] = call.childNs;
    page.children[at] = call.children;
    page.netNs[at] = call.netNs ?? Number.NaN;
    page.netSelfNs[at] = call.netSelfNs ?? Number.NaN;
    const isRegister = retval instanceof RegisterValue;
    const flags = flagsOfCall(call) | (isRegister ? HAS_REGISTER : retval === null ? 0 : HAS_OTHER_RETVAL);
    setFlagsAndTimes(page, at, flags, call.placedStartNs ?? Number.NaN, call.endNs ?? Number.NaN);
    if (isRegister) {
      page.registers[2 * at] = retval.high;
      page.registers[2 * at + 1] = retval.low;
    }
    const hasValues = args !== null || caller !== null || (retval !== null && !isRegister);
    // A filter has left out the caller of an outermost call, whose name must still be known.
    const hasDetails = hasValues || flags & HAS_SPLIT || (this.open.length === 0 && call.outer !== null);
    page.details[at] = hasDetails
      ? this.details.push({ args, retval, caller, callerOffset, sleptNs, offCpuNs, irqNs, parent: call.parent })
      : -1;
  }

  /** Whether none of a subtree's calls would have details. */
  takesRows({ flags, outer }: Subtree): boolean {
    return (flags & (HAS_CALLER | HAS_ARGS)) === 0 && (this.open.length > 0 || outer === null);
  }

  /** Does what `enter` and `leave` do, for a subtree that it `takesRows` of. */
  addRows(tree: Subtree, level: number): void {
    const { batch, first, last } = tree;
    const { kind, next, matchingRow, flags, timeNs, netNs } = batch;
    const shift = level - (batch.depth[first] as number);
    this.noteRoot();
    for (let row = first; row <= last; row = next[row] as number) {
      if (kind[row] === EXIT) continue;
      const end = matchingRow[row] as number;
      const page = this.findToWrite(this.addRow());
      const { at } = this;
      const durationNs = batch.durationNs[end] as number;
      const endNs = endOfRow(batch, row);
      const hasRetval = ((flags[end] as number) & HAS_RETVAL) !== 0;
      page.durationNs[at] = durationNs;
      page.fn[at] = batch.fn[row] as number;
      page.comm[at] = batch.comm[row] as number;
      page.size[at] = 1 + (batch.descendants[row] as number);
      page.details[at] = -1;
      page.cpu[at] = batch.cpu[row] as number;
      page.depth[at] = batch.depth[row] as number;
      page.level[at] = (batch.depth[row] as number) + shift;
      page.childNs[at] = batch.childNs[row] as number;
      page.children[at] = batch.children[row] as number;
      page.netNs[at] = netNs[row] === NONE ? Number.NaN : (netNs[row] as number);
      page.netSelfNs[at] = netNs[row] === NONE ? Number.NaN : (batch.netSelfNs[row] as number);
      const own = flagsOfRow(tree, row);
      const startNs = own & HAS_START ? (timeNs[row] as number) : endNs - durationNs;
      setFlagsAndTimes(page, at, own | (hasRetval ? HAS_REGISTER : 0), startNs, endNs);
      if (hasRetval) {
        page.registers[2 * at] = batch.retvalHigh[end] as number;
        page.registers[2 * at + 1] = batch.retvalLow[end] as number;
      }
    }
  }

  note(note: Note, level: number): void {
    this.noteRoot();
    const [page, at] = [this.findToWrite(this.addRow()), this.at];
    page.durationNs[at] = page.netNs[at] = page.netSelfNs[at] = Number.NaN;
    page.fn[at] = -1;
    page.size[at] = 1;
    page.level[at] = level;
    setFlagsAndTimes(page, at, IS_NOTE | (note.timeNs === null ? 0 : HAS_TIMES), note.timeNs ?? Number.NaN, Number.NaN);
    page.childNs[at] = page.children[at] = 0;
    page.details[at] = this.details.push({ ...note, outer: null });
  }

  detailsAt(row: number): Details | Note | null {
    const index = this.find(row).details[this.at] as number;
    return index < 0 ? null : this.details.get(index);
  }

  find(row: number): RowPage {
    const place = row + 1;
    const bits = Math.min(PAGE_BITS, 31 - Math.clz32(place));
    const slot = (this.blocks[bits + (place >> bits) - 1] as number) + (place & ((1 << bits) - 1));
    this.at = slot & (PAGE_ROWS - 1);
    return this.pages.pageOf(slot);
  }

  private findToWrite(row: number): RowPage {
    const page = this.find(row);
    page.hasChanged = true;
    return page;
  }

  private noteRoot(): void {
    if (this.open.length === 0) this.roots.push(this.length);
  }

  private addRow(): number {
    const place = ++this.length;
    const rows = 1 << Math.min(PAGE_BITS, 31 - Math.clz32(place));
    if (place % rows === 0) this.blocks.push(this.pages.allocate(rows));
    return place - 1;
  }
}
