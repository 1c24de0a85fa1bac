// The answer of `why` for a task's whole time, and for tasks that are stuck.

import type { Filters } from "../../analysis/filter/filters.ts";
import type { Instant } from "../../analysis/filter/time-range.ts";
import type { Part } from "../../analysis/why/part.ts";
import { USER_MODE } from "../../analysis/why/part.ts";
import { has, placeOf } from "../../analysis/why/paths.ts";
import type { StuckGroup, TaskExplanation } from "../../analysis/why/task-account.ts";
import type { Unit } from "../../base/duration.ts";
import { formatDuration, plural } from "../../base/duration.ts";
import { WAITS_FOR_OWN_TASK } from "../../kernel/handoffs.ts";
import { isSyscallOrFault, isWayOut, wellKnownIn } from "../../kernel/places.ts";
import { noticeText } from "../../model/notices.ts";
import { baseNameOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { CallFacts } from "../export/call-info.ts";
import { cutLineEnd } from "../graph/fit-width.ts";
import { accountRows, heaviestBranch, MAX_SUMMARY, summaryOf } from "./account-text.ts";
import { waitsResult } from "./findings.ts";
import type { Row } from "./paragraphs.ts";
import { joinParagraphs, wrappedRows } from "./paragraphs.ts";
import { placeText } from "./place-text.ts";
import type { Layout } from "./why-text.ts";

const MAX_GROUPS = 12;
const MAX_NAMES = 4;
/** Of a task's time, for user mode to be all that matters. */
const MOSTLY = 0.75;
export const NAME_A_TASK = "For the time of one task, add -p or --comm.";
const NOT_THE_KERNEL = "The kernel is not the cause.";

/** The time that the task, and those that it waited for, ran in user mode. Who only had its CPU does not count. */
function userModeNs({ kind, what, ns, parts }: Part): number {
  if (kind === "running" && what === USER_MODE) return ns;
  return kind === "cpu" ? 0 : parts.reduce((sum, inner) => sum + userModeNs(inner), 0);
}

function stuckSummary({ stuck, recordedNs }: TaskExplanation, unit: Unit): string {
  const [count, time] = [stuck.reduce((sum, { tasks }) => sum + tasks.length, 0), formatDuration(recordedNs, unit)];
  const [first] = stuck;
  if (first === undefined) return `No task was stuck throughout the ${time} of the recording.`;
  const who = count === 1 ? namesIn(first) : plural(count, "task");
  const start = `${who} never ran in the ${time} of the recording`;
  if (stuck.length === 1) return `${start}, and slept in ${placeText(placeOf(first.path), "from-top", false)}.`;
  // /proc/PID/stack leaves out the functions of locks, so it does not show what a task waits for.
  return `${start}. They sleep in ${stuck.length} places, and if they wait for each other, that is a deadlock.`;
}

function summaryFor(explanation: TaskExplanation, unit: Unit): string {
  const { account, stuck } = explanation;
  if (account === null || stuck.length > 0) return cutLineEnd(stuckSummary(explanation, unit), MAX_SUMMARY);
  if (userModeNs(account) < MOSTLY * account.ns) return summaryOf({ account, top: null }, unit);
  return `${summaryOf({ account, top: null }, unit, MAX_SUMMARY - NOT_THE_KERNEL.length - 1)} ${NOT_THE_KERNEL}`;
}

/** An explanation as plain data, with the fields of a call's. docs/why.md describes them. */
export function taskResult(explanation: TaskExplanation, { clock }: Trace, unit: Unit = "auto") {
  const { account, span, isWholeRun, waits, stuck, advice } = explanation;
  const longest = waits.longest[0]?.wait;
  const [fromNs, toNs] = longest
    ? [Math.max(span.fromNs, longest.fromNs), longest.toNs ?? span.toNs]
    : [span.fromNs, span.toNs];
  const at = (ns: number): Instant => ({ timestamp: clock.format(ns) });
  const draw: Filters = account?.pid ? { pid: [account.pid], range: { from: at(fromNs), to: at(toNs + 999) } } : {};
  return {
    summary: summaryFor(explanation, unit),
    function: null as string | null,
    count: 1,
    p50Ns: null,
    call: null as CallFacts | null,
    timestamp: clock.format(span.fromNs),
    leastNs: span.toNs - span.fromNs,
    isWholeRun,
    overheadNs: null,
    typicalOverheadNs: null,
    wayOutNs: 0,
    standsOut: true,
    causes: [],
    account,
    stuck,
    ...waitsResult(waits, clock),
    parting: null,
    failure: null,
    advice: advice.map(noticeText),
    draw,
  };
}

export type TaskWhy = ReturnType<typeof taskResult>;

function namesIn({ tasks }: StuckGroup): string {
  const names = tasks.slice(0, MAX_NAMES).map(({ pid, comm }) => taskLabel(pid, comm));
  return `${names.join(", ")}${tasks.length > MAX_NAMES ? ` and ${tasks.length - MAX_NAMES} more` : ""}`;
}

function stuckRows(stuck: readonly StuckGroup[]): (Row | string)[] {
  const rows = stuck.slice(0, MAX_GROUPS).flatMap((group) => {
    const place = placeOf(group.path);
    const words = wellKnownIn(place.map(baseNameOf), false)?.words;
    return [namesIn(group), { head: "  ", text: `in ${place.join(" > ")}${words === undefined ? "" : ` (${words})`}` }];
  });
  return stuck.length > MAX_GROUPS ? [...rows, `${stuck.length - MAX_GROUPS} more stacks are in --json.`] : rows;
}

export function taskLines(why: TaskWhy, { unit, width }: Layout, more: readonly (readonly string[])[]): string[] {
  const { account, stuck, summary, isWholeRun, leastNs, timestamp, advice } = why;
  const isAwake = account !== null && !stuck.some(({ tasks }) => tasks.some(({ pid }) => pid === account.pid));
  const [task, time] = [taskLabel(account?.pid ?? null, account?.comm ?? null), formatDuration(leastNs, unit)];
  const headline = isWholeRun ? `${task} took ${time}.` : `This is ${time} of ${task}, from ${timestamp}.`;
  const paragraphs = [
    ...(stuck.length > 0 || account === null ? [[summary], stuckRows(stuck)] : []),
    ...(isAwake ? [[`${headline} ${stuck.length > 0 ? summaryOf({ account, top: null }, unit) : summary}`]] : []),
    isAwake ? accountRows({ account, top: null }, unit) : [],
    account === null ? [NAME_A_TASK] : advice,
  ];
  return joinParagraphs([...paragraphs.map((rows) => wrappedRows(rows, width)), ...more]);
}

/** The system call or fault in which the heaviest branch spent its time, as function_graph names it. */
export function functionToLookInto({ account }: TaskWhy): (Pick<Part, "pid" | "comm"> & { name: string }) | null {
  const branch = account === null ? [] : heaviestBranch(account);
  for (const [index, own] of branch.entries()) {
    const [{ kind, path }, [top]] = [own, own.path.map(baseNameOf)];
    if (kind === "cpu") break;
    // A wait for a child or a thread says nothing by itself.
    if (top === undefined || (kind === "task" && has(path, WAITS_FOR_OWN_TASK))) continue;
    const { pid, comm } = kind === "running" ? own : (branch[index - 1] as Part);
    if (has(path, /^handle_mm_fault$/) && !isSyscallOrFault(top)) return { name: "handle_mm_fault", pid, comm };
    return isWayOut(top) ? null : { name: top, pid, comm };
  }
  return null;
}
