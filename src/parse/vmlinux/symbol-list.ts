import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { TraceError } from "../../base/errors.ts";
import type { ElfSymbol, Section } from "./elf-file.ts";

// ffffffff81234560 T vfs_read          ffffffffc0a01000 t ext4_sync_file<tab>[ext4]
const LINE = /^([\da-f]{8,16}) (\S) (\S+)(?:\s+(\[\S+\]))?\s*$/;
/** The list has no sizes. A function reaches to the next symbol, and the last one no further than this. */
const MAX_FUNCTION_BYTES = 1 << 20;
const CODE: Section = { name: ".text", type: 0, isCode: true, address: 0n, offset: 0, size: 0, link: 0 };

/** False too for a file that cannot be read, which the reader of ELF will then say. */
export function isSymbolList(path: string): boolean {
  const head = Buffer.alloc(32);
  try {
    const fd = openSync(path, "r");
    try {
      readSync(fd, head);
    } finally {
      closeSync(fd);
    }
  } catch {
    return false;
  }
  return /^(?:[\da-f]{8,16}| {8,16}) \S \S/.test(head.toString("latin1"));
}

/** A System.map or a copy of /proc/kallsyms. It has the names of a vmlinux, but neither its types nor its lines. */
export class SymbolList {
  constructor(readonly path: string) {}

  section(): undefined {
    return undefined;
  }

  contentsOf(): null {
    return null;
  }

  valueOf(): null {
    return null;
  }

  symbols(): ElfSymbol[] {
    const listed = readFileSync(this.path, "latin1")
      .split("\n")
      .flatMap((line) => {
        const [, digits, type = "", name = "", module] = LINE.exec(line) ?? [];
        return digits === undefined
          ? []
          : { address: BigInt(`0x${digits}`), type, name: module ? `${name} ${module}` : name };
      })
      .sort((a, b) => Number(b.address - a.address));
    if (!listed[0]?.address) throw new TraceError(`${this.path} has no addresses; copy /proc/kallsyms as root`);
    let size = MAX_FUNCTION_BYTES;
    return listed.map(({ address, type, name }, index) => {
      const next = listed[index - 1]?.address ?? address;
      if (next > address) size = Math.min(MAX_FUNCTION_BYTES, Number(next - address));
      return { name, address, size, section: CODE, isFunction: /[tw]/i.test(type) };
    });
  }
}
