import { grown } from "../../base/grown.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import { PerFunction } from "../../model/per-function.ts";
import type { RecordBatch, Signatures } from "../../model/record-batch.ts";
import { NONE } from "../../model/record-batch.ts";
import { MAX_REGISTERS, type Parameter, registersFor, SavedArguments } from "../../model/saved-arguments.ts";
import type { Fn, Symbols } from "../../model/symbols.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import type { CpuStream } from "./cpu-stream.ts";

/** What BTF says of a function. */
interface Shape {
  /** Null where the file has no BTF. */
  parameters: readonly Parameter[] | null;
  /** How many of the saved registers mean anything. All are saved, whatever the function takes. */
  readonly registers: number;
  readonly returnsVoid: boolean;
  readonly lacksSignature: boolean;
}

/** Copies the argument registers out of records, whose pages do not last. */
export class ArgumentRegisters implements Signatures {
  readonly kind = "saved";
  readonly signatures: Signatures = this;
  halves = new Int32Array(1024);
  /** By function id: one more than the number of registers that mean anything, once it has had a call with some. */
  private counts = new Uint8Array(0);
  private used = 0;
  private readonly shapes = new PerFunction((fn) => this.shapeOf(fn));

  constructor(
    private readonly tables: KernelTables,
    private readonly symbols: Symbols,
    private readonly diagnostics: Diagnostics,
    private readonly littleEndian: boolean,
    readonly longSize: number,
  ) {}

  parametersOf(fnId: number): readonly Parameter[] {
    return this.shapes.get(this.symbols.fnWithId(fnId)).parameters ?? [];
  }

  returnsVoid(fnId: number): boolean {
    return this.shapes.get(this.symbols.fnWithId(fnId)).returnsVoid;
  }

  /** The rows that have been saved so far have been passed on. */
  clear(): void {
    this.used = 0;
  }

  /** `first` is the offset of the registers in the record. Says whether the call has arguments. */
  saveRow(stream: CpuStream, first: number, batch: RecordBatch, row: number): boolean {
    const start = this.used;
    this.used = this.copy(stream, first, batch.fn[row] as number);
    batch.detailStart[row] = start;
    batch.detailEnd[row] = this.used;
    return this.used > start;
  }

  argumentsOf(stream: CpuStream, first: number, fn: Fn | null): SavedArguments | null {
    const end = this.copy(stream, first, fn?.id ?? NONE);
    const halves = Array.from(this.halves.subarray(this.used, end));
    return halves.length === 0 ? null : new SavedArguments(this.shapes.get(fn).parameters ?? [], halves, this.longSize);
  }

  /** Gives the end of what it has put behind the halves in use. */
  private copy({ view, start, length }: CpuStream, first: number, fnId: number): number {
    const { longSize, littleEndian } = this;
    const saved = longSize === 8 ? (length - first) >> 3 : (length - first) >> 2;
    if (saved < 1) return this.used;
    const known = fnId >= 0 && fnId < this.counts.length ? (this.counts[fnId] as number) : 0;
    const count = Math.min(saved, known > 0 ? known - 1 : this.learn(fnId, saved));
    if (this.used + 2 * count > this.halves.length) this.halves = grown(this.halves, this.used + 2 * count);
    const { halves } = this;
    const low = longSize === 8 && !littleEndian ? 4 : 0;
    let to = this.used;
    for (let at = start + first, left = count; left > 0; left--, at += longSize) {
      halves[to++] = view.getInt32(at + low, littleEndian);
      halves[to++] = longSize === 8 ? view.getInt32(at + 4 - low, littleEndian) : 0;
    }
    return to;
  }

  /** At a function's first call with registers. Gives how many of them mean anything. */
  private learn(fnId: number, saved: number): number {
    const shape = this.shapes.get(this.symbols.fnWithId(fnId));
    shape.parameters ??= Array.from({ length: Math.min(saved, shape.registers) }, (_, at) => ({
      name: `arg${at + 1}`,
      kind: "unsigned",
      size: 0,
    }));
    if (shape.lacksSignature) this.diagnostics.notice("noSignature");
    this.counts = grown(this.counts, fnId + 1);
    if (fnId >= 0) this.counts[fnId] = shape.registers + 1;
    return shape.registers;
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
