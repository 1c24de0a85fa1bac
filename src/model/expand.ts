// Makes `Call` objects of the rows of a batch.

import type { Call } from "./call.ts";
import { WritableCall } from "./call.ts";
import { ENTRY, HAS_ARGS, IN_IRQ, LEAF, NONE, type RecordBatch, timeIn, UNTRACED_ENTRY } from "./record-batch.ts";
import { Subtree } from "./subtree.ts";
import type { Symbols } from "./symbols.ts";
import type { Task } from "./task.ts";

/** The call that begins at `row`, as far as its entry tells. */
export function callAt(batch: RecordBatch, row: number, task: Task, symbols: Symbols): WritableCall {
  const flags = batch.flags[row] as number;
  const call = new WritableCall(task, batch.depth[row] as number, flags & UNTRACED_ENTRY ? "untraced" : "seen");
  call.fn = symbols.fnWithId(batch.fn[row] as number);
  call.comm = symbols.wordWithId(batch.comm[row] as number);
  call.line = batch.lineOf(row);
  call.cpu = batch.cpu[row] as number;
  call.startNs = timeIn(batch.timeNs, row);
  call.inIrq = (flags & IN_IRQ) !== 0;
  call.flags = batch.flagsOf(row);
  call.offCpuNs = call.irqNs = 0;
  if (flags & HAS_ARGS) call.args = batch.argumentsOf(row);
  batch.readCaller(row, symbols, call);
  return call;
}

/** Completes `call` from `row`, which is its return or the leaf that it is. */
export function returnedAt(batch: RecordBatch, row: number, call: WritableCall): WritableCall {
  call.exit = "returned";
  call.endCpu = batch.cpu[row] as number;
  call.endNs = timeIn(batch.kind[row] === LEAF ? batch.leafEndNs : batch.timeNs, row);
  call.durationNs = timeIn(batch.durationNs, row);
  call.retval = batch.retvalOf(row);
  return call;
}

/** What `expand` needs of a CallSink. */
interface CallTaker {
  enter(call: Call, level: number): void;
  leave(call: Call, level: number): void;
  leaf(call: Call, level: number): void;
  subtree(tree: Subtree, level: number): void;
}

/** A call of a subtree, with all that `CallLinker` and `TimeSplit` would have worked out for it. */
export function finishedCall({ batch, task, symbols, inIrq }: Subtree, row: number, outer: Call | null): Call {
  const call = returnedAt(batch, batch.matchingRow[row] as number, callAt(batch, row, task, symbols));
  call.outer = outer;
  call.inIrq = inIrq;
  call.childNs = batch.childNs[row] as number;
  call.children = batch.children[row] as number;
  if (batch.netNs[row] !== NONE) {
    call.netNs = batch.netNs[row] as number;
    call.netSelfNs = batch.netSelfNs[row] as number;
  }
  call.selfNs = (call.durationNs as number) - call.childNs;
  if (inIrq) call.irqNs = call.durationNs;
  return call;
}

/** Gives `sink` each call of a subtree as an object. */
export function expand(tree: Subtree, level: number, sink: CallTaker): void {
  const { batch, first, last } = tree;
  const { kind, next } = batch;
  let open = tree.outer;
  let rowLevel = level;
  for (let row = first; row <= last; row = next[row] as number) {
    if (kind[row] === LEAF) {
      sink.leaf(finishedCall(tree, row, open), rowLevel);
    } else if (kind[row] === ENTRY) {
      open = finishedCall(tree, row, open);
      sink.enter(open, rowLevel++);
    } else {
      sink.leave(open as Call, --rowLevel);
      open = (open as Call).outer;
    }
  }
}

/** Gives `sink` only the outermost call of a subtree as an object, and each of its children as a subtree. */
export function expandOutermost(tree: Subtree, level: number, sink: CallTaker): void {
  const { batch, symbols, task, first, last } = tree;
  const call = finishedCall(tree, first, tree.outer);
  if (first === last) {
    sink.leaf(call, level);
    return;
  }
  sink.enter(call, level);
  for (let row = batch.next[first] as number; row < last; ) {
    const child = new Subtree(batch, symbols, task, call, row);
    sink.subtree(child, level + 1);
    row = batch.next[child.last] as number;
  }
  sink.leave(call, level);
}
