import type { Cause } from "../../analysis/why/causes.ts";
import type { Explanation, Failure } from "../../analysis/why/explanation.ts";
import type { Overlap } from "../../analysis/why/long-calls.ts";
import type { ExplainedWait } from "../../analysis/why/waits.ts";
import { formatDuration, plural, type Unit } from "../../base/duration.ts";
import { isLockWait } from "../../kernel/roles.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { printable } from "../printable.ts";
import { type TableColumn, textColumn, textTable, timeColumn } from "../table/table.ts";
import { sleeperIn, wakerText } from "./wait-phrases.ts";

const MAX_CAUSES = 5;
const MAX_WAITS = 2;
const MAX_TASKS = 3;
/** A wait for a CPU is worth a word from this length on. */
const LONG_RUNNABLE_NS = 500_000;
/** Of the call's duration. */
const LEAST_WAIT_SHARE = 0.1;
const PATH_WIDTH = 64;

/** Leaves out names from the middle until it fits, but never the `kept` ones or the last two. */
function pathText(path: readonly (Fn | null)[], kept: readonly number[] = []): string {
  const names: (string | null)[] = path.map(fnName);
  const spell = (): string =>
    names
      .map((name) => name ?? "...")
      .filter((name, index, all) => name !== "..." || all[index - 1] !== "...")
      .join(" > ");
  for (let index = 1; index < names.length - 2 && spell().length > PATH_WIDTH; index++)
    if (!kept.includes(index)) names[index] = null;
  return spell();
}

function causeText({ kind, path, top, isOffCpu, calls, typicalCalls }: Cause): string {
  if (kind === "interrupts") return `interrupts, mostly ${fnName(path[top])}`;
  if (path.length === 1) return `${fnName(path[0])} itself${isOffCpu ? ", off the CPU" : ""}`;
  const lock = path.findIndex((fn) => fn !== null && isLockWait(fn.baseName));
  // The function that asked for a lock or a sleep says more than the one that gives it.
  const kept = [top, path.lastIndexOf(sleeperIn(path) ?? null), lock - 1, lock, lock + 1].map((index) => index - 1);
  const remarks = [
    kind === "spread" && "and all beneath it",
    isOffCpu && "off the CPU",
    kind !== "unusual" &&
      typicalCalls !== null &&
      (calls ?? 0) >= 2 * typicalCalls &&
      `${calls} calls against ${typicalCalls}`,
  ];
  return [pathText(path.slice(1), kept), ...remarks.filter(Boolean)].join(", ");
}

function causeLines({ causes, count }: Explanation, unit: Unit): string[] {
  const isAlone = causes[0]?.typicalNs === null;
  const columns: TableColumn<Cause>[] = isAlone
    ? [timeColumn("time", "ns")]
    : [
        { header: "extra", cell: ({ extraNs }) => `+${formatDuration(extraNs, unit)}` },
        timeColumn("this", "ns"),
        timeColumn("typical", "typicalNs"),
        { header: "seen in", cell: ({ seenIn }) => `${seenIn}/${count}` },
      ];
  if (causes.length === 0) return ["It spent no more time anywhere than a typical call does."];
  return Array.from(
    textTable([...columns, textColumn("where", causeText)], causes.slice(0, MAX_CAUSES), unit),
    (line) => line.trimEnd(),
  );
}

function sharesText(shares: readonly Overlap[], unit: Unit): string {
  const named = shares
    .slice(0, MAX_TASKS)
    .map(
      ({ pid, comm, ns }) => `${pid === 0 ? "the idle task" : taskLabel(pid, comm)} for ${formatDuration(ns, unit)}`,
    );
  return `${named.join(", ")}${shares.length > MAX_TASKS ? ` and ${shares.length - MAX_TASKS} more` : ""}`;
}

function* waitLines({ path, offCpuNs, wait, ranInstead, wokenBy }: ExplainedWait, unit: Unit): Generator<string> {
  const time = (ns: number | null | undefined): string => formatDuration(ns ?? null, unit);
  const place = fnName(sleeperIn(path));
  if (wait === null || wait.sleptNs === null) yield `It was off the CPU for ${time(offCpuNs)} in ${place}.`;
  else if (wait.wasPreempted) yield `It was preempted in ${place}, and waited ${time(wait.runnableNs)} for a CPU.`;
  else yield `It slept ${time(wait.sleptNs)} in ${place}, then waited ${time(wait.runnableNs)} for a CPU.`;
  const isLong = (wait?.runnableNs ?? 0) >= Math.max(LONG_RUNNABLE_NS, LEAST_WAIT_SHARE * (offCpuNs ?? 0));
  if (isLong && ranInstead.length > 0) yield `  CPU ${wait?.cpu ?? "?"} meanwhile ran ${sharesText(ranInstead, unit)}`;
  for (const [index, link] of wokenBy.entries()) {
    const slept = wokenBy[index - 1]?.slept;
    const where = slept?.path.length ? ` in ${fnName(sleeperIn(slept.path))}` : "";
    yield `${"  ".repeat(index + 1)}${slept ? `after ${time(slept.sleptNs)} asleep${where}, ` : ""}${wakerText(link)}`;
  }
}

