import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Slowest } from "../../analysis/filter/slowest.ts";
import { PathTree } from "../../analysis/profile/path-tree.ts";
import { Report } from "../../analysis/profile/report.ts";
import { WEIGHED_BY_CALLS, weigh } from "../../analysis/profile/weights.ts";
import { formatDuration, plural } from "../../base/duration.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer, type CallSink } from "../../model/call-sink.ts";
import { describeFinding } from "../../model/diagnostics.ts";
import type { Note } from "../../model/note.ts";
import { labelOf } from "../../model/symbols.ts";
import { fullTaskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { CreateExporter } from "../export/exporter.ts";
import { noteText, omittedText, retvalText } from "../phrases.ts";
import { printable, toJson } from "../printable.ts";
import { DEFAULT_SORT, presentFigures, rowLabel, sortReport } from "../table/report-table.ts";
import type { FlameNode, PageData, TreeLine } from "./page-data.ts";

// Together these keep a page under 5 MB, and quick to open, whatever the trace.
const MAX_FLAME_NODES = 12_000;
const MAX_ROWS = 3000;
const SLOWEST_CALLS = 20;
const TREE_LINES = 150;
const MAX_TEXT_LENGTH = 120;

const OVERLONG = new RegExp(`(?<=^.{${MAX_TEXT_LENGTH}}).+`, "u");

const shortened = (text: string): string => printable(text).replace(OVERLONG, "...");

class TreeLines extends CallConsumer {
  readonly trees: PageData["slowest"] = [];
  private readonly open: TreeLine[] = [];
  private readonly trace: Trace;

  constructor(trace: Trace) {
    super();
    this.trace = trace;
  }

  override enter(call: Call): void {
    const line: TreeLine = {
      text: shortened(`${labelOf(call.fn)}(${call.args?.text ?? ""})`),
      result: null,
      children: [],
    };
    if (this.open.at(-1)?.children.push(line) === undefined)
      this.trees.push({ task: shortened(fullTaskLabel(call.task)), tree: line });
    this.open.push(line);
  }

  override leave(call: Call): void {
    const line = this.open.pop() as TreeLine;
    line.result = shortened(
      `${formatDuration(call.durationNs)}${call.retval === null ? "" : ` ${retvalText(call.retval, this.trace)}`}`,
    );
    const omitted = call.omitted && omittedText(call.omitted, "auto");
    if (omitted) line.children.push({ text: omitted, result: null, children: [] });
  }

  override note(note: Note): void {
    this.open.at(-1)?.children.push({ text: shortened(noteText(note, "auto")), result: null, children: [] });
  }
}

function flameOf(tree: PathTree, notices: string[]): FlameNode {
  const totals = Array.from(weigh(tree), ({ total }) => total).sort((a, b) => b - a);
  const least = totals[MAX_FLAME_NODES - 1] ?? 0;
  let tiesLeft = MAX_FLAME_NODES - totals.filter((total) => total > least).length;
  const root: FlameNode = { name: "all", value: 0, slept: 0, calls: 0, children: [] };
  // The nodes above the current path that are in the page, by depth.
  const path = [root];
  let shown = 0;
  for (const { node, depth, total } of weigh(tree)) {
    const calls = node.count + node.unmeasured;
    path.length = Math.min(path.length, depth + 1);
    const parent = path[depth];
    if (parent !== undefined && (total > least || (total === least && tiesLeft-- > 0))) {
      const flame = { name: shortened(labelOf(node.fn)), value: total, slept: 0, calls, children: [] };
      parent.children.push(flame);
      path.push(flame);
      shown++;
    }
    for (const above of path) above.slept += node.sleptNs;
    if (depth === 0) {
      root.value += total;
      root.calls += calls;
    }
  }
  if (!tree.hasDurations) notices.push(WEIGHED_BY_CALLS);
  if (shown < totals.length) {
    const size = tree.hasDurations ? formatDuration(least) : plural(least, "call");
    notices.push(
      `the flame graph leaves out ${totals.length - shown} of ${totals.length} call paths, each of at most ${size}; their callers keep their width`,
    );
  }
  return root;
}

/** Feeds several sinks. */
function tee(...sinks: CallSink[]): CallSink {
  return {
    enter: (call, level) => sinks.forEach((sink) => void sink.enter(call, level)),
    leave: (call, level) => sinks.forEach((sink) => void sink.leave(call, level)),
    leaf: (call, level) => sinks.forEach((sink) => void sink.leaf(call, level)),
    leafRow: () => false,
    note: (note, level) => sinks.forEach((sink) => void sink.note(note, level)),
    pause: (task) => sinks.forEach((sink) => void sink.pause(task)),
    flush: () => {},
    finish: () => sinks.forEach((sink) => void sink.finish()),
  };
}

/** One page that needs no network: a flame graph, the report, and the slowest calls. */
export const html: CreateExporter = (trace, _out, title) => {
  const { diagnostics } = trace;
  const [tree, report, lines] = [new PathTree(false), new Report(), new TreeLines(trace)];

  function* rest(): Generator<string> {
    const notices = [...diagnostics.findings().map(describeFinding), ...diagnostics.notices];
    const flame = flameOf(tree, notices);
    const rows = sortReport(report.rows(), DEFAULT_SORT);
    if (rows.length > MAX_ROWS)
      notices.push(`the report leaves out the ${rows.length - MAX_ROWS} functions with the least self time`);
    const figures = presentFigures(rows);
    yield page({
      title: shortened(title),
      notices: notices.map(printable),
      flameUnit: tree.hasDurations ? "ns" : "calls",
      flame,
      columns: figures.map(([header, key]) => ({ header, isTime: key.endsWith("Ns") })),
      rows: rows
        .slice(0, MAX_ROWS)
        .map((row) => ({ name: shortened(rowLabel(row)), values: figures.map(([, key]) => row[key]) })),
      sortedBy: figures.findIndex(([header]) => header === DEFAULT_SORT),
      slowest: lines.trees,
    });
  }
  return { sink: tee(tree, report, new Slowest(SLOWEST_CALLS, TREE_LINES, lines)), rest };
};

/** Traced text enters the page only as JSON, and the script puts it on screen only as text. */
function page(data: PageData): string {
  // The build puts these beside the bundle that this code is in.
  const asset = (name: string): string => readFileSync(join(import.meta.dirname, "page", name), "utf8");
  const script = asset("main.js");
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>fgraph</title>
<style>${asset("main.css")}</style>
<body>
<noscript>This page draws itself with JavaScript.</noscript>
<script type="application/json" id="data">${toJson(data).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</html>
`;
}
