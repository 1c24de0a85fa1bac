import { PerFunction } from "../../model/per-function.ts";
import type { TraceRecord } from "../../model/record.ts";
import { HAS_RETVAL, type RecordBatch } from "../../model/record-batch.ts";
import type { RecordSink } from "../../model/record-sink.ts";
import { RecordStage } from "../../model/record-sink.ts";
import type { Symbols } from "../../model/symbols.ts";
import type { Btf } from "../symbols/btf.ts";

/** Takes the value off a function that returns none. The kernel prints what happens to be in the register, which can look like an error. */
export class VoidReturns extends RecordStage {
  private readonly isVoid: PerFunction<boolean>;

  constructor(
    private readonly symbols: Symbols,
    types: () => Btf | null,
    next: RecordSink,
  ) {
    super(next);
    this.isVoid = new PerFunction((fn) => fn?.module === null && types()?.signatureOf(fn.name)?.returnsVoid === true);
  }

  override record(record: TraceRecord): void {
    if (record.retval !== null && this.isVoid.get(record.fn)) record.retval = null;
    super.record(record);
  }

  override rows(batch: RecordBatch, from: number, to: number): void {
    for (let row = from; row < to; row++) {
      const flags = batch.flags[row] as number;
      if (flags & HAS_RETVAL && this.isVoid.get(this.symbols.fnWithId(batch.fn[row] as number)))
        batch.flags[row] = flags & ~HAS_RETVAL;
    }
    super.rows(batch, from, to);
  }
}
