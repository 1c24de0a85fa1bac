// What `fgraph record` writes into trace_marker, which trace-cmd reads too.

import type { TraceEvent } from "./event.ts";

/** The stack of a task that may be stuck, and so may make no records. */
interface StackMarker {
  readonly pid: number;
  readonly comm: string | null;
  /** With commas between them, the innermost first. */
  readonly frames: string;
}

export function stackMarkerIn({ text }: TraceEvent): StackMarker | null {
  const [, pid, frames = "", comm = null] =
    /^(?:tracing_mark_write: )?task_stack: pid=(\d+) frames=(\S+) comm=(.*)/.exec(text) ?? [];
  return pid === undefined ? null : { pid: Number(pid), comm, frames };
}

/** The task that a recording is about, or `all`. Null for any other event. */
export function tracedTaskIn({ text }: TraceEvent): number | "all" | null {
  const pid = /^(?:tracing_mark_write: )?traced_task: pid=(\d+|all)\s*$/.exec(text)?.[1];
  return pid === undefined ? null : pid === "all" ? pid : Number(pid);
}

/** Whether an event can be a marker. The text of most others is never made. */
export const mayBeMarker = ({ name, stack }: TraceEvent): boolean =>
  stack === null && (name === "" || name === "print" || name === "tracing_mark_write");
