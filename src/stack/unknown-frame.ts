import type { Codec } from "../base/packer.ts";
import { PagedList } from "../base/pager.ts";
import type { WritableCall } from "../model/call.ts";
import type { Task } from "../model/task.ts";
import { TRUNCATION_NS } from "./call-linker.ts";
import type { NesterContext } from "./nester.ts";
import type { Placeholder, Step } from "./step-store.ts";
import { NO_STEP } from "./step-store.ts";

type EndedCall = Pick<WritableCall, "task" | "fn" | "inIrq" | "durationNs">;

interface Child {
  readonly end: Step;
  readonly ns: number;
}

const CHILDREN: Codec<Child> = {
  pack(out, { end, ns }) {
    out.number(end);
    out.number(ns);
  },
  unpack: (from) => ({ end: from.number(), ns: from.number() }),
};

/** A level of a stack whose entry was not read, although deeper calls were. They wait for its return to name it. */
export class UnknownFrame {
  /** A call that was entered at this level just after an interrupt had run one level deeper. */
  interruptedCall: WritableCall | null = null;
  private interruptedEntry = NO_STEP;
  private readonly placeholder: Placeholder;
  private readonly children: PagedList<Child>;
  private beginsWithInterrupt = false;
  /** How many of the children come before the interrupts at the end. */
  private beforeInterrupts = 0;
  private hadChildren = false;
  private wasFlushed = false;

  constructor(
    private readonly context: NesterContext,
    task: Task,
  ) {
    this.children = new PagedList(context.pager, CHILDREN);
    this.placeholder = context.queue.reserve(
      task,
      (full) => {
        this.wasFlushed = full;
        if (full && this.interruptedCall === null && this.children.length > 0)
          context.diagnostics.count("flushed", 0, this.children.length);
        this.dismiss();
      },
      "place",
    );
  }

  /**
   * An interrupt can land between the kernel's change of a task's depth and its writing of the record. The handler
   * then stands one level too deep, just before the open or just after the close of the call that it interrupted.
   */
  get holdsStrayInterrupt(): boolean {
    return this.interruptedCall === null && this.beginsWithInterrupt;
  }

  /** Notes a call directly beneath this level. The queue must just have taken its end. */
  addChild(child: EndedCall): void {
    this.hadChildren = true;
    const end = this.context.queue.lastOf(child.task);
    if (!this.placeholder.isWaiting || end === NO_STEP) return;
    const index = this.children.push({ end, ns: child.durationNs ?? 0 });
    if (!child.inIrq && child.fn?.role !== "interrupt") this.beforeInterrupts = index + 1;
    else if (index === 0) this.beginsWithInterrupt = true;
  }

  /** Notes the call that a stray interrupt may have hit. The queue must just have taken its entry. */
  setInterruptedCall(call: WritableCall): void {
    this.interruptedCall = call;
    this.interruptedEntry = this.context.queue.lastOf(call.task);
  }

  /** The stray interrupt belongs to the interruptedCall if that has returned after long enough to have held it. */
  settleInterruptedCall(): void {
    const durationNs = this.interruptedCall?.durationNs ?? null;
    if (
      this.placeholder.isWaiting &&
      this.interruptedEntry !== NO_STEP &&
      durationNs !== null &&
      this.firstChildWithin(durationNs) === 0
    ) {
      this.context.queue.takeBack(this.interruptedEntry);
      this.context.queue.insert(this.placeholder.step, "enter", this.interruptedCall as WritableCall);
    }
    this.dismiss();
  }

  /** Opens `call`, which has just returned from this level, before as many of the waiting calls as fit into `durationNs`. */
  adoptInto(call: WritableCall, durationNs: number | null): void {
    const { queue } = this.context;
    if (this.placeholder.isWaiting) {
      const first = durationNs === null ? 0 : this.firstChildOf(durationNs);
      queue.insert(first === 0 ? this.placeholder.step : this.children.get(first - 1).end, "enter", call);
    } else {
      if (this.wasFlushed && this.hadChildren) this.context.onLateReturn();
      call.partial ||= this.hadChildren;
      queue.enter(call);
    }
    this.dismiss();
  }

  /** Lets the waiting calls go as they stand. */
  dismiss(): void {
    this.context.queue.settle(this.placeholder);
    this.children.truncate(0);
    this.beginsWithInterrupt = false;
  }

  /**
   * The kernel reads the clock for a call's duration before it writes the exit. An interrupt between the two is
   * printed inside the call, but is not part of its time:
   *
   *     2.000 us    |    } /* lookup *\/
   *     90.000 us   |    } /* do_IRQ *\/
   *     5.000 us    |  } /* open *\/
   *
   * So interrupts at the end need not fit, provided that an ordinary child before them does. Without such a child, a
   * long interrupt may as well have run before the call began.
   */
  private firstChildOf(durationNs: number): number {
    const { beforeInterrupts } = this;
    const first = this.firstChildWithin(durationNs, beforeInterrupts);
    return first < beforeInterrupts ? first : this.firstChildWithin(durationNs);
  }

  /** How far back from `end` the children fit into `durationNs`. */
  private firstChildWithin(durationNs: number, end = this.children.length): number {
    let first = end;
    for (let roomNs = durationNs + TRUNCATION_NS; first > 0; first--) {
      roomNs -= this.children.get(first - 1).ns;
      if (roomNs < 0) break;
    }
    return first;
  }
}

/** Gives a call that has just ended to the innermost of `frames`, if that is unknown. */
export function tellOuter(frames: readonly (WritableCall | UnknownFrame)[], call: EndedCall): void {
  const outer = frames.length === 0 ? null : frames[frames.length - 1];
  if (outer instanceof UnknownFrame) outer.addChild(call);
}
