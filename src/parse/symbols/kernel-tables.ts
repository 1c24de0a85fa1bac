// The main file of parse/symbols/, which names addresses, tasks and arguments by the tables in a trace.dat.

import type { Fn, Symbols } from "../../model/symbols.ts";
import { formatHex } from "../../model/value.ts";
import type { CodePlace } from "../probes.ts";
import { type Halves, halvesOf, joinHalves } from "../ring/payload.ts";
import type { Btf } from "./btf.ts";
import { type FileTables, IDLE } from "./file-tables.ts";
import type { Location } from "./kallsyms.ts";
import type { AddressMover } from "./last-boot.ts";

/** The call to the tracer stands in a function's first instructions. */
const MAX_ENTRY_BYTES = 256;

/** Turns the addresses and pids in one instance's records into names. */
export class KernelTables {
  private readonly move: AddressMover | null;
  /** The functions by the low half of their address, which is a small integer and so a fast key. */
  private readonly functions = new Map<number, { readonly high: number; readonly fn: Fn; readonly offset: number }>();

  constructor(
    private readonly file: FileTables,
    instance: string,
    private readonly symbols: Symbols,
  ) {
    this.move = file.moverFor(instance);
  }

  /** The names of tasks by pid. An instance from another boot has none, as each pid was another task's. */
  commIds(): ReadonlyMap<number, number> {
    return this.move === null ? this.file.commIds : new Map([[0, this.symbols.wordId(IDLE)]]);
  }

  /** The function that function_graph means. A module that was unloaded has no symbols, and the nearest below is another's. */
  entered(high: number, low: number): Fn {
    const { fn, offset } = this.placeOf(high, low);
    return offset <= MAX_ENTRY_BYTES ? fn : this.symbols.fn(formatHex(high >>> 0, low >>> 0));
  }

  fn(high: number, low: number): Fn {
    return this.placeOf(high, low).fn;
  }

  offsetInFunction(high: number, low: number): number | null {
    return this.locate(high >>> 0, low >>> 0)?.offset ?? null;
  }

  codePlace(high: number, low: number): CodePlace {
    const location = this.locate(high, low);
    if (!location?.isCode) return { address: joinHalves(high, low) };
    return { fn: this.symbols.fn(location.label), offset: location.offset };
  }

  /** As `%pS` prints it: `f+0x1c/0x90 [module]`. */
  place(high: number, low: number): string {
    const location = this.locate(high, low);
    if (location === null) return formatHex(high, low);
    return location.label.replace(/(?= )|$/, `+0x${location.offset.toString(16)}/0x${location.size.toString(16)}`);
  }

  /** A constant string of the kernel, such as the format of a trace_printk. */
  string(high: number, low: number): string | null {
    return this.file.strings().get(formatHex(...this.inThisBoot(high, low))) ?? null;
  }

  btf(): Btf | null {
    return this.file.btf();
  }

  /** Values get their text when they are printed, which can be after the file has been closed. */
  loadSymbols(): void {
    this.file.kallsyms();
  }

  loadStrings(): void {
    this.file.strings();
  }

  private placeOf(high: number, low: number): { readonly fn: Fn; readonly offset: number } {
    const known = this.functions.get(low | 0);
    if (known !== undefined && known.high === (high | 0)) return known;
    const location = this.locate(high >>> 0, low >>> 0);
    const fn = this.symbols.fn(location?.isCode ? location.label : formatHex(high >>> 0, low >>> 0));
    const place = { high: high | 0, fn, offset: location?.offset ?? 0 };
    this.functions.set(low | 0, place);
    return place;
  }

  private locate(high: number, low: number): Location | null {
    return this.file.kallsyms().locate(...this.inThisBoot(high, low));
  }

  private inThisBoot(high: number, low: number): Halves {
    return this.move === null ? [high, low] : halvesOf(this.move(joinHalves(high, low)));
  }
}
