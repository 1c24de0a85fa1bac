import { type OpenStack, OpenStacks, StacksAt } from "../../analysis/profile/open-stacks.ts";
import { formatDuration, plural } from "../../base/duration.ts";
import type { Call } from "../../model/call.ts";
import { labelOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import { Trace } from "../../model/trace.ts";
import { printable } from "../../output/printable.ts";
import { csvTable, jsonTable } from "../../output/table/table.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import type { STACKS_OPTIONS } from "../command-options.ts";
import { callOptions, tableFormat } from "../options.ts";
import type { Action } from "../run.ts";

const KEYS = ["pid", "comm", "cpu", "depth", "name", "module", "args", "startNs", "openNs"] as const;

export const execute: Action<typeof STACKS_OPTIONS> = async (run, values) => {
  const format = tableFormat(values);
  const { at } = values;
  const trace = new Trace();
  const open = at === undefined ? new OpenStacks() : new StacksAt(at, trace.clock);
  const { clock, diagnostics } = trace;
  const openNs = ({ startNs, exit }: Call): number | null =>
    startNs === null || open.endNs === null || (exit !== "open" && at === undefined) ? null : open.endNs - startNs;

  const cpuOf = ({ task, frames }: Pick<OpenStack, "task" | "frames">): number | null =>
    at === undefined ? task.cpu : (frames.at(-1)?.call.cpu ?? null);
  const rowsOf = ({ task, frames }: OpenStack) =>
    frames.map(({ call }) => ({
      pid: task.pid,
      comm: task.comm,
      cpu: cpuOf({ task, frames }),
      depth: call.depth,
      name: call.fn?.name ?? null,
      module: call.fn?.module ?? null,
      args: call.args?.text ?? null,
      startNs: clock.absoluteNs(call.startNs),
      openNs: openNs(call),
    }));

  function* linesOf({ task, frames, isLastCall }: OpenStack): Generator<string> {
    const cpu = cpuOf({ task, frames });
    const place = cpu === null ? "" : `, last on cpu ${cpu}`;
    yield `${taskLabel(task.pid, task.comm)}${place}${isLastCall ? ": its last call, as no returns were traced" : ""}`;
    let level = 0;
    for (const { call, level: ownLevel } of frames) {
      if (ownLevel > level)
        yield `${"  ".repeat(level + 1)}/* ${plural(ownLevel - level, "call")} whose entry is not in the trace */`;
      level = ownLevel + 1;
      const age = openNs(call) === null ? "" : `, for ${formatDuration(openNs(call), values.unit)}`;
      const since = call.startNs === null ? "" : ` since ${clock.format(call.startNs)}${age}`;
      yield `${"  ".repeat(level)}${labelOf(call.fn)}(${call.args?.text ?? ""})${since}`;
    }
  }

  await run.readThenWrite(trace, callPipeline(trace, callOptions(values), open), () => {
    const stacks = open.stacks();
    diagnostics.forget("leftOpen");
    if (at !== undefined && clock.firstNs === null)
      diagnostics.notices.add("--at needs timestamps; record with funcgraph-abstime");
    else if (stacks.length === 0)
      diagnostics.notices.add(
        `no task was inside a traced call ${at === undefined ? "when the trace ended" : "at that time"}`,
      );
    else if (open.endNs === null)
      diagnostics.notices.add("the trace has no timestamps to say since when; record with funcgraph-abstime");
    if (format === "json") return jsonTable(stacks.flatMap(rowsOf));
    if (format === "csv") return csvTable(KEYS, stacks.flatMap(rowsOf));
    return stacks.map((stack, index) => `${index > 0 ? "\n" : ""}${[...linesOf(stack)].map(printable).join("\n")}\n`);
  });
};
