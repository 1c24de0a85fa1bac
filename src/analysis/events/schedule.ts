import { isWakingFunction } from "../../kernel/roles.ts";
import { switchIn, type TraceEvent } from "../../model/event.ts";
import type { Note } from "../../model/note.ts";
import { type RecordedStack, StackTable } from "../../model/recorded-stack.ts";
import { baseNameOf } from "../../model/symbols.ts";
import type { Task, TaskName } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { numberOf } from "../../model/value.ts";
import type { ScheduleLack, Wait, Waker } from "../../model/wait.ts";
import { CallPaths } from "../tree/path-node.ts";
import { AlikeEvents } from "./alike-events.ts";
import { Losses } from "./losses.ts";
import type { Switch, TaskEvent, Wakeup } from "./task-events.ts";
import { TimeIndex, type TimeList } from "./time-index.ts";

export interface CpuShare {
  readonly pid: number;
  readonly comm: string | null;
  ns: number;
}

/** A stretch that a task spent waiting for one CPU. */
interface Queued {
  readonly cpu: number | null;
  readonly fromNs: number;
  readonly toNs: number;
}

/** Who had a CPU, and for how long. `task` is null where the trace does not show it. */
export interface Holder {
  readonly cpu: number | null;
  readonly task: TaskName | null;
  ns: number;
}

/** A stretch in which one task had a CPU. */
export interface Turn extends Queued {
  readonly task: TaskName | null;
}

/** What the records show of one time off the CPU. `out` and `back` are null where they begin or end inside it. */
interface OffCpuEvents {
  readonly pid: number;
  readonly fromNs: number;
  readonly out: Switch | null;
  readonly wakeups: readonly Wakeup[];
  readonly back: Switch | null;
  /** Nothing is missing from here to the end of the trace. */
  readonly isLast: boolean;
}

/** An event as the lists have it. `pid` is the task that a wakeup is for. */
interface KeptEvent {
  readonly like: Switch | Wakeup;
  readonly timeNs: number;
  readonly pid: number;
}

/** What the schedule needs of a note. A record that is in no call has it too. */
type Happening = Omit<Note, "task"> & { readonly task: Pick<Task, "pid" | "comm"> };

const WAKEUPS: Readonly<Record<string, Wakeup["kind"]>> = {
  sched_waking: "waking",
  sched_wakeup: "wakeup",
  sched_wakeup_new: "waking",
};

const IDLE: TaskName = { pid: 0, comm: "<idle>" };

function cpuIn({ fields }: TraceEvent, name: string): number | null {
  const cpu = numberOf(fields.get(name));
  return Number.isNaN(cpu) ? null : cpu;
}

/** Who ran where, and who woke whom. It answers by time, as one task's records can be delayed past another's. */
export class Schedule {
  /** The scheduler's events that the trace has, with or without timestamps. */
  readonly eventNames = new Set<string>();
  /** Events before this time were dropped to stay within the cap. */
  forgottenNs = Number.NEGATIVE_INFINITY;

  readonly stacks = new StackTable();
  readonly losses = new Losses();
  private readonly paths = new CallPaths(null);
  private readonly byPid = new TimeIndex<number, TaskEvent>();
  private readonly byCpu = new TimeIndex<number | null, Switch>();
  private readonly wakingsByCpu = new TimeIndex<number | null, Wakeup>();
  /** By CPU, the event that a stack would belong to. */
  private readonly latest = new Map<number | null, KeptEvent | null>();
  private alike = new AlikeEvents();
  /** By pid, the name in its last switch. */
  private readonly names = new Map<number, TaskName>();
  private events = 0;
  private middleNs = 0;
  private hasIrqFlags = false;

  constructor(
    private readonly trace: Trace,
    private readonly maxEvents: number,
  ) {}

  /** What the trace lacks for waits to be explained. */
  get lack(): ScheduleLack | null {
    if (!this.eventNames.has("sched_switch")) return "switches";
    if (this.byCpu.isEmpty) return "timestamps";
    return this.eventNames.has("sched_waking") ? null : "wakings";
  }

  /** Whether each record says if an interrupt wrote it. */
  get showsInterrupts(): boolean {
    return this.hasIrqFlags || this.trace.diagnostics.formats.has("dat");
  }

