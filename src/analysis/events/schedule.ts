import { isWakingFunction } from "../../kernel/roles.ts";
import { switchIn, type TaskSwitch, type TraceEvent } from "../../model/event.ts";
import type { Note } from "../../model/note.ts";
import { type RecordedStack, StackTable } from "../../model/recorded-stack.ts";
import { baseNameOf } from "../../model/symbols.ts";
import type { Task, TaskName } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { numberOf } from "../../model/value.ts";
import type { ScheduleLack, Wait, Waker } from "../../model/wait.ts";
import { CallPaths } from "../tree/path-node.ts";
import { TimeIndex, TimeList } from "./time-index.ts";

interface Switch extends TaskSwitch {
  readonly kind: "switch";
  readonly timeNs: number;
  readonly cpu: number | null;
  readonly path: readonly string[];
  stack: RecordedStack | null;
}

interface Wakeup extends Waker {
  stack: RecordedStack | null;
  /** sched_waking is written by the waker. sched_wakeup follows, often on the CPU of the task that is woken. */
  readonly kind: "waking" | "wakeup";
  readonly targetCpu: number | null;
}

interface Migration {
  readonly kind: "migration";
  readonly timeNs: number;
  readonly targetCpu: number | null;
}

type TaskEvent = Switch | Wakeup | Migration;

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

/** What the schedule needs of a note. A record that is in no call has it too. */
type Happening = Omit<Note, "task"> & { readonly task: Pick<Task, "pid" | "comm"> };

