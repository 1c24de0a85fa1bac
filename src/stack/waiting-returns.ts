import { UNCOUNTED, type WritableCall } from "../model/call.ts";
import { remarkAt } from "../model/note.ts";
import type { TraceRecord } from "../model/record.ts";
import { type Fn, TAIL_CALLER } from "../model/symbols.ts";
import { type NesterContext, namedCaller } from "./nester.ts";
import type { Step } from "./reorder-queue.ts";

/** How far past a function's address a return address may lie and still be taken to be in it. */
const MAX_FUNCTION_BYTES = 4096n;

/** A finished call, with all beneath it, whose caller may yet return. */
export interface Tree {
  readonly call: WritableCall;
  readonly caller: Fn | null;
  /** Whether to draw a frame for a caller that never returns. Calls that have their entries do without. */
  readonly showsCaller: boolean;
  /** A placeholder just before the call. `end` is its last step. */
  readonly start: Step;
  readonly end: Step;
}

interface Link extends Tree {
  /** The durations of all earlier links. */
  readonly earlierNs: number;
  previous: Link | null;
  next: Link | null;
  previousOfCaller: Link | null;
  waiting: boolean;
}

/** The calls inside one frame that have returned, in order. Each is linked and unlinked once, so the time is linear. */
export class WaitingReturns {
  private first: Link | null = null;
  private last: Link | null = null;
  private readonly latestByCaller = new Map<string | undefined, Link>();
  private totalNs = 0;
  /** The callers of the calls that the full queue has let go. */
  private readonly flushedCallers = new Set<Fn | null>();

  constructor(private readonly context: NesterContext) {}

  get isEmpty(): boolean {
    return this.first === null;
  }

  add({ call, caller, showsCaller, start, end }: Tree): void {
    const link: Link = {
      call,
      caller,
      showsCaller,
      start,
      end,
      earlierNs: this.totalNs,
      previous: this.last,
      next: null,
      previousOfCaller: this.latestByCaller.get(caller?.name) ?? null,
      waiting: true,
    };
    if (this.last === null) this.first = link;
    else this.last.next = link;
    this.last = link;
    this.latestByCaller.set(caller?.name, link);
    this.totalNs += call.durationNs ?? 0;
  }

  /**
   * Takes out the children of the function that returns in `record`, and all that lies between them, such as an
   * interrupt. Gives the step before the first. Durations, where there are any, keep a recursive call from taking
   * the children of its outer self.
   */
  adopt(record: TraceRecord): Step | null {
    if (record.fn !== null && this.flushedCallers.has(record.fn)) this.context.onLateReturn();
    let first = this.last !== null && this.isUnnamedChild(this.last, record) ? this.last : null;
    let link = record.fn === null ? null : this.latestByCaller.get(record.fn.name);
    for (; link?.waiting; link = link.previousOfCaller) {
      if (record.durationNs !== null && this.totalNs - link.earlierNs > record.durationNs) break;
      first = link;
    }
    if (first === null) return null;
    this.settleFrom(first, record.fn);
    return first.start;
  }

  /** Lets all waiting calls go, as the frame around them, a call of `owner`, has ended. */
  settleAll(owner: Fn | null): void {
    if (this.first !== null) this.settleFrom(this.first, owner);
  }

  /** Lets the oldest waiting call go, with its neighbours that have the same caller. */
  giveUpOldest(owner: Fn | null, full: boolean): void {
    const { first } = this;
    if (first === null) return;
    const rest = this.settleGroup(first, owner);
    for (let link: Link | null = first; link !== null && link !== rest; ) {
      if (full) this.flushedCallers.add(link.caller);
      if (full && link.showsCaller) this.context.diagnostics.count("flushed", 0);
      if (this.latestByCaller.get(link.caller?.name) === link) this.latestByCaller.delete(link.caller?.name);
      const next: Link | null = link.next;
      link.previous = link.next = link.previousOfCaller = null;
      link = next;
    }
    this.first = rest;
    if (rest === null) this.last = null;
    else rest.previous = null;
  }

  /** A trace that is one tree needs no frame around it, only a line that says where it was called from. */
  giveUpLoneTree(): boolean {
    const { first } = this;
    if (first === null || first !== this.last || !this.needsFrame(first, null)) return false;
    const note = remarkAt(first.call, { kind: "calledFrom", caller: first.caller });
    this.context.queue.insertNote(first.start, { note, depth: UNCOUNTED });
    this.settleFrom(first, first.caller);
    return true;
  }

  /** A tail call names no caller, and trace-cmd's text gives only a return address. */
  private isUnnamedChild({ caller, call }: Link, { siteAddress, fn }: TraceRecord): boolean {
    if (caller?.name === TAIL_CALLER) return true;
    if (caller === null || caller.address === null || siteAddress === null || call.fn === fn) return false;
    const offset = caller.address - siteAddress;
    return offset > 0n && offset < MAX_FUNCTION_BYTES;
  }

  private needsFrame({ caller, showsCaller }: Link, owner: Fn | null): boolean {
    if (!showsCaller || caller === null) return false;
    return caller.name !== owner?.name && caller.name !== TAIL_CALLER && caller.address === null;
  }

  private settleFrom(first: Link, owner: Fn | null): void {
    for (let link: Link | null = first; link !== null; ) link = this.settleGroup(link, owner);
    const kept = first.previous;
    for (let link = this.last; link !== null && link !== kept; link = link.previous) {
      if (link.previousOfCaller?.waiting) this.latestByCaller.set(link.caller?.name, link.previousOfCaller);
      else this.latestByCaller.delete(link.caller?.name);
    }
    this.totalNs = first.earlierNs;
    this.last = kept;
    if (kept === null) this.first = null;
    else kept.next = null;
  }

  /** Settles `first` and those after it that share its caller's frame. Gives the next one. */
  private settleGroup(first: Link, owner: Fn | null): Link | null {
    const { queue } = this.context;
    const caller = this.needsFrame(first, owner) ? first.caller : null;
    let last = first;
    for (;;) {
      last.waiting = false;
      queue.settle(last.start);
      if (caller === null || last.next?.caller !== caller) break;
      last = last.next;
    }
    if (caller !== null) {
      const call = namedCaller(caller, first.call);
      queue.insert(first.start, "enter", call);
      queue.insert(last.end, "leave", call);
    }
    return last.next;
  }
}
