import { Distribution, type Statistics } from "../../base/distribution.ts";
import { SLOW_NOISE_NS } from "../../kernel/roles.ts";
import { lessKnown } from "../../model/call.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import { FlowTree } from "./flow-tree.ts";
import { CallerTree, type PathTotals, type PathTree } from "./path-tree.ts";
import { bestFirst, firstOf } from "./walks.ts";

export interface TreeRow extends Statistics {
  name: string;
  module: string | null;
  depth: number;
  /** The name of the row that it is beneath. */
  parent: string | null;
  selfNs: number | null;
  /** Estimates: the tracer's part of the total, and the total without it. */
  overheadNs: number | null;
  netNs: number | null;
  unmeasured: number;
  /** The same function stands higher up on this path. */
  recursive: boolean;
  partial: "selfNs"[];
  /** With `--sort flow`, the part of its parent's calls that had it. */
  share?: number | null;
  /** How many of the paths directly beneath it are left out. */
  omittedPaths: number;
}

interface TreeViewOptions {
  readonly brief?: boolean | undefined;
  readonly maxRows?: number | undefined;
  /** Rank by the kernel's durations, with the tracer's cost in them. */
  readonly isMeasured?: boolean;
}

const isQuickNoise = ({ fn, weightNs, count }: PathTotals): boolean =>
  fn?.role === "noise" && weightNs < SLOW_NOISE_NS * Math.max(1, count);

/** The paths to show: the heaviest, and with `brief` neither noise nor the insides of interrupts. */
function shownPaths(
  root: PathTotals,
  { brief, isMeasured, maxRows = Number.POSITIVE_INFINITY }: TreeViewOptions,
): (node: PathTotals) => boolean {
  if (!brief && maxRows === Number.POSITIVE_INFINITY) return () => true;
  const outermost = new Set(root.children());
  const below = (node: PathTotals): PathTotals[] =>
    brief && node.fn?.role === "interrupt" && !outermost.has(node)
      ? []
      : node.children().filter((child) => !brief || !(isQuickNoise(child) || child.fn?.irqBracket));
  const shown = firstOf(
    maxRows,
    bestFirst([...outermost], below, (node) => (isMeasured ? node.weightNs : node.netNs) || node.unmeasured),
  );
  return (node) => shown.has(node);
}

/** The rows of a tree: parents before their children, and the heaviest sibling first. */
export function treeRows(tree: PathTree | CallerTree, view: TreeViewOptions = {}): TreeRow[] {
  const { root } = tree;
  const [isUpsideDown, isShown] = [tree instanceof CallerTree, shownPaths(root, view)];
  const rows: TreeRow[] = [];
  const path: (Fn | null)[] = [];
  const ranked = (node: PathTotals): PathTotals[] => (view.isMeasured ? node.children() : node.byNet());
  const visit = (node: PathTotals, above: PathTotals): void => {
    const children = tree instanceof FlowTree ? tree.inOrder(node) : ranked(node);
    const { fn, durations, selfNs, unmeasured } = node;
    const summary = (durations ?? new Distribution()).summary();
    // At the top of a tree of callers, recursive calls share a row with the calls that they are in.
    let netNs = node.timedNetNs?.isPartial === false ? node.timedNetNs.value : null;
    if (isUpsideDown && path.length === 0 && summary.count > 0) {
      summary.totalNs = node.weightNs;
      netNs &&= node.netNs;
    }
    const parent = path.length === 0 ? null : fnName(path.at(-1));
    const recursive = fn !== null && path.includes(fn);
    rows.push({
      name: fnName(fn),
      module: fn?.module ?? null,
      depth: path.length,
      parent,
      ...summary,
      selfNs: selfNs?.value ?? null,
      overheadNs: lessKnown(summary.totalNs, netNs),
      netNs,
      unmeasured,
      recursive,
      ...(tree instanceof FlowTree && { share: tree.shareOf(node, above) }),
      omittedPaths: children.filter((child) => !isShown(child)).length,
      partial: selfNs?.isPartial ? ["selfNs"] : [],
    });
    path.push(fn);
    for (const child of children.filter(isShown)) visit(child, node);
    path.pop();
  };
  for (const child of ranked(root).filter(isShown)) visit(child, root);
  return rows;
}
