import type { Call } from "../model/call.ts";
import type { Step } from "./hold.ts";
import type { NesterContext } from "./nester.ts";

/** The kernel prints seven digits of a duration, so a parent can look this much shorter than it was. */
const TRUNCATION_NS = 1000;

interface Child {
  readonly end: Step;
  readonly ns: number;
  readonly isInterrupt: boolean;
}

/** A level of a stack whose entry was not read, although deeper calls were. They wait for its return to name it. */
export class UnknownFrame {
  /** A call that was entered at this level just after an interrupt had run one level deeper. */
  heir: Call | null = null;
  private heirStep: Step | null = null;
  private readonly context: NesterContext;
  private readonly blank: Step;
  private children: Child[] = [];
  private hadChildren = false;

  constructor(context: NesterContext) {
    this.context = context;
    this.blank = context.hold.reserve((full) => {
      if (full && this.heir === null && this.children.length > 0)
        context.ledger.count("flushed", 0, this.children.length);
      this.dismiss();
    });
  }

  /**
   * An interrupt can land between the kernel's change of a task's depth and its writing of the record. The handler
   * then stands one level too deep, just before the open or just after the close of the call that it interrupted.
   */
  get holdsStrayInterrupt(): boolean {
    return this.heir === null && this.children[0]?.isInterrupt === true;
  }

  /** Called just after the hold has taken the end of `child`. */
  addChild(child: Call): void {
    this.hadChildren = true;
    const end = this.context.hold.last;
    if (!this.blank.isBlank || end === null) return;
    this.children.push({ end, ns: child.durationNs ?? 0, isInterrupt: child.inIrq || child.fn?.role === "interrupt" });
  }

  /** Called just after the hold has taken the entry of `call`. */
  setHeir(call: Call): void {
    this.heir = call;
    this.heirStep = this.context.hold.last;
  }

  /** The stray interrupt belongs to the heir if that has returned after long enough to have held it. */
  settleHeir(): void {
    const durationNs = this.heir?.durationNs ?? null;
    if (
      this.blank.isBlank &&
      this.heirStep !== null &&
      durationNs !== null &&
      this.firstChildWithin(durationNs) === 0
    ) {
      this.context.hold.settle(this.heirStep);
      this.context.hold.insert(this.blank, "enter", this.heir as Call);
    }
    this.dismiss();
  }

  /** Opens `call`, which has just returned from this level, before as many of the waiting calls as fit inside it. */
  adoptInto(call: Call): void {
    const { hold } = this.context;
    if (this.blank.isBlank) {
      const first = call.durationNs === null ? 0 : this.firstChildOf(call.durationNs);
      hold.insert(this.children[first - 1]?.end ?? this.blank, "enter", call);
    } else {
      call.partial ||= this.hadChildren;
      hold.enter(call);
    }
    this.dismiss();
  }

  /** Lets the waiting calls go as they stand. */
  dismiss(): void {
    this.context.hold.settle(this.blank);
    this.children = [];
  }

  private firstChildOf(durationNs: number): number {
    // An interrupt between the reading of the clock and the writing of the exit is inside the call but not its time.
    // Only an earlier child shows that the call had begun by then.
    const beforeInterrupts = this.children.findLastIndex(({ isInterrupt }) => !isInterrupt) + 1;
    const first = this.firstChildWithin(durationNs, beforeInterrupts);
    return first < beforeInterrupts ? first : this.firstChildWithin(durationNs);
  }

  /** How far back from `end` the children fit into `durationNs`. */
  private firstChildWithin(durationNs: number, end = this.children.length): number {
    let first = end;
    for (let roomNs = durationNs + TRUNCATION_NS; first > 0; first--) {
      roomNs -= this.children[first - 1]?.ns ?? 0;
      if (roomNs < 0) break;
    }
    return first;
  }
}
