// The main file of stack/, which turns records into balanced calls. A nester decides what nests in what, the
// ReorderQueue puts callers before their callees, and the CallLinker works out the times.

import type { Pager } from "../base/pager.ts";
import { STOP_EVENT } from "../kernel/handoffs.ts";
import { isDeadState, LAST_FUNCTION } from "../kernel/task-states.ts";
import type { CallSink } from "../model/call-sink.ts";
import { tooDeep, tooManyHeld } from "../model/limits.ts";
import { isGraphRecord, TraceRecord, type WaitTiming } from "../model/record.ts";
import type { RecordBatch } from "../model/record-batch.ts";
import type { QuietInput, RecordSink } from "../model/record-sink.ts";
import { END_OF_INPUT, stopsWaiting } from "../model/record-sink.ts";
import type { Task } from "../model/task.ts";
import type { Trace } from "../model/trace.ts";
import { numberOf } from "../model/value.ts";
import { BranchNester } from "./by-branch.ts";
import { CallerNester } from "./by-caller.ts";
import { DepthNester } from "./by-depth.ts";
import { SiteNester } from "./by-site.ts";
import { CallLinker } from "./call-linker.ts";
import { CostLookahead } from "./cost-lookahead.ts";
import { EventLevels } from "./event-levels.ts";
import { type EventPair, EventPairs } from "./event-pairs.ts";
import { FastLoop } from "./fast-loop.ts";
import { KindLookahead, RecordKinds } from "./kind-lookahead.ts";
import { MovedTasks } from "./moved-tasks.ts";
import { type Nester, noteOf } from "./nester.ts";
import { ReorderQueue } from "./reorder-queue.ts";
import { Tasks } from "./tasks.ts";

export interface NestingOptions {
  /** Pairs of events to draw as frames. Without any, the standard pairs are, in a trace that has no function calls. */
  readonly nest?: readonly EventPair[] | undefined;
  /** Events that are to stay events, although they are of a standard pair. */
  readonly unpaired?: ReadonlySet<string>;
  /** How many calls may wait for their callers' returns. By default any number may. */
  readonly maxHeld?: number | undefined;
  /** The calls are drawn as they are, and no figure or filter depends on their callers. */
  readonly isOnlyDrawn?: boolean;
  /** The calls are to have net times. */
  readonly needsCost?: boolean;
  /** A filter ends the reading after this many calls. */
  readonly count?: number | undefined;
}

/** How far the sink cares about the order among tasks. With `input`, no task's records overtake another's. */
export type TaskOrder = "input" | "runs" | "any";

type NesterName = NonNullable<Task["nestedBy"]>;

/** How many calls of other tasks may wait behind one that waits for its caller, so as to keep their order. */
const MAX_SHARED_CALLS = { input: Number.POSITIVE_INFINITY, runs: 20_000, any: -1 };
const STACK_CHECK_RECORDS = 4096;

/** Turns records, which have their tasks already, into balanced calls. */
export function nestRecords(
  trace: Trace,
  options: NestingOptions & { readonly pager: Pager },
  order: TaskOrder,
  sink: CallSink,
): RecordSink {
  const [kinds, cost] = [new RecordKinds(), { perCall: null }];
  const nesting = new Nesting(trace, kinds, options, order, new CallLinker(kinds, cost, sink));
  const records = new KindLookahead(kinds, trace.symbols, nesting);
  return options.needsCost ? new CostLookahead(cost, trace.symbols, options.count !== undefined, records) : records;
}

/** Sends each record to the nester for its kind, and tells the nesters about losses and task switches. */
class Nesting implements RecordSink {
  private readonly queue: ReorderQueue;
  private readonly tasks = new Tasks((task, hasSwitched) => this.leftCpu(task, hasSwitched));
  private readonly pairs: EventPairs;
  private readonly eventLevels: EventLevels | null;
  private readonly byDepth: DepthNester;
  private readonly fastLoop: FastLoop;
  private readonly movedTasks: MovedTasks;
  private readonly scratch = new TraceRecord();
  private readonly bySite: SiteNester;
  private readonly nesters: Record<NesterName, Nester>;
  /** The wait of each task that a sched_switch has taken off its CPU. */
  private readonly waits = new Map<Task, WaitTiming>();
  /** The tasks that a sched_switch has called dead. A few of their records still follow it. */
  private readonly exiting = new WeakSet<Task>();
  /** Losses on CPUs that have no task yet, to be shown with the next. */
  private readonly earlyLosses = new Map<number | null, TraceRecord>();

