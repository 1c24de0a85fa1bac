import type { Call } from "../model/call.ts";
import { depthAfter, depthBefore, isDiscontinuity, isGraphRecord, type TraceRecord } from "../model/record.ts";
import type { Task } from "../model/task.ts";

const LOOKAHEAD_RECORDS = 4096;
/** By how much a duration may disagree with the timestamps around it, or with its children, and still be true. */
const SLACK_NS = 100_000;
/** Timestamps choose between two stacks only where they miss the durations of one by this many times as much. */
const CLEAR_LEAD = 10;
const CLOCK_GRAIN_NS = 1000;

/** A task whose open calls the lines on another CPU may be going on with. */
export interface OpenStack {
  readonly task: Task;
  /** By depth, and null where no entry was read. */
  readonly calls: readonly (Call | null)[];
  readonly isInScheduler: boolean;
  /** Its calls may have ended unseen. So it is never chosen, but it still keeps another from being the only fit. */
  readonly mayBeStale: boolean;
}

interface Candidate extends OpenStack {
  /** More than its depth speaks for it. */
  isSupported: boolean;
  /** The task has had a line of its own since the search began. */
  hasOwnLine: boolean;
  /** That line goes on with its stack, so it has hardly moved. */
  goesOnInPlace: boolean;
  /** The most by which a closing line's duration has missed the time since its call's entry. Null without timestamps. */
  errorNs: number | null;
}

/**
 * Reads ahead from a line that begins on a CPU in the middle of a call, and finds which of the open stacks of that depth
 * it goes on with.
 */
export class StackMatch {
  /** How many records it has taken, of any CPU. */
  records = 0;
  isComplete = false;
  private candidates: Candidate[];
  /** The depth that the lines on the new CPU have reached. */
  private depth: number;
  /** How many of the calls that were open at the start those lines have not closed. */
  private stillOpen: number;
  private hasMatchedName = false;
  /** Another CPU has had a line that may go on with the one being followed. */
  private mayHaveLeft = false;
  private readonly depthOnCpu = new Map<number | null, number>();

  /** `depthOfOwner` gives the depth that the task of a record had when the search began. */
  constructor(
    private readonly first: TraceRecord,
    stacks: readonly OpenStack[],
    /** A CPU may change its task unseen, so the lines after its next sleep prove nothing. */
    private readonly lacksBanners: boolean,
    private readonly depthOfOwner: (record: TraceRecord) => number,
  ) {
    this.depth = this.stillOpen = depthBefore(first);
    this.candidates = stacks.map((stack) => ({
      ...stack,
      isSupported: stack.isInScheduler || isResumption(first),
      hasOwnLine: false,
      goesOnInPlace: false,
      errorNs: null,
    }));
  }

  /** The stacks that fit and that nothing tells apart. */
  get fits(): OpenStack[] {
    const fits = this.candidates.filter(
      ({ isSupported, goesOnInPlace, errorNs }) =>
        isSupported && (!goesOnInPlace || (errorNs !== null && errorNs <= CLEAR_LEAD * CLOCK_GRAIN_NS)),
    );
    const errors = fits.flatMap(({ errorNs }) => errorNs ?? []);
    if (errors.length < fits.length) return fits;
    const boundNs = CLEAR_LEAD * Math.max(CLOCK_GRAIN_NS, Math.min(...errors));
    return fits.filter((_, index) => (errors[index] as number) <= boundNs);
  }

  /** Takes the next record, beginning with `first`. */
  add(record: TraceRecord): void {
    const isOnSameCpu = record.cpu === this.first.cpu;
    if (isDiscontinuity(record) || (record.kind === "switch" && isOnSameCpu)) this.isComplete = true;
    else if (isGraphRecord(record) && isOnSameCpu) this.follow(record);
    else if (isGraphRecord(record) && !this.mayHaveLeft) this.watchOtherCpu(record);
    const isProven = this.stillOpen === 0 && this.hasMatchedName && this.candidates.length === 1;
    if (++this.records === LOOKAHEAD_RECORDS || this.candidates.length === 0 || isProven) this.isComplete = true;
  }

  private follow(record: TraceRecord): void {
    const mayBeOtherTask = (this.lacksBanners || this.mayHaveLeft) && this.records > 0 && isResumption(record);
    if (record.pid !== this.first.pid || depthBefore(record) !== this.depth || mayBeOtherTask) {
      this.isComplete = true;
      return;
    }
    this.depth = depthAfter(record);
    if (this.depth >= this.stillOpen) return;
    this.stillOpen = this.depth;
    this.candidates = this.candidates.filter((candidate) => this.canClose(candidate, record));
  }

  private canClose(candidate: Candidate, { depth, fn, durationNs, timeNs }: TraceRecord): boolean {
    const call = candidate.calls[depth] ?? null;
    if (call === null) return true;
    if (fn !== null && call.fn !== null) {
      if (fn.name !== call.fn.name) return false;
      candidate.isSupported = this.hasMatchedName = true;
    }
    if (durationNs === null) return true;
    if (call.childNs > durationNs + SLACK_NS) return false;
    if (call.startNs === null || timeNs === null) return true;
    // With the sleep-time option off, a true duration is shorter than this span. It is never longer.
    const spanNs = timeNs - call.startNs;
    candidate.errorNs = Math.max(candidate.errorNs ?? 0, Math.abs(spanNs - durationNs));
    return durationNs <= spanNs + SLACK_NS;
  }

  private watchOtherCpu(record: TraceRecord): void {
    const before = depthBefore(record);
    const isJump = before !== (this.depthOnCpu.get(record.cpu) ?? this.depthOfOwner(record));
    this.depthOnCpu.set(record.cpu, depthAfter(record));
    const owner = this.candidates.find(
      ({ task, hasOwnLine }) =>
        !hasOwnLine && task.pid === record.pid && (task.pid !== null || task.cpu === record.cpu),
    );
    // The task that is being followed can have moved once more, also back to where it came from.
    const hasEnteredCall = this.depth > this.stillOpen;
    const mayHaveMovedOn = isJump ? hasEnteredCall || isResumption(record) || before === 0 : hasEnteredCall && owner;
    if (before === this.depth && mayHaveMovedOn) this.mayHaveLeft = true;
    else if (owner !== undefined) [owner.hasOwnLine, owner.goesOnInPlace] = [true, owner.calls.length === before];
  }
}

/** The first function that a task calls when it is back on a CPU. */
export const isResumption = ({ kind, fn }: TraceRecord): boolean => kind !== "exit" && fn?.role === "resumed";
