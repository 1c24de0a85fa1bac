import type { WaitEvidenceByRecording } from "../../analysis/events/wait-evidence.ts";
import { type FunctionSample, heaviestRows, type spanOf } from "../../analysis/store/function-samples.ts";
import type { StoredCall } from "../../analysis/store/stored-call.ts";
import type { TaskCalls } from "../../analysis/store/task-calls.ts";
import type { PathTotals, PathTree } from "../../analysis/tree/path-tree.ts";
import { accountOfCall } from "../../analysis/why/call-account.ts";
import { formatDuration, plural } from "../../base/duration.ts";
import { Fn, fnName, labelOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { noteText, retvalText } from "../phrases.ts";
import { accountRows, summaryOf } from "../why/account-text.ts";
import { wrappedRows } from "../why/paragraphs.ts";
import type { FunctionDetails, Neighbour, SingleCall, TaskRow, TreeLine } from "./page-data.ts";
import { type PageTexts, shortened } from "./page-texts.ts";

const MAX_NEIGHBOURS = 12;
const MAX_TASKS = 300;
const TASK_TREE_ROWS = 12;
const MAX_ERRORS = 2;
const FUNCTION_TREE_ROWS = 30;
/** Of a call's time, for its waits to be explained. */
const LEAST_WAIT_SHARE = 0.1;

const OUTERMOST = new Fn(-1, "(no traced caller)");

type Edges = Map<Fn | null, Map<Fn | null, { calls: number; ns: number }>>;

/** Makes what the page says about single functions and single calls. */
export class FunctionData {
  private readonly callers: Edges = new Map();
  private readonly callees: Edges = new Map();

  constructor(
    private readonly trace: Trace,
    private readonly texts: PageTexts,
    tree: PathTree,
    private readonly waitEvidence: WaitEvidenceByRecording,
    private readonly span: ReturnType<typeof spanOf>,
  ) {
    const visit = (node: PathTotals): void => {
      for (const child of node.children()) {
        addEdge(this.callers, child.fn, node.fn, child);
        addEdge(this.callees, node.fn, child.fn, child);
        visit(child);
      }
    };
    for (const outermost of tree.root.children()) {
      addEdge(this.callers, outermost.fn, OUTERMOST, outermost);
      visit(outermost);
    }
  }

  detailsOf(fn: Fn, { slowest, typical, untimed, failed, points }: FunctionSample): FunctionDetails {
    const { span } = this;
    const picked = [
      ...slowest.map((call, index) => [index === 0 ? "slowest" : "next", call] as const),
      ...(typical === null ? [] : [["typical", typical] as const]),
      ...(untimed === null ? [] : [["untimed", untimed] as const]),
      ...[...failed].slice(0, MAX_ERRORS).map(([errno, call]) => [this.trace.machine.errorName(errno), call] as const),
    ];
    return {
      callers: this.neighbours(this.callers, fn),
      callees: this.neighbours(this.callees, fn),
      points: points.flatMap(({ startNs, ns }): [number, number][] =>
        span === null || startNs === null
          ? []
          : [[Math.round((1000 * (startNs - span.fromNs)) / (span.toNs - span.fromNs)), ns]],
      ),
      // Leaves have no trees to tell them apart.
      calls: picked
        .filter(([label, call]) => label !== "next" || call.size > 1)
        .map(([label, call]) => this.single(label, call, FUNCTION_TREE_ROWS)),
    };
  }

  /** The tasks with the most time in outermost calls, from `outermost`, which has the slowest first. */
  tasks(outermost: readonly StoredCall[]): TaskRow[] {
    const byTask = new Map<TaskCalls, { slowest: StoredCall; calls: number; ns: number }>();
    for (const call of outermost) {
      const { slowest = call, calls = 0, ns = 0 } = byTask.get(call.calls) ?? {};
      byTask.set(call.calls, { slowest, calls: calls + 1, ns: ns + call.weightNs });
    }
    if (byTask.size > MAX_TASKS) this.trace.diagnostics.notice("pageTasksCut", byTask.size - MAX_TASKS);
    return [...byTask.values()]
      .sort((a, b) => b.ns - a.ns)
      .slice(0, MAX_TASKS)
      .map(({ slowest, calls, ns }) => ({ calls, ns, slowest: this.single("slowest", slowest, TASK_TREE_ROWS) }));
  }

  single(label: string, call: StoredCall, rows: number): SingleCall {
    const { task } = call.calls;
    const { startNs } = call.calls.callAt(call.row, null);
    return {
      label: this.texts.of(label),
      task: this.texts.of(taskLabel(task.pid, call.calls.commAt(call.row))),
      start: startNs === null ? "" : this.trace.clock.format(startNs),
      tree: this.treeOf(call, heaviestRows(call, rows)),
      ...(label !== "next" && label !== "typical" && this.whyOf(call)),
    };
  }

  private whyOf(call: StoredCall): { why: string[] } | null {
    if (call.calls.partAt("offCpuNs", call.row) === 0) return null;
    const { account, waits } = accountOfCall(call, [], this.waitEvidence.of(call.calls.task));
    if (waits.ns < LEAST_WAIT_SHARE * account.ns || waits.count === 0) return null;
    const subject = { account, top: fnName(call.fn) };
    return { why: wrappedRows([summaryOf(subject, "auto"), ...accountRows(subject, "auto")], null) };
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
    const all = [...(edges.get(fn) ?? [])].sort(([, a], [, b]) => b.ns - a.ns || b.calls - a.calls);
    const listed = all
      .slice(0, MAX_NEIGHBOURS)
      .map(([other, { calls, ns }]): Neighbour => [this.texts.of(labelOf(other)), calls, ns]);
    const rest = all.slice(MAX_NEIGHBOURS).map(([, figures]) => figures);
    const sumOf = (figure: "calls" | "ns"): number => rest.reduce((sum, figures) => sum + figures[figure], 0);
    return rest.length === 0
      ? listed
      : [...listed, [this.texts.of(`(${rest.length} more)`), sumOf("calls"), sumOf("ns")]];
  }
}

function addEdge(edges: Edges, from: Fn | null, to: Fn | null, { count, unmeasured, weightNs }: PathTotals): void {
  const targets = edges.get(from) ?? new Map();
  const { calls, ns } = targets.get(to) ?? { calls: 0, ns: 0 };
  edges.set(from, targets.set(to, { calls: calls + count + unmeasured, ns: ns + weightNs }));
}
