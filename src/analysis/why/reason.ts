import type { Wait, Waker } from "../../model/wait.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import type { SomeFacts } from "./part.ts";

export interface Span {
  readonly fromNs: number;
  readonly toNs: number;
}

/** What the records prove about a span of one task's time. */
export interface Reason extends Span {
  readonly facts: SomeFacts;
  /** What explains it further: all that the task in `facts` did meanwhile, or only where that ran, or finer reasons. */
  readonly next?: "account" | "samples" | readonly Reason[];
  /** A work item or a disk request waited until then before it began. */
  readonly begunNs?: number | null;
}

/** The end of a sleep, and the part of that sleep that is being explained. */
export interface Sleep extends Span {
  readonly wait: Wait;
  readonly waker: Waker;
  readonly evidence: WaitEvidence;
}

/** A wakeup follows the event that caused it within this time. */
export const PROMPT_NS = 1_000_000;

export const throughout = ({ fromNs, toNs }: Span, facts: SomeFacts): Reason[] => [{ fromNs, toNs, facts }];

/** The span is handed on to the task in `facts`, which is known by the name `comm` in a record at the span's end. */
export function handedOn(
  { evidence }: Pick<Sleep, "evidence">,
  fromNs: number,
  toNs: number,
  facts: SomeFacts & { readonly pid: number | null; readonly comm: string | null },
): Reason {
  const { kind, pid, what = null, until = null, inferred = false } = facts;
  const comm = evidence.nameOf(pid, facts.comm, toNs);
  return { fromNs, toNs, facts: { kind, pid, comm, what, until, inferred }, next: "account" };
}
