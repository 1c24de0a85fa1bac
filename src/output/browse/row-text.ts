import { StoredCall } from "../../analysis/store/stored-call.ts";
import { PathTotals } from "../../analysis/tree/path-tree.ts";
import { formatDuration } from "../../base/duration.ts";
import { labelOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { entryComments, exitComments } from "../graph/comments.ts";
import { noteText, retvalText } from "../phrases.ts";
import { rowLabel } from "../table/report-table.ts";
import { estimate } from "../table/table.ts";
import type { Item, Row, View } from "./state.ts";

const CELL_WIDTH = 9;
const cells = (...texts: (string | number)[]): string =>
  `${texts.map((text) => String(text).padStart(CELL_WIDTH - 1)).join(" ")}  `;

export const REPORT_HEADER = `${cells("count", "total", "self-cpu", "net-self", "p99", "max")}function`;
export const TREE_HEADER = `${cells("count", "net", "total", "self")}  function`;
export const CALLS_HEADER = `${cells("duration", "off-CPU", "start".padStart(13), "task".padEnd(20))}called from`;
export const GRAPH_HEADER = `${cells("duration")}  function`;

/** A line in three parts, of which the indentation gives way first. */
interface RowText {
  readonly figures: string;
  readonly name: string;
  readonly tone: "plain" | "error" | "interrupt" | "comment";
}

const atLeast = (ns: number | null, isPartial: boolean): string =>
  `${isPartial && ns !== null ? ">=" : ""}${formatDuration(ns)}`;

/** What a search looks at. */
export function nameOfItem(item: Item, kind: View["kind"]): string {
  if (typeof item === "string") return item;
  if (item instanceof PathTotals) return labelOf(item.fn);
  if (!(item instanceof StoredCall)) return rowLabel(item);
  if (kind === "calls") return taskLabel(item.calls.task.pid, item.calls.commAt(item.row));
  return item.isNote ? noteText(item.calls.noteAt(item.row), "auto") : labelOf(item.fn);
}

function callText(item: StoredCall, { kind }: View, level: number, trace: Trace): RowText {
  if (item.isNote) return { figures: cells(""), name: `/* ${nameOfItem(item, kind)} */`, tone: "comment" };
  const call = kind === "calls" ? item.restore() : item.calls.callAt(item.row, null);
  const { durationNs, retval, startNs, task } = call;
  const duration = durationNs === null && call.childNs > 0 ? atLeast(call.childNs, true) : formatDuration(durationNs);
  const result = retval === null ? "" : ` ${retvalText(retval, trace)}`;
  const tone = retval?.errno ? "error" : call.inIrq ? "interrupt" : "plain";
  const who = taskLabel(task.pid, call.comm ?? task.comm);
  if (kind === "calls") {
    const start = (startNs === null ? "?" : trace.clock.format(startNs)).padStart(13);
    return {
      figures: cells(duration, formatDuration(call.offCpuNs), start, who.padEnd(20)),
      name: `${call.outer === null ? "" : labelOf(call.outer.fn)}${result}`,
      tone,
    };
  }
  const remarks = [
    ...entryComments(call.with({ caller: null })),
    ...exitComments(call, { unit: "auto", breakdownNs: null, width: null }),
  ].map(({ text }) => text);
  if (call.sleptNs) remarks.push("off the CPU");
  if (level === 0) remarks.push(who);
  return {
    figures: cells(duration),
    name: `${labelOf(call.fn)}(${call.args?.text ?? ""})${result}${remarks.length === 0 ? "" : ` /* ${remarks.join("; ")} */`}`,
    tone,
  };
}

export function rowText({ item, level }: Row, view: View, trace: Trace): RowText {
  if (item instanceof StoredCall) return callText(item, view, level, trace);
  const name = nameOfItem(item, view.kind);
  if (typeof item === "string") return { figures: "", name, tone: "plain" };
  if (item instanceof PathTotals) {
    const { count, unmeasured, weightNs, selfNs } = item;
    const total = count === 0 && weightNs === 0 ? "?" : atLeast(weightNs, unmeasured > 0 || count === 0);
    return {
      figures: cells(
        count + unmeasured,
        estimate(item.hasNet ? item.netNs : null),
        total,
        atLeast(selfNs?.value ?? null, selfNs?.isPartial === true),
      ),
      name,
      tone: "plain",
    };
  }
  const selfOnCpu = atLeast(item.selfOnCpuNs, item.partial.includes("selfOnCpuNs"));
  const figures = cells(
    item.count || item.unmeasured,
    formatDuration(item.totalNs),
    selfOnCpu,
    estimate(item.netSelfNs),
    formatDuration(item.p99Ns),
    formatDuration(item.maxNs),
  );
  return { figures, name, tone: "plain" };
}
