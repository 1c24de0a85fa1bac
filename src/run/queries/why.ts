import { unmatchedFunction } from "../../analysis/filter/filter-advice.ts";
import { FILTERS } from "../../analysis/filter/filters.ts";
import { INSTANT } from "../../analysis/filter/time-range.ts";
import { firstFailed, runningAt, slowestOf } from "../../analysis/why/choose-call.ts";
import { explain } from "../../analysis/why/explanation.ts";
import { TraceError, UsageError } from "../../base/errors.ts";
import type { Values } from "../../base/option.ts";
import { type LibraryOptions, libraryOption, option, section } from "../../base/option.ts";
import { FLAG, GLOBS } from "../../base/option-kinds.ts";
import { noticeText } from "../../model/notices.ts";
import { functionMatcher, labelOf } from "../../model/symbols.ts";
import { toJson } from "../../output/printable.ts";
import { commandLines } from "../../output/why/paragraphs.ts";
import { sourceParagraph, type Why, whyLines, whyResult } from "../../output/why/why-text.ts";
import { MAIL_WIDTH } from "../graph-pipeline.ts";
import { CALL_OPTIONS, READ_OPTIONS, showCommand, TABLE_OPTIONS } from "../options.ts";
import type { Reader } from "../query.ts";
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

export type { Why };

export type WhyOptions = LibraryOptions<typeof OPTIONS> & { readonly function: readonly string[] };

async function explainCall(reader: Reader, options: Values<typeof OPTIONS>, stored: StoredTrace): Promise<Why> {
  const { function: globs, at, errors } = options;
  if (globs === undefined) throw new UsageError('why needs the option function, such as ["vfs_read"]');
  const [{ trace, store }, glob, matches] = [stored, globs.join(), functionMatcher(globs)];
  await reader.read(trace, stored.pipeline({ ...options, errors: undefined, needsResults: errors !== undefined }));
  // Those of the function are mentioned, and the rest are beside the point.
  trace.diagnostics.forget("leftOpen");
  const calls = store.callsOf(matches);
  if (calls.length === 0) {
    const unmatched = unmatchedFunction(trace, "why", glob);
    if (unmatched !== null) throw new TraceError(noticeText(unmatched));
    const isSet = ([key, value]: [string, unknown]): boolean =>
      value !== undefined && (key === "within" || (key in FILTERS && key !== "function" && key !== "errors"));
    if (Object.entries(options).some(isSet)) throw new TraceError(`no call of ${glob} passes the filters`);
    throw new TraceError(
      `the trace has no call of ${glob}, and only a probe, a stack or a callee names it; \`fgraph report\` lists the functions that have calls`,
    );
  }
  const asked = at === undefined ? calls : runningAt(calls, at, glob, trace);
  const chosen =
    errors === undefined ? slowestOf(asked, glob, trace, stored.waitEvidence) : firstFailed(asked, errors, glob, trace);
  const own = calls.filter(({ fn }) => fn === chosen.fn);
  if (own.length < calls.length) trace.diagnostics.notice("severalFunctions", glob, labelOf(chosen.fn));
  const result = whyResult(explain(chosen, own, stored.waitEvidence, errors !== undefined), trace, options.unit);
  const share = (result.overheadNs ?? 0) / result.leastNs;
  if (share > 0.5 && errors === undefined)
    trace.diagnostics.notice("tracerShare", Math.min(99, Math.floor(100 * share)), result.function);
  return result;
}

const QUERY: Query<typeof OPTIONS, Why> = {
  operands: "FUNCTION [FILE...]",
  summary: "Why one call was slow, or failed",
  options: OPTIONS,
  examples: [
    ["fgraph why do_fsync trace.dat", "The slowest call against the typical one, and who it waited for"],
    ["fgraph why do_sys_openat2 --errors=EACCES trace.dat", "Where a failing call parts from the good ones"],
  ],
  split([name, ...files]) {
    if (name === undefined || (files.length === 0 && /\/|\.(?:dat|txt|gz)$/.test(name)))
      throw new UsageError("this needs a function, as in fgraph why vfs_read trace.dat");
    return { options: { function: [name] }, files: [files] };
  },
  async answer(reader, options) {
    const stored = new StoredTrace();
    return explainCall(reader, options, stored).finally(() => stored.close());
  },
  async show(screen, options) {
    const result = await this.answer(screen, options);
    if (options.json) return screen.write([`${toJson(result)}\n`]);
    const layout = { unit: options.unit ?? "auto", width: options.mail ? MAIL_WIDTH : screen.width || null };
    const command = commandLines("To see it:", showCommand(result.draw, options, screen.files.flat()), layout.width);
    const more = [sourceParagraph(result, options.mail ? null : await screen.palette()), command];
    return screen.write(whyLines(result, layout, more).map((line) => `${line}\n`));
  },
};

/** Why the slowest call of `function` was slow, or with `errors` why the first that failed did so. */
export const why = (sources: Sources, options: WhyOptions): Promise<Why> => ask(QUERY, [sources], options);
why.query = QUERY;
