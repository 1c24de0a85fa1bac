import type { Fn, Symbols } from "../../model/symbols.ts";
import { spellHex } from "../../model/value.ts";
import type { Layout } from "../dat/layout.ts";
import type { CodePlace } from "../probes.ts";
import { Kallsyms } from "./kallsyms.ts";

/** The tables that turn a trace.dat's addresses and pids into names. The large ones are read on first use. */
export class KernelTables {
  private readonly layout: Layout;
  private readonly symbols: Symbols;
  private readonly comms = new Map<number, string>([[0, "<idle>"]]);
  /** By the low half of the address, which is a small integer and so a fast key. */
  private readonly functions = new Map<number, { readonly high: number; readonly fn: Fn }>();
  private kallsyms: Kallsyms | null = null;
  private strings: Map<string, string> | null = null;

  constructor(layout: Layout, symbols: Symbols) {
    this.layout = layout;
    this.symbols = symbols;
    const names = layout.block("command names");
    for (const [, pid, comm] of names
      ?.bytes(names.u64())
      .toString()
      .matchAll(/^([1-9]\d*) (.+)$/gm) ?? []) {
      if (comm !== undefined && comm !== "<...>") this.comms.set(Number(pid), comm);
    }
  }

  comm(pid: number): string | null {
    return this.comms.get(pid) ?? null;
  }

  fn(high: number, low: number): Fn {
    const known = this.functions.get(low | 0);
    if (known !== undefined && known.high === (high | 0)) return known.fn;
    const fn = this.symbols.fn(this.table().locate(high >>> 0, low >>> 0)?.label ?? spellHex(high >>> 0, low >>> 0));
    this.functions.set(low | 0, { high: high | 0, fn });
    return fn;
  }

  codePlace(high: number, low: number): CodePlace {
    const location = this.table().locate(high, low);
    if (location === null) return { address: (BigInt(high) << 32n) | BigInt(low) };
    return { fn: this.symbols.fn(location.label), offset: location.offset };
  }

  /** As `%pS` prints it: `f+0x1c/0x90 [module]`. */
  place(high: number, low: number): string {
    const location = this.table().locate(high, low);
    if (location === null) return spellHex(high, low);
    return location.label.replace(/(?= )|$/, `+0x${location.offset.toString(16)}/0x${location.size.toString(16)}`);
  }

  /** A constant string of the kernel, such as the format of a trace_printk. */
  string(high: number, low: number): string | null {
    if (this.strings === null) {
      const table = this.layout.block("printk table");
      const lines =
        table
          ?.bytes(table.u32())
          .toString()
          .matchAll(/^(0x[\da-f]+) : "(.*)"$/gm) ?? [];
      const unescaped = (text: string): string =>
        text.replace(/\\([nt"\\])/g, (_, c) => ({ n: "\n", t: "\t" })[c as "n"] ?? c);
      this.strings = new Map([...lines].map(([, address = "", text = ""]) => [address, unescaped(text)]));
    }
    return this.strings.get(spellHex(high, low)) ?? null;
  }

  /** Values are spelled when they are printed, which can be after the file has been closed. */
  loadSymbols(): void {
    this.table();
  }

  private table(): Kallsyms {
    if (this.kallsyms === null) {
      const block = this.layout.block("kallsyms");
      this.kallsyms = new Kallsyms(block?.bytes(block.u32()) ?? Buffer.alloc(0));
    }
    return this.kallsyms;
  }
}
