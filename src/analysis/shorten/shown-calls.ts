// How some views show a call. Each function gives the call itself, or a copy.

import { SLOW_NOISE_NS } from "../../kernel/roles.ts";
import type { Call } from "../../model/call.ts";
import type { Value } from "../../model/value.ts";
import { JoinedFields } from "../../model/value.ts";
import { withOmitted } from "../tree/omitted.ts";

/** A kernel address, on 64 or 32 bits. A hashed one has lost its upper half. */
const isPointer = ({ text }: Value): boolean =>
  /^(?:0x)?(?:[\da-f]{12,16}|[c-e][\da-f]{7})$|^\((?:STRUCT|UNION)\)/.test(text);

export const withoutArguments = (call: Call): Call => (call.args === null ? call : call.with({ args: null }));

/** Leaves out the arguments and the result that are pointers, which mean nothing to the reader of a mail. */
export function withoutPointers(call: Call): Call {
  const { args, retval } = call;
  const fields = [...(args?.fields ?? [])].filter(([, value]) => !isPointer(value));
  const hidesResult = retval !== null && retval.errno === null && isPointer(retval);
  if (fields.length === (args?.fields.size ?? 0) && !hidesResult) return call;
  return call.with({
    args: fields.length === 0 ? null : new JoinedFields(new Map(fields), ", "),
    retval: hidesResult ? null : retval,
  });
}

/** With `--no-irqs`, marks a slow call whose time is mostly that of interrupts, as it would seem to be its own. */
export function withHiddenInterrupts(call: Call, hasEnded: boolean): Call {
  const interruptNs = call.irqNs ?? 0;
  const isMostly = hasEnded && interruptNs >= SLOW_NOISE_NS && 2 * interruptNs > call.leastNs;
  return isMostly ? withOmitted(call, { calls: 0, ns: 0, events: 0, interruptNs }) : call;
}
