import type { Diagnostics } from "../../model/diagnostics.ts";
import type { Parameter } from "../../model/saved-arguments.ts";

const MAGIC = 0xeb9f;
const HEADER_BYTES = 24;
const TYPE_BYTES = 12;
const INT_IS_SIGNED = 1 << 24;
/** Typedefs and qualifiers never nest this deep, but in a damaged file they can form a loop. */
const MAX_MODIFIERS = 32;

const KIND = { int: 1, pointer: 2, struct: 4, union: 5, enum: 6, function: 12, prototype: 13, enum64: 19 } as const;
/** typedef, volatile, const, restrict and a type's tag. */
const MODIFIERS = [8, 9, 10, 11, 18];
/** By kind, the bytes that follow a type: once, and for each of its members. */
const EXTRA_BYTES = [0, 4, 0, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 4, 0, 0];
const MEMBER_BYTES = [0, 0, 0, 0, 12, 12, 8, 0, 0, 0, 0, 0, 0, 8, 0, 12, 0, 0, 0, 12];

interface Signature {
  readonly parameters: readonly Parameter[];
  readonly returnsVoid: boolean;
}

/** The kernel's type data. It has 150,000 types, so only their places are read at first. */
export class Btf {
  private readonly view: DataView;
  private readonly littleEndian: boolean;
  private readonly strings: Buffer;
  /** Where each type is in the data, by its id. Type 0 is void. */
  private readonly offsets = [0];
  private prototypes: Map<string, number> | null = null;
  private enumValues: Map<string, number> | null = null;

  /** Throws a RangeError where the data is damaged. No method does so later. */
  constructor(bytes: Buffer) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.littleEndian = this.view.getUint16(0, true) === MAGIC;
    if (this.view.getUint16(0, this.littleEndian) !== MAGIC || bytes.length < HEADER_BYTES)
      throw new RangeError("no BTF");
    const body = this.word(4);
    const end = body + this.word(8) + this.word(12);
    this.strings = bytes.subarray(body + this.word(16)).subarray(0, this.word(20));
    let at = body + this.word(8);
    while (at < end) {
      const id = this.offsets.push(at) - 1;
      const kind = this.kindOf(id);
      at +=
        TYPE_BYTES + (EXTRA_BYTES[kind] ?? Number.POSITIVE_INFINITY) + (MEMBER_BYTES[kind] ?? 0) * this.memberCount(id);
    }
    if (at > bytes.length) throw new RangeError("a type runs past the end");
  }

  /** Null for a function that is not there, or that shares its name with one of another signature. */
  signatureOf(name: string): Signature | null {
    this.prototypes ??= this.indexFunctions();
    const prototype = this.prototypes.get(Buffer.from(name).toString("latin1")) ?? 0;
    if (this.kindOf(prototype) !== KIND.prototype) return null;
    return {
      returnsVoid: this.resolve(this.target(prototype)) === 0,
      // A last member without a type stands for "...".
      parameters: this.members(prototype).flatMap((at, index) =>
        this.word(at + 4) === 0
          ? []
          : [this.parameter(this.name(at) || `arg${index + 1}`, this.resolve(this.word(at + 4)))],
      ),
    };
  }

  enumValue(name: string): bigint | null {
    this.enumValues ??= new Map(this.idsOfKind(KIND.enum).flatMap((id) => this.enumerators(id)));
    const value = this.enumValues.get(name);
    return value === undefined ? null : BigInt(value);
  }

  private indexFunctions(): Map<string, number> {
    const prototypes = new Map<string, number>();
    // Cutting the names out of one string is far quicker than decoding each.
    const strings = this.strings.toString("latin1");
    for (const id of this.idsOfKind(KIND.function)) {
      const start = this.word(this.offsets[id] as number);
      const name = strings.slice(start, Math.max(start, strings.indexOf("\0", start)));
      prototypes.set(name, (prototypes.get(name) ?? this.target(id)) === this.target(id) ? this.target(id) : 0);
    }
    return prototypes;
  }

  private parameter(name: string, id: number): Parameter {
    const kind = this.kindOf(id);
    if (kind === KIND.pointer) return { name, kind: "unsigned", size: 0 };
    const size = kind === 0 ? 0 : this.target(id);
    if (kind === KIND.int) {
      return {
        name,
        kind: this.word((this.offsets[id] as number) + TYPE_BYTES) & INT_IS_SIGNED ? "signed" : "unsigned",
        size,
      };
    }
    if (kind === KIND.enum) {
      // Of several names for one value, the kernel prints the first.
      return {
        name,
        kind: "enum",
        size,
        names: new Map(
          this.enumerators(id)
            .reverse()
            .map(([text, value]) => [value, text]),
        ),
      };
    }
    if (kind === KIND.enum64) return { name, kind: "signed", size };
    return { name, kind: kind === KIND.struct ? "struct" : kind === KIND.union ? "union" : "unknown", size };
  }

  private enumerators(id: number): [name: string, value: number][] {
    return this.members(id).map((at) => [this.name(at), this.word(at + 4) | 0]);
  }

  private resolve(id: number): number {
    let resolved = id;
    for (let left = MAX_MODIFIERS; left > 0 && MODIFIERS.includes(this.kindOf(resolved)); left--)
      resolved = this.target(resolved);
    return resolved;
  }

  private idsOfKind(kind: number): number[] {
    const ids: number[] = [];
    for (let id = 1; id < this.offsets.length; id++) if (this.kindOf(id) === kind) ids.push(id);
    return ids;
  }

  private members(id: number): number[] {
    const first = (this.offsets[id] as number) + TYPE_BYTES;
    return Array.from(
      { length: this.memberCount(id) },
      (_, index) => first + index * (MEMBER_BYTES[this.kindOf(id)] ?? 0),
    );
  }

  /** The kind of a type: 0 for void, and for an id that does not exist. */
  private kindOf(id: number): number {
    const at = this.offsets[id];
    return at === undefined || id === 0 ? 0 : (this.word(at + 4) >>> 24) & 0x1f;
  }

  private memberCount(id: number): number {
    return this.word((this.offsets[id] as number) + 4) & 0xffff;
  }

  /** The type that it refers to or, for one that refers to none, its size. */
  private target(id: number): number {
    return this.word((this.offsets[id] as number) + 8);
  }

  private name(at: number): string {
    const start = this.word(at);
    return this.strings.toString("utf8", start, Math.max(start, this.strings.indexOf(0, start)));
  }

  private word(at: number): number {
    return this.view.getUint32(at, this.littleEndian);
  }
}

/** Reads BTF, or gives null. `owner` names where the bytes are from, for the notice if they are damaged. */
export function readBtf(bytes: Buffer | null, owner: string, diagnostics: Diagnostics): Btf | null {
  try {
    return bytes && new Btf(bytes);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    diagnostics.notice("damagedBtf", owner);
    return null;
  }
}
