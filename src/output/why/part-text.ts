import type { Part } from "../../analysis/why/part.ts";
import {
  FORK,
  INTERRUPTS_OFF,
  LOST_EVENTS,
  MANY_CALLS,
  START_OF_TRACE,
  TIMESTAMPS,
  USER_MODE,
} from "../../analysis/why/part.ts";
import { has } from "../../analysis/why/paths.ts";
import { HANDOFFS, SLEEPS_FOR_A_TIME } from "../../kernel/handoffs.ts";
import { taskLabel } from "../../model/task.ts";

/** What a part's words depend on besides the part. */
export interface Setting {
  /** The part that it stands under. */
  readonly outer: Part;
  /** The words for its path. They are empty where the place is not to be named. */
  readonly place: string;
  /** The task that it waits for is one of those that wait for it. */
  readonly closesCycle: boolean;
}

const taskOf = ({ pid, comm }: Part): string | null => (pid === null ? null : taskLabel(pid, comm));

const timesText = (count: number): string => (count === 1 ? "" : count === 2 ? " twice" : ` ${count} times`);

/** What was waited for, to follow "waited for". */
function awaited(part: Part, { closesCycle }: Setting): string {
  const [{ kind, what, pid, inferred }, task] = [part, taskOf(part)];
  const probably = inferred ? "probably " : "";
  switch (kind) {
    case "work":
      return `${what === null ? "a work item" : `the work item ${what}`} on ${task}`;
    case "disk":
      return `${what === null ? "a disk" : `disk ${what}`}${task === null ? "" : `, for a page that ${task} had asked for`}`;
    case "lock": {
      const lock = what === null || /^(?:0x)?[\da-f]+$/.test(what) ? "a lock" : `the lock ${what}`;
      return task === null
        ? `${lock} whose holder is not shown`
        : `${lock} that ${task} ${probably}held${closesCycle ? ": a deadlock" : ""}`;
    }
    case "rcu":
      return `an RCU grace period${task === null ? "" : ` that ${task} probably held up`}`;
    case "quota":
      return "the CPU quota of its cgroup to be renewed";
    case "network":
      return task === null ? "data from the network" : `data, probably from ${task}`;
    case "interrupts":
      return `an interrupt, in which ${what} woke it`;
    case "cpu":
      if (what !== null) return `an answer from ${what}${task === null ? "" : `, ${probably}held up by ${task}`}`;
      return task === null ? "a CPU" : pid === 0 ? "a CPU that was idle" : `a CPU that ${task} ${probably}had`;
    default:
      return task ?? "a task";
  }
}

/** These say "probably" of the other task, and are sure of the wait itself. */
const doubtsTask = ({ kind, pid }: Part): boolean => Boolean(pid) && ["lock", "rcu", "network", "cpu"].includes(kind);

/** A part of a wait for a CPU or a disk: who else had that. */
function shareText(part: Part): string {
  const [task, probably] = [taskOf(part), part.inferred ? "probably " : ""];
  if (part.kind === "disk") return `${probably}behind the requests of ${task}`;
  if (task === null) return "while the trace does not show who had it";
  return part.pid === 0 ? `while it was ${probably}idle` : `while ${task} ${probably}had it`;
}

/** How often the place was called, where that sets the call apart. */
function callsText({ count, typicalCount }: Part): string {
  if (typicalCount === null) return count > 1 ? `, in ${count} calls` : "";
  if (typicalCount === 0) return ", which typical calls do not reach";
  return count >= 2 * typicalCount ? `, in ${count} calls against the usual ${typicalCount}` : "";
}

/** Whether a part only says where or with whom the part above it spent its time. */
export const isDetail = (part: Part, outer: Part): boolean =>
  part.kind === outer.kind && (part.kind === "cpu" ? outer.pid === null : DETAILED.includes(part.kind));

const DETAILED = ["disk", "running", "interrupts", "unknown"];

function detailText(part: Part, place: string): string {
  if (part.kind === "cpu" || part.kind === "disk") return shareText(part);
  if (part.kind === "interrupts") return `in ${part.what}${part.count > 1 ? `,${timesText(part.count)}` : ""}`;
  return `in ${part.what === USER_MODE ? USER_MODE : place}${callsText(part)}`;
}

function unknownText({ state, what, until, parts }: Part, times: string, at: string): string {
  if (until === START_OF_TRACE) return "had begun before the trace did";
  if (what === TIMESTAMPS) return `was${at || " in the call"}, and left the CPU for a part of that time`;
  if (state === "unknown" && (at !== "" || parts.length > 0)) return `ran or slept${at}`;
  if (state === "unknown")
    return `did what the trace does not show${what === LOST_EVENTS ? ", as events were lost" : ""}`;
  return `${state === "off" ? "was off the CPU" : "slept"}${times}${at}${until === null ? "" : `, until ${until}`}`;
}

/** What a task did in a part of its time, without a subject: `slept 25 times in gizmo_wait_phy_ready`. */
export function partText(part: Part, setting: Setting): string {
  const { kind, state, what, until, count, inferred, path } = part;
  const { place, outer } = setting;
  if (kind === "other") return outer.kind === "disk" ? "for its own request" : "the rest";
  if (isDetail(part, outer)) return detailText(part, place);
  const probably = inferred && !doubtsTask(part) ? "probably " : "";
  const [at, times] = [place && ` in ${place}`, timesText(count)];
  const ended = until === null ? "" : `, until ${until}`;
  if (what === INTERRUPTS_OFF) return `${probably}had interrupts off${at}`;
  if (kind === "running")
    return `${probably}ran${what === USER_MODE ? ` in ${what}` : what === MANY_CALLS ? ` in ${what}` : at}`;
  if (kind === "interrupts" && state === "running") return `was interrupted${what === null ? "" : ` by ${what}`}`;
  if (kind === "unknown") return probably + unknownText(part, times, at);
  if (until === FORK) return `did not exist until ${taskOf(part)} forked it`;
  if (kind === "signal")
    return `${probably}${has(path, WAITS_FOR_LOCK) ? "waited for a lock" : "slept"}${times}${at}${ended}`;
  if (kind === "timeout") {
    const isPlainSleep =
      path.length === 0 || has(path, HANDOFFS.timeout.sleeper) || has(path, SLEEPS_FOR_A_TIME) || place.endsWith(")");
    if (inferred && what === null && until === null) return `slept${times}${at}, probably until its own timer fired`;
    return `${probably}slept${times}${at}${isPlainSleep && at !== "" ? ended : ", until its own timer fired"}`;
  }
  const verb = state === "running" ? "spun" : "waited";
  if (kind === "cpu" && state === "runnable" && at !== "") return `was preempted${times}${at}, and waited for a CPU`;
  return `${probably}${verb}${times}${at} for ${awaited(part, setting)}${ended}`;
}

/** placeOf has taken the lock's slow path off the end of a path, where that only sleeps. */
const WAITS_FOR_LOCK = /mutex_lock|rwsem_|^down_|rwbase_/;
