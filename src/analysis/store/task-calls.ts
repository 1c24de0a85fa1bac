import type { Pager } from "../../base/pager.ts";
import { PagedList } from "../../base/pager.ts";
import { firstIndexWhere } from "../../base/search.ts";
import { type Call, restoredCall } from "../../model/call.ts";
import type { Entry, Exit } from "../../model/call-marks.ts";
import type { Note } from "../../model/note.ts";
import { timeIn } from "../../model/record-batch.ts";
import type { Fn, Symbols } from "../../model/symbols.ts";
import type { Task } from "../../model/task.ts";
import { RegisterValue, type Value } from "../../model/value.ts";
import type { Details } from "./details.ts";
import { DETAILS_AND_NOTES } from "./details.ts";
import { PAGE_BITS, PAGE_ROWS, type Pages, type RowPage } from "./pages.ts";

const ENTRIES: readonly Entry[] = ["seen", "lost", "untraced", "inferred"];
const EXITS: readonly Exit[] = ["returned", "open", "lost", "elsewhere", "untraced", "exited"];
// The low five bits of a row's flags are its entry and its exit.
const [IS_NOTE, IS_IN_IRQ, IS_PARTIAL, HAS_START, HAS_REGISTER, HAS_TIMES] = [32, 64, 128, 256, 512, 1024];
/** These two say what its details are for, so that reading another figure does not fetch them from the file. */
const [HAS_OTHER_RETVAL, HAS_SPLIT] = [2048, 4096];

/** Stores a row's timestamps. Gives HAS_TIMES, or 0 where it has none. */
function setTimes(page: RowPage, at: number, startNs: number, endNs: number): number {
  if (Number.isNaN(startNs) && Number.isNaN(endNs)) return 0;
  page.startNs[at] = startNs;
  page.endNs[at] = endNs;
  return HAS_TIMES;
}

/** One task's calls and notes as columns, in the order of entry, so that a subtree is a range of rows. */
export class TaskCalls {
  length = 0;
  /** The rows that are in no call. */
  readonly roots: number[] = [];
  /** The first slot of each block of rows. They double in size, up to a page. */
  private readonly blocks: number[] = [];
  private readonly details: PagedList<Details | Note>;
  private readonly open: number[] = [];
  private lastComm: string | null = null;
  private lastCommId = -1;
  /** The place in its page of the row that `find` was last asked for. */
  private at = 0;

  constructor(
    readonly task: Task,
    private readonly symbols: Symbols,
    private readonly pages: Pages,
    pager: Pager,
  ) {
    this.details = new PagedList(pager, DETAILS_AND_NOTES);
  }

  enter(): void {
    this.open.push(this.addRow());
  }

  leave(call: Call): void {
    const row = this.open.pop() as number;
    const [page, at] = [this.findToWrite(row), this.at];
    const { args, retval, caller, callerOffset, sleptNs, offCpuNs, irqNs } = call;
    if (call.comm !== this.lastComm) [this.lastComm, this.lastCommId] = [call.comm, this.symbols.wordId(call.comm)];
    page.durationNs[at] = call.durationNs ?? Number.NaN;
    page.fn[at] = call.fn === null ? -1 : call.fn.id;
    page.comm[at] = this.lastCommId;
    page.size[at] = this.length - row;
    page.cpu[at] = call.cpu ?? -1;
    page.depth[at] = call.depth;
    page.childNs[at] = call.childNs;
    page.children[at] = call.children;
    page.netNs[at] = call.netNs ?? Number.NaN;
    page.netSelfNs[at] = call.netSelfNs ?? Number.NaN;
    const onlyRan = sleptNs === 0 && offCpuNs === 0 && irqNs === (call.inIrq ? call.durationNs : 0);
    const isRegister = retval instanceof RegisterValue;
    const ends =
      call.entry === "seen" && call.exit === "returned"
        ? 0
        : ENTRIES.indexOf(call.entry) | (EXITS.indexOf(call.exit) << 2);
    page.flags[at] =
      ends |
      setTimes(page, at, call.placedStartNs ?? Number.NaN, call.endNs ?? Number.NaN) |
      (call.inIrq ? IS_IN_IRQ : 0) |
      (call.partial ? IS_PARTIAL : 0) |
      (call.startNs === null ? 0 : HAS_START) |
      (isRegister ? HAS_REGISTER : retval === null ? 0 : HAS_OTHER_RETVAL) |
      (onlyRan ? 0 : HAS_SPLIT);
    if (isRegister) page.registers.set([retval.high, retval.low], 2 * at);
    const hasValues = args !== null || caller !== null || (retval !== null && !isRegister);
    // A filter has left out the caller of an outermost call, whose name must still be known.
    const hasDetails = hasValues || !onlyRan || (this.open.length === 0 && call.outer !== null);
    page.details[at] = hasDetails
      ? this.details.push({ args, retval, caller, callerOffset, sleptNs, offCpuNs, irqNs, parent: call.parent })
      : -1;
  }

  note(note: Note): void {
    const [page, at] = [this.findToWrite(this.addRow()), this.at];
    page.durationNs[at] = page.netNs[at] = page.netSelfNs[at] = Number.NaN;
    page.fn[at] = -1;
    page.size[at] = 1;
    page.flags[at] = IS_NOTE | setTimes(page, at, note.timeNs ?? Number.NaN, Number.NaN);
    page.childNs[at] = page.children[at] = 0;
    page.details[at] = this.details.push({ ...note, outer: null });
  }

