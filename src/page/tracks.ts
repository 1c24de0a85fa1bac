// What the timeline has a track for, and what lies on each.

import type { Stretch } from "../analysis/events/stretches.ts";
import type { WaitEvidence } from "../analysis/events/wait-evidence.ts";
import { HAS_IRQS_OFF, HAS_PREEMPTION_OFF, HAS_SPLIT, IS_NOTE } from "../analysis/store/row-columns.ts";
import type { Span } from "../analysis/why/reason.ts";
import { lazy } from "../base/lazy.ts";
import { firstIndexWhere } from "../base/search.ts";
import { fullTaskLabel, taskLabel } from "../model/task.ts";
import { printable } from "../output/printable.ts";
import type { PageRows } from "./call-table.ts";
import { CallTimes } from "./call-times.ts";
import { packed, table } from "./loaded.ts";
import type { Separator } from "./unpack-calls.ts";
import { CLOSES, SEPARATES } from "./unpack-calls.ts";

/** Stretches of time in order, none of which overlap. */
export class Spans<Item> {
  readonly from: number[] = [];
  readonly to: number[] = [];
  readonly items: Item[] = [];

  add(fromNs: number, toNs: number, item: Item): void {
    const startNs = Math.max(fromNs, this.to.at(-1) ?? fromNs);
    if (toNs < startNs) return;
    this.from.push(startNs);
    this.to.push(toNs);
    this.items.push(item);
  }

  /** The first from `least` on that ends after that time. */
  indexAt(timeNs: number, least = 0): number {
    let [first, end] = [least, least + 1];
    // What is asked for is mostly close by.
    while (end < this.to.length && (this.to[end] as number) <= timeNs) [first, end] = [end, 2 * end - least + 1];
    end = Math.min(end, this.to.length);
    return first + firstIndexWhere(end - first, (index) => (this.to[first + index] as number) > timeNs);
  }

  /** What is at that time, or within `slackNs` of it. */
  near(timeNs: number, slackNs: number): number | null {
    const [exact, index] = [this.indexAt(timeNs), this.indexAt(timeNs - slackNs)];
    if ((this.from[exact] ?? Number.NaN) <= timeNs) return exact;
    return (this.from[index] ?? Number.NaN) <= timeNs + slackNs ? index : null;
  }
}

interface Occupant {
  readonly pid: number | null;
  readonly label: string;
}

export interface CpuTrack {
  readonly label: string;
  readonly turns: Spans<Occupant>;
}

type TurnedOff = "interrupts" | "preemption";

export class TaskTrack {
  /** For each level, the rows of its calls. */
  readonly lanes = lazy(() => this.findLanes());
  readonly states = lazy(() => this.findStates());
  readonly turnedOff = lazy(() => this.findTurnedOff());
  readonly levels: number;

  constructor(
    readonly label: string,
    readonly pid: number | null,
    readonly evidence: WaitEvidence,
    readonly calls: PageRows | null,
  ) {
    let levels = 0;
    for (let row = this.first; row < this.end; row++) {
      if (table.isNote(row)) continue;
      levels = Math.max(levels, (table.level[row] as number) + 1);
    }
    this.levels = levels;
  }

  get hasStates(): boolean {
    return Boolean(this.pid) && this.evidence.schedule.cpus.length > 0;
  }

  private get first(): number {
    return this.calls?.first ?? 0;
  }

  private get end(): number {
    return this.first + (this.calls?.length ?? 0);
  }

  private findLanes(): Spans<number>[] {
    const [lanes, { from, to }] = [Array.from({ length: this.levels }, () => new Spans<number>()), times()];
    for (let row = this.first, { end } = this; row < end; row++)
      if (!table.isNote(row)) lanes[table.level[row] as number]?.add(from[row] as number, to[row] as number, row);
    return lanes;
  }

  private findStates(): Spans<Stretch> {
    const [states, { startNs, endNs }] = [new Spans<Stretch>(), this.evidence];
    // Before a task's first record, a guess may be about a time when it was not there yet.
    for (const stretch of this.hasStates ? this.evidence.lifeOf(this.pid as number).between(startNs, endNs) : [])
      if (stretch.state !== "unknown" && !(stretch.inferred && stretch.timeNs < startNs))
        states.add(Math.max(startNs, stretch.timeNs), Math.min(endNs, stretch.toNs), stretch);
    return states;
  }

  /** Only an entry has flags, so a stretch reaches from the first call that began so to the last of those in a row. */
  private findTurnedOff(): Spans<TurnedOff> {
    const [spans, { from, to }] = [new Spans<TurnedOff>(), times()];
    let before: TurnedOff | null = null;
    for (let row = this.first, { end } = this; row < end; row++) {
      const flags = table.flags[row] as number;
      if (flags & IS_NOTE) continue;
      const now = flags & HAS_IRQS_OFF ? "interrupts" : flags & HAS_PREEMPTION_OFF ? "preemption" : null;
      const untilNs = (table.size[row] === 1 && !mayHaveSlept(row) ? to[row] : from[row]) as number;
      const isNext = now !== null && hasRunSinceLast(row);
      if (now === before && isNext) spans.to[spans.to.length - 1] = untilNs;
      else if (now !== null) spans.add(from[row] as number, untilNs, now);
      before = now;
    }
    return spans;
  }
}

const mayHaveSlept = (row: number): boolean =>
  ((table.flags[row] as number) & HAS_SPLIT) !== 0 && table.rare.get(row)?.sleptNs !== 0;

