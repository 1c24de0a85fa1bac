// Turns objects into a few bytes each and back, for a temporary file that only this process reads.

import { viewOf } from "./arena.ts";

/** A number below these tags is its own byte. */
const [NULL, INT32, DOUBLE] = [253, 254, 255];

/** How one kind of item is packed. `unpack` must read just what `pack` has written, in the same order. */
export interface Codec<Item> {
  pack(out: Packer, item: Item): void;
  unpack(from: Unpacker): Item;
}

/** Objects that stay in memory, and are packed as their numbers. */
export class ObjectTable {
  readonly objects: unknown[] = [];
  private readonly numbers = new Map<unknown, number>();

  numberOf(object: unknown): number {
    let number = this.numbers.get(object);
    if (number === undefined) {
      number = this.objects.push(object) - 1;
      this.numbers.set(object, number);
    }
    return number;
  }
}

export class Packer {
  /** The objects that these bytes refer to, and that must be kept for as long as they are. */
  pinned = new ObjectTable();
  private capacity = 16_384;
  private buffer = Buffer.allocUnsafe(this.capacity);
  private view = viewOf(this.buffer);
  private length = 0;

  constructor(private readonly lasting: ObjectTable) {}

  /** Starts anew in the same memory. */
  clear(): void {
    this.length = 0;
    this.pinned = new ObjectTable();
  }

  contents(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  number(value: number | null): void {
    if (this.length + 9 > this.capacity) this.reserve(9);
    if (value === null) this.view.setUint8(this.length++, NULL);
    else if (value === (value & 0x7f)) this.view.setUint8(this.length++, value);
    else this.largeNumber(value);
  }

  private largeNumber(value: number): void {
    const { view, length } = this;
    if (value === (value | 0)) {
      view.setUint8(length, INT32);
      view.setInt32(length + 1, value, true);
      this.length += 5;
    } else {
      view.setUint8(length, DOUBLE);
      view.setFloat64(length + 1, value, true);
      this.length += 9;
    }
  }

  boolean(value: boolean): void {
    this.number(value ? 1 : 0);
  }

  text(text: string): void {
    const length = Buffer.byteLength(text);
    this.number(length);
    this.reserve(length);
    this.length += this.buffer.write(text, this.length);
  }

  bytes(bytes: Buffer): void {
    this.number(bytes.length);
    this.reserve(bytes.length);
    this.length += bytes.copy(this.buffer, this.length);
  }

  /** For one of a few things that last anyway, such as a function or a task's name. */
  shared(object: unknown): void {
    this.number(object === null ? null : this.lasting.numberOf(object));
  }

  /** For a rare object that cannot be packed, or that may still change. */
  pin(object: unknown): void {
    this.number(object === null ? null : this.pinned.numberOf(object));
  }

  private reserve(bytes: number): void {
    if (this.length + bytes <= this.capacity) return;
    this.capacity = 2 * (this.length + bytes);
    this.buffer = Buffer.concat([this.contents()], this.capacity);
    this.view = viewOf(this.buffer);
  }
}

/** Reads what a Packer has written. Each method undoes the one of the same name. */
export class Unpacker {
  private readonly view: DataView;
  private at = 0;

  constructor(
    private readonly buffer: Buffer,
    private readonly lasting: readonly unknown[],
    private readonly pinned: readonly unknown[],
  ) {
    this.view = viewOf(buffer);
  }

  numberOrNull(): number | null {
    const tag = this.view.getUint8(this.at++);
    if (tag <= NULL) return tag === NULL ? null : tag;
    this.at += tag === INT32 ? 4 : 8;
    return tag === INT32 ? this.view.getInt32(this.at - 4, true) : this.view.getFloat64(this.at - 8, true);
  }

  number(): number {
    return this.numberOrNull() as number;
  }

  boolean(): boolean {
    return this.number() === 1;
  }

  text(): string {
    const length = this.number();
    this.at += length;
    return this.buffer.toString("utf8", this.at - length, this.at);
  }

  bytes(): Buffer {
    const length = this.number();
    this.at += length;
    return Buffer.from(this.buffer.subarray(this.at - length, this.at));
  }

  bytesInto(target: Uint8Array): void {
    const length = this.number();
    this.at += length;
    this.buffer.copy(target, 0, this.at - length, this.at);
  }

  shared<Kind>(): Kind {
    const number = this.numberOrNull();
    return (number === null ? null : this.lasting[number]) as Kind;
  }

  pin<Kind>(): Kind {
    const number = this.numberOrNull();
    return (number === null ? null : this.pinned[number]) as Kind;
  }
}
