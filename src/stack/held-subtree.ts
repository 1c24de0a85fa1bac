import type { WritableCall } from "../model/call.ts";
import type { RowArguments } from "../model/record-batch.ts";
import { ENTRY, EXIT, HAS_ARGS, RecordBatch } from "../model/record-batch.ts";
import type { Subtree } from "../model/subtree.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import type { CallLinker } from "./call-linker.ts";
import { callAt, returnedAt } from "./row-calls.ts";
import { SubtreeFinder } from "./subtree-finder.ts";

/** A subtree that must wait in the queue, and so outlive its batch. It is not interleaved. */
export class HeldSubtree {
  readonly task: Task;
  readonly calls: number;
  readonly rows: number;
  readonly first: number;
  readonly firstLine: number | null;
  /** Only its kind is of use once the batch has been filled anew. */
  readonly args: RowArguments | null;
  /** Row by row: each column, and then the arguments in words of four bytes. */
  readonly values: number[] = [];

  constructor(
    { task, calls, batch, first, last }: Subtree,
    private readonly replay: SubtreeReplay,
  ) {
    const { times, numbers, stride, args, flags, detailStart, detailEnd } = batch;
    const { values } = this;
    this.task = task;
    this.calls = calls;
    this.rows = last - first + 1;
    this.first = first;
    this.firstLine = batch.firstLine;
    this.args = args;
    for (let row = first; row <= last; row++) {
      for (let at = row; at < times.length; at += stride) values.push(times[at] as number);
      for (let at = row; at < numbers.length; at += stride) values.push(numbers[at] as number);
      if (args === null || ((flags[row] as number) & HAS_ARGS) === 0) continue;
      const end = detailEnd[row] as number;
      let at = detailStart[row] as number;
      if (args.kind === "saved") for (; at < end; at++) values.push(args.halves[at] as number);
      else for (; at < end; at += 4) values.push(args.text.getInt32(at, true));
    }
  }

  passOn(): void {
    this.replay.passOn(this);
  }
}

/** Makes rows of a held subtree again, and passes them on: whole where the sink takes that, and else as objects. */
export class SubtreeReplay {
  private batch = new RecordBatch(0);
  private halves = new Int32Array(0);
  private bytes = Buffer.alloc(0);
  private text = new DataView(this.bytes.buffer);
  private readonly subtrees: SubtreeFinder;

  constructor(
    private readonly symbols: Symbols,
    private readonly linker: CallLinker,
  ) {
    this.subtrees = new SubtreeFinder(symbols, linker.split);
  }

  passOn(held: HeldSubtree): void {
    const { subtrees, linker, symbols } = this;
    const { task, first, rows } = held;
    const batch = this.unpack(held);
    subtrees.use(batch, first, first + rows);
    for (let row = first; row < first + rows; row++) {
      const outer = linker.innermostOf(task) as WritableCall;
      if (batch.kind[row] === EXIT) linker.leave(returnedAt(batch, row, outer));
      else if (subtrees.pick(row, outer) && linker.subtree(subtrees, outer)) row = subtrees.last;
      else if (batch.kind[row] === ENTRY) linker.enter(callAt(batch, row, task, symbols));
      else linker.leaf(returnedAt(batch, row, callAt(batch, row, task, symbols)));
    }
  }

  /** Rows name each other by their numbers, so they keep their places. */
  private unpack({ first, rows, values, args, firstLine }: HeldSubtree): RecordBatch {
    if (first + rows > this.batch.capacity) this.batch = new RecordBatch(2 * (first + rows));
    if (values.length > this.halves.length) {
      this.halves = new Int32Array(2 * values.length);
      this.bytes = Buffer.from(this.halves.buffer);
      this.text = new DataView(this.halves.buffer);
    }
    const { batch, halves, bytes, text } = this;
    const { times, numbers, stride, flags, detailStart, detailEnd } = batch;
    const isSaved = args?.kind === "saved";
    for (let row = first, read = 0, used = 0; row < first + rows; row++) {
      for (let at = row; at < times.length; at += stride) times[at] = values[read++] as number;
      for (let at = row; at < numbers.length; at += stride) numbers[at] = values[read++] as number;
      if (((flags[row] as number) & HAS_ARGS) === 0) continue;
      const end = used + (detailEnd[row] as number) - (detailStart[row] as number);
      detailStart[row] = used;
      detailEnd[row] = end;
      if (isSaved) for (; used < end; used++) halves[used] = values[read++] as number;
      else for (; used < end; used += 4) text.setInt32(used, values[read++] as number, true);
    }
    batch.firstLine = firstLine;
    batch.args =
      args &&
      (args.kind === "saved"
        ? { kind: "saved", halves, signatures: args.signatures }
        : { kind: "printed", bytes, text, read: args.read });
    return batch;
  }
}
