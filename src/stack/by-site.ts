import { UNCOUNTED, WritableCall } from "../model/call.ts";
import { MAX_DEPTH, tooDeep } from "../model/limits.ts";
import { SYSCALL_SITE, type TraceRecord } from "../model/record.ts";
import { PerTask, type Task } from "../model/task.ts";
import { NON_REENTRANT_SITES } from "./event-pairs.ts";
import { abandon, markReturned, type Nester, type NesterContext, timeSinceEntry } from "./nester.ts";
import type { Step } from "./reorder-queue.ts";
import { WaitingReturns } from "./waiting-returns.ts";

interface Scope {
  readonly call: WritableCall | null;
  returns: WaitingReturns | null;
}

interface Frame extends Scope {
  readonly call: WritableCall;
  readonly site: string | null;
  /** A placeholder before the call, for a caller that is probed only on its return. */
  start: Step | null;
  /** A placeholder just after the entry, where the call ends if it turns out that nothing probes its return. */
  earlyEnd: Step | null;
}

interface SiteStack {
  readonly base: Scope;
  readonly frames: Frame[];
}

/** Nests records that have no depth. An entry pairs with the return of its site; a return alone names its caller. */
export class SiteNester implements Nester {
  private readonly context: NesterContext;
  private readonly stacks = new PerTask<SiteStack>(() => ({ base: { call: null, returns: null }, frames: [] }));
  private readonly active = new Set<Task>();
  private tasks = 0;
  private hasGivenUp = false;

  constructor(context: NesterContext) {
    this.context = context;
  }

  record(task: Task, record: TraceRecord): void {
    if (!this.active.has(task)) this.tasks++;
    this.active.add(task);
    const stack = this.stacks.get(task);
    const index = stack.frames.findLastIndex(({ site }) => site === record.site);
    const frame = stack.frames[index];
    if (record.kind === "probe-entry") {
      if (frame?.earlyEnd?.isPlaceholder && !this.returns(frame)) this.endEarly(stack, frame);
      else if (frame !== undefined && NON_REENTRANT_SITES.has(record.site)) this.unwind(stack, index, "lost");
      this.enter(task, stack, record);
    } else if (frame !== undefined && !isOtherSyscall(frame, record)) {
      this.unwind(stack, index + 1, "lost");
      this.leave(stack, frame, record);
    } else {
      if (frame !== undefined) this.unwind(stack, index, "lost");
      this.returnAlone(task, stack.frames.at(-1) ?? stack.base, record);
    }
  }

  pause(task: Task): void {
    const stack = this.stacks.peek(task);
    if (stack?.frames.length === 0 && stack.base.returns?.isEmpty !== false) this.forget(task);
  }

  close(task: Task, exit: "open" | "lost"): void {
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

  private returns({ site }: Frame): boolean {
    return this.context.kinds.returningSites.has(site);
  }

  private enter(task: Task, stack: SiteStack, record: TraceRecord): void {
    const { queue, kinds } = this.context;
    if (stack.frames.length > MAX_DEPTH) throw tooDeep(record.line);
    const call = new WritableCall(task, record, UNCOUNTED, "seen");
    const frame: Frame = { call, site: record.site, returns: null, start: null, earlyEnd: null };
    if (kinds.returnOnlySites.size > 0) frame.start = queue.reserve(() => this.settle(frame.start));
    queue.enter(call);
    if (!this.returns(frame)) {
      frame.earlyEnd = queue.reserve(() =>
        this.returns(frame) ? this.settle(frame.earlyEnd) : this.endEarly(stack, frame),
      );
    }
    stack.frames.push(frame);
  }

  private leave(stack: SiteStack, frame: Frame, record: TraceRecord): void {
    const { queue, diagnostics } = this.context;
    const { call, start } = frame;
    markReturned(call, record, timeSinceEntry(call, record, diagnostics));
    stack.frames.pop();
    this.settle(frame.earlyEnd);
    frame.returns?.settleAll(call.fn);
    queue.leave(call);
    if (start === null || !start.isPlaceholder) return;
    if (record.caller !== null) this.wait(stack.frames.at(-1) ?? stack.base, call, record, start, false);
    this.settle(start);
  }

  private returnAlone(task: Task, scope: Scope, record: TraceRecord): void {
    const { queue, kinds, diagnostics } = this.context;
    const hasEntryProbe = kinds.enteredSites.has(record.site);
    const call = new WritableCall(task, record, UNCOUNTED, hasEntryProbe ? "lost" : "untraced");
    call.partial = hasEntryProbe;
    if (hasEntryProbe) diagnostics.count("orphanReturns", record.line);
    markReturned(call, record, record.durationNs);
    const start = scope.returns?.adopt(record) ?? queue.reserve(() => {});
    queue.settle(start);
    queue.insert(start, "enter", call);
    queue.leave(call);
    if (record.caller !== null) this.wait(scope, call, record, start, !hasEntryProbe);
  }

  /** Called just after the queue has taken the end of `call`, which begins right after `before`. */
  private wait(scope: Scope, call: WritableCall, { caller }: TraceRecord, before: Step, showsCaller: boolean): void {
    const { queue } = this.context;
    const end = queue.last ?? before;
    scope.returns ??= new WaitingReturns(this.context);
    const start = queue.reserve((full) => {
      if (full || !this.giveUpLoneTree(scope)) scope.returns?.giveUpOldest(scope.call?.fn ?? null, full);
      this.hasGivenUp = true;
    }, before);
    scope.returns.add({ call, caller, showsCaller, start, end });
  }

  private giveUpLoneTree({ call, returns }: Scope): boolean {
    return this.tasks === 1 && !this.hasGivenUp && call === null && returns?.giveUpLoneTree() === true;
  }

  /** Only the entry of this function is probed, so nothing is known to be inside it. */
  private endEarly({ frames }: SiteStack, frame: Frame): void {
    frames.splice(frames.lastIndexOf(frame), 1);
    frame.call.exit = "untraced";
    if (frame.earlyEnd !== null) this.context.queue.insert(frame.earlyEnd, "leave", frame.call);
    this.dissolve(frame);
  }

  private unwind(stack: SiteStack, depth: number, exit: "open" | "lost"): void {
    for (const frame of stack.frames.slice(depth).reverse()) {
      if (frame.earlyEnd?.isPlaceholder && !this.returns(frame)) {
        this.endEarly(stack, frame);
        continue;
      }
      stack.frames.pop();
      this.dissolve(frame);
      abandon(this.context, frame.call, exit);
    }
  }

  private dissolve({ start, earlyEnd, returns, call }: Frame): void {
    this.settle(start);
    this.settle(earlyEnd);
    returns?.settleAll(call.fn);
  }

  private settle(placeholder: Step | null): void {
    if (placeholder !== null) this.context.queue.settle(placeholder);
  }
}

/** All system calls share a site, as rt_sigreturn leaves under no number. One that leaves under another is not the same. */
function isOtherSyscall({ site, call }: Frame, { fn }: TraceRecord): boolean {
  return site === SYSCALL_SITE && fn !== null && fn !== call.fn && !call.fn?.name.startsWith("sys_execve");
}
