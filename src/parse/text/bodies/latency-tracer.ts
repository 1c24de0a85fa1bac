import type { Diagnostics } from "../../../model/diagnostics.ts";
import type { TraceRecord } from "../../../model/record.ts";
import { detach, fnName } from "../../../model/symbols.ts";

const LATENCY_TRACERS = /^(?:irqsoff|preempt\w*off|wakeup\w*)$/;
/** The kernel marks a gap of at least this with `!`. */
const NOTABLE_GAP_NS = 100_000;

/** The latency tracers keep the one worst case. Their header is the result, and some of their records are only marks. */
export class LatencyTracer {
  private tracer: string | null = null;
  private header = new Map<string, string>();
  private previous: TraceRecord | null = null;

  constructor(private readonly diagnostics: Diagnostics) {}

  get isOn(): boolean {
    return this.tracer !== null;
  }

  begin(tracer: string): void {
    this.end();
    this.tracer = LATENCY_TRACERS.test(tracer) ? detach(tracer) : null;
    this.previous = null;
  }

  readHeader(line: string): void {
    const [, name, value] = /^#[ |=>]*(latency|task|started at|ended at): +(.*)/.exec(line) ?? [];
    if (name !== undefined && value !== undefined) this.header.set(name, detach(value));
  }

  /** Ends a recording, and leaves a notice with the worst case that its header names. */
  end(): void {
    const { header, tracer } = this;
    const [, us, cpu] = /^(\d+) us, .*CPU#(\d+)/.exec(header.get("latency") ?? "") ?? [];
    this.header = new Map();
    if (tracer === null || us === undefined) return;
    const task = header.get("task")?.replace(/ \(uid.*/, "") ?? "?";
    this.diagnostics.notice(
      "latencyVerdict",
      tracer,
      1000 * Number(us),
      Number(cpu),
      task,
      header.get("started at") ?? null,
      header.get("ended at") ?? null,
    );
  }

  /** For a record of the function tracer that only marks an end of the section, the function that it was in. */
  markOf({ kind, fn, caller, timeNs }: TraceRecord, firstNs: number | null): string | null {
    if (!this.isOn || kind !== "function") return null;
    if (fn?.name === "0") return "?";
    const isAt = (end: string): boolean => [fn?.name, caller?.name].includes(this.header.get(end) ?? "");
    const sinceNs = (timeNs ?? 0) - (firstNs ?? 0);
    const isEnd = isAt("ended at") && sinceNs >= 1000 * (Number.parseInt(this.header.get("latency") ?? "", 10) - 1);
    const isStart = this.previous === null && isAt("started at");
    return isStart || isEnd || /^tracer?_(?:hardirqs|preempt)_o(?:n|ff)/.test(fnName(fn)) ? fnName(caller ?? fn) : null;
  }

  /** Without durations, only the gap after a record shows where the time went. Gives the record before, and the gap. */
  gapBefore(record: TraceRecord): readonly [TraceRecord, number] | null {
    if (!this.isOn) return null;
    const { previous } = this;
    this.previous = record.copy();
    const ns = (record.timeNs ?? 0) - (previous?.timeNs ?? Number.POSITIVE_INFINITY);
    return previous !== null && ns >= NOTABLE_GAP_NS ? [previous, ns] : null;
  }
}
