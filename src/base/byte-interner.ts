import { grown } from "./grown.ts";

const FIELDS = 4;
const HASH = 0;
const LENGTH = 1;
const FIRST_WORD = 2;
const VALUE = 3;

export const mixHash = (hash: number, word: number): number => Math.imul(hash ^ (hash >>> 15) ^ word, 0x9e3779b1);

/** Keeps the first `bytes` (0 to 3) bytes of a little-endian word. */
export const firstBytes = (word: number, bytes: number): number => word & ((1 << (8 * bytes)) - 1);

/**
 * Maps runs of input bytes to values without making a string of them. Each value is made when its run is first seen.
 * It works on four bytes at a time, so three more than a run has must be readable.
 */
export class ByteInterner<Value> {
  /** An open hash table. A slot is empty where its FIRST_WORD is 0. */
  private slots = new Int32Array(FIELDS << 12);
  private words = new Int32Array(1 << 12);
  private wordsUsed = 1;
  private readonly values: Value[] = [];

  constructor(
    private readonly create: (view: DataView, start: number, end: number) => Value,
    /** The table starts anew when it has this many, as a trace can have millions of short-lived tasks. */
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
    const { slots, words } = this;
    const mask = slots.length - 1;
    for (let slot = slotOf(hash, mask); slots[slot + FIRST_WORD] !== 0; slot = (slot + FIELDS) & mask) {
      if (slots[slot + HASH] !== hash || slots[slot + LENGTH] !== end - start) continue;
      // Each step of the hash can be undone, so where all whole words agree, the last bytes do too.
      let word = slots[slot + FIRST_WORD] as number;
      let at = start;
      while (at + 4 <= end && view.getInt32(at, true) === words[word++]) at += 4;
      if (at + 4 > end) return this.values[slots[slot + VALUE] as number] as Value;
    }
    return this.add(view, start, end, hash);
  }

  private add(view: DataView, start: number, end: number, hash: number): Value {
    if (this.values.length === this.mostValues) {
      this.slots.fill(0);
      this.wordsUsed = 1;
      this.values.length = 0;
    }
    const value = this.create(view, start, end);
    if (this.values.push(value) * FIELDS * 3 > this.slots.length) {
      const old = this.slots;
      this.slots = new Int32Array(old.length * 2);
      for (let slot = 0; slot < old.length; slot += FIELDS) {
        if (old[slot + FIRST_WORD] === 0) continue;
        const free = this.freeSlotFor(old[slot + HASH] as number);
        for (let field = 0; field < FIELDS; field++) this.slots[free + field] = old[slot + field] as number;
      }
    }
    const { slots } = this;
    const slot = this.freeSlotFor(hash);
    slots[slot + HASH] = hash;
    slots[slot + LENGTH] = end - start;
    slots[slot + FIRST_WORD] = this.wordsUsed;
    slots[slot + VALUE] = this.values.length - 1;
    this.words = grown(this.words, this.wordsUsed + ((end - start) >> 2));
    for (let at = start; at + 4 <= end; at += 4) this.words[this.wordsUsed++] = view.getInt32(at, true);
    return value;
  }

  private freeSlotFor(hash: number): number {
    const mask = this.slots.length - 1;
    let slot = slotOf(hash, mask);
    while (this.slots[slot + FIRST_WORD] !== 0) slot = (slot + FIELDS) & mask;
    return slot;
  }
}

/** One that makes its values of strings. */
export const textInterner = <Value>(create: (text: string) => Value): ByteInterner<Value> =>
  new ByteInterner((view, start, end) =>
    create(Buffer.from(view.buffer, view.byteOffset + start, end - start).toString()),
  );

const slotOf = (hash: number, mask: number): number => ((hash >>> 10) * FIELDS) & mask;