/** Whether a task has surely been on its CPU, and in a traced call, from the row before to this one. */
function hasRunSinceLast(row: number): boolean {
  const parent = table.parent[row] as number;
  if (parent === -1) return false;
  for (let before = row - 1; before >= parent; before = table.parent[before] as number)
    if (mayHaveSlept(before)) return false;
  return true;
}

export const times = lazy(() => new CallTimes(packed));

/** The tasks with calls, the one with the most first, and then those that only the scheduler's events have. */
export const taskTracks = lazy((): TaskTrack[] => {
  const byRecording = packed.evidence();
  const tracks = packed.tasks.flatMap((calls) => {
    const [{ task }, evidence] = [calls, byRecording.of(calls.task)];
    const comm = task.pid ? evidence.nameOf(task.pid, task.comm, evidence.endNs) : task.comm;
    const label = task.pid ? taskLabel(task.pid, comm) : fullTaskLabel(task);
    const track = new TaskTrack(printable(label), task.pid, evidence, calls);
    return track.levels > 0 ? track : [];
  });
  tracks.sort((a, b) => Number(a.pid === 0) - Number(b.pid === 0) || (b.calls?.length ?? 0) - (a.calls?.length ?? 0));
  const others = byRecording.all().flatMap((evidence) => {
    const [{ schedule, endNs }, known] = [
      evidence,
      new Set(tracks.flatMap((one) => (one.evidence === evidence ? one.pid : []))),
    ];
    const pids = schedule.cpus.length === 0 ? [] : schedule.pids.filter((pid) => pid > 0 && !known.has(pid));
    pids.sort((a, b) => schedule.eventsOf(b).length - schedule.eventsOf(a).length);
    return pids.map(
      (pid) => new TaskTrack(printable(taskLabel(pid, evidence.nameOf(pid, null, endNs))), pid, evidence, null),
    );
  });
  return [...tracks, ...others];
});

/** Who had each CPU: by the scheduler's events or, without those, by the lines that the graph has from it. */
export const cpuTracks = lazy((): CpuTrack[] => {
  const byCpu = new Map<number, { fromNs: number; toNs: number; occupant: Occupant }[]>();
  const add = (cpu: number | null, fromNs: number, toNs: number, pid: number | null, comm: string | null): void => {
    if (cpu === null) return;
    if (!byCpu.has(cpu)) byCpu.set(cpu, []);
    if (pid !== 0) byCpu.get(cpu)?.push({ fromNs, toNs, occupant: { pid, label: printable(taskLabel(pid, comm)) } });
  };
  for (const { schedule, startNs, endNs } of packed.evidence().all()) {
    for (const cpu of schedule.cpus)
      for (const { task, fromNs, toNs } of schedule.turnsOn({ cpu, fromNs: startNs, toNs: endNs }))
        if (task !== null && schedule.losses.between(fromNs, toNs, cpu) === null)
          add(cpu, fromNs, toNs, task.pid, task.comm);
  }
  if (byCpu.size === 0)
    for (const { cpu, task, comm, fromNs, toNs } of runSpans())
      add(cpu, fromNs, toNs, packed.tasks[task]?.task.pid ?? null, comm);
  return [...byCpu]
    .sort(([a], [b]) => a - b)
    .map(([cpu, all]) => {
      const turns = new Spans<Occupant>();
      for (const { fromNs, toNs, occupant } of all.sort((a, b) => a.fromNs - b.fromNs))
        turns.add(fromNs, toNs, occupant);
      return { label: `CPU ${cpu}`, turns };
    });
});

/** The stretches in which the graph has a task in a call on one CPU, without a sleep. */
function runSpans(): (Separator & { fromNs: number; toNs: number })[] {
  const [{ from, to }, spans] = [times(), [] as ReturnType<typeof runSpans>];
  let [separator, span] = [packed.separators[0] as Separator, null as (typeof spans)[number] | null];
  for (const line of packed.lines) {
    const [row, kind] = [line >> 2, line & 3];
    if (kind === SEPARATES) [separator, span] = [packed.separators[row] as Separator, null];
    if (kind === SEPARATES || table.isNote(row)) continue;
    const [isLeaf, hasSlept] = [table.size[row] === 1, mayHaveSlept(row)];
    const timeNs = (kind === CLOSES ? to[row] : from[row]) as number;
    if (span === null || (kind === CLOSES && hasSlept)) {
      span = { ...separator, fromNs: timeNs, toNs: timeNs };
      spans.push(span);
    }
    span.toNs = isLeaf && !hasSlept ? (to[row] as number) : timeNs;
    if (hasSlept || ((isLeaf || kind === CLOSES) && table.parent[row] === -1)) span = null;
  }
  return spans;
}

/** From the first thing on any track to the last. */
export const wholeSpan = lazy((): Span => {
  let [fromNs, toNs] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  const { from, to } = times();
  for (const { first, roots } of packed.tasks) {
    fromNs = Math.min(fromNs, from[first] as number);
    toNs = Math.max(toNs, to[first + (roots.at(-1) ?? 0)] as number);
  }
  for (const { startNs, endNs } of packed.evidence().all())
    [fromNs, toNs] = [Math.min(fromNs, startNs), Math.max(toNs, endNs)];
  return fromNs <= toNs ? { fromNs, toNs: Math.max(toNs, fromNs + 100) } : { fromNs: 0, toNs: 1000 };
});