  add(note: Happening): void {
    const { content, timeNs, cpu } = note;
    this.hasIrqFlags ||= note.inIrq;
    if (content.kind === "loss") {
      this.losses.add(cpu);
      this.latest.delete(cpu);
    }
    if (content.kind !== "event") return;
    if (timeNs !== null) this.losses.seeEvent(cpu, timeNs);
    const { event } = content;
    const owner = this.latest.get(cpu);
    const isOwn = (owner?.like.kind === "switch" ? owner.like.previous.pid : owner?.like.pid) === note.task.pid;
    if (event.stack !== null && owner && isOwn) this.addStack(owner, this.stacks.of(event.stack));
    if (isOwn) this.latest.set(cpu, null);
    if (!event.name.startsWith("sched_")) return;
    this.eventNames.add(event.name);
    if (timeNs === null) return;
    const change = switchIn(event);
    const [kind, pid] = [WAKEUPS[event.name], numberOf(event.fields.get("pid"))];
    if (change !== null) {
      const [previous, next] = [this.kept(change.previous), this.kept(change.next)];
      const like = this.alike.firstLike<Switch>({
        kind: "switch",
        timeNs,
        cpu,
        previous,
        next,
        staysRunnable: change.staysRunnable,
        path: this.paths.of(note.outer).path,
        state: this.trace.symbols.word(event.fields.get("prev_state")?.text ?? ""),
        stack: null,
      });
      if (previous.pid !== 0) this.byPid.add(previous.pid, like, timeNs);
      if (next.pid !== 0) this.byPid.add(next.pid, like, timeNs);
      this.byCpu.add(cpu, like, timeNs);
      this.latest.set(cpu, { like, timeNs, pid });
    } else if (kind !== undefined) {
      const like = this.alike.firstLike(this.wakeupAt(note, timeNs, kind, event));
      if (kind === "waking") this.wakingsByCpu.add(cpu, like, timeNs);
      this.byPid.add(pid, like, timeNs);
      this.latest.set(cpu, { like, timeNs, pid });
    } else if (event.name === "sched_migrate_task") {
      this.byPid.add(pid, { kind: "migration", timeNs, targetCpu: cpuIn(event, "dest_cpu") });
    }
    if (++this.events === this.maxEvents >> 1) this.middleNs = timeNs;
    else if (this.events > this.maxEvents) this.forgetOlderHalf(timeNs);
  }

  /** The waits of a task that began in this span. */
  waitsOf(pid: number, fromNs: number, toNs: number): Wait[] {
    const list = this.byPid.of(pid);
    const waits: Wait[] = [];
    for (
      let index = list.indexAt(fromNs), event = list.get(index);
      event !== undefined && event.timeNs <= toNs;
      event = list.get(++index)
    ) {
      if (event.kind === "switch" && event.previous.pid === pid) waits.push(this.waitFrom(list, index, event));
    }
    return waits;
  }

  eventsOf(pid: number): TimeList<TaskEvent> {
    return this.byPid.of(pid);
  }

  /** These lack their stacks, which only the events of a task have. */
  switchesOn(cpu: number | null): TimeList<Switch> {
    return this.byCpu.of(cpu);
  }

  get pids(): number[] {
    return this.byPid.tags();
  }

  get cpus(): (number | null)[] {
    return this.byCpu.tags();
  }

  /** The last wakeup of a task that began in this span, whether or not the task was asleep. */
  lastWakerOf(pid: number, fromNs: number, toNs: number): Waker | null {
    const list = this.byPid.of(pid);
    for (let index = list.indexAt(toNs + 1) - 1; (list.get(index)?.timeNs ?? fromNs - 1) >= fromNs; index--) {
      const event = list.get(index);
      if (event?.kind === "waking") return this.wakerOf(event);
    }
    return null;
  }

  /** How many wakeups began on a CPU in this span. */
  wakingsOn(cpu: number | null, fromNs: number, toNs: number): number {
    const list = this.wakingsByCpu.of(cpu);
    return list.indexAt(toNs + 1) - list.indexAt(fromNs);
  }

