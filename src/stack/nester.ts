import type { Pager } from "../base/pager.ts";
import type { Call } from "../model/call.ts";
import { UNCOUNTED, WritableCall } from "../model/call.ts";
import type { Entry, Exit } from "../model/call-marks.ts";
import type { Diagnostics } from "../model/diagnostics.ts";
import type { NoteContent } from "../model/note.ts";
import type { TraceRecord } from "../model/record.ts";
import type { Fn } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import type { NoteAtDepth } from "./call-linker.ts";
import type { RecordKinds } from "./kind-lookahead.ts";
import type { ReorderQueue } from "./reorder-queue.ts";

export interface NesterContext {
  readonly queue: ReorderQueue;
  readonly pager: Pager;
  readonly kinds: RecordKinds;
  readonly diagnostics: Diagnostics;
  /** A return has come for calls that the full queue has let go without it. It throws, unless the output can say so. */
  onLateReturn(): void;
}

/** One way to tell what nests in what. Each task's records go to one nester at a time. */
export interface Nester {
  record(task: Task, record: TraceRecord): void;
  /** Ends all of the task's open calls, because the trace ends or because their returns may be lost. */
  close(task: Task, exit: MissingReturn): void;
  /** The task has left its CPU. A nester forgets a task that is in no call, or short-lived ones would add up. */
  leftCpu(task: Task): void;
}

function contentOf({ kind, event, lost, fn, caller }: TraceRecord): NoteContent {
  if (event !== null) return { kind: "event", event };
  return kind === "loss" ? { kind, lost } : { kind: "function", fn, caller };
}

export function noteOf(task: Task, record: TraceRecord, depth = UNCOUNTED): NoteAtDepth {
  const { comm, cpu, timeNs, inIrq } = record;
  return {
    note: { content: contentOf(record), task, comm, cpu, timeNs, inIrq, outer: null },
    depth,
    wait: record.wait,
  };
}

/** The call of which `record` is the first that was read. */
export function callFrom(task: Task, record: TraceRecord, depth: number, entry: Entry): WritableCall {
  const call = new WritableCall(task, depth, entry);
  call.fn = record.fn;
  call.comm = record.comm;
  call.line = record.line;
  call.cpu = record.cpu;
  call.startNs = entry === "seen" ? record.timeNs : null;
  call.args = record.args;
  call.caller = record.caller;
  call.callerOffset = record.callerOffset;
  call.inIrq = record.inIrq;
  call.flags = entry === "seen" ? record.flags : null;
  return call;
}

/** Completes `call` from the record of its return. */
export function markReturned(call: WritableCall, record: TraceRecord, durationNs: number | null): void {
  call.exit = "returned";
  call.endCpu = record.cpu;
  call.endNs = record.timeNs;
  call.durationNs = durationNs;
  call.retval = record.retval;
}

/** Why a call ends without its return. */
export type MissingReturn = Exclude<Exit, "returned" | "untraced">;

const FINDINGS = { open: "leftOpen", lost: "lostReturns", elsewhere: "changedCpu" } as const;

export function markAbandoned(diagnostics: Diagnostics, call: WritableCall, exit: MissingReturn): void {
  if (call.exit !== "open") return;
  call.exit = exit;
  if (exit !== "exited") diagnostics.count(FINDINGS[exit], call.line);
}

/** Ends a call whose return was not read. */
export function abandon({ queue, diagnostics }: NesterContext, call: WritableCall, exit: MissingReturn): void {
  markAbandoned(diagnostics, call, exit);
  queue.leave(call);
}

/** The time from a call's entry to `record`, for inputs that have timestamps but no durations. */
export function timeSinceEntry(call: WritableCall, record: TraceRecord, diagnostics: Diagnostics): number | null {
  if (call.startNs === null || record.timeNs === null) return null;
  const ns = record.timeNs - call.startNs;
  if (ns >= 0 && Number.isSafeInteger(ns)) return ns;
  diagnostics.count("clockSteps", record.line);
  return null;
}

/** A frame for a function that the trace names only as the caller of `callee`. */
export function namedCaller(fn: Fn, callee: Pick<Call, "task" | "comm" | "cpu" | "line" | "inIrq">): WritableCall {
  const call = new WritableCall(callee.task, UNCOUNTED, "inferred");
  call.fn = fn;
  call.comm = callee.comm;
  call.cpu = callee.cpu;
  call.line = callee.line;
  call.inIrq = callee.inIrq;
  call.exit = "untraced";
  return call;
}
