import type { Explanation } from "../../analysis/why/explanation.ts";
import type { Part } from "../../analysis/why/part.ts";
import { sleeperIn } from "../../analysis/why/paths.ts";
import { formatDuration, plural, type Unit } from "../../base/duration.ts";
import { sourceText } from "../../model/source-lines.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { linked } from "../graph/comments.ts";
import { cutLineEnd } from "../graph/fit-width.ts";
import type { Palette } from "../graph/style.ts";
import { printable } from "../printable.ts";
import { estimateColumn, type TableColumn, textTable, timeColumn } from "../table/table.ts";
import { accountRows, MAX_SUMMARY, summaryOf } from "./account-text.ts";
import { type Findings, findingsOf } from "./findings.ts";
import type { Row } from "./paragraphs.ts";
import { joinParagraphs, wrappedRows } from "./paragraphs.ts";
import { pathText } from "./place-text.ts";
import { lockIn } from "./wait-phrases.ts";

type Cause = Findings["causes"][number];

export const NO_OTHER_CALL = "There is no other call to compare it with.";

const MAX_CAUSES = 5;
/** Of a cause's time. Typical calls that spend less there add nothing to what the account says. */
const LEAST_TYPICAL_SHARE = 0.1;

/** How an answer is laid out. `width` is null where lines may have any length. */
export interface Layout {
  readonly unit: Unit;
  readonly width: number | null;
}

export type CallWhy = Findings & { /** The root cause, in a sentence or two. */ summary: string };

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

/** The table of differences from the typical call, where it adds something to the account. */
function causeRows({ causes, count, standsOut, wayOutNs, leastNs }: Findings, unit: Unit): Row[] {
  const shown = causes.slice(0, MAX_CAUSES);
  const [first] = shown;
  if (first === undefined || first.typicalNs === null || !standsOut || wayOutNs > leastNs) return [];
  if (shown.length === 1 && first.offCpu && first.typicalNs < LEAST_TYPICAL_SHARE * first.ns) return [];
  const differs = ({ extraNs, netExtraNs }: Cause): boolean =>
    netExtraNs !== null && Math.abs(netExtraNs - (extraNs ?? 0)) > 0.05 * (extraNs ?? 0);
  const columns: TableColumn<Cause>[] = [
    { header: "extra", cell: ({ extraNs }) => `+${formatDuration(extraNs, unit)}` },
    timeColumn("this", "ns"),
    timeColumn("typical", "typicalNs"),
    { header: "seen in", cell: ({ seenIn }) => `${seenIn}/${count}` },
    ...(shown.some(differs) ? [estimateColumn<Cause>("net", "netExtraNs")] : []),
  ];
  const places = ["where", ...shown.map((cause) => causeText(cause, unit))];
  return Array.from(textTable(columns, shown, unit), (line, index) => ({
    head: `${line.trimEnd()}  `,
    text: places[index] ?? "",
  }));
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

function failureSummary({ parting }: Findings, failure: NonNullable<Findings["failure"]>): string {
  if (parting !== null)
    return `It parts from the ${failure.error === null ? "others" : "good calls"} in ${parting.path.at(-1)}, ${parting.after === null ? "at the start" : `after ${parting.after}`}.`;
  const { path, after, inferred } = failure.turnedBack;
  return inferred
    ? `It probably turned back in ${path.at(-1)}, or just after that.`
    : `It turned back in ${path.at(-1)}${after === null ? "" : `, after ${after}`}.`;
}

export function whyResult(explanation: Explanation, trace: Trace, unit: Unit = "auto"): CallWhy {
  const findings = findingsOf(explanation, trace);
  const { account, failure } = findings;
  const summary =
    failure === null
      ? summaryOf({ account: account as Part, top: findings.function }, unit)
      : cutLineEnd(failureSummary(findings, failure), MAX_SUMMARY);
  return { summary, ...findings };
}

function headline(
  { function: name, call, timestamp, leastNs, count, p50Ns, failure, standsOut, wayOutNs }: Findings,
  unit: Unit,
): string {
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
  const wayOut =
    wayOutNs === 0 ? "" : `, and probably ${formatDuration(wayOutNs, unit)} more on its way back to user mode`;
  return `${name} ${took}${who}${wayOut}. ${isAlone ? NO_OTHER_CALL : `The median of ${count} is ${formatDuration(p50Ns, unit)}${standsOut ? "" : ", so none stands out"}.`}`;
}

export function sourceParagraph({ sourceLines = {} }: CallWhy, palette: Palette | null): string[] {
  const width = Math.max(...Object.keys(sourceLines).map((name) => name.length));
  const lines = Object.entries(sourceLines).map(
    ([name, source]) => `  ${printable(name.padEnd(width))}  ${linked(printable(sourceText(source)), source, palette)}`,
  );
  return lines.length === 0 ? [] : ["In the source:", ...lines];
}

/** The answer, as lines with an empty one between paragraphs. Those in `more` are printable already, and fit. */
export function whyLines(why: CallWhy, { unit, width }: Layout, more: readonly (readonly string[])[] = []): string[] {
  const { account, failure } = why;
  const paragraphs = [
    [headline(why, unit), why.summary],
    ...(account === null ? [] : [accountRows({ account, top: why.function }, unit), causeRows(why, unit)]),
    ...(failure === null ? [] : failureParagraphs(why, failure)),
    why.advice,
  ];
  return joinParagraphs([...paragraphs.map((rows) => wrappedRows(rows, width)), ...more]);
}