  /** Follows a runnable task from CPU to CPU, up to `resumedCpu`, which it got. */
  queuesOf(pid: number, { cpu, fromNs, toNs }: Queued, resumedCpu: number | null): Queued[] {
    const queues: Queued[] = [];
    let last = { cpu, fromNs, toNs };
    for (const event of this.byPid.of(pid).between(fromNs, toNs)) {
      if (event.kind !== "migration") continue;
      queues.push({ ...last, toNs: event.timeNs });
      last = { cpu: event.targetCpu, fromNs: event.timeNs, toNs };
    }
    // Where it ran on another CPU without a recorded move, there is no telling when it went there.
    return [...queues, last.cpu === resumedCpu ? last : { ...last, cpu: null }];
  }

  /** Who had a CPU in a span, one after another. */
  *turnsOn({ cpu, fromNs, toNs }: Queued): Generator<Turn> {
    const list = this.byCpu.of(cpu);
    for (let index = list.indexAt(fromNs), sinceNs = fromNs; sinceNs < toNs; index++) {
      const [came, went] = [list.get(index - 1)?.next, list.get(index)];
      const untilNs = Math.min(toNs, went?.timeNs ?? toNs);
      const named = went?.previous ?? came;
      // Where the two switches disagree, those between were filtered out or lost.
      const task = named && (came?.pid ?? named.pid) === named.pid && sinceNs >= this.forgottenNs ? named : null;
      if (untilNs > sinceNs) yield { cpu, task, fromNs: sinceNs, toNs: untilNs };
      sinceNs = untilNs;
    }
  }

  /** Who had the CPUs while a task was queued on them, the longest first. */
  holdersOf(queues: readonly Queued[]): Holder[] {
    const holders = new Map<string, Holder>();
    for (const queue of queues) {
      for (const { cpu, task, fromNs, toNs } of this.turnsOn(queue)) {
        const holder = holders.get(`${cpu} ${task?.pid}`) ?? { cpu, task, ns: 0 };
        holder.ns += toNs - fromNs;
        holders.set(`${cpu} ${task?.pid}`, holder);
      }
    }
    return [...holders.values()].sort((a, b) => b.ns - a.ns);
  }

  /** The other tasks that had the CPU while this one was runnable, the longest first. */
  ranInstead({ pid, cpu, resumedCpu, toNs, runnableNs }: Wait): CpuShare[] {
    if (toNs === null || runnableNs === null) return [];
    const shares = new Map<number, CpuShare>();
    for (const { task, ns } of this.holdersOf(this.queuesOf(pid, { cpu, fromNs: toNs - runnableNs, toNs }, resumedCpu)))
      if (task !== null && task.pid !== pid)
        shares.set(task.pid, { ...task, ns: ns + (shares.get(task.pid)?.ns ?? 0) });
    return [...shares.values()].sort((a, b) => b.ns - a.ns);
  }

  /** function_graph's text cuts a task's name to seven letters, but the scheduler's events have all of it. */
  fullName(pid: number | null, comm: string | null, timeNs: number): string | null {
    const list = this.byPid.of(pid ?? -1);
    const index = list.indexAt(timeNs);
    for (const offset of [0, 1, 2, 3, -1, -2, -3]) {
      const event = list.get(index + offset);
      const name = event?.kind === "switch" ? (event.previous.pid === pid ? event.previous : event.next).comm : null;
      if (name?.startsWith(comm ?? "")) return name;
    }
    return comm;
  }

  waitOf({ pid, fromNs, out, wakeups, back, isLast }: OffCpuEvents): Wait {
    // A waker can begin while the task is still on its way off the CPU. That one counts only if no other follows.
    const waking = wakeups.find(({ kind, timeNs }) => kind === "waking" && timeNs >= fromNs) ?? wakeups[0];
    const wakeup = wakeups.find(({ kind }) => kind === "wakeup");
    const toNs = back?.timeNs ?? null;
    const wasPreempted = out?.staysRunnable === true;
    const wokenNs = wasPreempted ? fromNs : (wakeup ?? waking)?.timeNs;
    const sleptNs = wokenNs === undefined || toNs === null ? null : Math.max(0, wokenNs - fromNs);
    return {
      pid,
      fromNs,
      toNs,
      path: out === null ? [] : this.stacks.extend(out.path, out.stack, wasPreempted),
      state: out?.state ?? null,
      isLast,
      wasPreempted,
      sleptNs,
      runnableNs: sleptNs === null || toNs === null ? null : toNs - fromNs - sleptNs,
      cpu: wasPreempted ? out.cpu : (wakeup?.targetCpu ?? back?.cpu ?? waking?.targetCpu ?? null),
      resumedCpu: back?.cpu ?? null,
      waker: wasPreempted ? null : this.wakerOf(waking),
    };
  }

