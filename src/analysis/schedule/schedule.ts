import { isWakingFunction } from "../../kernel/roles.ts";
import { switchIn, type TaskSwitch, type TraceEvent } from "../../model/event.ts";
import type { Note } from "../../model/note.ts";
import type { Fn } from "../../model/symbols.ts";
import type { TaskName } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { numberOf } from "../../model/value.ts";
import type { Wait, Waker } from "../../model/wait.ts";
import { CallPaths } from "./call-paths.ts";
import { TimeList } from "./time-list.ts";

interface Switch extends TaskSwitch {
  readonly kind: "switch";
  readonly timeNs: number;
  readonly cpu: number | null;
  readonly path: readonly Fn[];
}

interface Wakeup extends Waker {
  /** sched_waking is written by the waker. sched_wakeup follows, often on the CPU of the task that is woken. */
  readonly kind: "waking" | "wakeup";
  readonly cpu: number | null;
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

  private readonly trace: Trace;
  private readonly maxEvents: number;
  private readonly paths = new CallPaths();
  private readonly byPid = new Map<number, TimeList<TaskEvent>>();
  private readonly byCpu = new Map<number | null, TimeList<Switch>>();
  private readonly losses = new TimeList<{ readonly timeNs: number }>();
  private events = 0;
  private middleNs = 0;
  private latestNs = 0;
  private hasIrqFlags = false;

  constructor(trace: Trace, maxEvents: number) {
    this.trace = trace;
    this.maxEvents = maxEvents;
  }

  /** What to record for waits to be explained, or null where the trace has it all. */
  get advice(): string | null {
    const { eventNames } = this;
    if (!eventNames.has("sched_switch")) return "record the events sched_switch, sched_waking and sched_wakeup";
    if (this.byCpu.size === 0) return "record with funcgraph-abstime";
    return eventNames.has("sched_waking") ? null : "record the event sched_waking";
  }