const WAKEUPS: Readonly<Record<string, Wakeup["kind"]>> = {
  sched_waking: "waking",
  sched_wakeup: "wakeup",
  sched_wakeup_new: "waking",
};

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
  private readonly paths = new CallPaths(null);
  private readonly byPid = new TimeIndex<number, TaskEvent>();
  private readonly byCpu = new TimeIndex<number | null, Switch>();
  private readonly losses = new TimeList<{ readonly timeNs: number }>();
  /** By CPU, the event that a stack would belong to. */
  private readonly latest = new Map<number | null, Switch | Wakeup | null>();
  private events = 0;
  private middleNs = 0;
  private latestNs = 0;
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

  add(note: Happening): void {
    const { content, timeNs, cpu } = note;
    this.hasIrqFlags ||= note.inIrq;
    if (content.kind === "loss") this.losses.add({ timeNs: this.latestNs + 1 });
    if (content.kind !== "event") return;
    const { event } = content;
    const owner = this.latest.get(cpu);
    const isOwn = (owner?.kind === "switch" ? owner.previous.pid : owner?.pid) === note.task.pid;
    if (event.stack !== null && owner && isOwn) owner.stack = this.stacks.of(event.stack);
    if (isOwn) this.latest.set(cpu, null);
    if (!event.name.startsWith("sched_")) return;
    this.eventNames.add(event.name);
    if (timeNs === null) return;
    this.latestNs = timeNs;
    const change = switchIn(event);
    const [kind, pid] = [WAKEUPS[event.name], numberOf(event.fields.get("pid"))];
    if (change !== null) {
      const [previous, next] = [this.kept(change.previous), this.kept(change.next)];
      const item: Switch = {
        kind: "switch",
        timeNs,
        cpu,
        previous,
        next,
        staysRunnable: change.staysRunnable,
        path: this.paths.of(note.outer).path,
        stack: null,
      };
      for (const task of [previous, next]) if (task.pid !== 0) this.byPid.add(task.pid, item);
      this.byCpu.add(cpu, item);
      this.latest.set(cpu, item);
    } else if (kind !== undefined) {
      const wakeup = this.wakeupAt(note, timeNs, kind, cpuIn(event, "target_cpu"));
      this.byPid.add(pid, wakeup);
      this.latest.set(cpu, wakeup);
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

  /** The waits that reach into this span. */
  waitsAround(pid: number, fromNs: number, toNs: number): Wait[] {
    const list = this.byPid.of(pid);
    let index = list.indexAt(fromNs) - 1;
    while (index >= 0 && list.get(index)?.kind !== "switch") index--;
    return this.waitsOf(pid, list.get(index)?.timeNs ?? fromNs, toNs).filter((wait) => (wait.toNs ?? fromNs) > fromNs);
  }

  /** The task that each CPU ran at that time, and when it left. */
  runningAt(timeNs: number): { task: TaskName; untilNs: number }[] {
    return this.byCpu.all().flatMap((list) => {
      const next = list.get(list.indexAt(timeNs));
      return next === undefined ? [] : { task: next.previous, untilNs: next.timeNs };
    });
  }

  /** The last sleep that the task had come back from by `timeNs`. A preemption is no sleep. */
  sleepBefore(pid: number, timeNs: number): Wait | null {
    const list = this.byPid.of(pid);
    for (let index = list.indexAt(timeNs) - 1; index >= 0; index--) {
      const event = list.get(index);
      if (event?.kind === "switch" && event.previous.pid === pid && !event.staysRunnable)
        return this.waitFrom(list, index, event);
    }
    return null;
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

  /** Who had the CPUs while a task was queued on them, the longest first. */
  holdersOf(queues: readonly Queued[]): Holder[] {
    const holders = new Map<string, Holder>();
    for (const { cpu, fromNs, toNs } of queues) {
      const list = this.byCpu.of(cpu);
      for (let index = list.indexAt(fromNs), sinceNs = fromNs; sinceNs < toNs; index++) {
        const [came, went] = [list.get(index - 1)?.next, list.get(index)];
        const untilNs = Math.min(toNs, went?.timeNs ?? toNs);
        const named = went?.previous ?? came;
        // Where the two switches disagree, those between were filtered out or lost.
        const task = named && (came?.pid ?? named.pid) === named.pid && sinceNs >= this.forgottenNs ? named : null;
        const holder = holders.get(`${cpu} ${task?.pid}`) ?? { cpu, task, ns: 0 };
        holder.ns += untilNs - sinceNs;
        if (holder.ns > 0) holders.set(`${cpu} ${task?.pid}`, holder);
        sinceNs = untilNs;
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

  private waitFrom(list: TimeList<TaskEvent>, index: number, out: Switch): Wait {
    const { pid } = out.previous;
    const found: Partial<Record<Wakeup["kind"], Wakeup>> = {};
    let next = list.get(++index);
    const before = list.get(index - 2);
    for (; next !== undefined && next.kind !== "switch"; next = list.get(++index))
      if (next.kind !== "migration") found[next.kind] ??= next;
    // A waker can begin while the task is still on its way off the CPU.
    if (before?.kind === "waking") found.waking ??= before;
    const { waking, wakeup } = found;
    const isWhole = next?.next.pid === pid && this.losses.between(out.timeNs + 1, next.timeNs).length === 0;
    const toNs = isWhole ? (next?.timeNs ?? null) : null;
    const wasPreempted = out.staysRunnable;
    const wokenNs = wasPreempted ? out.timeNs : (wakeup ?? waking)?.timeNs;
    const sleptNs = wokenNs === undefined || toNs === null ? null : Math.max(0, wokenNs - out.timeNs);
    return {
      pid,
      fromNs: out.timeNs,
      toNs,
      path: out.path.length > 0 ? out.path : (out.stack?.task ?? []),
      isLast: next === undefined && this.losses.between(out.timeNs + 1, Number.POSITIVE_INFINITY).length === 0,
      wasPreempted,
      sleptNs,
      runnableNs: sleptNs === null || toNs === null ? null : toNs - out.timeNs - sleptNs,
      cpu: wasPreempted ? out.cpu : (wakeup?.targetCpu ?? next?.cpu ?? null),
      resumedCpu: next?.cpu ?? null,
      waker: wasPreempted || (toNs === null && next !== undefined) ? null : this.wakerOf(waking ?? wakeup),
    };
  }

  private wakerOf(wakeup: Wakeup | undefined): Waker | null {
    if (wakeup === undefined) return null;
    const { timeNs, pid, comm, path, kind, cpu, targetCpu, stack } = wakeup;
    const waker = { timeNs, pid, comm: this.fullName(pid, comm, timeNs), cpu, stack };
    if (stack !== null)
      return {
        ...waker,
        path: path.length > 0 ? path : (stack.interrupt ?? stack.task),
        interrupt: stack.interrupt !== null,
      };
    // That may be only the end of a wakeup that another CPU began.
    if (kind === "wakeup" && cpu === targetCpu && !path.some((name) => baseNameOf(name) === "try_to_wake_up"))
      return { ...waker, path: [], interrupt: null };
    const hasFlags = this.hasIrqFlags || this.trace.diagnostics.formats.has("dat");
    return { ...waker, path, interrupt: wakeup.interrupt ?? (hasFlags ? false : null) };
  }

  private wakeupAt(
    { task, comm, cpu, inIrq, outer }: Happening,
    timeNs: number,
    kind: Wakeup["kind"],
    targetCpu: number | null,
  ): Wakeup {
    // The idle task has no work of its own.
    const isInterrupt = inIrq || outer?.inIrq === true || task.pid === 0;
    const path = this.paths.of(outer, isInterrupt).path;
    const interrupt = isInterrupt ? true : isWakingFunction(baseNameOf(path.at(-1) ?? "")) ? false : null;
    return { kind, timeNs, cpu, targetCpu, pid: task.pid, comm: comm ?? task.comm, path, interrupt, stack: null };
  }

  private kept({ pid, comm }: TaskName): TaskName {
    return { pid, comm: comm === null ? null : this.trace.symbols.word(comm) };
  }

  private forgetOlderHalf(nowNs: number): void {
    this.forgottenNs = this.middleNs;
    for (const kept of [this.losses, this.byPid, this.byCpu]) kept.forgetBefore(this.middleNs);
    this.events >>= 1;
    this.middleNs = nowNs;
  }
}
