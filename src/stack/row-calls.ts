import { NO_RECORD, WritableCall } from "../model/call.ts";
import { HAS_DETAILS, IN_IRQ, LEAF, type RecordBatch, timeIn } from "../model/record-batch.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";

/** The call that begins at `row`. */
export function callAt(batch: RecordBatch, row: number, task: Task, symbols: Symbols): WritableCall {
  const call = new WritableCall(task, NO_RECORD, batch.depth[row] as number, "seen");
  const flags = batch.flags[row] as number;
  call.fn = symbols.fnWithId(batch.fn[row] as number);
  call.comm = symbols.wordWithId(batch.comm[row] as number);
  call.line = batch.lineOf(row);
  call.cpu = batch.cpu[row] as number;
  call.startNs = timeIn(batch.timeNs, row);
  call.inIrq = (flags & IN_IRQ) !== 0;
  call.offCpuNs = call.irqNs = 0;
  if (flags & HAS_DETAILS) batch.readDetails(row, symbols, call);
  return call;
}

/** `row` is the call's return, or the leaf that it is. */
export function returnedAt(batch: RecordBatch, row: number, call: WritableCall): WritableCall {
  call.exit = "returned";
  call.endCpu = batch.cpu[row] as number;
  call.endNs = timeIn(batch.kind[row] === LEAF ? batch.leafEndNs : batch.timeNs, row);
  call.durationNs = timeIn(batch.durationNs, row);
  call.retval = batch.retvalOf(row);
  return call;
}
