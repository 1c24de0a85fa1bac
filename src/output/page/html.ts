import { createHash } from "node:crypto";
import { WaitEvidenceByRecording } from "../../analysis/events/wait-evidence.ts";
import { Report, type ReportRow } from "../../analysis/profile/report.ts";
import { CallStore } from "../../analysis/store/call-store.ts";
import { sampleFunctions, spanOf } from "../../analysis/store/function-samples.ts";
import type { StoredCall } from "../../analysis/store/stored-call.ts";
import { TaggedTree } from "../../analysis/tree/path-tree.ts";
import { readAsset } from "../../base/assets.ts";
import { Pager } from "../../base/pager.ts";
import { Tee } from "../../model/tee.ts";
import type { CreateExporter } from "../export/exporter.ts";
import { remarksOn } from "../input-account.ts";
import { printable } from "../printable.ts";
import {
  DEFAULT_SORT,
  FIGURE_MEANINGS,
  markOf,
  presentFigures,
  type ReportFigure,
  rowLabel,
  sortReport,
} from "../table/report-table.ts";
import { flameOf } from "./flame-data.ts";
import { FunctionData } from "./function-data.ts";
import type { FunctionRow, PageData } from "./page-data.ts";
import { embedded, PageTexts, shortened } from "./page-texts.ts";

// Together these keep a page under 5 MB, and quick to open, whatever the trace.
const MAX_DATA_BYTES = 4_600_000;
const MAX_FLAME_TEXT_BYTES = 600_000;
const MAX_ROWS = 3000;
const SLOWEST_CALLS = 20;
const SLOWEST_TREE_ROWS = 120;
/** Single calls are picked from this many. The flame graph and the report have all. */
const SAMPLED_CALLS = 3_000_000;

/** The page is made to be sent on. A path stands before a line number, or begins a word with a slash. */
const withoutFolders = (text: string): string =>
  text.replace(/(?<=lines? |, )[^,()]*\/(?=[^/,()]+:\d)|(?<!\S)[~.]*\/\S*\//g, "");

const timedCalls = (call: StoredCall): StoredCall[] =>
  call.durationNs !== null ? [call] : call.children().flatMap(timedCalls);

/** One page that needs no network: a flame graph, the report, and for each function some of its calls. */
export const html: CreateExporter = (trace, _out, { title, commandLine }) => {
  const { diagnostics, symbols, clock } = trace;
  const [report, tree, store] = [new Report(), new TaggedTree(false), new CallStore(trace, new Pager(), SAMPLED_CALLS)];
  const waitEvidence = new WaitEvidenceByRecording(trace);

  function* rest(): Generator<string> {
    const [texts, span] = [new PageTexts(), spanOf(store)];
    const all = sortReport(report.rows(), DEFAULT_SORT);

    if (all.length > 0 && !tree.hasDurations) diagnostics.notice("weighedByCalls");
    if (store.isCutShort) diagnostics.notice("pageSamplesCut");
    report.share.remark(diagnostics, null);
    const figures = presentFigures(all);
    const functions = new FunctionData(trace, texts, tree, waitEvidence, span);
    const outermost = store.roots().flatMap((root) => (root.isNote ? [] : timedCalls(root)));
    const slowest = outermost.sort((a, b) => b.weightNs - a.weightNs).slice(0, SLOWEST_CALLS);
    const data: PageData = {
      title: shortened(title),
      commandLine: printable(commandLine),
      texts: [],
      notices: [],
      flameUnit: tree.hasDurations ? "ns" : "calls",
      flame: flameOf(tree, trace, texts, () => texts.bytes < MAX_FLAME_TEXT_BYTES),
      columns: figures.map(([header, key]) => ({
        header,
        meaning: FIGURE_MEANINGS[header] ?? "",
        isTime: key.endsWith("Ns"),
      })),
      rows: [],
      sortedBy: Math.max(
        0,
        figures.findLastIndex(([header]) => header === DEFAULT_SORT || header === "self-cpu"),
      ),
      span: span && [clock.format(span.fromNs), clock.format(span.toNs)],
      slowest: slowest.map((call) => functions.single("", call, SLOWEST_TREE_ROWS)),
      tasks: functions.tasks(outermost),
    };
    addRows(
      data,
      all,
      figures.map(([, key]) => key),
      texts,
      functions,
    );
    yield page({
      ...data,
      texts: texts.all,
      notices: remarksOn(diagnostics).map((remark) => printable(withoutFolders(remark))),
    });
  }

  /** First all the rows, and then the details of those with the most time, for as long as there is room. */
  function addRows(
    data: PageData,
    all: readonly ReportRow[],
    keys: readonly ReportFigure[],
    texts: PageTexts,
    functions: FunctionData,
  ): void {
    let bytes = embedded(data).length;
    const fits = (value: unknown): boolean => {
      bytes += embedded(value).length;
      return bytes + texts.bytes < MAX_DATA_BYTES;
    };
    const listed = all.slice(0, MAX_ROWS).map((row) => ({ row, fn: symbols.find(row) }));
    const samples = sampleFunctions(
      store,
      new Map(listed.flatMap(({ row, fn }) => (fn ? [[fn, row.p50Ns ?? 0]] : []))),
    );
    for (const { row, fn } of listed) {
      const { failed } = samples.get(fn ?? null);
      const pageRow: FunctionRow = {
        name: texts.of(rowLabel(row)),
        // A function that never returns has been called all the same.
        values: keys.map((key) => (key === "count" ? row.count || row.unmeasured : row[key])),
        marks: keys.map((key) => markOf(row, key)),
        errors: [...failed.keys()].map((errno) => texts.of(trace.machine.errorName(errno))),

        details: null,
      };
      if (!fits(pageRow)) break;
      data.rows.push(pageRow);
    }
    if (data.rows.length < all.length) diagnostics.notice("pageRowsCut", all.length - data.rows.length);
    const byTotal = data.rows
      .map((pageRow, index) => ({ pageRow, ...listed[index] }))
      .sort((a, b) => (b.row?.totalNs ?? 0) - (a.row?.totalNs ?? 0));
    for (const [index, { pageRow, fn }] of byTotal.entries()) {
      const details = fn ? functions.detailsOf(fn, samples.get(fn)) : null;
      if (!fits(details)) {
        diagnostics.notice("pageDetailsCut", byTotal.length - index);
        break;
      }
      pageRow.details = details;
    }
  }

  return {
    sink: new Tee(store, report, tree),
    needsCost: true,
    seeNote: (note) => waitEvidence.isFull || waitEvidence.add(note),
    rest,
  };
};

/** Traced text enters the page only as JSON, and the script puts it on screen only as text. */
function page(data: PageData): string {
  const script = readAsset("page/main.js");
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>fgraph</title>
<style>${readAsset("page/main.css")}</style>
<body>
<noscript>This page draws itself with JavaScript.</noscript>
<script type="application/json" id="data">${embedded(data)}</script>
<script>${script}</script>
</html>
`;
}
