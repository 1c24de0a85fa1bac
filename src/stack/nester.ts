import { plural } from "../base/duration.ts";
import { Call, type Note, UNCOUNTED } from "../model/call.ts";
import type { Diagnostics } from "../model/diagnostics.ts";
import { eventText, TraceRecord } from "../model/record.ts";
import { type Fn, labelOf } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import type { RecordKinds } from "./kind-lookahead.ts";
import type { ReorderQueue } from "./reorder-queue.ts";

export interface NesterContext {
  readonly queue: ReorderQueue;
  readonly kinds: RecordKinds;
  readonly diagnostics: Diagnostics;
}

/** One way to tell what nests in what. Each task's records go to one nester at a time. */
export interface Nester {
  record(task: Task, record: TraceRecord): void;
  /** Ends all of the task's open calls, because the trace ends or because their returns may be lost. */
  close(task: Task, exit: "open" | "lost"): void;
  /** The task has left its CPU. A nester forgets a task that is in no call, or short-lived ones would add up. */
  pause(task: Task): void;
}

function noteText(record: TraceRecord): string {
  if (record.event !== null) return eventText(record.event);
  if (record.kind !== "loss") return `${labelOf(record.fn)} <-${labelOf(record.caller)}`;
  const what = record.lost === null ? "events" : plural(record.lost, "event");
  return `${what} lost${record.cpu === null ? "" : ` on cpu ${record.cpu}`}`;
}

export function noteOf(task: Task, record: TraceRecord, level = UNCOUNTED): Note {
  const { comm, cpu, timeNs, lost, inIrq } = record;
  const kind = record.kind === "loss" ? "loss" : "event";
  return { kind, task, comm, cpu, timeNs, text: noteText(record), lost, inIrq, level };
}

/** Completes `call` from the record of its return. */
export function markReturned(call: Call, record: TraceRecord, durationNs: number | null): void {
  call.exit = "returned";
  call.endCpu = record.cpu;
  call.endNs = record.timeNs;
  call.durationNs = durationNs;
  call.retval = record.retval;
}

export function markAbandoned(diagnostics: Diagnostics, call: Call, exit: "open" | "lost"): void {
  if (call.exit !== "open") return;
  call.exit = exit;
  diagnostics.count(exit === "open" ? "leftOpen" : "lostReturns", call.line);
}

/** Ends a call whose return was not read. */
export function abandon({ queue, diagnostics }: NesterContext, call: Call, exit: "open" | "lost"): void {
  markAbandoned(diagnostics, call, exit);
  queue.leave(call);
}

/** The time from a call's entry to `record`, for inputs that have timestamps but no durations. */
export function timeSinceEntry(call: Call, record: TraceRecord, diagnostics: Diagnostics): number | null {
  if (call.startNs === null || record.timeNs === null) return null;
  const ns = record.timeNs - call.startNs;
  if (ns >= 0 && Number.isSafeInteger(ns)) return ns;
  diagnostics.count("clockSteps", record.line);
  return null;
}

const NOTHING = new TraceRecord();

/** A frame for a function that the trace names only as the caller of `callee`. */
export function namedCaller(fn: Fn, callee: Call): Call {
  const call = new Call(callee.task, NOTHING, UNCOUNTED, "inferred");
  call.fn = fn;
  call.comm = callee.comm;
  call.cpu = callee.cpu;
  call.line = callee.line;
  call.inIrq = callee.inIrq;
  call.exit = "untraced";
  return call;
}
