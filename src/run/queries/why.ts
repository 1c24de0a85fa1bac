import { unmatchedFunction } from "../../analysis/filter/filter-advice.ts";
import { FILTERS } from "../../analysis/filter/filters.ts";
import { INSTANT } from "../../analysis/filter/time-range.ts";
import { firstFailed, runningAt, slowestOf } from "../../analysis/why/choose-call.ts";
import { explain } from "../../analysis/why/explanation.ts";
import { explainTask, groupedByStack } from "../../analysis/why/task-account.ts";
import { TraceError, UsageError } from "../../base/errors.ts";
import { globMatcher } from "../../base/glob.ts";
import type { Values } from "../../base/option.ts";
import { flagsOf, type LibraryOptions, libraryOption, option, section } from "../../base/option.ts";
import { FLAG, GLOBS } from "../../base/option-kinds.ts";
import { SYSTEM_WIDE_EVENTS } from "../../kernel/handoffs.ts";
import { restoredCall } from "../../model/call.ts";
import { noticeText } from "../../model/notices.ts";
import { baseNameOf, functionMatcher, labelOf } from "../../model/symbols.ts";
import { Recording, Task } from "../../model/task.ts";
import { callInfo } from "../../output/export/call-info.ts";
import { toJson } from "../../output/printable.ts";
import { commandLines, wrappedRows } from "../../output/why/paragraphs.ts";
import type { TaskWhy } from "../../output/why/task-text.ts";
import { taskLines, taskResult } from "../../output/why/task-text.ts";
import type { CallWhy } from "../../output/why/why-text.ts";
import { sourceParagraph, whyLines, whyResult } from "../../output/why/why-text.ts";
import { MAIL_WIDTH } from "../create-graph.ts";
import type { FreshRecording } from "../next-command.ts";
import { nextCommand } from "../next-command.ts";
import { CALL_OPTIONS, READ_OPTIONS, showCommand, TABLE_OPTIONS } from "../options.ts";
import type { Reader, Screen } from "../query.ts";
import { ask, type Query } from "../query.ts";
import type { Sources } from "../sources.ts";
import { StoredTrace } from "../stored-trace.ts";

const OPTIONS = {
  ...section("Answer", {
    at: option("--at", INSTANT, "Explain the call that ran at this time, and not the slowest"),
    json: TABLE_OPTIONS.json,
    unit: TABLE_OPTIONS.unit,
    mail: {
      ...option("--mail", FLAG, "Fit the answer into 72 columns, for a mail or a commit message"),
      excludes: ["json"],
    },
  }),
  within: { ...CALL_OPTIONS.function, help: "Only the calls that are beneath these" },
  ...READ_OPTIONS,
  /** Where it matches several functions, the chosen call is set against those of its own. */
  function: libraryOption(GLOBS),
  ...section("Answer", {
    errors: { ...CALL_OPTIONS.errors, help: "Explain a call that failed, or with =EACCES one that failed so" },
  }),
};

export type Why = CallWhy;
export type { TaskWhy };

export type WhyOptions = LibraryOptions<typeof OPTIONS> & { readonly function: readonly string[] };
export type TaskWhyOptions = Omit<LibraryOptions<typeof OPTIONS>, "function"> & { readonly function?: undefined };

type WhyValues = Values<typeof OPTIONS>;

/** The filters that can choose a task and a span, and not only calls. */
const TASK_FILTERS = ["pid", "comm", "range"];

/** The options that are given, and that choose among calls. */
const callFiltersIn = (options: WhyValues): string[] =>
  Object.entries(options).flatMap(([key, value]) =>
    value !== undefined && key !== "function" && (key in FILTERS || key === "within" || key === "at") ? key : [],
  );

export function checkWhyOptions(options: WhyValues): void {
  const idle = options.function === undefined && callFiltersIn(options).find((key) => !TASK_FILTERS.includes(key));
  if (!idle) return;
  const { name } = flagsOf(OPTIONS).find(({ key }) => key === idle) ?? { name: idle };
  throw new UsageError(`--${name} needs a function, as in fgraph why vfs_read --${name} ...`);
}

async function answerForTask(reader: Reader, options: WhyValues, stored: StoredTrace): Promise<TaskWhy> {
  const { trace, waitEvidence } = stored;
  const wanted = { ...options, pid: undefined, comm: undefined, unpaired: SYSTEM_WIDE_EVENTS };
  await reader.read(trace, stored.pipeline(wanted, stored.namesOnly()));
  for (const kind of ["leftOpen", "orphanReturns"] as const) trace.diagnostics.forget(kind);
  const [evidence, ...later] = waitEvidence.all().filter(({ endNs }) => Number.isFinite(endNs));
  if (later.length > 0) throw new TraceError("the input has several recordings; to explain a task, give one of them");
  return taskResult(explainTask(options, evidence ?? waitEvidence.all()[0], trace), trace, options.unit);
}

