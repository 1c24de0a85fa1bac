import { firstIndexWhere } from "../../base/search.ts";
import type { Call } from "../../model/call.ts";
import { restoredCall } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { timeIn } from "../../model/record-batch.ts";
import type { Fn, Symbols } from "../../model/symbols.ts";
import type { Task } from "../../model/task.ts";
import type { Value } from "../../model/value.ts";
import { RegisterValue } from "../../model/value.ts";
import type { Details } from "./details.ts";
import {
  entryIn,
  exitIn,
  HAS_OTHER_RETVAL,
  HAS_REGISTER,
  HAS_SPLIT,
  HAS_START,
  HAS_TIMES,
  IS_IN_IRQ,
  IS_NOTE,
  IS_PARTIAL,
  type RowColumns,
} from "./row-columns.ts";

/** Reads one task's calls and notes from columns. They are in the order of entry, so that a subtree is a range of rows. */
export abstract class TaskRows {
  length = 0;
  /** The rows that are in no call. */
  readonly roots: number[] = [];
  /** The place in its columns of the row that `find` was last asked for. */
  at = 0;

  constructor(
    readonly task: Task,
    protected readonly symbols: Symbols,
  ) {}

  /** Gives the columns that have a row, and sets `at`. They are valid until another row is asked for. */
  abstract find(row: number): RowColumns;

  abstract detailsAt(row: number): Details | Note | null;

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
    return exitIn(this.flagsAt(row)) === "open";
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
      entry: entryIn(flags),
      exit: exitIn(flags),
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

  private flagsAt(row: number): number {
    return this.find(row).flags[this.at] as number;
  }
}
