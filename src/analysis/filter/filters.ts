// The filters of every command that works on calls, one row each, in the order of the help. docs/filters.md describes
// them, and apply-filters.ts makes stages of the rows.

import type { Values } from "../../base/option.ts";
import {
  commaList,
  FLAG,
  GLOBS,
  limit,
  optionalList,
  refuse,
  repeated,
  TIME,
  text,
  wholeNumber,
} from "../../base/option-kinds.ts";
import { nearNames } from "../../base/suggest.ts";
import { errnoNamed } from "../../kernel/errno.ts";
import type { Call } from "../../model/call.ts";
import { MAX_CPUS } from "../../model/limits.ts";
import { isLoss, type Note } from "../../model/note.ts";
import type { Notice } from "../../model/notices.ts";
import type { CallHead } from "../../model/subtree.ts";
import type { Fn } from "../../model/symbols.ts";
import { functionMatcher } from "../../model/symbols.ts";
import { commMatcher } from "./comm-matcher.ts";
import { ErrorPaths } from "./error-paths.ts";
import type { FilterContext, FilterOutcome } from "./filter.ts";
import { filter } from "./filter.ts";
import { unmatchedFunction, unmatchedNumbers } from "./filter-advice.ts";
import { KeepWithCallers } from "./keep-with-callers.ts";
import { MatchingCalls } from "./matching-calls.ts";
import type { SelectionRules } from "./selection.ts";
import { Slowest } from "./slowest.ts";
import { keepRange, RANGE } from "./time-range.ts";
import { Typical } from "./typical.ts";

function cpuRange(word: string): string[] {
  const [first = 0, last = first, ...rest] = word.split("-").map((end) => wholeNumber(0).parse([end.trim()]));
  if (rest.length > 0 || last < first || last >= MAX_CPUS) refuse(word, "a CPU or a range such as 0-3");
  return Array.from({ length: last - first + 1 }, (_, offset) => String(first + offset));
}

const CPUS = repeated(wholeNumber(0, "CPUS"), (word) => word.split(",").flatMap(cpuRange));

export function callsOf(globs: readonly string[]): (call: CallHead) => boolean {
  const matches = functionMatcher(globs);
  return (call) => matches(call.fn);
}

function otherFunctions(globs: readonly string[]): (fn: Fn | null) => boolean {
  const matches = functionMatcher(globs);
  return (fn) => !matches(fn);
}

const adviseOnNames =
  (flag: string) =>
  (globs: readonly string[], { trace }: FilterOutcome): (Notice | null)[] =>
    globs.map((glob) => unmatchedFunction(trace, flag, glob));

const adviseOnDurations = (_: number, { unfiltered }: FilterOutcome): Notice[] =>
  unfiltered.hasDurations ? [] : [["timeWithoutDurations"]];

/** A task can change its CPU and even its name inside a call, so each call and note is judged by itself. */
function onlyWhere(isWanted: (subject: CallHead | Note) => boolean): SelectionRules {
  const hides = (subject: CallHead | Note): boolean => !isWanted(subject);
  return { hides, hidesNote: hides };
}

/** Picks the calls that `--slowest` and `--typical` rank in place of an outermost frame that has no time. */
const rivalsFor = ({ others }: FilterContext): ((call: Call) => boolean) =>
  others.function
    ? callsOf(others.function)
    : (call) => others.slowest !== undefined || call.outer?.entry === "inferred";

