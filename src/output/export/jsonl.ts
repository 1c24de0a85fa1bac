import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { toJson } from "../printable.ts";
import { callInfo } from "./call-info.ts";
import type { CreateExporter } from "./exporter.ts";

export const jsonl: CreateExporter = ({ clock }, out) => {
  const sink = new CallConsumer();
  sink.leave = (call: Call): void => {
    const info = callInfo(call, clock);
    let line = toJson(info);
    // After 104 days of uptime a double has rounded these, but the text need not.
    for (const key of ["startNs", "endNs"] as const) {
      const ns = call[key];
      if (ns === null || Number.isSafeInteger(info[key])) continue;
      line = line.replace(`,"${key}":${info[key]},`, `,"${key}":${clock.absoluteDigits(ns)},`);
    }
    out.text(`${line}\n`);
  };
  return { sink, rest: () => [] };
};
