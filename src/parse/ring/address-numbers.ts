import type { SlotFiller } from "./merged-rows.ts";

/** A slot has the two halves of an address, and one more than its number. */
const SLOT = 3;
/** The table starts with 2 to this power of slots, which few traces outgrow. Growing has V8 compile anew. */
const FIRST_BITS = 14;

const homeOf = (high: number, low: number, bits: number): number =>
  SLOT * (Math.imul(low ^ high, 0x9e3779b1) >>> (32 - bits));

/** Numbers the addresses in the order in which they turn up, so that whoever names them needs no more than an array. */
export class AddressNumbers {
  private bits = FIRST_BITS;
  /** An open hash table. */
  private slots = new Int32Array(SLOT << FIRST_BITS);
  private count = 0;

  /** The number of an address. One that is new is noted in `rows`. */
  numberOf(high: number, low: number, rows: SlotFiller): number {
    const { slots } = this;
    const at = homeOf(high, low, this.bits);
    const isThere = slots[at] === low && slots[at + 1] === high && slots[at + 2] !== 0;
    return isThere ? (slots[at + 2] as number) - 1 : this.search(high, low, rows);
  }

  private search(high: number, low: number, rows: SlotFiller): number {
    const at = this.slotOf(high, low);
    if (this.slots[at + 2] !== 0) return (this.slots[at + 2] as number) - 1;
    this.slots.set([low, high, ++this.count], at);
    rows.newAddresses.push(high, low);
    if (3 * this.count > 1 << this.bits) this.grow();
    return this.count - 1;
  }

  /** The slot that has the address, or the empty one that is to. */
  private slotOf(high: number, low: number): number {
    const { slots } = this;
    let at = homeOf(high, low, this.bits);
    while (slots[at + 2] !== 0 && (slots[at] !== low || slots[at + 1] !== high)) at = (at + SLOT) % slots.length;
    return at;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(SLOT << ++this.bits);
    for (let at = 0; at < old.length; at += SLOT)
      if (old[at + 2] !== 0)
        this.slots.set(old.subarray(at, at + SLOT), this.slotOf(old[at + 1] as number, old[at] as number));
  }
}
