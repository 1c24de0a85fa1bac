// What the columns of calls hold the difference from. The packer and the page's script each keep these, row by row.

import { IS_EXACT, TICK_NS } from "./page-data.ts";

/** A call that has begun and not ended, with the sums of those of its children that the page has. */
export class OpenRow {
  /** Its row in the page's table, which only the script knows. */
  row = 0;
  childNs = Number.NaN;
  children = 0;
  netNs = Number.NaN;
  firstStartNs = Number.NaN;

  constructor() {
    this.clear();
  }

  /** A call begins before its first child, but after the row before it. With this factor, both gaps are alike. */
  get gapSign(): number {
    return Number.isNaN(this.firstStartNs) ? 1 : -1;
  }

  clear(): void {
    this.childNs = this.children = this.netNs = 0;
    this.firstStartNs = Number.NaN;
  }

  /** `startNs` and `netNs` are NaN where they are not known. */
  addChild(startNs: number, leastNs: number, netNs: number): void {
    if (this.children++ === 0) this.firstStartNs = startNs;
    this.childNs += leastNs;
    this.netNs += netNs || 0;
  }
}

export const NO_CHILDREN = new OpenRow();

/** What one task's last rows had. */
export class LastRow {
  /** The first `openCount` are the open calls. The others wait to be used again. */
  private readonly open: OpenRow[] = [];
  openCount = 0;
  flags = 0;
  /** The id of a word. No row has -2, so the first names its comm. */
  comm = -2;
  cpu = 0;
  /** How far the level is beyond the number of open calls, and the recorded depth beyond the level. */
  extraLevel = 0;
  extraDepth = 0;
  /** Where the next call would begin if no time passed. */
  timeNs = 0;

  get innermost(): OpenRow | null {
    return this.openCount === 0 ? null : (this.open[this.openCount - 1] as OpenRow);
  }

  enter(): OpenRow {
    if (this.openCount === this.open.length) this.open.push(new OpenRow());
    const own = this.open[this.openCount++] as OpenRow;
    own.clear();
    return own;
  }

  /** Gives the call that ends. It is valid until the next is entered. */
  leave(): OpenRow {
    return this.open[--this.openCount] as OpenRow;
  }

  /** The start of the call's first child, or else the end of the row before it. It is in ticks unless the line IS_EXACT. */
  expectedStart({ firstStartNs }: OpenRow, parts: number): number {
    const ns = Number.isNaN(firstStartNs) ? this.timeNs : firstStartNs;
    return parts & IS_EXACT ? ns : Math.round(ns / TICK_NS);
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
