import type { Overlap } from "../../analysis/why/long-calls.ts";
import { formatDuration, plural, type Unit } from "../../base/duration.ts";
import { sourceText } from "../../model/source-lines.ts";
import { taskLabel } from "../../model/task.ts";
import { linked } from "../graph/comments.ts";
import type { Palette } from "../graph/style.ts";
import { printable } from "../printable.ts";
import { type TableColumn, textColumn, textTable, timeColumn } from "../table/table.ts";
import { lockIn, sleeperIn, wakerText } from "./wait-phrases.ts";
import type { Why } from "./why-result.ts";

type Cause = Why["causes"][number];

const MAX_CAUSES = 5;
const MAX_WAITS = 2;
const MAX_TASKS = 3;
/** A wait for a CPU is worth a word from this length on. */
const LONG_RUNNABLE_NS = 500_000;
/** Of the call's duration. */
const LEAST_WAIT_SHARE = 0.1;
const PATH_WIDTH = 64;

/** Leaves out names from the middle until it fits, but never the `kept` ones or the last two. */
function pathText(path: readonly string[], kept: readonly number[] = []): string {
  const names: (string | null)[] = [...path];
  const spell = (): string =>
    names
      .map((name) => name ?? "...")
      .filter((name, index, all) => name !== "..." || all[index - 1] !== "...")
      .join(" > ");
  for (let index = 1; index < names.length - 2 && spell().length > PATH_WIDTH; index++)
    if (!kept.includes(index)) names[index] = null;
  return spell();
}

function causeText({ kind, path, top, offCpu: isOffCpu, calls, typicalCalls }: Cause): string {
  if (kind === "interrupts") return `interrupts, mostly ${path[top] ?? "?"}`;
  if (path.length === 1) return `${path[0]} itself${isOffCpu ? ", off the CPU" : ""}`;
  const lock = lockIn(path);
  // The function that asked for a lock or a sleep says more than the one that gives it.
  const kept = [top, path.lastIndexOf(sleeperIn(path)), lock - 1, lock, lock + 1].map((index) => index - 1);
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

function causeLines({ causes, count }: Why, unit: Unit): string[] {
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

function* waitLines(wait: Why["waits"][number], unit: Unit): Generator<string> {
  const { path, offCpuNs, sleptNs, runnableNs, ranInstead, wokenBy } = wait;
  const time = (ns: number | null): string => formatDuration(ns, unit);
  const place = sleeperIn(path);
  if (sleptNs === null) yield `It was off the CPU for ${time(offCpuNs)} in ${place}.`;
  else if (wait.preempted) yield `It was preempted in ${place}, and waited ${time(runnableNs)} for a CPU.`;
  else yield `It slept ${time(sleptNs)} in ${place}, then waited ${time(runnableNs)} for a CPU.`;
  const isLong = (runnableNs ?? 0) >= Math.max(LONG_RUNNABLE_NS, LEAST_WAIT_SHARE * (offCpuNs ?? 0));
  if (isLong && ranInstead.length > 0) yield `  CPU ${wait.cpu ?? "?"} meanwhile ran ${sharesText(ranInstead, unit)}`;
  for (const [index, link] of wokenBy.entries()) {
    const slept = wokenBy[index - 1]?.slept;
    const where = slept?.path.length ? ` in ${sleeperIn(slept.path)}` : "";
    yield `${"  ".repeat(index + 1)}${slept ? `after ${time(slept.ns)} asleep${where}, ` : ""}${wakerText(link)}`;
  }
}

function* slowParagraphs(why: Why, unit: Unit): Generator<string[]> {
  const { call, leastNs, waits, waitCount, lockHint } = why;
  yield causeLines(why, unit);
  const shown = waits.slice(0, MAX_WAITS).filter(({ offCpuNs }) => (offCpuNs ?? 0) >= LEAST_WAIT_SHARE * leastNs);
  // Many short waits can add up to the whole answer.
  if (shown.length === 0 && waits[0] !== undefined && (call.offCpuNs ?? 0) >= LEAST_WAIT_SHARE * leastNs)
    shown.push(waits[0]);
  for (const wait of shown) yield [...waitLines(wait, unit)];
  if (shown.length > 0 && waitCount > shown.length)
    yield [`It left the CPU ${waitCount} times, for ${formatDuration(call.offCpuNs, unit)} in all.`];
  if (lockHint === null) return;
  const { lock, caller, tasks } = lockHint;
  yield tasks.length === 0
    ? [`No other traced task was inside ${caller} while it waited in ${lock}.`]
    : [
        `Also inside ${caller} while it waited in ${lock}: ${sharesText(tasks, unit)}.`,
        "That is a hint: the trace does not show who held the lock.",
      ];
}

function* failureParagraphs(
  { parting }: Why,
  { errorPath, succeeded }: NonNullable<Why["failure"]>,
): Generator<string[]> {
  const list = (names: readonly string[]): string => names.join(", ") || "nothing more";
  if (parting !== null) {
    const { path, after, only, instead } = parting;
    yield [
      `It parts from the good calls in ${path.at(-1)}, ${after === null ? "at the start" : `after ${after}`}.`,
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

function headline({ function: name, call, timestamp, leastNs, count, p50Ns, failure }: Why, unit: Unit): string {
  const who = `${call.pid === null ? "" : ` in ${taskLabel(call.pid, call.comm)}`}${timestamp === null ? "" : ` at ${timestamp}`}`;
  if (failure !== null)
    return `${name} failed with ${failure.error}${who}. ${plural(failure.failed, "call")} did so, and ${failure.succeeded} succeeded.`;
  const took =
    call.durationNs === null
      ? `never returned, after at least ${formatDuration(leastNs, unit)}`
      : `took ${formatDuration(call.durationNs, unit)}`;
  const isAlone = count <= (call.durationNs === null ? 0 : 1);
  return `${name} ${took}${who}. ${isAlone ? "There is no other call to compare it with." : `The median of ${count} is ${formatDuration(p50Ns, unit)}.`}`;
}

export function sourceParagraph({ sourceLines = {} }: Why, palette: Palette | null): string[] {
  const width = Math.max(...Object.keys(sourceLines).map((name) => name.length));
  const lines = Object.entries(sourceLines).map(
    ([name, source]) =>
      `  ${printable(name.padEnd(width))}  ${linked({ text: printable(sourceText(source)), source }, palette)}`,
  );
  return lines.length === 0 ? [] : ["In the source:", ...lines];
}

/** The answer, as lines with an empty one between paragraphs. Those in `more` are printable already. */
export function whyLines(why: Why, unit: Unit, more: readonly (readonly string[])[] = []): string[] {
  const paragraphs = [
    [headline(why, unit)],
    ...(why.failure === null ? slowParagraphs(why, unit) : failureParagraphs(why, why.failure)),
    why.advice,
  ].map((lines) => lines.map(printable));
  return [...paragraphs, ...more].flatMap((lines) => (lines.length === 0 ? [] : ["", ...lines])).slice(1);
}