function* slowParagraphs(explanation: Explanation, unit: Unit): Generator<string[]> {
  const { call, waits, waitCount, lockHint } = explanation;
  yield causeLines(explanation, unit);
  const shown = waits.slice(0, MAX_WAITS).filter(({ offCpuNs }) => (offCpuNs ?? 0) >= LEAST_WAIT_SHARE * call.leastNs);
  // Many short waits can add up to the whole answer.
  if (shown.length === 0 && waits[0] !== undefined && (call.offCpuNs ?? 0) >= LEAST_WAIT_SHARE * call.leastNs)
    shown.push(waits[0]);
  for (const wait of shown) yield [...waitLines(wait, unit)];
  if (shown.length > 0 && waitCount > shown.length)
    yield [`It left the CPU ${waitCount} times, for ${formatDuration(call.offCpuNs, unit)} in all.`];
  if (lockHint === null) return;
  const { lock, caller, tasks } = lockHint;
  yield tasks.length === 0
    ? [`No other traced task was inside ${fnName(caller)} while it waited in ${lock.name}.`]
    : [
        `Also inside ${fnName(caller)} while it waited in ${lock.name}: ${sharesText(tasks, unit)}.`,
        "That is a hint: the trace does not show who held the lock.",
      ];
}

function* failureParagraphs({ parting, errorPath, succeeded }: Failure): Generator<string[]> {
  const list = (names: readonly (Fn | null)[]): string =>
    names.length === 0 ? "nothing more" : names.map(fnName).join(", ");
  if (parting !== null) {
    const { path, after, only, instead } = parting;
    yield [
      `It parts from the good calls in ${fnName(path.at(-1))}, ${after === undefined ? "at the start" : `after ${fnName(after)}`}.`,
      `  path:       ${pathText(path)}`,
      `  it calls:   ${list(only)}`,
      `  they call:  ${list(instead)}`,
    ];
  } else {
    yield [
      succeeded === 0
        ? "No call succeeded, so there is nothing to compare it with; record one that does."
        : "It makes the same calls as the good ones, so the test that failed is not a traced call.",
    ];
  }
  if (errorPath.length > 1) yield [`The error came up through ${pathText(errorPath)}.`];
}

function headline({ call, count, p50Ns, failure }: Explanation, trace: Trace, unit: Unit): string {
  const when = call.startNs === null ? "" : ` at ${trace.clock.format(call.startNs)}`;
  const who = `${call.task.pid === null ? "" : ` in ${taskLabel(call.task.pid, call.comm)}`}${when}`;
  if (failure !== null && call.retval !== null) {
    const error = trace.errorName(call.retval.errno ?? 0);
    return `${fnName(call.fn)} failed with ${error}${who}. ${plural(failure.failed, "call")} did so, and ${failure.succeeded} succeeded.`;
  }
  const took =
    call.durationNs === null
      ? `never returned, after at least ${formatDuration(call.leastNs, unit)}`
      : `took ${formatDuration(call.durationNs, unit)}`;
  const isAlone = count <= (call.durationNs === null ? 0 : 1);
  return `${fnName(call.fn)} ${took}${who}. ${isAlone ? "There is no other call to compare it with." : `The median of ${count} is ${formatDuration(p50Ns, unit)}.`}`;
}

/** The answer, as lines with an empty one between paragraphs. Those in `more` are printable already. */
export function whyLines(
  explanation: Explanation,
  trace: Trace,
  unit: Unit,
  more: readonly (readonly string[])[] = [],
): string[] {
  const { failure, advice } = explanation;
  const paragraphs = [
    [headline(explanation, trace, unit)],
    ...(failure === null ? slowParagraphs(explanation, unit) : failureParagraphs(failure)),
    advice,
  ].map((lines) => lines.map(printable));
  return [...paragraphs, ...more].flatMap((lines) => (lines.length === 0 ? [] : ["", ...lines])).slice(1);
}