  constructor(
    private readonly trace: Trace,
    private readonly kinds: RecordKinds,
    options: NestingOptions & { readonly pager: Pager },
    order: TaskOrder,
    private readonly linker: CallLinker,
  ) {
    const { maxHeld = Number.POSITIVE_INFINITY, isOnlyDrawn, pager } = options;
    const onLateReturn = (): void => {
      if (!isOnlyDrawn)
        throw tooManyHeld("calls waited for the return of a caller whose entry is not in the trace", maxHeld);
    };
    this.queue = new ReorderQueue(this.linker, pager, trace.symbols, maxHeld, MAX_SHARED_CALLS[order]);
    this.pairs = new EventPairs(trace, kinds, options.nest ?? [], options.unpaired);
    this.eventLevels = this.pairs.areExplicit ? new EventLevels() : null;
    const context = { queue: this.queue, pager, kinds, diagnostics: trace.diagnostics, onLateReturn };
    this.byDepth = new DepthNester(context, order === "input" ? 1 : STACK_CHECK_RECORDS);
    this.fastLoop = new FastLoop(trace, context, this.tasks, this.byDepth, this.linker);
    const hasSeveralStacks = (): boolean =>
      kinds.hasEntries && trace.cpuCount > 1 && !this.tasks.hasSideBuffers && !this.pairs.areExplicit;
    this.movedTasks = new MovedTasks(this.tasks, this.byDepth, hasSeveralStacks, (record) => this.nest(record));
    this.bySite = new SiteNester(context);
    this.nesters = {
      depth: this.byDepth,
      site: this.bySite,
      caller: new CallerNester(context),
      branch: new BranchNester(context),
    };
  }

  record(record: TraceRecord): void {
    this.movedTasks.record(record);
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    const isFast = !this.pairs.areExplicit;
    if (isFast) this.fastLoop.begin(batch, from, to);
    for (let row = from; row < to; row++) {
      if (isFast && this.earlyLosses.size === 0 && !this.movedTasks.isHolding) row = this.fastLoop.nest(batch, row, to);
      if (row < to) this.record(batch.read(row, this.trace.symbols, this.scratch));
    }
    this.checkDepth();
  }

  flush(quiet: QuietInput): void {
    if (stopsWaiting(quiet, "place")) this.movedTasks.flush();
    this.byDepth.flush(quiet);
    this.queue.flush(quiet);
    this.linker.flush();
  }

  finish(): void {
    this.movedTasks.flush();
    for (const loss of this.earlyLosses.values()) this.taskOf(loss);
    this.closeAll();
    this.queue.flush(END_OF_INPUT);
    this.linker.finish();
    this.checkDepth();
  }

  private nest(record: TraceRecord): void {
    if (isGraphRecord(record)) {
      const task = this.taskOf(record);
      this.eventLevels?.shift(task, record);
      this.use("depth", task);
      this.byDepth.record(task, record);
    } else {
      this.dispatch(record);
    }
    this.queue.release();
    this.checkDepth();
  }

  private dispatch(record: TraceRecord): void {
    const { kind } = record;
    if (kind === "event") this.trace.hasGraph = this.kinds.hasGraph;
    if (kind === "switch") this.switchTask(record);
    else if (kind === "loss") this.lose(record);
    else if (kind === "gap") this.byDepth.doubtAll();
    else if (kind === "restart") this.restart();
    else {
      const task = this.taskOf(record);
      if (record.event?.name === STOP_EVENT) this.trace.diagnostics.isFlightRecording = true;
      if (record.event?.name === "sched_switch") this.timeWaits(task, record);
      const nester = this.nesterFor(task, record);
      if (nester !== null) this.use(nester, task);
      if (nester !== null || task.nestedBy === "depth") this.nesterOf(task)?.record(task, record);
      else this.queue.note(noteOf(task, record));
    }
  }

  private timeWaits(task: Task, record: TraceRecord): void {
    const { event, timeNs, cpu } = record;
    // Mostly the graph has the scheduler's own time.
    const isNeeded = !this.kinds.hasEntries || this.byDepth.isOutsideScheduler(task);
    if (event === null || (!isNeeded && this.waits.size === 0)) return;
    const [previous, next] = [numberOf(event.fields.get("prev_pid")), numberOf(event.fields.get("next_pid"))];
    if (Number.isNaN(previous + next)) return;
    const [leaving, coming] = [this.tasks.known(previous, cpu), this.tasks.known(next, cpu)];
    const wait = coming && this.waits.get(coming);
    if (wait && wait.fromNs !== null && timeNs !== null) wait.ns = Math.max(0, timeNs - wait.fromNs);
    if (coming) this.waits.delete(coming);
    if (!isNeeded) return;
    record.wait = { fromNs: timeNs, ns: null };
    if (leaving === undefined) return;
    // A zombie can still sleep on its way out, but it does that in the scheduler's own calls.
    if (isDeadState(event.fields.get("prev_state")?.text ?? "")) this.exiting.add(leaving);
    else this.waits.set(leaving, record.wait);
  }

