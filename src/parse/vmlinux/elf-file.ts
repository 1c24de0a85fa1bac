import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { describeSystemError, TraceError } from "../../base/errors.ts";

const MAGIC = "\x7fELF";
const SYMTAB = 2;
const NOBITS = 8;
const ARM = 40;
/** The types in a symbol's `st_info`. Code that is written in assembler often has none. */
const TYPE = { none: 0, function: 2 } as const;
const EXECUTABLE = 4;

export interface Section {
  readonly name: string;
  readonly type: number;
  readonly isCode: boolean;
  readonly address: bigint;
  readonly offset: number;
  readonly size: number;
  readonly link: number;
}

export interface ElfSymbol {
  readonly name: string;
  /** In a module, this counts from the start of its section. */
  readonly address: bigint;
  readonly size: number;
  readonly section: Section;
  readonly isFunction: boolean;
}

/** The kernel's KSYM_NAME_LEN. */
const MAX_NAME_BYTES = 512;

function stringAt(table: Buffer, at: number): string {
  const bytes = table.subarray(at, at + MAX_NAME_BYTES);
  return bytes.toString("latin1", 0, bytes.indexOf(0));
}

/** The sections and symbols of a vmlinux or a module, of any machine. With its DWARF it has gigabytes, so only those parts are read. */
export class ElfFile {
  private readonly is64: boolean;
  private readonly littleEndian: boolean;
  private readonly isArm: boolean;
  private readonly sections: readonly Section[];

  constructor(readonly path: string) {
    const header = this.read(0, 64, "is not an ELF file");
    if (header.toString("latin1", 0, 4) !== MAGIC)
      throw new TraceError(
        `${path} is not an ELF file; name the uncompressed vmlinux or its System.map, not vmlinuz or bzImage`,
      );
    this.is64 = header[4] === 2;
    this.littleEndian = header[5] === 1;
    this.isArm = this.number(header, 18, 2) === ARM;
    const [tableAt, sizesAt] = this.is64 ? [40, 58] : [32, 46];
    const [entrySize = 0, count = 0, namesIndex = 0] = [0, 2, 4].map((at) => this.number(header, sizesAt + at, 2));
    if (count > 0 && entrySize < (this.is64 ? 64 : 40)) throw new TraceError(`${path} is damaged`);
    const table = this.read(Number(this.long(header, tableAt)), count * entrySize);
    const word = this.is64 ? 8 : 4;
    const unnamed = Array.from({ length: count }, (_, index) => {
      const entry = table.subarray(index * entrySize);
      return {
        nameAt: this.number(entry, 0, 4),
        type: this.number(entry, 4, 4),
        isCode: (Number(this.long(entry, 8)) & EXECUTABLE) !== 0,
        address: this.long(entry, 8 + word),
        offset: Number(this.long(entry, 8 + 2 * word)),
        size: Number(this.long(entry, 8 + 3 * word)),
        link: this.number(entry, 8 + 4 * word, 4),
      };
    });
    const names = this.contentsOf(unnamed[namesIndex]) ?? Buffer.alloc(0);
    this.sections = unnamed.map((section) => ({ ...section, name: stringAt(names, section.nameAt) }));
  }

  section(name: string): Section | undefined {
    return this.sections.find((section) => section.name === name);
  }

  /** The bytes of a section. Null also in a file of debug information alone, which only lists its sections. */
  contentsOf(section: Pick<Section, "type" | "offset" | "size"> | undefined): Buffer | null {
    return section === undefined || section.type === NOBITS ? null : this.read(section.offset, section.size);
  }

  valueOf({ address, size, section }: ElfSymbol): Buffer | null {
    return this.contentsOf({ ...section, offset: section.offset + Number(address - section.address), size });
  }

  *symbols(): Generator<ElfSymbol> {
    const symtab = this.sections.find(({ type }) => type === SYMTAB);
    const [table, names] = [this.contentsOf(symtab), symtab && this.contentsOf(this.sections[symtab.link])];
    if (!table || !names) return;
    const [entrySize, addressAt, sizeAt, infoAt] = this.is64 ? [24, 8, 16, 4] : [16, 4, 8, 12];
    for (let at = entrySize; at + entrySize <= table.length; at += entrySize) {
      const index = this.number(table, at + infoAt + 2, 2);
      const section = index === 0 ? undefined : this.sections[index];
      if (section === undefined) continue;
      const [type, size] = [(table[at + infoAt] as number) & 15, Number(this.long(table, at + sizeAt))];
      const isFunction = type === TYPE.function || (type === TYPE.none && section.isCode && size > 0);
      const value = this.long(table, at + addressAt);
      // The lowest bit marks Thumb code.
      const address = isFunction && this.isArm ? value & ~1n : value;
      yield { name: stringAt(names, this.number(table, at, 4)), address, size, section, isFunction };
    }
  }

  private number(bytes: Buffer, at: number, size: 2 | 4): number {
    return this.littleEndian ? bytes.readUIntLE(at, size) : bytes.readUIntBE(at, size);
  }

  private long(bytes: Buffer, at: number): bigint {
    if (!this.is64) return BigInt(this.number(bytes, at, 4));
    return this.littleEndian ? bytes.readBigUInt64LE(at) : bytes.readBigUInt64BE(at);
  }

  private read(offset: number, size: number, ifShort = "is cut short"): Buffer {
    let fd: number | null = null;
    try {
      fd = openSync(this.path, "r");
      if (offset < 0 || offset + size > fstatSync(fd).size) throw new TraceError(`${this.path} ${ifShort}`);
      const bytes = Buffer.alloc(size);
      readSync(fd, bytes, 0, size, offset);
      return bytes;
    } catch (error) {
      const reason = describeSystemError(error);
      throw reason === null ? error : new TraceError(`${this.path}: ${reason}`);
    } finally {
      if (fd !== null) closeSync(fd);
    }
  }
}