  fnAt(row: number): Fn | null {
    return this.symbols.fnWithId(this.find(row).fn[this.at] as number);
  }

  /** The row after its subtree. */
  endOf(row: number): number {
    return row + (this.find(row).size[this.at] as number);
  }

  timeAt(column: "startNs" | "endNs" | "durationNs" | "netNs" | "netSelfNs", row: number): number | null {
    const page = this.find(row);
    return (column !== "startNs" && column !== "endNs") || (page.flags[this.at] as number) & HAS_TIMES
      ? timeIn(page[column], this.at)
      : null;
  }

  /** A figure of a call that filters do not change. */
  partAt(part: "childNs" | "children" | "sleptNs" | "offCpuNs" | "irqNs", row: number): number | null {
    if (part === "childNs" || part === "children") return this.find(row)[part][this.at] as number;
    if (this.flagsAt(row) & HAS_SPLIT) return (this.detailsAt(row) as Details)[part];
    return part === "irqNs" && this.isInIrq(row) ? this.timeAt("durationNs", row) : 0;
  }

  /** The duration, or the least that it can have been. */
  leastNs(row: number): number {
    return timeIn(this.find(row).durationNs, this.at) ?? this.partAt("childNs", row) ?? 0;
  }

  isOpen(row: number): boolean {
    return EXITS[(this.flagsAt(row) >> 2) & 7] === "open";
  }

  /** How long a call has lasted. One that never returned has done so until `endNs`, the end of the trace. */
  lastedNs(row: number, endNs: number): number {
    return Math.max(this.leastNs(row), this.isOpen(row) ? endNs - (this.timeAt("startNs", row) ?? endNs) : 0) || 0;
  }

  retvalAt(row: number): Value | null {
    const [{ registers, flags }, at] = [this.find(row), this.at];
    if ((flags[at] as number) & HAS_REGISTER)
      return new RegisterValue(registers[2 * at] ?? 0, registers[2 * at + 1] ?? 0);
    return (flags[at] as number) & HAS_OTHER_RETVAL ? (this.detailsAt(row) as Details).retval : null;
  }

  commAt(row: number): string | null {
    return this.symbols.wordWithId(this.find(row).comm[this.at] as number) ?? this.task.comm;
  }

  isNote(row: number): boolean {
    return (this.flagsAt(row) & IS_NOTE) !== 0;
  }

  isInIrq(row: number): boolean {
    return (this.flagsAt(row) & IS_IN_IRQ) !== 0;
  }

  /** The rows that `row` is inside of, from the outermost. */
  ancestorsOf(row: number): number[] {
    const ancestors: number[] = [];
    let at = this.roots[firstIndexWhere(this.roots.length, (index) => (this.roots[index] as number) > row) - 1] ?? row;
    while (at < row) at = this.endOf(at) > row ? ancestors.push(at) && at + 1 : this.endOf(at);
    return ancestors;
  }

  noteAt(row: number): Note {
    return this.detailsAt(row) as Note;
  }

  /** A row as an object. Without `outer`, a caller that a filter has left out still has its name. */
  callAt(row: number, outer: Call | null): Call {
    const [page, at, flags] = [this.find(row), this.at, this.flagsAt(row)];
    const [durationNs, childNs] = [timeIn(page.durationNs, at), this.partAt("childNs", row) ?? 0];
    const [partial, depth] = [(flags & IS_PARTIAL) !== 0, page.depth[at] as number];
    const details = this.detailsAt(row) as Details | null;
    const parent = outer === null ? (details?.parent ?? null) : null;
    return restoredCall(this.task, {
      fn: this.fnAt(row),
      comm: this.symbols.wordWithId(page.comm[at] as number),
      depth,
      outer: parent === null ? outer : restoredCall(this.task, { fn: parent, depth: depth - 1 }),
      entry: ENTRIES[flags & 3] as Entry,
      exit: EXITS[(flags >> 2) & 7] as Exit,
      cpu: page.cpu[at] === -1 ? null : (page.cpu[at] as number),
      startNs: flags & HAS_START ? this.timeAt("startNs", row) : null,
      endNs: this.timeAt("endNs", row),
      durationNs,
      childNs,
      children: this.partAt("children", row) ?? 0,
      netNs: this.timeAt("netNs", row),
      netSelfNs: this.timeAt("netSelfNs", row),
      selfNs: durationNs === null || partial ? null : Math.max(0, durationNs - childNs),
      sleptNs: this.partAt("sleptNs", row),
      offCpuNs: this.partAt("offCpuNs", row),
      irqNs: this.partAt("irqNs", row),
      inIrq: (flags & IS_IN_IRQ) !== 0,
      partial,
      args: details?.args ?? null,
      caller: details?.caller ?? null,
      callerOffset: details?.callerOffset ?? null,
      retval: this.retvalAt(row),
    });
  }

  private detailsAt(row: number): Details | Note | null {
    const index = this.find(row).details[this.at] as number;
    return index < 0 ? null : this.details.get(index);
  }

  private flagsAt(row: number): number {
    return this.find(row).flags[this.at] as number;
  }

  private find(row: number): RowPage {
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

  private addRow(): number {
    const place = ++this.length;
    const rows = 1 << Math.min(PAGE_BITS, 31 - Math.clz32(place));
    if (place % rows === 0) this.blocks.push(this.pages.allocate(rows));
    if (this.open.length === 0) this.roots.push(place - 1);
    return place - 1;
  }
}