  /**
   * The nester for a record that has no depth, or null for one that is to be a note. Among function calls, probes and
   * events are notes.
   */
  private nesterFor(task: Task, record: TraceRecord): NesterName | null {
    const { hasGraph, hasFunctions } = this.kinds;
    if (record.kind === "branch") return "branch";
    if (record.kind === "function") return task.nestedBy === "depth" ? null : "caller";
    if (record.event === null) return "site";
    const isPaired = this.pairs.convert(record);
    if (hasGraph && isPaired) this.eventLevels?.shift(task, record);
    if (hasGraph) return isPaired ? "depth" : null;
    return hasFunctions || record.kind === "event" ? null : "site";
  }

  private use(name: NesterName, task: Task): void {
    if (task.nestedBy === name) return;
    this.nesterOf(task)?.close(task, "open");
    task.nestedBy = name;
  }

  private nesterOf({ nestedBy }: Task): Nester | null {
    return nestedBy === null ? null : this.nesters[nestedBy];
  }

  private taskOf(record: TraceRecord): Task {
    const task = this.tasks.running(record);
    if (task.pid === null && this.trace.cpuCount > 1) this.kinds.hasUnnamedTasks = true;
    if (this.earlyLosses.size > 0) {
      const loss = this.earlyLosses.get(record.cpu);
      this.earlyLosses.delete(record.cpu);
      if (loss !== undefined) this.loseIn(task, loss);
    }
    return task;
  }

  private leftCpu(task: Task, hasSwitched: boolean): void {
    const hasExited = hasSwitched && (this.exiting.delete(task) || this.byDepth.isInside(task, LAST_FUNCTION));
    if (hasExited) this.nesterOf(task)?.close(task, "exited");
    this.nesterOf(task)?.leftCpu(task);
    this.eventLevels?.leftCpu(task);
    this.queue.leftCpu(task, hasSwitched);
  }

  private switchTask({ cpu, pid, comm }: TraceRecord): void {
    const unnamed = this.tasks.known(null, cpu);
    const named = this.tasks.known(pid, cpu);
    if (unnamed !== undefined && pid !== null) {
      if (named !== undefined && this.byDepth.isInCall(named)) this.nesterOf(unnamed)?.close(unnamed, "lost");
      else this.tasks.identify(unnamed, pid, comm);
    }
    // Lines without a CPU cannot show that their task has left it.
    const leaving = named ?? this.tasks.known(pid, null);
    if (leaving?.cpu === null) this.leftCpu(leaving, true);
  }

  private lose(record: TraceRecord): void {
    const { cpu, pid } = record;
    this.byDepth.doubtAll();
    this.waits.clear();
    const task = pid !== null || cpu === null ? this.tasks.running(record) : this.tasks.current(cpu);
    if (task !== null) this.loseIn(task, record);
    else if (this.earlyLosses.has(cpu)) this.loseIn(this.taskOf(record), record);
    else this.earlyLosses.set(cpu, record.copy());
    if (pid !== null) return;
    // The CPU's idle task may have run in the lost stretch too, and so may any task that is on no CPU.
    // Depths and names show later whether one did. Without depths, nothing would.
    const idle = this.tasks.known(0, cpu);
    if (idle !== undefined && idle !== task) this.nesterOf(idle)?.close(idle, "lost");
    for (const other of this.bySite.tasksInCalls()) {
      if (other.pid !== 0 && (other.cpu === null || this.tasks.current(other.cpu) !== other)) {
        this.bySite.close(other, "lost");
      }
    }
  }

  private loseIn(task: Task, record: TraceRecord): void {
    const nester = this.nesterOf(task);
    if (nester === this.byDepth) {
      this.byDepth.lose(task, record);
    } else {
      // The function tracer's last call need not be still running, so the loss is not put inside it.
      if (task.nestedBy === "caller") nester?.close(task, "lost");
      this.queue.note(noteOf(task, record));
      nester?.close(task, "lost");
    }
  }

  private restart(): void {
    this.closeAll();
    this.waits.clear();
    this.tasks.restart();
  }

  private closeAll(): void {
    this.movedTasks.close();
    for (const task of this.tasks.all()) {
      this.nesterOf(task)?.close(task, "open");
      this.queue.release();
    }
  }

  private checkDepth(): void {
    const line = this.linker.tooDeepLine;
    if (line === null) return;
    this.linker.tooDeepLine = null;
    throw tooDeep(line);
  }
}
