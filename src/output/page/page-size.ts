// Tells from a try to pack the calls how many of them the page has room for.

/** A further try aims at a little less than should fit. */
const MARGIN = 0.95;
/** The size hardly falls with the first calls that are left out. To go on by so low a power would leave out far too many. */
const LEAST_POWER = 0.5;
/** The first rows take more room than the later ones, which find many of their texts there already. */
const UNTYPICAL_ROWS = 40_000;
const LEAST_SAMPLED_ROWS = 40_000;

/** What a try has come to, or would have. */
export interface PageSize {
  readonly rows: number;
  readonly bytes: number;
}

/** The size of the blocks that a try has so far. */
export class SizeSample {
  rows = 0;
  bytes = 0;
  private untypical: PageSize = { rows: 0, bytes: 0 };

  grow(rows: number, bytes: number): void {
    if (this.rows < UNTYPICAL_ROWS) this.untypical = { rows, bytes };
    this.rows = rows;
    this.bytes = bytes;
  }

  get isTelling(): boolean {
    return this.rows - this.untypical.rows >= LEAST_SAMPLED_ROWS;
  }

  /** How much larger it would be with all rows. */
  restBytes(allRows: number): number {
    const { rows, bytes } = this.isTelling ? this.untypical : { rows: 0, bytes: 0 };
    return ((this.bytes - bytes) * (allRows - this.rows)) / (this.rows - rows);
  }
}

/** Longer calls take more room each, so the size falls more slowly than the number of rows. Two tries show by what power. */
export function rowsThatFit(room: number, size: PageSize, earlier: PageSize | null): number {
  const seen = earlier === null ? 1 : Math.log(size.bytes / earlier.bytes) / Math.log(size.rows / earlier.rows);
  const power = seen < 1 ? Math.max(LEAST_POWER, seen) : 1;
  return Math.floor(MARGIN * size.rows * Math.min(1, room / size.bytes) ** (1 / power)) || 0;
}
