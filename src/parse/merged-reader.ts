import { Heap } from "../base/heap.ts";
import { markerRecord } from "../model/record.ts";
import type { RecordReader, RecordSink } from "../model/record-sink.ts";
import type { Trace } from "../model/trace.ts";
import { MergeQueue } from "./merge-queue.ts";

/** Files that follow each other on one CPU are pieces of one recording only if they are closer than this. */
const MAX_GAP_NS = { beforeHeader: 10_000_000, otherwise: 1_000_000_000 } as const;

/** Reads several inputs as one, such as `per_cpu/cpu*\/trace`, in the order of their timestamps. */
export class MergedReader implements RecordReader {
  private readonly queues = new Heap<MergeQueue>((a, b) => a.isBefore(b));
  private all: MergeQueue[] = [];
  /** The files that have to wait until another recording has ended. */
  private later: MergeQueue[] = [];
  private started = false;

  constructor(
    private readonly trace: Trace,
    private readonly readers: readonly RecordReader[],
  ) {}

  get live(): boolean {
    return this.readers.some(({ live }) => live);
  }

  progress(): number {
    return this.readers.reduce((sum, reader) => sum + (reader.progress() ?? 0), 0) / this.readers.length;
  }

  async read(sink: RecordSink): Promise<boolean> {
    if (!this.started) await this.start();
    for (let queue = this.queues.pop(); queue !== undefined; queue = this.queues.pop()) {
      if (!queue.hasBegun && this.isOverlapped(queue)) {
        this.later.push(queue);
        continue;
      }
      queue.passOn(sink, this.queues.peek());
      if (queue.isEmpty) {
        await this.replenish(queue, sink);
        return true;
      }
      this.queues.push(queue);
    }
    if (this.later.length === 0) return false;
    for (const queue of this.later.splice(0)) this.queues.push(queue);
    this.all = this.all.filter(({ hasBegun }) => !hasBegun);
    sink.record(markerRecord("restart"));
    return true;
  }

  /** A CPU makes one call at a time, so two files with calls of one CPU at the same time are of two recordings. */
  private isOverlapped({ callCpus }: MergeQueue): boolean {
    return this.all.some(
      (other) => other.hasBegun && !other.isEmpty && [...callCpus].some((cpu) => other.callCpus.has(cpu)),
    );
  }

  flush(): void {}

  close(): void {
    for (const reader of this.readers) reader.close();
  }

  private async start(): Promise<void> {
    this.started = true;
    for (const [order, reader] of this.readers.entries()) {
      const queue = new MergeQueue(reader, order, this.trace.symbols);
      const { diagnostics } = this.trace;
      const { sawHeader } = diagnostics;
      diagnostics.sawHeader = false;
      await queue.refill();
      queue.hasHeader = diagnostics.sawHeader;
      diagnostics.sawHeader ||= sawHeader;
      if (!queue.isEmpty) this.queues.push(queue);
      this.all.push(queue);
    }
  }

  private async replenish(queue: MergeQueue, sink: RecordSink): Promise<void> {
    await queue.refill();
    if (!queue.isEmpty) {
      this.queues.push(queue);
      return;
    }
    if (queue.timeNs === Number.NEGATIVE_INFINITY && this.queues.size > 0) {
      this.trace.diagnostics.notice("untimedFiles");
      sink.record(markerRecord("restart"));
      sink.record(markerRecord("gap"));
    } else if (this.isOtherRecordingNext(queue.timeNs)) {
      this.all = this.all.filter(({ hasBegun }) => !hasBegun);
      sink.record(markerRecord("restart"));
    }
  }

  /** The files of one buffer can follow each other in time too, but each has a CPU of its own. */
  private isOtherRecordingNext(endNs: number): boolean {
    const next = this.queues.peek();
    const begun = this.all.filter(({ hasBegun }) => hasBegun);
    if (next === undefined || begun.some(({ isEmpty }) => !isEmpty)) return false;
    const sharesCpu = begun.some(({ cpus }) => [...next.cpus].some((cpu) => cpus.has(cpu)));
    return sharesCpu && next.timeNs - endNs > MAX_GAP_NS[next.hasHeader ? "beforeHeader" : "otherwise"];
  }
}
