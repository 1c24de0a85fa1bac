import { formatDuration, type Unit } from "../../base/duration.ts";
import { isLockWait, isWakeupPlumbing } from "../../kernel/roles.ts";
import { TIME_COMMENTS } from "../../model/call-marks.ts";
import { baseNameOf, type Fn, fnName } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Wait, Waker } from "../../model/wait.ts";

type Path = readonly string[];

export const namesOf = (path: readonly (Fn | null)[]): string[] => path.map(fnName);

export const lockIn = (path: Path): number => path.findIndex((name) => isLockWait(baseNameOf(name)));

/** The outermost call, and the innermost one that is not the wakeup's own plumbing. */
function wakingPlace(path: Path): string {
  const end = path.findIndex((name) => isWakeupPlumbing(baseNameOf(name)));
  const own = end > 0 ? path.slice(0, end) : path;
  return (own.length > 2 ? [own[0], "...", own.at(-1)] : own).join(" > ");
}

/** `woken by proxy-181 in ksys_write > ... > pipe_write` */
export function wakerText({ pid, comm, path, interrupt }: Pick<Waker, "pid" | "comm" | "path" | "interrupt">): string {
  const place = path.length === 0 ? "" : ` in ${wakingPlace(path)}`;
  if (interrupt === null) return `woken while ${taskLabel(pid, comm)} ran${place}`;
  return `woken by ${interrupt ? "an interrupt" : taskLabel(pid, comm)}${place}`;
}

/** For a comment in the graph, in full and for a narrow line. Of several waits, it gives the longest. */
export function waitsComment(waits: readonly Wait[], unit: Unit): { text: string; short: string } {
  const lengthOf = ({ fromNs, toNs }: Wait): number => (toNs ?? fromNs) - fromNs;
  const { wasPreempted, sleptNs, runnableNs, waker } = waits.reduce((a, b) => (lengthOf(b) > lengthOf(a) ? b : a));
  const runnable = `runnable ${formatDuration(runnableNs, unit)}`;
  const start = waits.length > 1 ? `${TIME_COMMENTS.waits} ${waits.length} waits: ` : "";
  if (wasPreempted)
    return {
      text: `${start}${TIME_COMMENTS.preemption}, ${runnable}`,
      short: `${TIME_COMMENTS.preemption}, ${runnable}`,
    };
  const [woken, wokenBy] =
    waker === null ? ["waker unknown", "waker unknown"] : [wakerText(waker), wakerText({ ...waker, path: [] })];
  return {
    text: `${start}${TIME_COMMENTS.sleep} ${formatDuration(sleptNs, unit)}, ${runnable}, ${woken}`,
    short: `${TIME_COMMENTS.sleep}, ${wokenBy}`,
  };
}
