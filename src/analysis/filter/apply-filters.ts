import { UsageError } from "../../base/errors.ts";
import { GLOBS } from "../../base/option-kinds.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { QuietInput } from "../../model/record-sink.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Filter, FilterContext } from "./filter.ts";
import { filter } from "./filter.ts";
import { PassedCalls, UnfilteredCalls } from "./filter-advice.ts";
import type { Filters } from "./filters.ts";
import { callsOf, FILTERS } from "./filters.ts";
import { bothRules, Selection } from "./selection.ts";

/** `why` has its own function, so its `-F` becomes `within`, which comes before all other filters. */
const ALL_FILTERS: Readonly<Record<string, Filter>> = {
  within: filter("-F --function", GLOBS, "", { turn: 0, rules: (globs) => ({ selects: callsOf(globs) }) }),
  ...FILTERS,
};

/** The filters that are set, each with its value. */
function givenIn(filters: Filters): { row: Filter; value: unknown }[] {
  return Object.entries(ALL_FILTERS).flatMap(([key, row]) => {
    const value = filters[key as keyof Filters];
    return value === undefined || value === false ? [] : { row, value };
  });
}

/** What these filters go by, which decides how long a quiet pipe is waited for. */
export function filtersGoBy(filters: Filters): QuietInput["filters"] {
  const given = givenIn(filters);
  if (given.some(({ row }) => row.place === "task")) return "tasks";
  return given.length > 0 ? "calls" : "none";
}

/** What these filters read of a call beside its name and its times. */
export const filtersRead = (filters: Filters): ("values" | "results")[] =>
  givenIn(filters).flatMap(({ row, value }) => row.reads?.(value) ?? []);

/** Judges the rows of the function profiler's tables. */
export function profilerFilter(filters: Filters): (fn: Fn) => boolean {
  const tests = givenIn(filters).map(({ row, value }) => {
    if (row.keepsFunction !== undefined) return row.keepsFunction(value);
    throw new UsageError("the function profiler's tables have no single calls, so only -F, -N and -H apply");
  });
  return (fn) => tests.every((keeps) => keeps(fn));
}

/** Puts the filters before `sink`. */
export function filterStages(filters: Filters, shared: Omit<FilterContext, "others">, sink: CallSink): CallSink {
  const [given, context] = [givenIn(filters), { ...shared, others: filters }];
  let next = sink;
  for (const turn of new Set(given.map(({ row }) => row.turn).sort((a, b) => b - a))) {
    const ofTurn = given.filter(({ row }) => row.turn === turn);
    const rules = ofTurn.flatMap(({ row, value }) => row.rules?.(value, context) ?? []);
    next = ofTurn[0]?.row.stage?.(ofTurn[0].value, context, next) ?? new Selection(rules.reduce(bothRules), next);
  }
  return next;
}

/** Puts the filters before `sink`, and says at the end which of them matched nothing. Without any, it gives `sink`. */
export function applyFilters(filters: Filters, shared: Omit<FilterContext, "others">, sink: CallSink): CallSink {
  const given = givenIn(filters);
  if (given.length === 0) return sink;
  const passed = new PassedCalls(sink);
  const { trace, enough } = shared;
  const advise = (unfiltered: UnfilteredCalls): void => {
    if (!trace.diagnostics.hasRecords || enough.signal.aborted || trace.profile.size > 0) return;
    const outcome = { trace, unfiltered, hasPassedAny: passed.hasAny };
    const advice = given
      .flatMap(({ row, value }) => row.advise?.(value, outcome) ?? [])
      .filter((notice) => notice !== null);
    if (advice.length === 0 && !passed.hasAny) advice.push(["noMatch"]);
    for (const notice of advice) trace.diagnostics.notice(...notice);
  };
  const goesByPlace = given.some(({ row }) => row.place !== undefined);
  return new UnfilteredCalls(goesByPlace, advise, filterStages(filters, shared, passed));
}
