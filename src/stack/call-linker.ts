import { type Call, CallStage, type Note, UNCOUNTED } from "../model/call.ts";
import { MAX_DEPTH } from "../model/limits.ts";
import type { Task } from "../model/task.ts";

/**
 * The last step of nesting. Calls arrive top-down by now, so this links each to the one around it, counts depths
 * that were not recorded, and works out self time and the split into running, off the CPU and interrupts.
 */
export class CallLinker extends CallStage {
  /** The line of the first call that nested too deep. Such calls are not passed on. */
  tooDeepLine: number | null = null;
  private readonly innermost: (Call | null)[] = [];

  override enter(call: Call): void {
    link(call, this.innermostOf(call.task));
    this.innermost[call.task.index] = call;
    if (this.fits(call)) this.next.enter(call);
  }

  override leave(call: Call): void {
    this.innermost[call.task.index] = call.outer;
    account(call);
    if (this.fits(call)) this.next.leave(call);
  }

  override leaf(call: Call): void {
    link(call, this.innermostOf(call.task));
    account(call);
    if (this.fits(call)) this.next.leaf(call);
  }

  override note(note: Note): void {
    const innermost = this.innermostOf(note.task);
    if (note.level === UNCOUNTED) note.level = innermost === null ? 0 : innermost.depth + 1;
    if (note.kind === "loss" && innermost !== null) innermost.partial = true;
    this.next.note(note);
  }

  private fits(call: Call): boolean {
    if (call.depth > MAX_DEPTH) this.tooDeepLine ??= call.line;
    return call.depth <= MAX_DEPTH;
  }

  private innermostOf({ index }: Task): Call | null {
    while (this.innermost.length <= index) this.innermost.push(null);
    return this.innermost[index] as Call | null;
  }
}

function link(call: Call, outer: Call | null): void {
  call.outer = outer;
  if (call.depth === UNCOUNTED) call.depth = outer === null ? 0 : outer.depth + 1;
  call.level = call.depth;
  const role = call.fn === null ? "plain" : call.fn.role;
  if (role === "interrupt" || outer?.inIrq === true) call.inIrq = true;
  if (role === "resumed" && outer !== null) outer.sleeps = true;
}

function account(call: Call): void {
  const { outer, durationNs, childNs } = call;
  // Truncated digits can make a parent look shorter than its children.
  if (durationNs !== null && !call.partial) call.selfNs = durationNs > childNs ? durationNs - childNs : 0;
  splitTime(call);
  if (outer !== null) addToOuter(call, outer);
}

function splitTime(call: Call): void {
  const { durationNs, selfNs, offCpuNs, irqNs } = call;
  if (durationNs !== null && call.inIrq) {
    call.irqNs = durationNs;
    call.offCpuNs = 0;
  } else if (durationNs === null || selfNs === null || offCpuNs === null || irqNs === null) {
    call.offCpuNs = call.irqNs = null;
  } else {
    const role = call.fn === null ? "plain" : call.fn.role;
    if (role === "scheduler" || (role === "sleeper" && call.childNs === 0)) call.sleeps = true;
    call.offCpuNs = Math.min(durationNs, call.sleeps ? offCpuNs + selfNs : offCpuNs);
    call.irqNs = Math.min(irqNs, durationNs - call.offCpuNs);
  }
}

function addToOuter(call: Call, outer: Call): void {
  outer.childNs += call.leastNs;
  // A frame that is only a name hides nothing, but a call without a time does.
  if (call.durationNs === null && call.entry !== "inferred") outer.partial = true;
  if (call.offCpuNs === null || call.irqNs === null || outer.offCpuNs === null || outer.irqNs === null) {
    outer.offCpuNs = outer.irqNs = null;
  } else {
    outer.offCpuNs += call.offCpuNs;
    outer.irqNs += call.irqNs;
  }
}
