import type { Call } from "../../model/call.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Task } from "../../model/task.ts";
import type { FieldList, Value } from "../../model/value.ts";
import { type CallInfo, stateOf } from "./call-info.ts";

/** A call on a timeline. Thousands wait to be placed, so it keeps only what is drawn of one. */
export class Slice {
  args: FieldList | null = null;
  retval: Value | null = null;
  state: CallInfo["state"] = "complete";
  hasDuration = true;
  /** Where its timestamps would have it begin. */
  wantedNs: number | null = null;
  lengthNs = 0;
  /** The children that have ended and are not placed yet, and their lengths together. */
  first: Slice | null = null;
  last: Slice | null = null;
  childrenNs = 0;
  next: Slice | null = null;

  constructor(
    readonly task: Task,
    readonly fn: Fn | null,
    readonly cpu: number | null,
  ) {}

  add(child: Slice): void {
    if (this.last === null) this.first = child;
    else this.last.next = child;
    this.last = child;
    this.childrenNs += child.lengthNs;
  }

  /** Gives the first child, from which `next` leads to the others, and forgets them all. */
  takeChildren(): Slice | null {
    const { first } = this;
    this.first = this.last = null;
    this.childrenNs = 0;
    return first;
  }

  /** Shortens the children in proportion, so that they fit into this slice. */
  shrinkChildren(): void {
    const wholeNs = this.childrenNs;
    this.childrenNs = 0;
    for (let child = this.first; child !== null; child = child.next) {
      child.lengthNs = Math.floor((child.lengthNs * this.lengthNs) / wholeNs);
      this.childrenNs += child.lengthNs;
    }
  }

  /** Takes what is known of the call by now. */
  describe(call: Call): this {
    const { durationNs } = call;
    this.args = call.args;
    this.retval = call.retval;
    this.state = stateOf(call);
    this.hasDuration = durationNs !== null;
    if (durationNs !== null || call.startNs !== null) this.wantedNs = call.placedStartNs;
    else this.wantedNs = this.first === null ? call.endNs : this.first.wantedNs;
    this.lengthNs = durationNs ?? this.spanNs();
    return this;
  }

  /** A call without a duration is drawn just long enough for what is beneath it. */
  private spanNs(): number {
    const { wantedNs, last, childrenNs } = this;
    if (wantedNs === null || last === null || last.wantedNs === null) return childrenNs;
    return Math.max(childrenNs, last.wantedNs + last.lengthNs - wantedNs);
  }
}
