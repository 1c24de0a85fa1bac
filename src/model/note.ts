import type { Call } from "./call.ts";
import type { Omitted } from "./call-marks.ts";
import type { TraceEvent } from "./event.ts";
import type { Fn } from "./symbols.ts";
import type { Task } from "./task.ts";

/** What fgraph itself has to say between calls. */
type Remark =
  /** All that follows was called by `caller`, which has no record of its own. */
  | { readonly kind: "calledFrom"; readonly caller: Fn | null }
  /** An interrupt that was shrunk to one line. */
  | { readonly kind: "interrupt"; readonly handler: Fn | null; readonly calls: number; readonly ns: number | null }
  /** The next `calls` calls came in turn, `times` times. */
  | { readonly kind: "sequence"; readonly calls: number; readonly times: number; readonly ns: number | null }
  /** Whole trees that an excerpt has no room for. */
  | { readonly kind: "elsewhere"; readonly omitted: Omitted };

export type NoteContent =
  | { readonly kind: "event"; readonly event: TraceEvent }
  /** A record of the function tracer among those of function_graph. */
  | { readonly kind: "function"; readonly fn: Fn | null; readonly caller: Fn | null }
  /** `lost` is the number of records, where the kernel gave it. */
  | { readonly kind: "loss"; readonly lost: number | null }
  | Remark;

/** Something that stands between calls. */
export interface Note {
  readonly content: NoteContent;
  readonly task: Task;
  readonly comm: string | null;
  readonly cpu: number | null;
  readonly timeNs: number | null;
  inIrq: boolean;
  /** The innermost call that was open. stack/ sets it. */
  outer: Call | null;
}

export const isLoss = ({ content }: Note): boolean => content.kind === "loss";

export function remarkAt({ task, comm }: Pick<Call | Note, "task" | "comm">, content: Remark): Note {
  return { content, task, comm, cpu: null, timeNs: null, inIrq: false, outer: null };
}
