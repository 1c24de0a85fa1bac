interface Entry<Value> {
  readonly bytes: Uint8Array;
  readonly hash: number;
  readonly value: Value;
}

/** Maps runs of input bytes to values without making a string of them, but for the first time that each is seen. */
export class ByteInterner<Value> {
  private slots: (Entry<Value> | null)[] = new Array(1 << 12).fill(null);
  private size = 0;
  private readonly create: (text: string) => Value;

  constructor(create: (text: string) => Value) {
    this.create = create;
  }

  get(input: Buffer, start: number, end: number): Value {
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + (input[at] as number)) | 0;
    return this.getHashed(input, start, end, hash);
  }

  /** For a caller that has passed over the bytes already, and has hashed them as `get` does. */
  getHashed(input: Buffer, start: number, end: number, hash: number): Value {
    const { slots } = this;
    const mask = slots.length - 1;
    const length = end - start;
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const entry = slots[slot] as Entry<Value> | null;
      if (entry === null) return this.add(input, start, end, hash);
      const { bytes } = entry;
      if (entry.hash !== hash || bytes.length !== length) continue;
      let at = 0;
      while (at < length && bytes[at] === input[start + at]) at++;
      if (at === length) return entry.value;
    }
  }

  private add(input: Buffer, start: number, end: number, hash: number): Value {
    const value = this.create(input.toString("utf8", start, end));
    if (++this.size * 4 > this.slots.length) {
      const entries = this.slots;
      this.slots = new Array(entries.length * 2).fill(null);
      for (const entry of entries) if (entry !== null) this.place(entry);
    }
    this.place({ bytes: new Uint8Array(input.subarray(start, end)), hash, value });
    return value;
  }

  private place(entry: Entry<Value>): void {
    const mask = this.slots.length - 1;
    let slot = (entry.hash ^ (entry.hash >>> 15)) & mask;
    while (this.slots[slot] !== null) slot = (slot + 1) & mask;
    this.slots[slot] = entry;
  }
}
