import { SLOW_NOISE_NS } from "../../kernel/roles.ts";
import type { Call } from "../../model/call.ts";
import { CallStage } from "../../model/call-sink.ts";
import { withOmitted } from "../tree/omitted.ts";

/** With `--no-irqs`, marks a slow call whose time is mostly that of interrupts, as it would seem to be its own. */
export class HiddenInterrupts extends CallStage {
  override leave(call: Call, level: number): void {
    const interruptNs = call.irqNs ?? 0;
    const isMostly = interruptNs >= SLOW_NOISE_NS && 2 * interruptNs > call.leastNs;
    this.next.leave(isMostly ? withOmitted(call, { calls: 0, ns: 0, events: 0, interruptNs }) : call, level);
  }
}
