import { firstIndexWhere } from "../../base/search.ts";
import type { ElfFile, ElfSymbol } from "./elf-file.ts";
import type { SymbolList } from "./symbol-list.ts";

/** The functions of one ELF file or list of symbols, by name and by address. */
export class FunctionTable {
  readonly all: readonly ElfSymbol[];
  /** `Linux version 6.1.0-50-amd64 (...`, in a kernel. */
  readonly banner: string | null = null;
  /** The functions by name. A name that several static functions share has null. */
  private readonly byName = new Map<string, ElfSymbol | null>();
  private byAddress: ElfSymbol[] | null = null;

  constructor(readonly file: ElfFile | SymbolList) {
    const all: ElfSymbol[] = [];
    for (const symbol of file.symbols()) {
      if (symbol.name === "linux_banner") this.banner = file.valueOf(symbol)?.toString("latin1") ?? null;
      // x86 puts a symbol on the padding before each function.
      if (!symbol.isFunction || symbol.name.startsWith("__pfx_")) continue;
      all.push(symbol);
      this.byName.set(symbol.name, this.byName.has(symbol.name) ? null : symbol);
    }
    this.all = all;
  }

  has(name: string): boolean {
    return this.byName.has(name);
  }

  /** The function of this name, or null unless there is exactly one. */
  named(name: string): ElfSymbol | null {
    return this.byName.get(name) ?? null;
  }

  around(address: bigint): ElfSymbol | null {
    this.byAddress ??= this.all.toSorted((a, b) => Number(a.address - b.address) || kallsymsOrder(b, a));
    const { byAddress } = this;
    const after = firstIndexWhere(byAddress.length, (index) => (byAddress[index] as ElfSymbol).address > address);
    const symbol = byAddress[after - 1];
    return symbol !== undefined && address < symbol.address + BigInt(symbol.size) ? symbol : null;
  }
}

const underscoresOf = ({ name }: ElfSymbol): number => name.search(/[^_]|$/);

/** Of several names for one address, the kernel prefers the one with the fewest leading underscores. */
const kallsymsOrder = (a: ElfSymbol, b: ElfSymbol): number =>
  underscoresOf(a) - underscoresOf(b) || (a.name < b.name ? -1 : 1);
