import { StackCalls } from "../../analysis/tree/stack-calls.ts";
import type { CreateExporter } from "./exporter.ts";

/** For a trace that has recorded stacks and no durations, exports those in place of its calls. */
export const orStacks =
  (create: CreateExporter): CreateExporter =>
  (trace, out, origin) => {
    const [ofCalls, ofStacks] = [create(trace, out, origin), create(trace, out, origin)];
    const sink = new StackCalls(trace, ofStacks.sink, ofCalls.sink);
    const rest = (): Iterable<string | Uint8Array> => {
      if (sink.isBetter) trace.diagnostics.notice("countedStacks", sink.stacks);
      return (sink.isBetter ? ofStacks : ofCalls).rest();
    };
    return { ...ofCalls, sink, rest };
  };
