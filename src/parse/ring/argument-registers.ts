import { grown } from "../../base/grown.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import { PerFunction } from "../../model/per-function.ts";
import type { Signatures } from "../../model/record-batch.ts";
import { MAX_REGISTERS, type Parameter, registersFor } from "../../model/saved-arguments.ts";
import type { Fn, Symbols } from "../../model/symbols.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";

/** What BTF says of a function. */
interface Shape {
  /** The function's parameters, or null where the file has no BTF. */
  parameters: readonly Parameter[] | null;
  /** How many of the saved registers mean anything. All are saved, whatever the function takes. */
  readonly registers: number;
  readonly returnsVoid: boolean;
  readonly lacksSignature: boolean;
}

const NO_PARAMETERS: readonly Parameter[] = [];

/** Says what the registers of each function's calls hold. */
export class ArgumentRegisters implements Signatures {
  /** By function id: one more than the number of halves that mean anything, once it has had a call with some. */
  private halves = new Uint8Array(0);
  private readonly shapes = new PerFunction((fn) => this.shapeOf(fn));

  constructor(
    private readonly tables: KernelTables,
    private readonly symbols: Symbols,
    private readonly diagnostics: Diagnostics,
    readonly longSize: number,
  ) {}

  parametersOf(fnId: number): readonly Parameter[] {
    return this.shapes.get(this.symbols.fnWithId(fnId)).parameters ?? NO_PARAMETERS;
  }

  returnsVoid(fnId: number): boolean {
    return this.shapes.get(this.symbols.fnWithId(fnId)).returnsVoid;
  }

  /** How many of the `saved` halves of a call's registers hold arguments. */
  usedHalves(fnId: number, saved: number): number {
    const known = fnId >= 0 && fnId < this.halves.length ? (this.halves[fnId] as number) : 0;
    return Math.min(saved, known > 0 ? known - 1 : this.learn(fnId, saved));
  }

  private learn(fnId: number, saved: number): number {
    const shape = this.shapes.get(this.symbols.fnWithId(fnId));
    shape.parameters ??= Array.from({ length: saved / 2 }, (_, at) => ({
      name: `arg${at + 1}`,
      kind: "unsigned",
      size: 0,
    }));
    if (shape.lacksSignature) this.diagnostics.notice("noSignature");
    this.halves = grown(this.halves, fnId + 1);
    if (fnId >= 0) this.halves[fnId] = 2 * shape.registers + 1;
    return 2 * shape.registers;
  }

  private shapeOf(fn: Fn | null): Shape {
    const btf = this.tables.btf();
    if (btf === null) return { parameters: null, registers: MAX_REGISTERS, returnsVoid: false, lacksSignature: false };
    // The file has only the kernel's own types, and a module's function may share its name with one of those.
    const signature = fn !== null && fn.module === null ? btf.signatureOf(fn.name) : null;
    const { parameters = [], returnsVoid = false } = signature ?? {};
    const registers = parameters.reduce((sum, parameter) => sum + registersFor(parameter, this.longSize), 0);
    return {
      parameters,
      registers: Math.min(MAX_REGISTERS, registers),
      returnsVoid,
      lacksSignature: signature === null,
    };
  }
}
