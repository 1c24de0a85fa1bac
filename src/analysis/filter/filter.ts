import type { Option } from "../../base/option.ts";
import { option } from "../../base/option.ts";
import type { Kind } from "../../base/option-kinds.ts";
import type { Pager } from "../../base/pager.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { Notice } from "../../model/notices.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { UnfilteredCalls } from "./filter-advice.ts";
import type { SelectionRules } from "./selection.ts";

/** What the stage of a filter may need beside its own value. */
export interface FilterContext {
  readonly trace: Trace;
  readonly maxHeld: number;
  readonly pager: Pager;
  /** To be aborted when no further call can pass, so that the reading ends. */
  readonly enough: AbortController;
  /** The values of the filters that change how another works. */
  readonly others: {
    readonly function?: readonly string[] | undefined;
    readonly when?: string | undefined;
    readonly count?: number | undefined;
    readonly slowest?: number | undefined;
  };
}

/** What is known at the end of a trace about how the filters fared. */
export interface FilterOutcome {
  readonly trace: Trace;
  readonly unfiltered: UnfilteredCalls;
  readonly hasPassedAny: boolean;
}

/** What a filter does with its value. It has either `rules` or a `stage`. */
interface FilterAction<Value> {
  /** Calls go through the filters from the lowest turn to the highest. Filters of one turn share one stage. */
  readonly turn: number;
  /** For a filter that can judge a call at its entry. */
  rules?(value: Value, context: FilterContext): SelectionRules;
  stage?(value: Value, context: FilterContext, next: CallSink): CallSink;
  /** For a filter that also applies to the tables of the function profiler, which have only names. */
  keepsFunction?(value: Value): (fn: Fn | null) => boolean;
  /** Says why it matched nothing, or gives only nulls. */
  advise?(value: Value, outcome: FilterOutcome): (Notice | null)[];
  /** It goes by a call's task or CPU. A filter on tasks makes records wait for the banner that names theirs. */
  readonly place?: "task" | "cpu";
  /** Whether it reads arguments or return values, and whether system calls' exit events must supply those. */
  reads?(value: Value): "values" | "results";
}

export type Filter<Value = unknown> = Option<Value> & FilterAction<Value>;

/** `flags`, `kind` and `help` are as for any option. */
export const filter = <Value>(
  flags: string,
  kind: Kind<Value>,
  help: string,
  action: FilterAction<Value>,
): Filter<Value> => ({
  ...option(flags, kind, help),
  section: "Filters",
  ...action,
});
