import { QUOTA_TIMER } from "../../kernel/handoffs.ts";
import type { Wait } from "../../model/wait.ts";
import { functionOf, type Sample } from "../events/handoff-events.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import { byTask, type Handoff, type Link, link } from "./link.ts";
import { handoffOf } from "./sleep-handoffs.ts";

const MAX_LINKS = 12;
/** A throttled task runs this soon after the timer that renews its quota. */
const QUOTA_NS = 1_000_000;
/** Of a task's samples, for the place that it mostly ran in. */
const MOSTLY = 1 / 3;

/** Who had the CPU while the task was runnable. All of the time is accounted for, with a null pid where it is not known. */
function cpuHandoff(wait: Wait, ns: number, { schedule, handoffs }: WaitEvidence): Handoff {
  const toNs = wait.toNs ?? wait.fromNs;
  const queues = schedule.queuesOf(wait.pid, { cpu: wait.cpu, fromNs: toNs - ns, toNs }, wait.resumedCpu);
  const behind = byTask(
    schedule.holdersOf(queues).map(({ task, ns: held }) => ({
      ...(task === null || task.pid === wait.pid ? { pid: null, comm: null } : task),
      ns: held,
    })),
  );
  const timers = handoffs.named("hrtimer_expire_entry").between(toNs - Math.min(QUOTA_NS, ns / 4), toNs);
  // An idle CPU alone proves nothing, as a virtual one can stall. Nor does the timer, which fires in every period.
  if (timers.some((timer) => functionOf(timer) === QUOTA_TIMER)) {
    const hasIdled = behind.some((task) => task.pid === 0 && task.ns > QUOTA_NS);
    return { link: link("quota", ns, { what: QUOTA_TIMER, inferred: !hasIdled }) };
  }
  const [{ pid = null, comm = null, ns: heldNs = 0 } = {}] = behind;
  if (!pid || heldNs < ns / 2) return { link: link("cpu", ns, { behind }) };
  return { link: link("cpu", ns, { pid, comm, behind }), next: { pid, fromNs: toNs - ns, toNs } };
}

function runningLink(samples: readonly Sample[], ns: number, { pid, comm, inferred }: Link): Link {
  const path: string[] = [];
  for (let here = samples; ; ) {
    const counts = new Map<string | undefined, number>();
    for (const sample of here) counts.set(sample.path[path.length], (counts.get(sample.path[path.length]) ?? 0) + 1);
    const [name, count = 0] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [];
    if (name === undefined || count < MOSTLY * samples.length) break;
    here = here.filter((sample) => sample.path[path.length] === name);
    path.push(name);
  }
  return link("running", ns, {
    pid,
    comm,
    path,
    what: samples.length > 0 && path.length === 0 ? "user mode" : null,
    inferred,
  });
}

/** The links from a wait of `ns` to its root cause, the nearest first. */
export function rootCauseOf(first: Wait, firstNs: number | null, evidence: WaitEvidence): Link[] {
  const links: Link[] = [];
  const pids = new Set([first.pid]);
  for (let [wait, sinceNs] = [first, first.fromNs]; links.length < MAX_LINKS; ) {
    const { sleptNs, runnableNs, toNs } = wait;
    const waitedNs = Math.min(runnableNs ?? 0, (toNs ?? sinceNs) - sinceNs);
    const isRunnable = wait.wasPreempted || waitedNs > wait.fromNs + (sleptNs ?? 0) - Math.max(sinceNs, wait.fromNs);
    const handoff =
      isRunnable && runnableNs !== null
        ? cpuHandoff(wait, runnableNs, evidence)
        : isRunnable
          ? { link: link("cpu", firstNs) }
          : handoffOf(wait, sleptNs ?? (wait === first ? firstNs : null), evidence);
    const { next } = handoff;
    if (next === undefined || pids.has(next.pid)) return [...links, handoff.link];
    pids.add(next.pid);
    const overlapOf = (its: Wait): number =>
      Math.min(next.toNs, its.toNs ?? next.toNs) - Math.max(next.fromNs, its.fromNs);
    const waits = evidence.schedule
      .waitsAround(next.pid, next.fromNs, next.toNs)
      .sort((a, b) => overlapOf(b) - overlapOf(a));
    const offNs = waits.reduce((sum, its) => sum + overlapOf(its), 0);
    const ranNs = next.toNs - next.fromNs - offNs;
    if (waits[0] === undefined || ranNs > offNs || handoff.link.kind === "cpu") {
      const running = runningLink(evidence.handoffs.samplesOf(next.pid, next.fromNs, next.toNs), ranNs, handoff.link);
      return [...links, { ...handoff.link, path: running.path }, running];
    }
    [wait, sinceNs] = [waits[0], next.fromNs];
    links.push({ ...handoff.link, path: wait.path });
  }
  return links;
}