export const FILTERS = {
  function: filter("-F --function", GLOBS, "Only these calls, and all beneath them", {
    turn: 1,
    rules: (globs) => ({ selects: callsOf(globs) }),
    keepsFunction: functionMatcher,
    advise: adviseOnNames("-F"),
  }),
  notrace: filter("-N --notrace", GLOBS, "Leave these calls out, with all beneath them", {
    turn: 1,
    rules: (globs) => ({ drops: callsOf(globs) }),
    keepsFunction: otherFunctions,
    advise: adviseOnNames("-N"),
  }),
  hide: filter("-H --hide", GLOBS, "Leave these calls out, and move their children up", {
    turn: 7,
    rules: (globs) => ({ hides: callsOf(globs) }),
    keepsFunction: otherFunctions,
    advise: adviseOnNames("-H"),
  }),
  caller: filter("-C --caller", GLOBS, "Only the paths that lead to these calls", {
    turn: 6,
    stage: (globs, _, next) => new KeepWithCallers({ keeps: callsOf(globs) }, next),
    advise: adviseOnNames("-C"),
  }),
  depth: filter("-D --depth", limit(1), "Only this many levels of calls", {
    turn: 7,
    rules: (depth) => ({
      drops: (_, level) => level >= depth,
      hidesNote: (note, level) => level >= depth && !isLoss(note),
    }),
  }),
  minTimeNs: filter("-t --min-time", TIME, "Only calls at least this long, such as 1ms", {
    turn: 5,
    stage: (ns, _, next) =>
      new KeepWithCallers(
        { keeps: (call) => call.leastNs >= ns, keepsNote: isLoss, dropsSubtree: (tree) => tree.durationNs < ns },
        next,
      ),
    advise: adviseOnDurations,
  }),
  range: filter("-r --range", RANGE, "Only a span: 812.5~813 in timestamps, or 10ms~20ms from the start", {
    turn: 4,
    stage: (range, { trace }, next) => keepRange(range, trace.clock, next),
    advise: (_, { trace }) => (trace.clock.firstNs === null ? [["rangeWithoutTimes"]] : []),
  }),
  pid: filter("-p --pid", commaList(wholeNumber(0, "PIDS")), "Only these pids", {
    turn: 1,
    place: "task",
    rules: (pids) => onlyWhere(({ task }) => task.pid !== null && pids.includes(task.pid)),
    advise: (pids, { unfiltered }) => [unmatchedNumbers("pid", pids, unfiltered.pids)],
  }),
  comm: filter("--comm", repeated(text("GLOB")), "Only tasks with this name", {
    turn: 1,
    place: "task",
    rules(globs, { trace }) {
      const matchers = globs.map((glob) => commMatcher(glob, trace.diagnostics));
      return onlyWhere(({ comm, task }) => {
        const name = comm ?? task.comm;
        return name !== null && matchers.some((matches) => matches(name));
      });
    },
    advise: (globs, { trace, unfiltered: { comms } }) =>
      globs.map((glob) =>
        [...comms].some(commMatcher(glob, trace.diagnostics)) ? null : ["noSuchTask", glob, nearNames(glob, comms)],
      ),
  }),
  cpu: filter("--cpu", CPUS, "Only these CPUs, such as 0,2-3", {
    turn: 1,
    place: "cpu",
    rules(cpus) {
      const wanted = new Set<number | null>(cpus);
      return onlyWhere(({ cpu }) => wanted.has(cpu));
    },
    advise: (cpus, { unfiltered }) => [unmatchedNumbers("cpu", cpus, unfiltered.cpus)],
  }),
  noIrqs: filter("--no-irqs", FLAG, "Leave interrupts out", {
    turn: 1,
    rules: () => ({ drops: (call) => call.inIrq, hidesNote: (note) => note.inIrq }),
  }),
  errors: filter(
    "--errors",
    optionalList("ERRNO", "any"),
    "Only the paths of returned errors, or with =EEXIST of that one",
    {
      turn: 3,
      reads: () => "results",
      stage: (names, context, next) =>
        new ErrorPaths(names.length > 0 ? new Set(names.map(errnoNamed)) : null, context, next),
      advise(_, { unfiltered, hasPassedAny }) {
        if (!unfiltered.hasRetvals) return [["errorsWithoutResults"]];
        return unfiltered.hasInnerRetvals === false && hasPassedAny ? [["outermostResults"]] : [];
      },
    },
  ),
  slowest: filter("--slowest", limit(1), "Only the N slowest outermost calls, or calls of -F", {
    turn: 8,
    stage: (count, context, next) => new Slowest(count, rivalsFor(context), context, next),
    advise: adviseOnDurations,
  }),
  typical: {
    ...filter("--typical", FLAG, "Only the outermost call, or call of -F, of median duration", {
      turn: 9,
      stage: (_, context, next) => new Typical(rivalsFor(context), context, next),
    }),
    excludes: ["slowest"],
  },
  when: filter(
    "--when",
    text("CONDITION"),
    "Only whole outermost calls, or calls of -F, that fit: 'time>20ms && ret==-EIO'",
    {
      turn: 2,
      reads: (condition) => (/\bret\b/.test(condition) ? "results" : "values"),
      stage: (_, context, next) => new MatchingCalls(context, next),
    },
  ),
  count: filter("--count", limit(1), "End after this many whole calls", {
    turn: 2,
    stage: (_, context, next) => new MatchingCalls(context, next),
  }),
};

export type Filters = Values<typeof FILTERS>;
