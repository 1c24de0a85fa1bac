import { Distribution } from "../../base/distribution.ts";
import { PartialSum } from "../../base/partial-sum.ts";
import type { Call } from "../../model/call.ts";
import { lessKnown } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import type { Fn } from "../../model/symbols.ts";
import { PerTask } from "../../model/task.ts";

/** The name without what compilers and allocation profiling add to it. */
export const stableName = ({ name }: Fn): string =>
  name
    .replace(/^\.|(?:\.(?:isra|part|constprop|cold|llvm|lto_priv|localalias|cfi|cfi_jt|\d+))+$/g, "")
    .replace(/_noprof$/, "");

/** Values over all the traces of one side, and for each trace. */
export class Samples {
  readonly all = new Distribution();
  private readonly byTrace: (Distribution | undefined)[] = [];

  add(run: number, ns: number): void {
    this.byTrace[run] ??= new Distribution();
    this.byTrace[run].add(ns);
    this.all.add(ns);
  }

  /** The median of each of the side's traces, in rising order. */
  traceMedians(): number[] {
    return this.byTrace.flatMap((ofTrace) => ofTrace?.median ?? []).sort((a, b) => a - b);
  }
}

/** The calls of one function from one caller. */
export class Edge {
  count = 0;
  readonly totalNs = new PartialSum();
  readonly selfTimes = new Samples();
}

export class Usage {
  count = 0;
  readonly totalNs = new PartialSum();
  readonly selfTimes = new Distribution();
  /** The calls from each caller. The key is null for an outermost call. */
  readonly callers = new Map<Usage | null, Edge>();
  readonly outermostTimes = new Samples();

  constructor(
    public key: string,
    readonly shownName: string,
  ) {}
}

interface OpenUsage {
  /** Where the call is counted. Null inside an interrupt or a preemption. */
  readonly usage: Usage | null;
  readonly isPreemptionPoint: boolean;
  preemptedNs: number;
  /** The tracer's cost in the interrupts and preemptions beneath it. */
  leftOutCostNs: number;
}

/** One side of a comparison, of one run or several. Interrupts and preemption fall where they will, and are left out. */
export class Side extends CallConsumer {
  readonly usages = new Map<string, Usage>();
  outermostCalls = 0;
  totalNs = 0;
  runs = 0;
  openCalls = 0;
  /** The tracer's part of `totalNs`. */
  readonly overheadNs = new PartialSum();

  private readonly byFunction = new Map<Fn | null, Usage>();
  private readonly stacks = new PerTask<OpenUsage[]>(() => []);

  override enter(call: Call): void {
    const stack = this.stacks.get(call.task);
    const outer = stack.at(-1);
    const isLeftOut = outer !== undefined && (outer.usage === null || outer.isPreemptionPoint || call.isInterrupt);
    const isPreemptionPoint = outer !== undefined && call.fn?.isPreemptionPoint === true;
    stack.push({
      usage: isLeftOut ? null : this.usageOf(call.fn),
      isPreemptionPoint,
      preemptedNs: 0,
      leftOutCostNs: 0,
    });
  }

  override leave(call: Call): void {
    if (call.exit === "open") this.openCalls++;
    const stack = this.stacks.get(call.task);
    const { usage, isPreemptionPoint, preemptedNs, leftOutCostNs } = stack.pop() as OpenUsage;
    const outer = stack.at(-1);
    if (outer === undefined) this.stacks.delete(call.task);
    const wasPreempted = isPreemptionPoint && call.offCpuNs !== 0;
    if (outer !== undefined)
      outer.leftOutCostNs += usage === null || wasPreempted ? (call.overheadNs ?? 0) : leftOutCostNs;
    if (usage === null) return;
    const ownNs = call.durationNs === null ? null : call.durationNs - (call.inIrq ? 0 : (call.irqNs ?? 0));
    if (outer !== undefined) outer.preemptedNs += wasPreempted ? (ownNs ?? 0) : preemptedNs;
    if (wasPreempted) return;
    const ns = ownNs === null ? null : Math.max(0, ownNs - preemptedNs);
    const isOuter = !stack.some((frame) => frame.usage === usage);
    if (isOuter) usage.totalNs.add(ns);
    this.count(usage, outer?.usage ?? null, call.selfNs).totalNs.add(isOuter ? ns : 0);
    if (outer !== undefined) return;
    this.outermostCalls++;
    if (ns !== null) this.overheadNs.add(lessKnown(call.overheadNs, leftOutCostNs));
    this.totalNs += ns ?? 0;
    if (ns !== null && !call.inIrq) usage.outermostTimes.add(this.runs, ns);
  }

  /** A function that differs from one of `other` only by its leading underscores has been renamed, if neither side has both. */
  takeNamesOf(other: Side): void {
    const bare = (key: string): string => key.replace(/^_+/, "");
    const theirs = new Map([...other.usages.keys()].flatMap((key) => (this.usages.has(key) ? [] : [[bare(key), key]])));
    for (const usage of [...this.usages.values()]) {
      const key = other.usages.has(usage.key) ? undefined : theirs.get(bare(usage.key));
      if (key === undefined || this.usages.has(key)) continue;
      this.usages.delete(usage.key);
      this.usages.set(key, Object.assign(usage, { key }));
    }
  }

  override finish(): void {
    this.runs++;
    this.byFunction.clear();
  }

  private count(usage: Usage, caller: Usage | null, selfNs: number | null): Edge {
    const edge = usage.callers.get(caller) ?? new Edge();
    if (edge.count++ === 0) usage.callers.set(caller, edge);
    usage.count++;
    if (selfNs === null) return edge;
    usage.selfTimes.add(selfNs);
    edge.selfTimes.add(this.runs, selfNs);
    return edge;
  }

  private usageOf(fn: Fn | null): Usage {
    let usage = this.byFunction.get(fn);
    if (usage === undefined) {
      const key = fn === null ? "?" : stableName(fn);
      usage = this.usages.get(key) ?? new Usage(key, key);
      this.usages.set(key, usage);
      this.byFunction.set(fn, usage);
    }
    return usage;
  }
}