/** For a function that has no call: the tasks that are stuck in it, or else the reason. */
function answerWithoutCalls(
  globs: readonly string[],
  options: WhyValues,
  { trace, waitEvidence }: StoredTrace,
): CallWhy & TaskWhy {
  const [glob, matchers] = [globs.join(), globs.map(globMatcher)];
  const isWanted = (name: string): boolean => matchers.some((matches) => matches(baseNameOf(name)));
  for (const evidence of waitEvidence.all()) {
    const tasks = evidence.stuckTasks().filter(({ path }) => path.some(isWanted));
    const [first] = tasks;
    if (first === undefined) continue;
    const explanation = { ...explainTask({ pid: [first.pid] }, evidence, trace), stuck: groupedByStack(tasks) };
    trace.diagnostics.withdraw("noSuchFunction");
    const name = first.path.find(isWanted) ?? glob;
    const task = Object.assign(new Task(-1, first.pid, new Recording()), { comm: first.comm });
    const call = callInfo(restoredCall(task, { fn: trace.symbols.fn(name), entry: "lost", exit: "open" }), trace);
    return { ...taskResult(explanation, trace, options.unit), function: name, count: 0, call };
  }
  const unmatched = unmatchedFunction(trace, "why", glob);
  if (unmatched !== null) throw new TraceError(noticeText(unmatched));
  if (callFiltersIn(options).some((key) => key !== "errors" && key !== "at"))
    throw new TraceError(`no call of ${glob} passes the filters`);
  throw new TraceError(
    `the trace has no call of ${glob}, and only a probe, a stack or a callee names it; \`fgraph report\` lists the functions that have calls`,
  );
}

async function answerFrom(reader: Reader, options: WhyValues, stored: StoredTrace): Promise<CallWhy | TaskWhy> {
  const { function: globs, at, errors } = options;
  checkWhyOptions(options);
  if (globs === undefined) return answerForTask(reader, options, stored);
  const [{ trace, store }, glob, matches] = [stored, globs.join(), functionMatcher(globs)];
  await reader.read(trace, stored.pipeline({ ...options, errors: undefined, needsResults: errors !== undefined }));
  // Those of the function are mentioned, and the rest are beside the point.
  trace.diagnostics.forget("leftOpen");
  const calls = store.callsOf(matches);
  if (calls.length === 0) return answerWithoutCalls(globs, options, stored);
  const asked = at === undefined ? calls : runningAt(calls, at, glob, trace);
  const chosen =
    errors === undefined ? slowestOf(asked, glob, trace, stored.waitEvidence) : firstFailed(asked, errors, glob, trace);
  const own = calls.filter(({ fn }) => fn === chosen.fn);
  if (own.length < calls.length) trace.diagnostics.notice("severalFunctions", glob, labelOf(chosen.fn));
  const explanation = explain(chosen, own, stored.waitEvidence, errors !== undefined);
  const unreturned = trace.diagnostics.notices().filter(([kind]) => kind === "unreturnedCalls");
  const result = whyResult({ ...explanation, advice: [...explanation.advice, ...unreturned] }, trace, options.unit);
  const share = (result.overheadNs ?? 0) / (result.leastNs + result.wayOutNs);
  if (share > 0.5 && errors === undefined)
    trace.diagnostics.notice("tracerShare", Math.min(99, Math.floor(100 * share)), result.function);
  return result;
}

export async function showWhy(screen: Screen, options: WhyValues, fresh: FreshRecording | null): Promise<void> {
  const stored = new StoredTrace();
  const result = await answerFrom(screen, options, stored).finally(() => stored.close());
  if (options.json) return screen.write([`${toJson(result)}\n`]);
  const layout = { unit: options.unit ?? "auto", width: options.mail ? MAIL_WIDTH : screen.width || null };
  const [files, kept] = [screen.files.flat(), fresh === null ? [] : [`The recording is in ${fresh.path}.`]];
  let lines: string[];
  if ("stuck" in result) {
    const next = nextCommand(result, { files, options, fresh, functions: stored.functions });
    const last =
      next === null
        ? wrappedRows(kept, layout.width)
        : commandLines([...kept, next.label].join(" "), next.command, layout.width);
    lines = taskLines(result, layout, [last]);
  } else {
    const command = commandLines("To see it:", showCommand(result.draw, options, files), layout.width);
    const sources = sourceParagraph(result, options.mail ? null : await screen.palette());
    lines = whyLines(result, layout, [sources, [...wrappedRows(kept, layout.width), ...command]]);
  }
  return screen.write(lines.map((line) => `${line}\n`));
}

const QUERY: Query<typeof OPTIONS, CallWhy | TaskWhy> = {
  operands: "[FUNCTION] [FILE...]",
  summary: "Why a call or a program was slow, failed or is stuck",
  options: OPTIONS,
  examples: [
    ["fgraph why do_fsync trace.dat", "The slowest call against the typical one, and who it waited for"],
    ["fgraph why do_sys_openat2 --errors=EACCES trace.dat", "Where a failing call parts from the good ones"],
  ],
  async answer(reader, options) {
    const stored = new StoredTrace();
    return answerFrom(reader, options, stored).finally(() => stored.close());
  },
  show: (screen, options) => showWhy(screen, options, null),
};

/**
 * Why the slowest call of `function` was slow, or with `errors` why the first that failed did so. Without `function`, it
 * explains the time of the recorded command, or of the task of `pid` or `comm`.
 */
export function why(sources: Sources, options: WhyOptions): Promise<Why>;
export function why(sources: Sources, options?: TaskWhyOptions): Promise<TaskWhy>;
export function why(sources: Sources, options: WhyOptions | TaskWhyOptions = {}): Promise<Why | TaskWhy> {
  return ask(QUERY, [sources], options);
}
why.query = QUERY;
