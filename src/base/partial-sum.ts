/** The start of a sum that may grow large. From a plain 0, V8 would recompile when it outgrows 31 bits. */
export const EMPTY_SUM = -0;

/** A sum of values of which some may be unknown. */
export class PartialSum {
  private sum = EMPTY_SUM;
  private hasKnown = false;
  private hasUnknown = false;

  /** The sum of the known values, or null where there was none. */
  get value(): number | null {
    return this.hasKnown ? this.sum : null;
  }

  /** Some values were unknown, so the true sum may be greater than `value`. */
  get isPartial(): boolean {
    return this.hasKnown && this.hasUnknown;
  }

  add(value: number | null): void {
    if (value === null) {
      this.hasUnknown = true;
    } else {
      this.hasKnown = true;
      this.sum += value;
    }
  }

  merge(other: PartialSum): void {
    this.sum += other.sum;
    this.hasKnown ||= other.hasKnown;
    this.hasUnknown ||= other.hasUnknown;
  }
}
