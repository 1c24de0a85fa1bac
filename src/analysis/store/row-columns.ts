import type { Arena } from "../../base/arena.ts";
import type { Entry, Exit } from "../../model/call-marks.ts";

const ENTRIES: readonly Entry[] = ["seen", "lost", "untraced", "inferred"];
const EXITS: readonly Exit[] = ["returned", "open", "lost", "elsewhere", "untraced", "exited"];

// The bits of a row's flags. Those that change most often come first, as the page then needs only one byte for them.
/** What was turned off at the call's entry. */
export const HAS_IRQS_OFF = 1;
export const HAS_PREEMPTION_OFF = 2;
export const IS_IN_IRQ = 4;
/** These two say what its details are for, so that reading another figure does not fetch them from the file. */
export const HAS_OTHER_RETVAL = 8;
export const HAS_SPLIT = 16;
export const IS_NOTE = 32;
export const IS_PARTIAL = 64;
export const HAS_START = 128;
export const HAS_REGISTER = 256;
export const HAS_TIMES = 512;
/** The five bits above those are the call's entry and its exit. */
const ENTRY_SHIFT = 10;
const EXIT_SHIFT = 12;

export const flagsOfEnds = (entry: Entry, exit: Exit): number =>
  (ENTRIES.indexOf(entry) << ENTRY_SHIFT) | (EXITS.indexOf(exit) << EXIT_SHIFT);
export const entryIn = (flags: number): Entry => ENTRIES[(flags >> ENTRY_SHIFT) & 3] as Entry;
export const exitIn = (flags: number): Exit => EXITS[flags >> EXIT_SHIFT] as Exit;

/**
 * Calls and notes as columns. A row takes 56 bytes, 16 more with timestamps and 8 with a return value, as the system
 * gives a column memory only where it is written to. NaN is an unknown time.
 */
export class RowColumns {
  readonly durationNs = this.arena.column(Float64Array, this.rows);
  readonly fn = this.arena.column(Int32Array, this.rows);
  readonly comm = this.arena.column(Int32Array, this.rows);
  /** How many rows further on its subtree ends. */
  readonly size = this.arena.column(Int32Array, this.rows);
  readonly childNs = this.arena.column(Float64Array, this.rows);
  readonly children = this.arena.column(Int32Array, this.rows);
  readonly netNs = this.arena.column(Float64Array, this.rows);
  readonly netSelfNs = this.arena.column(Float64Array, this.rows);
  /** The index of the row's note, or of its `Details`, in its task's list of those. It is -1 where the row has none. */
  readonly details = this.arena.column(Int32Array, this.rows);
  readonly cpu = this.arena.column(Int16Array, this.rows);
  readonly depth = this.arena.column(Int16Array, this.rows);
  /** How deep it is drawn. */
  readonly level = this.arena.column(Int16Array, this.rows);
  readonly flags = this.arena.column(Int16Array, this.rows);
  /** `startNs`, `endNs` and `registers` count only where a row's flags say so. */
  readonly startNs = this.arena.column(Float64Array, this.rows);
  readonly endNs = this.arena.column(Float64Array, this.rows);
  readonly registers = this.arena.column(Uint32Array, 2 * this.rows);

  constructor(
    protected readonly arena: Arena,
    readonly rows: number,
  ) {}
}
