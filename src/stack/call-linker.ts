import { UNCOUNTED, type WritableCall } from "../model/call.ts";
import type { CallSink } from "../model/call-sink.ts";
import { MAX_DEPTH } from "../model/limits.ts";
import { isLoss, type Note } from "../model/note.ts";
import type { Task } from "../model/task.ts";

export interface NoteAtDepth {
  readonly note: Note;
  readonly depth: number;
}

/**
 * The last step of nesting. Calls arrive top-down by now, so this links each to the one around it, counts depths
 * that were not recorded, and works out self time and the split into running, off the CPU and interrupts.
 */
export class CallLinker {
  /** The line of the first call that nested too deep. Such calls are not passed on. */
  tooDeepLine: number | null = null;
  private readonly innermost: (WritableCall | null)[] = [];
  private readonly next: CallSink;

  constructor(next: CallSink) {
    this.next = next;
  }

  enter(call: WritableCall): void {
    link(call, this.innermostOf(call.task));
    this.innermost[call.task.index] = call;
    if (this.fits(call)) this.next.enter(call, call.depth);
  }

  leave(call: WritableCall): void {
    this.innermost[call.task.index] = call.outer;
    account(call);
    if (this.fits(call)) this.next.leave(call, call.depth);
  }

  leaf(call: WritableCall): void {
    link(call, this.innermostOf(call.task));
    account(call);
    if (this.fits(call)) this.next.leaf(call, call.depth);
  }

  note({ note, depth }: NoteAtDepth): void {
    const innermost = this.innermostOf(note.task);
    if (isLoss(note) && innermost !== null) innermost.partial = true;
    this.next.note(note, depth === UNCOUNTED ? (innermost?.depth ?? -1) + 1 : depth);
  }

  pause(task: Task): void {
    this.next.pause(task);
  }

  flush(): void {
    this.next.flush();
  }

  finish(): void {
    this.next.finish();
  }

  private fits(call: WritableCall): boolean {
    if (call.depth > MAX_DEPTH) this.tooDeepLine ??= call.line;
    return call.depth <= MAX_DEPTH;
  }

  private innermostOf({ index }: Task): WritableCall | null {
    while (this.innermost.length <= index) this.innermost.push(null);
    return this.innermost[index] as WritableCall | null;
  }
}

function link(call: WritableCall, outer: WritableCall | null): void {
  call.outer = outer;
  if (call.depth === UNCOUNTED) call.depth = outer === null ? 0 : outer.depth + 1;
  const role = call.fn === null ? "plain" : call.fn.role;
  if (role === "interrupt" || outer?.inIrq === true) call.inIrq = true;
  if (role === "resumed" && outer !== null) outer.sleeps = true;
}

function account(call: WritableCall): void {
  const { outer, durationNs, childNs } = call;
  // Truncated digits can make a parent look shorter than its children.
  if (durationNs !== null && !call.partial) call.selfNs = durationNs > childNs ? durationNs - childNs : 0;
  splitTime(call);
  if (outer !== null) addToOuter(call, outer);
}

function splitTime(call: WritableCall): void {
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

function addToOuter(call: WritableCall, outer: WritableCall): void {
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
