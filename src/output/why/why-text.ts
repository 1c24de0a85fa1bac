import type { Explanation } from "../../analysis/why/explanation.ts";
import { sleeperIn } from "../../analysis/why/waits.ts";
import { formatDuration, plural, type Unit } from "../../base/duration.ts";
import { isLockWait } from "../../kernel/roles.ts";
import { sourceText } from "../../model/source-lines.ts";
import { baseNameOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { linked } from "../graph/comments.ts";
import { cutLineEnd } from "../graph/fit-width.ts";
import type { Palette } from "../graph/style.ts";
import { printable } from "../printable.ts";
import { estimateColumn, type TableColumn, textColumn, textTable, timeColumn } from "../table/table.ts";
import { type Findings, findingsOf } from "./findings.ts";
import { chainLines, chainSummary, pathText } from "./link-text.ts";
import { lockIn } from "./wait-phrases.ts";

type Cause = Findings["causes"][number];

const MAX_CAUSES = 5;
const MAX_WAITS = 2;
/** Of the call's duration. */
const LEAST_WAIT_SHARE = 0.1;
const MAX_SUMMARY = 300;

export type Why = Findings & { /** The root cause, in a sentence or two. */ summary: string };

function causeText({ kind, path: whole, top, offCpu, calls, typicalCalls, lastNs, ns }: Cause, unit: Unit): string {
  if (kind === "interrupts") return whole[top] === "?" ? "interrupts" : `interrupts, mostly ${whole[top]}`;
  const path = offCpu ? whole.slice(0, whole.lastIndexOf(sleeperIn(whole)) + 1) : whole;
  const lock = lockIn(path);
  // The function that asked for a lock says more than the one that gives it.
  const kept = [top, lock - 1, lock].map((index) => index - 1);
  const isPart = lastNs < 0.9 * ns;
  const remarks = [
    kind === "spread" && "and all beneath it",
    isPart &&
      `with ${formatDuration(lastNs, unit)} of it in ${pathText(whole.slice(top + 1))}${offCpu ? "" : ", and the rest above"}`,
    offCpu && "off the CPU",
    kind !== "unusual" &&
      typicalCalls !== null &&
      (calls ?? 0) >= 2 * typicalCalls &&
      `${calls} calls against ${typicalCalls}`,
  ];
  const shown = isPart ? whole.slice(0, top + 1) : path;
  const place = shown.length > 1 ? pathText(shown.slice(1), kept) : `${shown[0]}${kind === "spread" ? "" : " itself"}`;
  return [place, ...remarks.filter(Boolean)].join(", ");
}

function causeLines({ causes, count }: Findings, unit: Unit): string[] {
  const isAlone = causes[0]?.typicalNs === null;
  const columns: TableColumn<Cause>[] = isAlone
    ? [timeColumn("time", "ns")]
    : [
        { header: "extra", cell: ({ extraNs }) => `+${formatDuration(extraNs, unit)}` },
        timeColumn("this", "ns"),
        timeColumn("typical", "typicalNs"),
        { header: "seen in", cell: ({ seenIn }) => `${seenIn}/${count}` },
      ];
  const net = causes[0]?.netExtraNs === null ? [] : [estimateColumn<Cause>("net", "netExtraNs")];
  if (causes.length === 0) return ["It spent no more time anywhere than a typical call does."];
  return Array.from(
    textTable(
      [...columns, ...net, textColumn("where", (cause: Cause) => causeText(cause, unit))],
      causes.slice(0, MAX_CAUSES),
      unit,
    ),
    (line) => line.trimEnd(),
  );
}

export function waitLines(wait: Findings["waits"][number], unit: Unit): string[] {
  const { path, offCpuNs, sleptNs, runnableNs, alike, because } = wait;
  const time = (ns: number | null): string => formatDuration(ns, unit);
  const place = sleeperIn(path);
  const all =
    alike.count > 1 ? ` That is the longest of ${alike.count} waits there, which took ${time(alike.ns)}.` : "";
  let first = `It slept ${time(sleptNs)} in ${place}, then waited ${time(runnableNs)} for a CPU.`;
  if (wait.preempted) first = `It was preempted in ${place}, and waited ${time(runnableNs ?? offCpuNs)} for a CPU.`;
  else if (!wait.ended) first = `It had slept ${time(offCpuNs)} in ${place} when the trace ended.`;
  else if (sleptNs === null) first = `It was off the CPU for ${time(offCpuNs)} in ${place}.`;
  const isBare =
    because.length === 1 &&
    (sleptNs === null || wait.preempted) &&
    !because[0]?.behind.length &&
    ["cpu", "unknown"].includes(because[0]?.kind ?? "");
  return [first + all, ...(isBare ? [] : chainLines(because, unit).map((line) => `  ${line}`))];
}

/** The longest wait of each function that the call has waited in for a good part of its time. */
export function weightyWaits<Wait extends Findings["waits"][number]>(waits: readonly Wait[], leastNs: number): Wait[] {
  const firsts = waits.filter(
    ({ path }, index) => waits.findIndex((other) => sleeperIn(other.path) === sleeperIn(path)) === index,
  );
  return firsts
    .filter(({ alike }) => alike.ns >= LEAST_WAIT_SHARE * leastNs)
    .sort((a, b) => b.alike.ns - a.alike.ns)
    .slice(0, MAX_WAITS);
}

function* slowParagraphs(why: Findings, unit: Unit): Generator<string[]> {
  const { leastNs, waits, waitCount, waitedNs } = why;
  yield causeLines(why, unit);
  const shown = weightyWaits(waits, leastNs);
  for (const wait of shown) yield waitLines(wait, unit);
  if (waitedNs >= LEAST_WAIT_SHARE * leastNs && waitCount > shown.reduce((sum, { alike }) => sum + alike.count, 0))
    yield [`It left the CPU ${waitCount} times, for ${formatDuration(waitedNs, unit)} in all.`];
}

function* failureParagraphs({ parting }: Findings, failure: NonNullable<Findings["failure"]>): Generator<string[]> {
  const { errorPath, succeeded, turnedBack, messages } = failure;
  const list = (names: readonly string[]): string => names.join(", ") || "nothing more";
  if (parting !== null) {
    yield [
      `  path:       ${pathText(parting.path)}`,
      `  it calls:   ${list(parting.only)}`,
      `  they call:  ${list(parting.instead)}`,
    ];
  } else {
    yield [
      succeeded === 0
        ? "No call succeeded, so there is nothing to compare it with."
        : "It makes the same calls as the good ones, so the test that failed is not a traced call.",
      ...(turnedBack.inferred
        ? [`Without return values, the last work that it did is the best sign: ${pathText(turnedBack.path)}.`]
        : []),
    ];
  }
  if (errorPath.length > 1) yield [`The error came up through ${pathText(errorPath)}.`];
  yield messages.slice(0, MAX_CAUSES).map((message) => `It logged: ${message}`);
}

function summaryOf({
  failure,
  parting,
  waits,
  leastNs,
  p50Ns,
  count,
  causes,
  overheadNs,
  typicalOverheadNs,
}: Findings): string {
  if (parting !== null)
    return `It parts from the ${failure?.error === null ? "others" : "good calls"} in ${parting.path.at(-1)}, ${parting.after === null ? "at the start" : `after ${parting.after}`}.`;
  if (failure !== null) {
    const { path, after, inferred } = failure.turnedBack;
    return inferred
      ? `It probably turned back in ${path.at(-1)}, or just after that.`
      : `It turned back in ${path.at(-1)}${after === null ? "" : `, after ${after}`}.`;
  }
  const [cause] = causes;
  const [wait] = weightyWaits(waits, leastNs);
  const extraNs = leastNs - (count > 1 ? (p50Ns ?? 0) : 0);
  const isKnown = wait?.because[0]?.kind !== "unknown";
  if (
    wait !== undefined &&
    ((cause?.offCpu !== false && isKnown) || 2 * wait.alike.ns > Math.min(leastNs, extraNs || leastNs))
  )
    return chainSummary(wait.because);
  if (
    overheadNs !== null &&
    typicalOverheadNs !== null &&
    extraNs > 0 &&
    2 * (overheadNs - typicalOverheadNs) > extraNs
  )
    return "It was slow mostly because more of it was traced.";
  if (cause === undefined) return "It was no slower than a typical call.";
  if (cause.kind === "interrupts") return "Interrupts took more of it than anything else.";
  const lock = cause.path.findIndex(
    (name) => isLockWait(baseNameOf(name)) || /^(?:rwsem|mutex)_(?:optimistic_)?spin|^osq_lock/.test(name),
  );
  if (lock > 0 && !cause.offCpu)
    return `It spun on a lock in ${cause.path[lock]}, called by ${cause.path[lock - 1]}. The trace does not show who held that lock.`;
  return `Its time went first of all into ${cause.offCpu ? `a wait in ${sleeperIn(cause.path)}` : cause.path[cause.top]}.`;
}

export function whyResult(explanation: Explanation, trace: Trace): Why {
  const findings = findingsOf(explanation, trace);
  return { summary: cutLineEnd(summaryOf(findings), MAX_SUMMARY), ...findings };
}

function headline({ function: name, call, timestamp, leastNs, count, p50Ns, failure }: Findings, unit: Unit): string {
  const who = `${call.pid === null ? "" : ` in ${taskLabel(call.pid, call.comm)}`}${timestamp === null ? "" : ` at ${timestamp}`}`;
  if (failure?.error === null)
    return `The trace has no results, which take funcgraph-retval. This call of ${name}${who} is unlike ${failure.succeeded} others, and so may have failed.`;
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
    ([name, source]) => `  ${printable(name.padEnd(width))}  ${linked(printable(sourceText(source)), source, palette)}`,
  );
  return lines.length === 0 ? [] : ["In the source:", ...lines];
}

/** The answer, as lines with an empty one between paragraphs. Those in `more` are printable already. */
export function whyLines(why: Why, unit: Unit, more: readonly (readonly string[])[] = []): string[] {
  const paragraphs = [
    [headline(why, unit), why.summary],
    ...(why.failure === null ? slowParagraphs(why, unit) : failureParagraphs(why, why.failure)),
    why.advice,
  ].map((lines) => lines.map(printable));
  return [...paragraphs, ...more].flatMap((lines) => (lines.length === 0 ? [] : ["", ...lines])).slice(1);
}
