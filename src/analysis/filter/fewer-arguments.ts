import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import type { Value } from "../../model/value.ts";

/** A kernel address, on 64 or 32 bits. A hashed one has lost its upper half. */
const isPointer = ({ text }: Value): boolean =>
  /^(?:0x)?(?:[\da-f]{12,16}|[c-e][\da-f]{7})$|^\((?:STRUCT|UNION)\)/.test(text);

/** Leaves out all arguments, or only the pointers, which mean nothing to a reader of a mail. */
export class FewerArguments extends CallStage {
  constructor(
    private readonly kept: "none" | "all but pointers",
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call, level: number): void {
    this.next.enter(this.shown(call), level);
  }

  override leave(call: Call, level: number): void {
    this.next.leave(this.shown(call), level);
  }

  override leaf(call: Call, level: number): void {
    this.next.leaf(this.shown(call), level);
  }

  private shown(call: Call): Call {
    const { args, retval } = call;
    if (this.kept === "none") return args === null ? call : call.with({ args: null });
    const fields = [...(args?.fields ?? [])].filter(([, value]) => !isPointer(value));
    const hidesResult = retval !== null && retval.errno === null && isPointer(retval);
    if (fields.length === (args?.fields.size ?? 0) && !hidesResult) return call;
    const text = fields.map(([name, value]) => `${name}=${value.text}`).join(", ");
    return call.with({
      args: text === "" ? null : { fields: new Map(fields), text },
      retval: hidesResult ? null : retval,
    });
  }
}