  add(note: Note): void {
    const { content, timeNs, cpu } = note;
    this.hasIrqFlags ||= note.inIrq;
    if (content.kind === "loss") this.losses.add({ timeNs: this.latestNs + 1 });
    if (content.kind !== "event" || !content.event.name.startsWith("sched_")) return;
    const { event } = content;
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
        path: this.paths.of(note.outer),
      };
      for (const task of [previous, next]) if (task.pid !== 0) listIn(this.byPid, task.pid).add(item);
      listIn(this.byCpu, cpu).add(item);
    } else if (kind !== undefined) {
      listIn(this.byPid, pid).add(this.wakeupAt(note, timeNs, kind, cpuIn(event, "target_cpu")));
    } else if (event.name === "sched_migrate_task") {
      listIn(this.byPid, pid).add({ kind: "migration", timeNs, targetCpu: cpuIn(event, "dest_cpu") });
    }
    if (++this.events === this.maxEvents >> 1) this.middleNs = timeNs;
    else if (this.events > this.maxEvents) this.forgetOlderHalf(timeNs);
  }

  /** The waits of a task that began in this span. */
  waitsOf(pid: number, fromNs: number, toNs: number): Wait[] {
    const list = this.byPid.get(pid);
    if (list === undefined) return [];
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

  /** The last sleep that the task had come back from by `timeNs`. A preemption is no sleep. */
  sleepBefore(pid: number, timeNs: number): Wait | null {
    const list = this.byPid.get(pid);
    for (let index = (list?.indexAt(timeNs) ?? 0) - 1; list !== undefined && index >= 0; index--) {
      const event = list.get(index);
      if (event?.kind === "switch" && event.previous.pid === pid && !event.staysRunnable)
        return this.waitFrom(list, index, event);
    }
    return null;
  }

  /** Who had the CPU while the task was runnable, the longest first. */
  ranInstead({ pid, cpu, toNs, runnableNs }: Wait): CpuShare[] {
    if (toNs === null || runnableNs === null) return [];
    const shares = new Map<number, CpuShare>();
    let [queue, sinceNs] = [cpu, toNs - runnableNs];
    for (const event of this.byPid.get(pid)?.between(sinceNs, toNs) ?? []) {
      if (event.kind !== "migration") continue;
      this.addShares(shares, queue, sinceNs, event.timeNs);
      [queue, sinceNs] = [event.targetCpu, event.timeNs];
    }
    this.addShares(shares, queue, sinceNs, toNs);
    shares.delete(pid);
    return [...shares.values()].sort((a, b) => b.ns - a.ns);
  }

  /** function_graph's text cuts a task's name to seven letters, but the scheduler's events have all of it. */
  fullName(pid: number | null, comm: string | null, timeNs: number): string | null {
    const list = pid === null ? undefined : this.byPid.get(pid);
    const index = list?.indexAt(timeNs) ?? 0;
    for (const offset of [0, 1, 2, 3, -1, -2, -3]) {
      const event = list?.get(index + offset);
      const name = event?.kind === "switch" ? (event.previous.pid === pid ? event.previous : event.next).comm : null;
      if (name?.startsWith(comm ?? "")) return name;
    }
    return comm;
  }

  private addShares(shares: Map<number, CpuShare>, cpu: number | null, fromNs: number, toNs: number): void {
    const list = this.byCpu.get(cpu);
    for (let index = list?.indexAt(fromNs) ?? 0, sinceNs = fromNs; list !== undefined && sinceNs < toNs; index++) {
      const [came, went] = [list.get(index - 1)?.next, list.get(index)];
      const untilNs = Math.min(toNs, went?.timeNs ?? toNs);
      const task = went?.previous ?? came;
      // Where the two switches disagree, those between were filtered out or lost.
      if (task !== undefined && untilNs > sinceNs && (came?.pid ?? task.pid) === task.pid) {
        const share = shares.get(task.pid) ?? { ...task, ns: 0 };
        shares.set(task.pid, share);
        share.ns += untilNs - sinceNs;
      }
      sinceNs = untilNs;
    }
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
      path: out.path,
      wasPreempted,
      sleptNs,
      runnableNs: sleptNs === null || toNs === null ? null : toNs - out.timeNs - sleptNs,
      cpu: wasPreempted ? out.cpu : (wakeup?.targetCpu ?? next?.cpu ?? null),
      waker: wasPreempted || toNs === null ? null : this.wakerOf(waking ?? wakeup),
    };
  }

  private wakerOf(wakeup: Wakeup | undefined): Waker | null {
    if (wakeup === undefined) return null;
    const { timeNs, pid, comm, path, kind, cpu, targetCpu } = wakeup;
    // That may be only the end of a wakeup that another CPU began.
    if (kind === "wakeup" && cpu === targetCpu && !path.some(({ baseName }) => baseName === "try_to_wake_up")) {
      return { timeNs, pid, comm: this.fullName(pid, comm, timeNs), path: [], interrupt: null };
    }
    const hasFlags = this.hasIrqFlags || this.trace.diagnostics.formats.has("dat");
    return {
      timeNs,
      pid,
      comm: this.fullName(pid, comm, timeNs),
      path,
      interrupt: wakeup.interrupt ?? (hasFlags ? false : null),
    };
  }

  private wakeupAt(
    { task, comm, cpu, inIrq, outer }: Note,
    timeNs: number,
    kind: Wakeup["kind"],
    targetCpu: number | null,
  ): Wakeup {
    // The idle task has no work of its own.
    const isInterrupt = inIrq || outer?.inIrq === true || task.pid === 0;
    const path = this.paths.of(outer, isInterrupt);
    const interrupt = isInterrupt ? true : isWakingFunction(path.at(-1)?.baseName ?? "") ? false : null;
    return { kind, timeNs, cpu, targetCpu, pid: task.pid, comm: comm ?? task.comm, path, interrupt };
  }

  private kept({ pid, comm }: TaskName): TaskName {
    return { pid, comm: comm === null ? null : this.trace.symbols.word(comm) };
  }

  private forgetOlderHalf(nowNs: number): void {
    this.forgottenNs = this.middleNs;
    this.losses.forgetBefore(this.middleNs);
    for (const lists of [this.byPid, this.byCpu] as Map<unknown, TimeList<TaskEvent>>[]) {
      for (const [key, list] of lists) {
        list.forgetBefore(this.middleNs);
        if (list.length === 0) lists.delete(key);
      }
    }
    this.events >>= 1;
    this.middleNs = nowNs;
  }
}

function listIn<Key, Item extends TaskEvent>(lists: Map<Key, TimeList<Item>>, key: Key): TimeList<Item> {
  const list = lists.get(key) ?? new TimeList();
  lists.set(key, list);
  return list;
}
