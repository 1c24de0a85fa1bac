// Which task and which span `why` explains when it is given no function, and which tasks are stuck.

import { TraceError } from "../../base/errors.ts";
import { globMatcher } from "../../base/glob.ts";
import { didYouMean, nearNames } from "../../base/suggest.ts";
import type { Notice } from "../../model/notices.ts";
import { FOR_WAITS } from "../../model/notices.ts";
import type { TaskName } from "../../model/task.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { Stretch } from "../events/stretches.ts";
import type { StuckTask, WaitEvidence } from "../events/wait-evidence.ts";
import type { Filters } from "../filter/filters.ts";
import { resolveRange } from "../filter/time-range.ts";
import { CriticalPath } from "./critical-path.ts";
import { adviceFor } from "./explanation.ts";
import { type Part, part } from "./part.ts";
import { type Path, pathKey, withoutEntryCode } from "./paths.ts";
import type { Span } from "./reason.ts";
import type { Waits } from "./waits.ts";
import { NO_WAITS, scheduledWaits } from "./waits.ts";

/** The tasks that never ran, and that have the same stack. */
export interface StuckGroup {
  readonly path: Path;
  readonly tasks: readonly TaskName[];
}

export interface TaskExplanation {
  /** Null where the recording is of all tasks, and none was asked for. */
  readonly account: Part | null;
  readonly span: Span;
  /** The span is the task's whole run, from its start to its exit. */
  readonly isWholeRun: boolean;
  readonly waits: Waits;
  readonly stuck: readonly StuckGroup[];
  /** From the recording's first event to its last. */
  readonly recordedNs: number;
  readonly advice: readonly Notice[];
}

/** A task, by its pid and a time at which it had that. */
interface Chosen {
  readonly pid: number;
  readonly timeNs: number;
  /** It is a command, which waits for the tracer until it first runs. */
  readonly isCommand: boolean;
}

export function groupedByStack(tasks: readonly StuckTask[]): StuckGroup[] {
  const groups = new Map<string, { path: Path; tasks: TaskName[] }>();
  for (const { pid, comm, path } of tasks) {
    const group = groups.get(pathKey(path)) ?? { path: withoutEntryCode(path), tasks: [] };
    group.tasks.push({ pid, comm });
    groups.set(pathKey(path), group);
  }
  return [...groups.values()].sort((a, b) => b.tasks.length - a.tasks.length);
}

/** Children carry their parent's name for a while, so a name means the earliest task that has it. */
function namedTask({ pid: pids, comm: globs }: Filters, evidence: WaitEvidence): Chosen {
  const matchers = (globs ?? ["*"]).map(globMatcher);
  const fits = (comm: string): boolean => matchers.some((matches) => matches(comm));
  const stuck = new Map(evidence.stuckTasks().map(({ pid, comm }) => [pid, comm]));
  const found = (pids ?? [...evidence.schedule.pids, ...stuck.keys()]).flatMap((pid) => {
    const timeNs =
      stuck.has(pid) && fits(stuck.get(pid) ?? "") ? evidence.startNs : evidence.lifeOf(pid).firstNamedNs(fits);
    return timeNs === null ? [] : { pid, timeNs, isCommand: false };
  });
  const bornNs = ({ pid, timeNs }: Chosen): number =>
    evidence.lifeOf(pid).birthBefore(timeNs + 1)?.timeNs ?? evidence.startNs;
  const [first] = found.sort((a, b) => bornNs(a) - bornNs(b) || a.timeNs - b.timeNs);
  if (first !== undefined) return first;
  const names = evidence.schedule.pids.flatMap((pid) => evidence.nameOf(pid, null, evidence.endNs) ?? []);
  const near = didYouMean(nearNames(globs?.[0] ?? "", new Set(names)));
  throw new TraceError(
    `the scheduler's events have no task ${globs === undefined ? `with pid ${pids}` : `named ${globs}${near}`}`,
  );
}

function chosenTask(filters: Filters, evidence: WaitEvidence): Chosen | null {
  if ((filters.pid ?? filters.comm) !== undefined) return namedTask(filters, evidence);
  const { tracedTask, startNs: timeNs, calls } = evidence;
  if (tracedTask === "all") return null;
  // Release 0.3.0 noted no task, and with -p it noted only stacks.
  const pid = tracedTask ?? calls.firstPid ?? evidence.stuckTasks()[0]?.pid;
  if (pid === undefined)
    throw new TraceError("the trace does not say which task it is about; name one with -p or --comm");
  return { pid, timeNs, isCommand: !evidence.hasStackOf(pid) };
}

function firstRunIn(stretches: Iterable<Stretch>): Stretch | null {
  for (const stretch of stretches) if (stretch.state === "running") return stretch;
  return null;
}

/** Explains the task of `-p` or `--comm`, or else the one that was recorded, over its life or over `-r`. */
export function explainTask(filters: Filters, evidence: WaitEvidence | undefined, { clock }: Trace): TaskExplanation {
  if (evidence === undefined || (evidence.schedule.cpus.length === 0 && evidence.stuckTasks().length === 0)) {
    const lack = evidence?.schedule.lack === "timestamps" ? "timestamps" : "switches";
    throw new TraceError(
      `name a function, as in fgraph why vfs_read FILE; to explain a whole task, ${FOR_WAITS[lack]}`,
    );
  }
  const { startNs, endNs } = evidence;
  const chosen = chosenTask(filters, evidence);
  const isAsked = (filters.pid ?? filters.comm) !== undefined;
  const stuck = groupedByStack(evidence.stuckTasks().filter(({ pid }) => !isAsked || pid === chosen?.pid));
  const known = { stuck, recordedNs: endNs - startNs };
  if (chosen === null)
    return {
      ...known,
      account: null,
      span: { fromNs: startNs, toNs: endNs },
      isWholeRun: false,
      waits: NO_WAITS,
      advice: [],
    };
  const { pid, timeNs, isCommand } = chosen;
  const life = evidence.lifeOf(pid);
  const [birth, exitNs] = [life.birthBefore(timeNs + 1), life.endNs(timeNs)];
  const firstRun = isCommand ? firstRunIn(life.stretchesIn(startNs, endNs)) : null;
  const bornNs = Math.max(startNs, firstRun?.timeNs ?? birth?.timeNs ?? startNs);
  const [rangeFromNs, rangeToNs] = filters.range === undefined ? [startNs, endNs] : resolveRange(filters.range, clock);
  const span = { fromNs: Math.max(bornNs, rangeFromNs), toNs: Math.min(exitNs, endNs, rangeToNs) };
  const comm = evidence.nameOf(pid, evidence.stuck(pid)?.comm ?? null, timeNs + 1);
  if (span.toNs <= span.fromNs)
    throw new TraceError(
      `the trace has none of the time of ${taskLabel(pid, comm)}${filters.range ? " in that range" : ""}`,
    );
  const parts = new CriticalPath(evidence).partsOf(pid, span.fromNs, span.toNs);
  const account = part(span.toNs - span.fromNs, { kind: "task", pid, comm, parts });
  const isWholeRun = span.fromNs === bornNs && span.toNs === exitNs && (isCommand || birth !== null);
  const waits = scheduledWaits(pid, span, null, evidence);
  return { ...known, account, span, isWholeRun, waits, advice: adviceFor(account, evidence.schedule.lack) };
}
