import { NONE } from "../../../model/record-batch.ts";

/** How many names `KnownNames` has room for. Further ones are looked up for each row. */
const MOST_KNOWN = 1 << 16;
export const KNOWN_BIAS = 1 - NONE;

/**
 * What the trace has made of a scanner's first names and times. The scanner writes those itself from then on, and so
 * spares the main thread a pass over the rows. It may see each a little late.
 */
export interface KnownNames {
  /** By the scanner's number: 0 until it is known, and then KNOWN_BIAS more than its id. */
  readonly functions: Int32Array;
  readonly words: Int32Array;
  /** The second from which the trace's times count, or NaN. */
  readonly originSeconds: Float64Array;
}

export const newKnownNames = (): KnownNames => ({
  functions: new Int32Array(new SharedArrayBuffer(4 * MOST_KNOWN)),
  words: new Int32Array(new SharedArrayBuffer(4 * MOST_KNOWN)),
  originSeconds: new Float64Array(new SharedArrayBuffer(8)).fill(Number.NaN),
});

/** In a column of ids, a name that has only its number stands below NONE. This turns each into the other. */
export const toggleUnresolved = (number: number): number => NONE - 1 - number;

/** Numbers the names that one scanner meets. */
export class NameNumbers {
  /** The names that have got their numbers since this was last emptied. */
  readonly newNames: string[] = [];
  /** All calls of these lines so far have the trace's own ids and times. */
  isResolved = true;
  private readonly numbers = new Map<string, number>();

  numberOf(name: string): number {
    if (!this.numbers.has(name)) {
      this.newNames.push(name);
      this.numbers.set(name, this.numbers.size);
    }
    return this.numbers.get(name) as number;
  }

  /**
   * The trace's id for a name, from one of the tables of `KnownNames`. If it is not known yet, its number below NONE.
   */
  idIn(ids: Int32Array, number: number): number {
    const id = number < ids.length ? (ids[number] as number) : 0;
    if (id !== 0) return id - KNOWN_BIAS;
    this.isResolved = false;
    return toggleUnresolved(number);
  }
}
