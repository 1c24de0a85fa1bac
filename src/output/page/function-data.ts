import { type FunctionSample, heaviestRows, type spanOf } from "../../analysis/store/function-samples.ts";
import type { StoredCall } from "../../analysis/store/stored-call.ts";
import type { PathTotals, PathTree } from "../../analysis/tree/path-tree.ts";
import { formatDuration, plural } from "../../base/duration.ts";
import { type Fn, labelOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { noteText, retvalText } from "../phrases.ts";
import type { FunctionDetails, Neighbour, SingleCall, TreeLine } from "./page-data.ts";
import { type PageTexts, shortened } from "./page-texts.ts";

const MAX_NEIGHBOURS = 12;
const MAX_ERRORS = 2;
const FUNCTION_TREE_ROWS = 30;

type Edges = Map<Fn | null, Map<Fn | null, { calls: number; ns: number }>>;

/** Makes what the page says about single functions and single calls. */
export class FunctionData {
  private readonly callers: Edges = new Map();
  private readonly callees: Edges = new Map();

  constructor(
    private readonly trace: Trace,
    private readonly texts: PageTexts,
    tree: PathTree,
    private readonly span: ReturnType<typeof spanOf>,
  ) {
    const visit = (node: PathTotals): void => {
      for (const child of node.children()) {
        addEdge(this.callers, child.fn, node.fn, child);
        addEdge(this.callees, node.fn, child.fn, child);
        visit(child);
      }
    };
    for (const outermost of tree.root.children()) visit(outermost);
  }

  detailsOf(fn: Fn, { slowest, typical, failed, extremes }: FunctionSample): FunctionDetails {
    const { span } = this;
    const picked = [
      ...slowest.map((call, index) => [index === 0 ? "slowest" : "next", call] as const),
      ...(typical === null ? [] : [["typical", typical] as const]),
      ...[...failed].slice(0, MAX_ERRORS).map(([errno, call]) => [this.trace.errorName(errno), call] as const),
    ];
    const plotted = [...new Set([...extremes, typical])].flatMap((call) =>
      call && span && call.placedStartNs !== null ? call : [],
    );
    return {
      callers: this.neighbours(this.callers, fn),
      callees: this.neighbours(this.callees, fn),
      points: plotted.map((call) => [
        Math.round(
          (1000 * ((call.placedStartNs ?? 0) - (span?.fromNs ?? 0))) / ((span?.toNs ?? 1) - (span?.fromNs ?? 0)),
        ),
        call.weightNs,
      ]),
      // Leaves have no trees to tell them apart.
      calls: picked
        .filter(([label, call]) => label !== "next" || call.size > 1)
        .map(([label, call]) => this.single(label, call, FUNCTION_TREE_ROWS)),
    };
  }

  single(label: string, call: StoredCall, rows: number): SingleCall {
    const { task } = call.calls;
    const { startNs } = call.calls.callAt(call.row, null);
    return {
      label: this.texts.of(label),
      task: this.texts.of(taskLabel(task.pid, call.calls.commAt(call.row))),
      start: startNs === null ? "" : this.trace.clock.format(startNs),
      tree: this.treeOf(call, heaviestRows(call, rows)),
    };
  }

  private treeOf(item: StoredCall, kept: ReadonlySet<number>): TreeLine {
    const { texts } = this;
    if (item.isNote) return [texts.of(noteText(item.calls.noteAt(item.row), "auto"))];
    const { fn, args, durationNs, childNs, retval } = item.calls.callAt(item.row, null);
    const items = item.items();
    const children = items.filter(({ row }) => kept.has(row)).map((child) => this.treeOf(child, kept));
    const omitted = items.filter(({ row, isNote }) => !kept.has(row) && !isNote).length;
    if (omitted > 0)
      children.push([texts.of(`${plural(omitted, children.length > 0 ? "shorter call" : "call")} left out`)]);
    const duration =
      durationNs === null && childNs > 0 ? `at least ${formatDuration(childNs)}` : formatDuration(durationNs);
    return [
      texts.of(labelOf(fn)),
      shortened(args?.text ?? ""),
      duration,
      texts.of(retval === null ? "" : retvalText(retval, this.trace)),
      retval?.errno ? 1 : 0,
      children,
    ];
  }

  private neighbours(edges: Edges, fn: Fn): Neighbour[] {
    return [...(edges.get(fn) ?? [])]
      .sort(([, a], [, b]) => b.ns - a.ns || b.calls - a.calls)
      .slice(0, MAX_NEIGHBOURS)
      .map(([other, { calls, ns }]) => [this.texts.of(labelOf(other)), calls, ns]);
  }
}

function addEdge(edges: Edges, from: Fn | null, to: Fn | null, { count, unmeasured, weightNs }: PathTotals): void {
  const targets = edges.get(from) ?? new Map();
  const { calls, ns } = targets.get(to) ?? { calls: 0, ns: 0 };
  edges.set(from, targets.set(to, { calls: calls + count + unmeasured, ns: ns + weightNs }));
}
