import type { StoredCall } from "../../analysis/store/stored-call.ts";
import { explain } from "../../analysis/why/explanation.ts";
import { plural } from "../../base/duration.ts";
import { type Bucket, Histogram } from "../../base/histogram.ts";
import { type Fn, labelOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import { remarksOn } from "../input-account.ts";
import { sortReport } from "../table/report-table.ts";
import { histogramTable } from "../table/table.ts";
import { wrappedRows } from "../why/paragraphs.ts";
import { whyLines, whyResult } from "../why/why-text.ts";
import { reveal, rowsOf, unfold } from "./folding.ts";
import { CALLS_HEADER, GRAPH_HEADER, REPORT_HEADER, TREE_HEADER } from "./row-text.ts";
import type { Item, LoadedTrace, Size, View } from "./state.ts";

export const REPORT_SORTS = ["net-self", "self-cpu", "total", "count", "p99", "max", "name"] as const;
const HISTOGRAM_LINES = 8;

const HELP = `Move      arrows or h j k l, Page Up and Page Down, g and G for the ends
Fold      right unfolds, left folds, and . unfolds along the heaviest path
Enter     from a function to its calls, and from a call to its graph
Esc       back
Tab       the next view: report, tree, one function's calls, graph
/ and n   search, also with * and ?, and go to the next match
s         sort by the next column
w         why this call was slow or failed; on a function, its slowest call
W         go to the task that woke this call from its longest sleep
e         open the source in $EDITOR; needs --vmlinux
y         print this call, and the command that draws it, on leaving
q         quit

count     calls that have a duration
total     their time, with all beneath them
self-cpu  time in the function itself, without its sleep
net       an estimate without the tracer's own cost, also as net-self
p99       99% of the calls took at most this long
>=        the trace has only a part of this time`;

const fresh = (kind: View["kind"], title: string, items: readonly Item[], heading: readonly string[] = []): View => ({
  kind,
  title,
  heading,
  rows: rowsOf(items),
  cursor: 0,
  top: 0,
  sort: null,
});

export function reportView({ reportRows }: LoadedTrace, sort: (typeof REPORT_SORTS)[number] = "net-self"): View {
  return {
    ...fresh("report", `${plural(reportRows.length, "function")}, by ${sort}`, sortReport([...reportRows], sort), [
      REPORT_HEADER,
    ]),
    sort,
  };
}

export const treeView = ({ tree }: LoadedTrace): View =>
  fresh("tree", "calls merged by their path", tree.byNet(), [TREE_HEADER]);

const byStart = (a: StoredCall, b: StoredCall): number => (a.placedStartNs ?? 0) - (b.placedStartNs ?? 0);

export function callsView({ store }: LoadedTrace, fn: Fn, sort: "duration" | "start" = "duration"): View {
  const calls = store.callsOf((other) => other === fn);
  const histogram = new Histogram();
  const durations = Float64Array.from(calls, ({ durationNs }) => durationNs ?? -1);
  for (const ns of durations) if (ns >= 0) histogram.add(ns);
  const order = (): StoredCall[] =>
    Array.from(calls.keys())
      .sort((a, b) => (durations[b] as number) - (durations[a] as number))
      .map((index) => calls[index] as StoredCall);
  const heading = [
    ...Array.from(histogramTable(merged(histogram.buckets()), "auto"), (line) => line.trimEnd()).slice(1),
    CALLS_HEADER,
  ];
  const title = `${plural(calls.length, "call")} of ${fn.label}, ${sort === "duration" ? "slowest first" : "in the order of time"}`;
  return { ...fresh("calls", title, sort === "duration" ? order() : calls.sort(byStart), heading), sort };
}

/** Merges neighbouring buckets until the histogram leaves room for the calls. */
function merged(buckets: readonly Bucket[]): Bucket[] {
  const each = Math.ceil(buckets.length / HISTOGRAM_LINES);
  return buckets.flatMap(({ fromNs }, index) => {
    const group = index % each === 0 ? buckets.slice(index, index + each) : [];
    return group.length === 0
      ? []
      : { fromNs, toNs: group.at(-1)?.toNs ?? 0, count: group.reduce((sum, { count }) => sum + count, 0) };
  });
}

export function wholeGraphView({ store }: LoadedTrace): View {
  const roots = store.roots();
  const calls = roots.filter(({ isNote }) => !isNote);
  return fresh("graph", plural(calls.length, "outermost call"), calls.sort(byStart), [GRAPH_HEADER]);
}

/** The call among those around it, with the cursor on it. */
export function callGraphView({ trace }: LoadedTrace, call: StoredCall): View {
  const path = [...call.ancestors(), call];
  const { task } = call.calls;
  const startNs = call.placedStartNs;
  const title = `${taskLabel(task.pid, call.isNote ? task.comm : call.calls.commAt(call.row))}${startNs === null ? "" : ` at ${trace.clock.format(startNs)}`}`;
  return unfold(reveal(fresh("graph", title, path.slice(0, 1), [GRAPH_HEADER]), path));
}

export function whyView(loaded: LoadedTrace, call: StoredCall, { columns }: Size): View {
  const calls = call.fn === null ? [call] : loaded.store.callsOf((other) => other === call.fn);
  const lines = whyLines(whyResult(explain(call, calls, loaded.waitEvidence, call.errno !== null), loaded.trace), {
    unit: "auto",
    width: columns,
  });
  return { ...fresh("why", labelOf(call.fn), lines), call };
}

export function helpView({ trace: { diagnostics } }: LoadedTrace, { columns }: Size): View {
  const remarks = remarksOn(diagnostics);
  const about = remarks.length === 0 ? [] : ["", "About this trace:", ...wrappedRows(remarks, columns)];
  return fresh("help", "keys and columns", [...HELP.split("\n"), ...about]);
}
