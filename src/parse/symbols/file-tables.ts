import type { Diagnostics } from "../../model/diagnostics.ts";
import type { Trace } from "../../model/trace.ts";
import type { Layout } from "../dat/layout.ts";
import type { KernelBuild } from "../reader-settings.ts";
import { unescapeC } from "../ring/c-tokens.ts";
import { halvesOf } from "../ring/payload.ts";
import { type Btf, readBtf } from "./btf.ts";
import { Kallsyms } from "./kallsyms.ts";
import { type AddressMover, lastBootMover } from "./last-boot.ts";

export const IDLE = "<idle>";

/** The tables of a trace.dat that all of its instances share. The large ones are read on first use. */
export class FileTables {
  /** The name of each task by its pid, as an id of the trace's words. */
  readonly commIds = new Map<number, number>();
  private readonly diagnostics: Diagnostics;
  private symbolTable: Kallsyms | null = null;
  private stringTable: Map<string, string> | null = null;
  private types: Btf | null | undefined;

  constructor(
    private readonly layout: Layout,
    { diagnostics, symbols, machine }: Trace,
    private readonly kernelBuild: KernelBuild | null,
  ) {
    this.diagnostics = diagnostics;
    // Linux myhost 6.1.0-50-amd64 x86_64
    kernelBuild?.checkAgainst(layout.uname.split(" ")[2] ?? null, (name) => this.kallsyms().addressOf(name));
    machine.variableAt = (address) => {
      const location = this.symbolTable?.locate(...halvesOf(address));
      return location?.offset === 0 && !location.isCode ? location.label : null;
    };
    this.commIds.set(0, symbols.wordId(IDLE));
    const names = layout.block("command names");
    for (const [, pid, comm] of names
      ?.bytes(names.u64())
      .toString()
      .matchAll(/^([1-9]\d*) (.+)$/gm) ?? []) {
      if (comm !== undefined && comm !== "<...>") this.commIds.set(Number(pid), symbols.wordId(comm));
    }
  }

  readKallsyms(): Kallsyms {
    if (this.symbolTable === null) {
      const block = this.layout.block("kallsyms");
      this.symbolTable = new Kallsyms(block?.bytes(block.u32()) ?? Buffer.alloc(0));
    }
    return this.symbolTable;
  }

  /** The symbols, for a name that is needed now. It leaves a notice where the file has none. */
  kallsyms(): Kallsyms {
    const table = this.readKallsyms();
    if (table.isEmpty && this.kernelBuild === null) this.diagnostics.notice("hiddenSymbols");
    return table;
  }

  /** The kernel's constant strings, such as the formats of trace_printk, by their address in hex. */
  strings(): ReadonlyMap<string, string> {
    if (this.stringTable === null) {
      const table = this.layout.block("printk table");
      const lines =
        table
          ?.bytes(table.u32())
          .toString()
          .matchAll(/^(0x[\da-f]+) : "(.*)"$/gm) ?? [];
      this.stringTable = new Map([...lines].map(([, address = "", text = ""]) => [address, unescapeC(text)]));
    }
    return this.stringTable;
  }

  btf(): Btf | null {
    if (this.types !== undefined) return this.types;
    const own = this.layout.wholeSection("BTF");
    const built = own ? null : (this.kernelBuild?.btf() ?? null);
    this.types = readBtf(own ?? built, own ? "the file" : "vmlinux", this.diagnostics);
    return this.types;
  }

  /** What moves an instance's addresses from an earlier boot to this one. Null where it is of this boot. */
  moverFor(instance: string): AddressMover | null {
    const bootInfo = this.layout.lastBoots.get(instance);
    if (bootInfo === undefined) return null;
    const text = this.kallsyms().addressOf("_text") ?? this.kallsyms().addressOf("_stext");
    return lastBootMover(bootInfo, this.layout.wholeSection("modules")?.toString() ?? "", text);
  }
}
