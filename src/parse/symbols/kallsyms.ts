import { firstIndexWhere } from "../../base/search.ts";

const NEWLINE = 0x0a;
const SPACE = 0x20;
/** An address further than this past the last symbol before it belongs to none. */
const MAX_SYMBOL_BYTES = 1 << 20;

export interface Location {
  /** `name` or `name [module]`. */
  readonly label: string;
  readonly offset: number;
  readonly size: number;
  readonly isCode: boolean;
}

/** `$x` marks code among data on Arm and RISC-V. `.L12` and `L0^A` are local labels, which RISC-V and LoongArch keep. */
function isAssemblerLabel(text: Buffer, at: number): boolean {
  const start = ((text[at] ?? 0) << 8) | (text[at + 1] ?? 0);
  return start >> 8 === 0x24 || start === 0x2e4c || start === 0x4c30;
}

/** The value of up to four hex digits, a byte each. */
function hexValue(word: number): number {
  const values = ((word & 0x0f0f0f0f) + ((word >> 6) & 0x01010101) * 9) | 0;
  const pairs = (values | (values >> 4)) & 0x00ff00ff;
  return (pairs | (pairs >> 8)) & 0xffff;
}

const hasControl = (word: number): boolean => (((word - 0x20202020) | 0) & ~word & 0x80808080) !== 0;

/** The kernel's symbol table. A trace uses one symbol in a hundred, so names stay as bytes until they are asked for. */
export class Kallsyms {
  /** Sorted by address. Addresses need 64 bits, so they are kept as two halves. */
  private readonly high: Uint32Array;
  private readonly low: Uint32Array;
  private readonly nameAt: Uint32Array;
  private readonly order: Uint32Array;
  private readonly view: DataView;
  private count = 0;
  /** How many of the first symbols came sorted by address. */
  private inOrder = 0;

  /** `text` has lines such as `ffffffffc0a01000 t ext4_sync_file<tab>[ext4]`. */
  constructor(private readonly text: Buffer) {
    const capacity = Math.ceil(text.length / 12);
    this.view = new DataView(text.buffer, text.byteOffset, text.length);
    this.high = new Uint32Array(capacity);
    this.low = new Uint32Array(capacity);
    this.nameAt = new Uint32Array(capacity);
    this.order = new Uint32Array(capacity);
    for (let at = 0; at < text.length && this.count < capacity; ) at = this.readLine(at);
    this.sort();
  }

  get isEmpty(): boolean {
    return this.count === 0;
  }

  locate(high: number, low: number): Location | null {
    const { order } = this;
    const after = firstIndexWhere(this.count, (index) => this.distance(order[index] as number, high, low) < 0);
    if (after === 0) return null;
    let first = after - 1;
    const offset = this.distance(order[first] as number, high, low);
    if (offset > MAX_SYMBOL_BYTES) return null;
    // Of several names for one address, the kernel prints the first.
    while (first > 0 && this.distance(order[first - 1] as number, high, low) === offset) first--;
    const start = this.nameAt[order[first] as number] as number;
    const end = this.text.indexOf(NEWLINE, start);
    const label = this.text.toString("utf8", start, end < 0 ? undefined : end).replace(/\s+/, " ");
    // In a damaged table a name can be empty or begin with a space, and would seem to be a level deeper.
    if (!/^[\w.]/.test(label)) return null;
    const next = after < this.count ? order[after] : undefined;
    const isCode = /[tw]/i.test(String.fromCharCode(this.text[start - 2] ?? 0));
    return { label, offset, isCode, size: next === undefined ? offset : offset - this.distance(next, high, low) };
  }

  addressOf(name: string): bigint | null {
    const end = this.text.indexOf(` ${name}\n`);
    const digits = /([\da-f]{1,16}) .$/.exec(
      this.text.toString("latin1", Math.max(0, end - 18), Math.max(0, end)),
    )?.[1];
    return digits === undefined ? null : BigInt(`0x${digits}`);
  }

  /** The bytes from a symbol to an address. It is exact wherever it is small enough to matter. */
  private distance(symbol: number, high: number, low: number): number {
    return (high - (this.high[symbol] as number)) * 2 ** 32 + (low - (this.low[symbol] as number));
  }

  /** Reads one line, and gives the offset of the next. */
  private readLine(start: number): number {
    const { text, view, high, low, count } = this;
    const { length } = text;
    let at = start;
    let upper = 0;
    let lower = 0;
    // Four digits at a time. A figure has the bit 0x10 and a letter 0x40, and a space has neither.
    for (; at + 4 <= length; at += 4) {
      const word = view.getInt32(at);
      if (((word | (word >> 2)) & 0x10101010) !== 0x10101010) break;
      upper = (upper << 16) | (lower >>> 16);
      lower = (lower << 16) | hexValue(word);
    }
    for (; at < length && (text[at] as number) > SPACE; at++) {
      upper = (upper << 4) | (lower >>> 28);
      lower = (lower << 4) | hexValue(text[at] as number);
    }
    const isAbsolute = ((text[at + 1] ?? 0) | 0x20) === 0x61;
    if (text[at] === SPACE && !isAbsolute && !isAssemblerLabel(text, at + 3) && (upper | lower) !== 0) {
      high[count] = upper;
      low[count] = lower;
      this.nameAt[count] = at + 3;
      this.order[count] = this.count++;
      if (this.inOrder === count && (count === 0 || this.distance(count - 1, upper >>> 0, lower >>> 0) >= 0))
        this.inOrder++;
    }
    while (at + 4 <= length && !hasControl(view.getInt32(at))) at += 4;
    while (at < length && text[at] !== NEWLINE) at++;
    return at + 1;
  }

  /** The kernel's own symbols come sorted, and those of modules follow in any order. */
  private sort(): void {
    const { order, count } = this;
    const compare = (a: number, b: number): number =>
      this.distance(b, this.high[a] as number, this.low[a] as number) || a - b;
    if (this.inOrder === count) return;
    const least = order.subarray(this.inOrder, count).reduce((a, b) => (compare(a, b) < 0 ? a : b));
    const first = firstIndexWhere(this.inOrder, (symbol) => compare(symbol, least) > 0);
    order.subarray(first, count).sort(compare);
  }
}
