// An account in words: as a few sentences, and as one line for each part. Both are read off the same parts.

import type { Part } from "../../analysis/why/part.ts";
import { allParts, heaviestIn, MANY_CALLS, part, sumOf } from "../../analysis/why/part.ts";
import type { Unit } from "../../base/duration.ts";
import { formatDuration, plural } from "../../base/duration.ts";
import { taskLabel } from "../../model/task.ts";
import { cutLineEnd } from "../graph/fit-width.ts";
import { isDetail, partText } from "./part-text.ts";
import { placeText } from "./place-text.ts";

export const MAX_SUMMARY = 300;
const MAX_LINES = 18;
/** Of the whole, for a part to get a line, and for a second branch to get a sentence. */
const [LEAST_LINE_SHARE, LEAST_SENTENCE_SHARE] = [0.05, 0.25];
/** Of the part above it, for a sentence to go on to a part. */
const LEAST_LINK_SHARE = 1 / 3;
/** A part with this share of the one above it is said to be all of that. */
const NEARLY_ALL = 0.9;

/** `top` is the function that is explained, or null for a task's time. */
export interface Subject {
  readonly account: Part;
  readonly top: string | null;
}

const percentOf = ({ ns }: Part, whole: Part): string => `${Math.round((100 * ns) / whole.ns)}%`;
const timeOf = ({ ns, samples }: Part, unit: Unit): string =>
  `${samples === null ? "" : "~"}${formatDuration(ns, unit)}`;

/** The words for the last part of a branch, which begins with the whole. */
function textOf(branch: readonly Part[], top: string | null, length: "short" | "whole"): string {
  const [part, outer] = [branch.at(-1) as Part, branch.at(-2) as Part];
  const isOwn = branch.slice(1, -1).every((above, index) => isDetail(branch[index + 2] as Part, above));
  const below = isOwn && top !== null ? part.path.slice(part.path.indexOf(top) + 1) : part.path;
  const isSplit = heaviestIn(part) !== undefined && isDetail(heaviestIn(part) as Part, part) && part.kind !== "disk";
  const own = part.path.length === 0 || isSplit ? "" : `${top}${part.kind === "running" ? " itself" : ""}`;
  const needsTop = length === "short" && (top === null || part.kind === "running") && !(isOwn && top !== null);
  const place = below.length === 0 ? own : placeText(below, needsTop ? "from-top" : length, part.state === "running");
  const closesCycle = part.kind === "lock" && branch.slice(0, -1).some(({ pid }) => pid === part.pid);
  return partText(part, { outer, place, closesCycle });
}

/** That a task had the CPU says already that it ran. */
const saysNothing = ({ kind, what, path, parts }: Part, outer: Part): boolean =>
  outer.kind === "cpu" && kind === "running" && what === null && path.length + parts.length === 0;

/** One line for each part that is worth one, each beneath the part that it explains. */
export function accountRows({ account, top }: Subject, unit: Unit): { head: string; text: string }[] {
  const sizes = [...allParts(account)].map(({ ns }) => ns).sort((a, b) => b - a);
  const leastNs = Math.max(LEAST_LINE_SHARE * account.ns, (sizes[MAX_LINES + 1] ?? 0) + 1);
  const rows: { time: string; share: string; level: number; text: string }[] = [];
  const visit = (branch: readonly Part[], level: number): void => {
    const outer = branch.at(-1) as Part;
    const shown = outer.parts.filter((one) => one.ns >= leastNs && one.kind !== "other" && !saysNothing(one, outer));
    const restNs = outer.ns - sumOf(shown);
    const hasRest = restNs >= leastNs && shown.length > 0 && outer.kind !== "running" && outer.kind !== "interrupts";
    for (const one of hasRest ? [...shown, part(restNs, { kind: "other" })] : shown) {
      const lead = heaviestIn(one);
      const isOneLine = lead !== undefined && isDetail(lead, one) && lead.ns >= NEARLY_ALL * one.ns;
      const own = isOneLine ? [...branch, one, lead] : [...branch, one];
      const texts = [textOf([...branch, one], top, "whole"), ...(isOneLine ? [textOf(own, top, "whole")] : [])];
      const isQueued = one.queuedNs !== null && one.kind === "work" && one.queuedNs >= leastNs;
      const text = texts.join(" ") + (isQueued ? ` (queued for ${formatDuration(one.queuedNs, unit)})` : "");
      rows.push({ time: timeOf(one, unit), share: percentOf(one, account), level, text });
      visit(own, level + 1);
    }
  };
  visit([account], 0);
  const width = Math.max(...rows.map(({ time }) => time.length));
  return rows.map(({ time, share, level, text }) => ({
    head: `${time.padStart(width)} ${share.padStart(4)}  ${"  ".repeat(level)}`,
    text,
  }));
}

