import type { Link, TaskTime } from "../../analysis/why/link.ts";
import { sleeperIn } from "../../analysis/why/waits.ts";
import { formatDuration, type Unit } from "../../base/duration.ts";
import { isWakeupPlumbing } from "../../kernel/roles.ts";
import { baseNameOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";

const MAX_TASKS = 3;
const PATH_WIDTH = 64;

/** Leaves out names from the middle until it fits, but never the `kept` ones or the last two. */
export function pathText(path: readonly string[], kept: readonly number[] = []): string {
  const names: (string | null)[] = [...path];
  const textOf = (): string =>
    names
      .map((name) => name ?? "...")
      .filter((name, index, all) => name !== "..." || all[index - 1] !== "...")
      .join(" > ");
  for (let index = 1; index < names.length - 2 && textOf().length > PATH_WIDTH; index++)
    if (!kept.includes(index)) names[index] = null;
  return textOf();
}

/** Without the entry code above a system call, or the functions that only sleep. */
function placeText(path: readonly string[]): string {
  const own = path.slice(0, path.lastIndexOf(sleeperIn(path)) + 1);
  const first = own.findIndex(
    (name) => !/^(?:entry_|do_syscall_|x64_sys_call|el0|invoke_syscall|ret_from_|kthread$)/.test(name),
  );
  return pathText(own.slice(Math.max(0, first)));
}

function tasksText(tasks: readonly TaskTime[], unit: Unit): string {
  const nameOf = ({ pid, comm }: TaskTime): string =>
    pid === null ? "unknown tasks" : pid === 0 ? "the idle task" : taskLabel(pid, comm);
  const rest = tasks.slice(MAX_TASKS);
  const named = tasks.slice(0, MAX_TASKS).map((task) => `${nameOf(task)} for ${formatDuration(task.ns, unit)}`);
  const more =
    rest.length === 0
      ? ""
      : ` and ${rest.length} more for ${formatDuration(
          rest.reduce((sum, { ns }) => sum + ns, 0),
          unit,
        )}`;
  return `${named.join(", ")}${more}`;
}

/** What was waited for: it follows "waited for". */
function awaited({ kind, pid, comm, what, path, behind, inferred }: Link): string {
  const [task, probably] = [pid === null ? null : taskLabel(pid, comm), inferred ? "probably " : ""];
  const guess = inferred ? ", probably" : "";
  const ahead = behind[0]?.pid ? `, behind ${taskLabel(behind[0].pid, behind[0].comm)}` : "";
  switch (kind) {
    case "work":
      return `${what === null ? "a work item" : `the work item ${what}`} on ${task}`;
    case "disk":
      return `${what === null ? "a disk" : `disk ${what}`}${guess}${ahead}`;
    case "lock":
      return task === null ? "a lock whose holder the trace does not show" : `a lock that ${task} ${probably}held`;
    case "rcu":
      return `an RCU grace period${task === null ? "" : ` that ${task} probably held up`}`;
    case "timeout":
      return `its own timer${guess}`;
    case "quota":
      return `the CPU quota of its cgroup to be renewed${guess}`;
    case "network":
      return task === null ? "data from the network" : `data from ${task}`;
    case "cpu":
      return task === null ? "a CPU" : `a CPU that ${task} had`;
    case "unknown":
      return path.length > 0
        ? `an interrupt, in ${sleeperIn(
            path.slice(
              0,
              Math.max(
                1,
                path.findIndex((name) => isWakeupPlumbing(baseNameOf(name))),
              ),
            ),
          )}`
        : "something that the trace does not show";
    default:
      return task ?? "a task";
  }
}

const ranText = ({ what, path }: Link, textOf: (path: readonly string[]) => string): string =>
  what === null ? `ran${path.length === 0 ? "" : ` in ${textOf(path)}`}` : `ran in ${what}`;

/** One line for each link, each a level deeper. */
export function chainLines(links: readonly Link[], unit: Unit): string[] {
  const times = links.map(({ ns }) => formatDuration(ns, unit));
  const width = Math.max(...times.map(({ length }) => length));
  return links.map((link, index) => {
    const { kind, what, behind, queuedNs, ns } = link;
    const before = links[index - 1];
    const who = before === undefined ? "" : `${taskLabel(before.pid, before.comm)} `;
    const place = before?.path.length ? `in ${placeText(before.path)} ` : "";
    const remarks = [
      kind === "lock" && what !== null && `at ${what}`,
      (kind === "timeout" || kind === "quota") && what,
      kind === "unknown" && what !== null && `record ${what}, as fgraph record -o does`,
      queuedNs !== null &&
        (queuedNs > (ns ?? 0) / 10
          ? `queued for ${formatDuration(queuedNs, unit)}`
          : kind === "disk" && behind.length === 0 && "all of it in the device"),
      behind.some(({ pid }) => pid !== link.pid || pid === null) &&
        `${kind === "lock" ? "also held by" : kind === "cpu" ? "it ran" : "behind"} ${tasksText(behind, unit)}`,
    ].filter(Boolean);
    const text =
      kind === "running"
        ? ranText(link, placeText)
        : `${before ? "waited " : ""}${place}for ${awaited({ ...link, behind: [] })}`;
    return `${times[index]?.padStart(width)}  ${"  ".repeat(index)}${who}${text}${remarks.length === 0 ? "" : ` (${remarks.join("; ")})`}`;
  });
}

/** The first link and the last, in a sentence or two. */
export function chainSummary(links: readonly Link[]): string {
  const [first, last, before] = [links[0], links.at(-1), links.at(-2)];
  if (first === undefined || last === undefined) return "";
  const start = `It waited for ${awaited(first)}.`;
  if (before === undefined) return start;
  const lead = links.length === 2 ? "Meanwhile" : "In the end";
  const who = taskLabel(before.pid, before.comm);
  const heldBy =
    links.length > 2 && before.kind === "cpu" ? `That waited for a CPU, on which ${who}` : `${lead} ${who}`;
  return `${start} ${heldBy} ${last.kind === "running" ? ranText(last, sleeperIn) : `waited for ${awaited(last)}`}.`;
}
