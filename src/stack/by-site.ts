import { UNCOUNTED, type WritableCall } from "../model/call.ts";
import { MAX_DEPTH, tooDeep } from "../model/limits.ts";
import { SYSCALL_SITE, type TraceRecord } from "../model/record.ts";
import { labelOf } from "../model/symbols.ts";
import { PerTask, type Task } from "../model/task.ts";
import { NON_REENTRANT_SITES, SLICE_SITE } from "./event-pairs.ts";
import type { MissingReturn } from "./nester.ts";
import {
  abandon,
  callFrom,
  markAbandoned,
  markReturned,
  type Nester,
  type NesterContext,
  timeSinceEntry,
} from "./nester.ts";
import type { Placeholder, Step } from "./step-store.ts";
import { WaitingReturns } from "./waiting-returns.ts";

interface Scope {
  readonly call: WritableCall | null;
  returns: WaitingReturns | null;
}

interface ProbeFrame extends Scope {
  readonly call: WritableCall;
  readonly site: string | null;
  /** A placeholder before the call, for a caller that is probed only on its return. */
  start: Placeholder | null;
  /** A placeholder just after the entry, where the call ends if it turns out that nothing probes its return. */
  earlyEnd: Placeholder | null;
  /** The places at which the call may have ended, the earliest first. */
  reentries: readonly Reentry[];
}

/**
 * A site was entered while an earlier call of it was open. That is recursion, unless the kernel missed the earlier
 * call's return, as it does when a return probe runs out of instances. Only a return of the earlier call can tell.
 */
interface Reentry {
  /** The earlier call, and those that were open inside it. */
  readonly frames: readonly ProbeFrame[];
  /** Where `frames` end if the return was missed. `last` is the latest step that has been put there. */
  readonly placeholder: Placeholder;
  last: Step;
}

/** Past this depth, the oldest return that may have been missed is taken to have been. */
const MAX_DOUBTFUL_DEPTH = 512;

const NO_REENTRIES: readonly Reentry[] = [];

const firstReentry = ({ reentries }: ProbeFrame): Reentry | undefined =>
  reentries.find(({ placeholder }) => placeholder.isWaiting);

interface SiteStack {
  readonly base: Scope;
  readonly frames: ProbeFrame[];
  /** By site, when the calls began that were passed on as entries alone. One may yet return. */
  earlyStarts: Map<string | null, number | null> | null;
}

function innermostAt(site: string | null, { frames }: SiteStack): number {
  let index = frames.length - 1;
  while (index >= 0 && (frames[index] as ProbeFrame).site !== site) index--;
  return index;
}

const innermostScope = ({ frames, base }: SiteStack): Scope =>
  frames.length === 0 ? base : (frames[frames.length - 1] as ProbeFrame);

/** Nests records that have no depth. An entry pairs with the return of its site; a return alone names its caller. */
export class SiteNester implements Nester {
  private readonly stacks = new PerTask<SiteStack>((task) => {
    this.tasks++;
    this.active.add(task);
    return { base: { call: null, returns: null }, frames: [], earlyStarts: null };
  });
  private readonly active = new Set<Task>();
  /** The sites that have returned to a caller other than themselves, and those that have proved to be recursive. */
  private readonly calledFromOutside = new Set<string | null>();
  private readonly recursive = new Set<string | null>();
  private readonly missed = new Set<string | null>();
  private tasks = 0;
  private hasGivenUp = false;

  constructor(private readonly context: NesterContext) {}

  record(task: Task, record: TraceRecord): void {
    const stack = this.stacks.get(task);
    const index = innermostAt(record.site, stack);
    const frame = index < 0 ? undefined : stack.frames[index];
    if (record.kind === "probe-entry") {
      if (frame !== undefined) this.reenter(stack, frame, index);
      this.enter(task, stack, record);
    } else if (frame !== undefined && !isOtherSyscall(frame, record)) {
      if (index + 1 < stack.frames.length) this.unwind(stack, index + 1, "lost");
      this.leave(stack, frame, record);
    } else {
      if (frame !== undefined) this.unwind(stack, index, "lost");
      this.returnAlone(task, stack, record);
    }
  }

  leftCpu(task: Task): void {
    const stack = this.stacks.peek(task);
    if (stack?.frames.length === 0 && !stack.earlyStarts?.size && stack.base.returns?.isEmpty !== false)
      this.forget(task);
  }

  close(task: Task, exit: MissingReturn): void {
    const stack = this.stacks.peek(task);
    if (stack === undefined) return;
    this.unwind(stack, 0, exit);
    if (exit === "lost" || !this.giveUpLoneTree(stack.base)) stack.base.returns?.settleAll(null);
    this.forget(task);
  }