/** For a sentence, the waits for one disk are one, in whichever functions they were. */
function withDisksMerged({ parts }: Part): Part[] {
  const merged: Part[] = [];
  for (const one of parts) {
    const index = merged.findIndex(({ kind, what }) => kind === "disk" && one.kind === "disk" && what === one.what);
    const first = merged[index];
    if (first === undefined) merged.push(one);
    else if (one.ns > (1 - NEARLY_ALL) * first.ns) {
      const path = first.path.filter((_, at) => first.path.slice(0, at + 1).every((name, i) => name === one.path[i]));
      const [count, inferred] = [first.count + one.count, first.inferred || one.inferred];
      merged[index] = part(first.ns + one.ns, {
        kind: "disk",
        state: one.state,
        what: one.what,
        path,
        count,
        inferred,
      });
    }
  }
  return merged.filter(({ kind }) => kind !== "other").sort((a, b) => b.ns - a.ns);
}

/** The branch through `first`, for as long as one part has a good share of the one above. */
function branchFrom(account: Part, first: Part): Part[] {
  const branch = [account, first];
  for (let outer = first; outer.what !== MANY_CALLS; ) {
    const [inner] = withDisksMerged(outer);
    // The graph's place for running is chosen by its extra time, which can be a small part of all its time.
    const isChosen = inner?.typicalCount !== null;
    if (inner === undefined || (inner.ns < LEAST_LINK_SHARE * outer.ns && !isChosen)) break;
    if (saysNothing(inner, outer)) break;
    branch.push(inner);
    outer = inner;
  }
  return branch;
}

/** The parts that the first sentence of the summary goes through, from the whole on. */
export function heaviestBranch(account: Part): Part[] {
  const [first] = withDisksMerged(account);
  return first === undefined ? [account] : branchFrom(account, first);
}

/** The words with which a sentence goes on to each part after the first. */
function linkText(branch: readonly Part[], top: string | null, unit: Unit): string {
  const [one, outer] = [branch.at(-1) as Part, branch.at(-2) as Part];
  const [text, isAll] = [textOf(branch, top, "short"), one.ns >= NEARLY_ALL * outer.ns];
  if (isDetail(one, outer)) return isAll ? ` ${text}` : `, ${timeOf(one, unit)} of that ${text}`;
  const time = isAll ? "" : `for ${timeOf(one, unit)} `;
  const endsWithTask = textOf(branch.slice(0, -1), top, "short").endsWith(taskLabel(outer.pid, outer.comm));
  return endsWithTask ? `, which ${time}${text}` : `; ${time}${taskLabel(outer.pid, outer.comm)} ${text}`;
}

/** Leaves out `skipped` links after the first, and says so. */
function sentenceOf(branch: readonly Part[], top: string | null, unit: Unit, skipped: number): string {
  const [whole, first] = branch as [Part, Part];
  const links = branch.slice(2).map((_, index) => linkText(branch.slice(0, index + 3), top, unit));
  const resumed = branch[1 + skipped] as Part;
  const gap =
    skipped === 0 ? "" : `, and through ${plural(skipped, "more link")} for ${taskLabel(resumed.pid, resumed.comm)}`;
  const branches = first.what === MANY_CALLS ? first.parts.filter(({ kind }) => kind !== "other") : [];
  const spread = branches.map((one) => `${percentOf(one, whole)} in ${one.path.at(-1)}`).join(", ");
  const start = `For ${timeOf(first, unit)} (${percentOf(first, whole)}) it ${textOf([whole, first], top, "short")}`;
  return `${start}${gap}${links.slice(skipped).join("")}${spread && `: ${spread}`}.`;
}

/** The heaviest branch with its share, and a second one that has a quarter or more. */
export function summaryOf({ account, top }: Subject, unit: Unit, room = MAX_SUMMARY): string {
  const [first, second] = withDisksMerged(account);
  if (first === undefined) return "It took no time that the trace can show.";
  const fitted = (one: Part, length: number): string => {
    const branch = branchFrom(account, one);
    const skips = branch
      .slice(1)
      .flatMap(({ pid }, index) => (index === 0 || (pid && index < branch.length - 2) ? index : []));
    const sentences = [
      ...skips.map((skipped) => sentenceOf(branch, top, unit, skipped)),
      sentenceOf(branch.slice(0, 2), top, unit, 0),
    ];
    return sentences.find((sentence) => sentence.length <= length) ?? "";
  };
  const main = fitted(first, room) || cutLineEnd(sentenceOf([account, first], top, unit, 0), room);
  const hasSecond = second !== undefined && second.ns >= LEAST_SENTENCE_SHARE * account.ns;
  return `${main} ${hasSecond ? fitted(second, room - main.length - 1) : ""}`.trimEnd();
}
