import { grown } from "./grown.ts";

// Each run has FIELDS numbers in the list of runs, at these offsets.
const FIELDS = 3;
const HASH = 0;
const LENGTH = 1;
const FIRST_WORD = 2;
/** A slot has 1 more than the index of a run in these bits, and above them some bits of the run's hash. */
const INDEX_BITS = 17;

export const mixHash = (hash: number, word: number): number => Math.imul(hash ^ (hash >>> 15) ^ word, 0x9e3779b1);

/** Keeps the first `bytes` (0 to 3) bytes of a little-endian word. */
export const firstBytes = (word: number, bytes: number): number => word & ((1 << (8 * bytes)) - 1);

/**
 * Maps runs of input bytes to values without making a string of them. Each value is made when its run is first seen.
 * It works on four bytes at a time, so three more than a run has must be readable.
 */
export class ByteInterner<Value> {
  /** An open hash table. It is kept small, as nearly each search of a large one would miss the processor's cache. */
  private slots = new Int32Array(1 << 12);
  private runs = new Int32Array(FIELDS << 8);
  private words = new Int32Array(1 << 12);
  private wordsUsed = 0;
  private readonly values: Value[] = [];

  constructor(
    private readonly create: (view: DataView, start: number, end: number) => Value,
    /** At most 65,536. The table starts anew when it has this many, as a trace can have millions of short-lived tasks. */
    private readonly mostValues = 1 << 15,
  ) {}

  get(view: DataView, start: number, end: number): Value {
    let hash = 0;
    let at = start;
    for (; at + 4 <= end; at += 4) hash = mixHash(hash, view.getInt32(at, true));
    return this.getHashed(view, start, end, mixHash(hash, firstBytes(view.getInt32(at, true), end - at)));
  }

  /** The same as `get`, for a caller that has passed over the bytes already and has hashed them as `get` does. */
  getHashed(view: DataView, start: number, end: number, hash: number): Value {
    const { slots, runs, words } = this;
    const mask = slots.length - 1;
    for (let slot = slotOf(hash, mask); slots[slot] !== 0; slot = (slot + 1) & mask) {
      const index = ((slots[slot] as number) ^ (hash << INDEX_BITS)) - 1;
      if (index >>> INDEX_BITS !== 0) continue;
      const run = FIELDS * index;
      if (runs[run + HASH] !== hash || runs[run + LENGTH] !== end - start) continue;
      // Each step of the hash can be undone, so where all whole words agree, the last bytes do too.
      let word = runs[run + FIRST_WORD] as number;
      let at = start;
      while (at + 4 <= end && view.getInt32(at, true) === words[word++]) at += 4;
      if (at + 4 > end) return this.values[index] as Value;
    }
    return this.add(view, start, end, hash);
  }

  private add(view: DataView, start: number, end: number, hash: number): Value {
    if (this.values.length === this.mostValues) {
      this.slots.fill(0);
      this.wordsUsed = this.values.length = 0;
    }
    const value = this.create(view, start, end);
    const index = this.values.push(value) - 1;
    this.runs = grown(this.runs, FIELDS * (index + 1));
    this.runs[FIELDS * index + HASH] = hash;
    this.runs[FIELDS * index + LENGTH] = end - start;
    this.runs[FIELDS * index + FIRST_WORD] = this.wordsUsed;
    this.words = grown(this.words, this.wordsUsed + ((end - start) >> 2));
    for (let at = start; at + 4 <= end; at += 4) this.words[this.wordsUsed++] = view.getInt32(at, true);
    if (3 * index > this.slots.length) {
      this.slots = new Int32Array(2 * this.slots.length);
      for (let earlier = 0; earlier < index; earlier++) this.fillSlot(earlier);
    }
    this.fillSlot(index);
    return value;
  }

  private fillSlot(index: number): void {
    const { slots } = this;
    const hash = this.runs[FIELDS * index + HASH] as number;
    let slot = slotOf(hash, slots.length - 1);
    while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
    slots[slot] = (hash << INDEX_BITS) | (index + 1);
  }
}

/** One that makes its values of strings. */
export const textInterner = <Value>(create: (text: string) => Value): ByteInterner<Value> =>
  new ByteInterner((view, start, end) =>
    create(Buffer.from(view.buffer, view.byteOffset + start, end - start).toString()),
  );

const slotOf = (hash: number, mask: number): number => (hash >>> 14) & mask;