  tasksInCalls(): Task[] {
    return [...this.active];
  }

  private forget(task: Task): void {
    this.stacks.delete(task);
    this.active.delete(task);
  }

  private returns({ site }: ProbeFrame): boolean {
    return this.context.kinds.returningSites.has(site);
  }

  private reenter(stack: SiteStack, earlier: ProbeFrame, index: number): void {
    const { site, call } = earlier;
    if (earlier.earlyEnd?.isWaiting && !this.returns(earlier)) {
      this.context.kinds.entryOnlySites.add(site);
      this.endEarly(stack, earlier);
    } else if (NON_REENTRANT_SITES.has(site)) {
      this.unwind(stack, index, "lost");
    } else if (site !== SLICE_SITE && firstReentry(earlier) === undefined) {
      const frames = stack.frames.slice(index);
      for (const frame of frames) frame.returns?.settleAll(frame.call.fn);
      const placeholder = this.context.queue.reserve(call.task, () => this.decide(stack, reentry), "outcome");
      const reentry = { frames, placeholder, last: placeholder.step };
      for (const frame of frames)
        frame.reentries = [...frame.reentries.filter((old) => old.placeholder.isWaiting), reentry];
    }
    const oldest = stack.frames.length > MAX_DOUBTFUL_DEPTH ? stack.frames.find(firstReentry) : undefined;
    const reentry = oldest && firstReentry(oldest);
    if (reentry !== undefined) this.decide(stack, reentry);
  }

  /** Stops waiting for the earlier call's return. */
  private decide(stack: SiteStack, reentry: Reentry): void {
    if (this.wasMissed(reentry)) {
      for (const frame of reentry.frames.toReversed())
        if (stack.frames.includes(frame)) this.endAtReentry(stack, frame);
    }
    this.context.queue.settle(reentry.placeholder);
  }

  private wasMissed({ frames: [earlier] }: Reentry): boolean {
    return earlier !== undefined && this.calledFromOutside.has(earlier.site) && !this.recursive.has(earlier.site);
  }

  private endAtReentry(stack: SiteStack, frame: ProbeFrame): void {
    const reentry = firstReentry(frame);
    if (frame.earlyEnd?.isWaiting && !this.returns(frame)) {
      this.endEarly(stack, frame);
    } else if (reentry !== undefined) {
      stack.frames.splice(stack.frames.lastIndexOf(frame), 1);
      this.dissolve(frame);
      this.missed.add(frame.site);
      markAbandoned(this.context.diagnostics, frame.call, "lost");
      reentry.last = this.context.queue.insert(reentry.last, "leave", frame.call);
    }
    if (reentry?.frames[0] === frame) this.context.queue.settle(reentry.placeholder);
  }

  /** The frame was still running at each of its reentries. */
  private confirm(frame: ProbeFrame): void {
    for (const { frames, placeholder } of frame.reentries) {
      if (frames[0] === frame && placeholder.isWaiting && frame.call.exit === "returned")
        this.recursive.add(frame.site);
      this.context.queue.settle(placeholder);
    }
  }

  private enter(task: Task, stack: SiteStack, record: TraceRecord): void {
    const { queue, kinds } = this.context;
    if (stack.frames.length > MAX_DEPTH) throw tooDeep(record.line);
    const call = callFrom(task, record, UNCOUNTED, "seen");
    const frame: ProbeFrame = {
      call,
      site: record.site,
      returns: null,
      start: null,
      earlyEnd: null,
      reentries: NO_REENTRIES,
    };
    call.offCpuNs = 0;
    stack.earlyStarts?.delete(record.site);
    if (kinds.returnOnlySites.size > 0) frame.start = queue.reserve(task, () => this.context.queue.settle(frame.start));
    queue.enter(call);
    if (!this.returns(frame)) {
      frame.earlyEnd = queue.reserve(
        task,
        (full) => this.stopAwaitingReturn(stack, frame, full),
        kinds.entryOnlySites.has(record.site) ? "place" : "outcome",
      );
    }
    stack.frames.push(frame);
  }

  private stopAwaitingReturn(stack: SiteStack, frame: ProbeFrame, full: boolean): void {
    if (this.returns(frame)) {
      this.context.queue.settle(frame.earlyEnd);
      return;
    }
    if (!full && !this.context.kinds.entryOnlySites.has(frame.site)) {
      stack.earlyStarts ??= new Map();
      stack.earlyStarts.set(frame.site, frame.call.startNs);
    }
    this.endEarly(stack, frame);
  }

