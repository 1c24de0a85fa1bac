// What the columns of calls hold the difference from. The packer and the page's script each keep these, row by row.

import { TICK_NS } from "./page-data.ts";

/** A call that has begun and not ended, with the sums of those of its children that the page has. */
export class OpenRow {
  childNs = 0;
  children = 0;
  netNs = 0;

  constructor(
    readonly row: number,
    readonly fnId: number,
  ) {}

  /** `netNs` is NaN where it is not known. */
  addChild(leastNs: number, netNs: number): void {
    this.childNs += leastNs;
    this.children++;
    this.netNs += netNs || 0;
  }
}

/** What one task's last rows had. */
export class LastRow {
  readonly open: OpenRow[] = [];
  comm: string | null = null;
  cpu = 0;
  /** How far the level is beyond the number of open calls, and the recorded depth beyond the level. */
  extraLevel = 0;
  extraDepth = 0;
  /** Where the next call would begin if no time passed. */
  timeNs = 0;
  /** Its timestamps are not whole ticks. */
  isExact = 0;

  get expectedStart(): number {
    return this.isExact ? this.timeNs : Math.round(this.timeNs / TICK_NS);
  }
}

/** Calls with more children share a guess with others. A wrong guess only costs a few bytes. */
const CHILD_COUNTS = 1024;

/** The tracer's cost in a call's self time goes by the number of its children, so the last call with as many tells it. */
export class TracerCosts {
  private readonly byChildren = new Float64Array(CHILD_COUNTS);

  expectedNet(selfNs: number, children: number): number {
    return Math.max(0, selfNs - (this.byChildren[children % CHILD_COUNTS] as number));
  }

  learn(selfNs: number, children: number, netSelfNs: number): void {
    if (netSelfNs > 0) this.byChildren[children % CHILD_COUNTS] = selfNs - netSelfNs;
  }
}
