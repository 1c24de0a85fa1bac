/** It adds as 0 does, but is no small integer. V8 throws compiled code away when a field outgrows those. */
export const EMPTY_SUM = -0;

/** A sum of values of which some may be unknown. */
export class PartialSum {
  private sum = EMPTY_SUM;
  private hasKnown = false;
  private hasUnknown = false;

  /** Null where none was known. */
  get value(): number | null {
    return this.hasKnown ? this.sum : null;
  }

  /** The true sum may be greater. */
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