  private leave(stack: SiteStack, frame: ProbeFrame, record: TraceRecord): void {
    const { queue, diagnostics } = this.context;
    const { call, start } = frame;
    markReturned(call, record, timeSinceEntry(call, record, diagnostics));
    stack.frames.pop();
    this.confirm(frame);
    const outer = stack.frames.length === 0 ? undefined : stack.frames[stack.frames.length - 1];
    if (outer !== undefined && record.caller !== null && record.caller.name === outer.call.fn?.name)
      this.confirm(outer);
    else this.calledFromOutside.add(frame.site);
    this.context.queue.settle(frame.earlyEnd);
    frame.returns?.settleAll(call.fn);
    queue.leave(call);
    if (start === null || !start.isWaiting) return;
    queue.settle(start);
    if (record.caller !== null) this.wait(innermostScope(stack), call, record, start.step, false);
  }

  private returnAlone(task: Task, stack: SiteStack, record: TraceRecord): void {
    const { queue, kinds, diagnostics } = this.context;
    const scope = innermostScope(stack);
    const hasEntryProbe = kinds.enteredSites.size > 0 && kinds.enteredSites.has(record.site);
    const call = callFrom(task, record, UNCOUNTED, hasEntryProbe ? "lost" : "untraced");
    call.partial = hasEntryProbe;
    call.startNs = stack.earlyStarts?.get(record.site) ?? null;
    if (stack.earlyStarts?.delete(record.site)) call.entry = "untraced";
    else if (hasEntryProbe) diagnostics.count("orphanReturns", record.line);
    markReturned(call, record, record.durationNs ?? timeSinceEntry(call, record, diagnostics));
    const beforeChildren = scope.returns?.adopt(record) ?? null;
    const start = beforeChildren ?? scope.returns?.nextStart() ?? queue.mark(task);
    if (beforeChildren === null) {
      queue.leaf(call);
    } else {
      queue.insert(start, "enter", call);
      queue.leave(call);
    }
    if (record.caller !== null) this.wait(scope, call, record, start, !hasEntryProbe);
  }

  /** Lets `call` wait for its caller's return. The queue has just taken its end, and it begins right after `start`. */
  private wait(scope: Scope, call: WritableCall, { caller }: TraceRecord, start: Step, showsCaller: boolean): void {
    scope.returns ??= new WaitingReturns(this.context, call.task, (isFull) => {
      if (isFull || !this.giveUpLoneTree(scope)) scope.returns?.giveUpOldest(scope.call?.fn ?? null, isFull);
      this.hasGivenUp = true;
    });
    scope.returns.add(call, caller, showsCaller, start);
  }

  private giveUpLoneTree({ call, returns }: Scope): boolean {
    return this.tasks === 1 && !this.hasGivenUp && call === null && returns?.giveUpLoneTree() === true;
  }

  /** Only the entry of this function is probed, so nothing is known to be inside it. */
  private endEarly({ frames }: SiteStack, frame: ProbeFrame): void {
    frames.splice(frames.lastIndexOf(frame), 1);
    frame.call.exit = "untraced";
    if (frame.earlyEnd !== null) this.context.queue.insert(frame.earlyEnd.step, "leave", frame.call);
    this.dissolve(frame);
  }

  private unwind(stack: SiteStack, depth: number, exit: MissingReturn): void {
    for (const frame of stack.frames.slice(depth).reverse()) {
      const reentry = firstReentry(frame);
      if ((frame.earlyEnd?.isWaiting && !this.returns(frame)) || (reentry && this.wasMissed(reentry))) {
        this.endAtReentry(stack, frame);
        continue;
      }
      if (exit === "open" && this.missed.has(frame.site)) {
        this.context.diagnostics.notice("missedReturns", labelOf(frame.call.fn));
      }
      stack.frames.pop();
      this.confirm(frame);
      this.dissolve(frame);
      abandon(this.context, frame.call, exit);
    }
  }

  private dissolve({ start, earlyEnd, returns, call }: ProbeFrame): void {
    this.context.queue.settle(start);
    this.context.queue.settle(earlyEnd);
    returns?.settleAll(call.fn);
  }
}

/** All system calls share a site, as rt_sigreturn leaves under no number. One that leaves under another is not the same. */
function isOtherSyscall({ site, call }: ProbeFrame, { fn }: TraceRecord): boolean {
  return site === SYSCALL_SITE && fn !== null && fn !== call.fn && !call.fn?.name.startsWith("sys_execve");
}
