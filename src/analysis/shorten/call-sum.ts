import { addKnown, type Call } from "../../model/call.ts";
import type { Fn } from "../../model/symbols.ts";
import type { FieldList, Value } from "../../model/value.ts";
import { OmittedTally } from "../tree/omitted.ts";

type Summed = Pick<
  Call,
  | "durationNs"
  | "selfNs"
  | "netNs"
  | "netSelfNs"
  | "offCpuNs"
  | "irqNs"
  | "childNs"
  | "args"
  | "retval"
  | "caller"
  | "repeats"
  | "omitted"
>;

/** Several calls as one: the sum of their times, and what they all have in common. */
export class CallSum implements Summed {
  durationNs: number | null;
  selfNs: number | null;
  netNs: number | null;
  netSelfNs: number | null;
  offCpuNs: number | null;
  irqNs: number | null;
  childNs: number;
  args: FieldList | null;
  retval: Value | null;
  caller: Fn | null;
  repeats: number;
  omitted: OmittedTally | null;

  constructor(first: Summed) {
    this.durationNs = first.durationNs;
    this.selfNs = first.selfNs;
    this.netNs = first.netNs;
    this.netSelfNs = first.netSelfNs;
    this.offCpuNs = first.offCpuNs;
    this.irqNs = first.irqNs;
    this.childNs = first.childNs;
    this.args = first.args;
    this.retval = first.retval;
    this.caller = first.caller;
    this.repeats = first.repeats;
    this.omitted = first.omitted && new OmittedTally().add(first.omitted);
  }

  add(other: Summed): void {
    this.durationNs = addKnown(this.durationNs, other.durationNs);
    this.selfNs = addKnown(this.selfNs, other.selfNs);
    this.netNs = addKnown(this.netNs, other.netNs);
    this.netSelfNs = addKnown(this.netSelfNs, other.netSelfNs);
    this.offCpuNs = addKnown(this.offCpuNs, other.offCpuNs);
    this.irqNs = addKnown(this.irqNs, other.irqNs);
    this.childNs += other.childNs;
    if (this.args !== null && this.args.text !== other.args?.text) this.args = null;
    if (this.retval !== null && this.retval.text !== other.retval?.text) this.retval = null;
    if (this.caller !== other.caller) this.caller = null;
    this.repeats += other.repeats;
    if (other.omitted !== null) this.omitted = (this.omitted ?? new OmittedTally()).add(other.omitted);
  }
}
