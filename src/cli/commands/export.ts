import { callPipeline } from "../../calls.ts";
import { type CreateExporter, EXPORTERS } from "../../export/exporter.ts";
import { UsageError } from "../../model/limits.ts";
import { Trace } from "../../model/trace.ts";
import type { Action, EXPORT_OPTIONS } from "../commands.ts";
import type { Values } from "../option-kinds.ts";
import { type CALL_OPTIONS, callOptions } from "../options.ts";
import type { Run } from "../run.ts";

export async function runExporter(
  run: Run,
  values: Values<typeof CALL_OPTIONS>,
  create: CreateExporter,
): Promise<void> {
  const trace = new Trace();
  const { sink, rest } = create(trace, run.out, run.title);
  await run.readThenWrite(trace, callPipeline(trace, callOptions(values), sink), rest);
}

export const execute: Action<typeof EXPORT_OPTIONS> = async (run, values) => {
  if (values.format === undefined)
    throw new UsageError(`export needs --format, one of ${Object.keys(EXPORTERS).join(", ")}`);
  if (values.format === "pprof" && run.destination.kind === "terminal")
    throw new UsageError("a pprof file is binary; name one with -o");
  await runExporter(run, values, await EXPORTERS[values.format]());
};