  private waitFrom(list: TimeList<TaskEvent>, index: number, out: Switch): Wait {
    const [{ pid }, fromNs, before] = [out.previous, out.timeNs, list.get(index - 1)];
    const wakeups = before?.kind === "waking" ? [before] : [];
    let next = list.get(++index);
    for (; next !== undefined && next.kind !== "switch"; next = list.get(++index))
      if (next.kind !== "migration") wakeups.push(next);
    const hasLoss = this.losses.between(fromNs, next?.timeNs ?? Number.POSITIVE_INFINITY) !== null;
    const back = next?.next.pid === pid && !hasLoss ? next : null;
    const isLast = next === undefined && !hasLoss;
    return this.waitOf({ pid, fromNs, out, wakeups: back === null && next !== undefined ? [] : wakeups, back, isLast });
  }

  wakerOf(wakeup: Wakeup | undefined): Waker | null {
    if (wakeup === undefined) return null;
    const { timeNs, pid, comm, path, kind, cpu, targetCpu, stack } = wakeup;
    const name = this.fullName(pid, comm, timeNs);
    const waker = (place: Waker["path"], interrupt: boolean | null): Waker => ({
      timeNs,
      pid,
      comm: name,
      cpu,
      stack,
      path: place,
      interrupt,
    });
    if (stack !== null)
      return waker(path.length > 0 ? path : (stack.interrupt ?? stack.task), stack.interrupt !== null);
    // That may be only the end of a wakeup that another CPU began.
    if (kind === "wakeup" && cpu === targetCpu && !path.some((one) => baseNameOf(one) === "try_to_wake_up"))
      return waker([], null);
    return waker(path, wakeup.interrupt ?? (this.showsInterrupts ? false : null));
  }

  private wakeupAt(
    { task, comm, cpu, inIrq, outer }: Happening,
    timeNs: number,
    kind: Wakeup["kind"],
    event: TraceEvent,
  ): Wakeup {
    // The idle task has no work of its own.
    const isInterrupt = inIrq || outer?.inIrq === true || task.pid === 0;
    const path = this.paths.of(outer, isInterrupt).path;
    const interrupt = isInterrupt ? true : isWakingFunction(baseNameOf(path.at(-1) ?? "")) ? false : null;
    const [targetCpu, isFork] = [cpuIn(event, "target_cpu"), event.name === "sched_wakeup_new"];
    return {
      kind,
      isFork,
      timeNs,
      cpu,
      targetCpu,
      pid: task.pid,
      comm: comm ?? task.comm,
      path,
      interrupt,
      stack: null,
    };
  }

  /** The switches of a task share one object for as long as it has the same name. */
  private kept({ pid, comm }: TaskName): TaskName {
    if (pid === 0) return IDLE;
    const known = this.names.get(pid);
    if (known?.comm === comm) return known;
    const name = { pid, comm: comm === null ? null : this.trace.symbols.word(comm) };
    this.names.set(pid, name);
    return name;
  }

  private addStack({ like, timeNs, pid }: KeptEvent, stack: RecordedStack): void {
    const withStack = this.alike.firstLike({ ...like, stack });
    for (const one of like.kind === "switch" ? [like.previous.pid, like.next.pid] : [pid])
      this.byPid.of(one).replace(like, timeNs, withStack);
  }

  private forgetOlderHalf(nowNs: number): void {
    this.forgottenNs = this.middleNs;
    for (const kept of [this.losses, this.byPid, this.byCpu, this.wakingsByCpu]) kept.forgetBefore(this.middleNs);
    this.alike = new AlikeEvents();
    this.names.clear();
    this.events >>= 1;
    this.middleNs = nowNs;
  }
}
