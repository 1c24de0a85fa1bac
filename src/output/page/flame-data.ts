import type { TaggedTree } from "../../analysis/tree/path-tree.ts";
import { weigh } from "../../analysis/tree/weights.ts";
import { labelOf } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { FlameNode } from "./page-data.ts";
import type { PageTexts } from "./page-texts.ts";

const MAX_NODES = 12_000;

/** The heaviest paths. */
export function flameOf(tree: TaggedTree, trace: Trace, texts: PageTexts, hasRoom: () => boolean): FlameNode {
  const totals = Array.from(weigh(tree), ({ total }) => total).sort((a, b) => b - a);
  const least = totals[MAX_NODES - 1] ?? 0;
  let tiesLeft = MAX_NODES - totals.filter((total) => total > least).length;
  const root: FlameNode = { name: texts.of("all"), value: 0, slept: 0, calls: 0, children: [] };
  // The nodes above the current path that are in the page, by depth.
  const path = [root];
  let shown = 0;
  for (const { node, depth, total } of weigh(tree)) {
    const calls = node.calls;
    const isLeast = tree.hasDurations && (node.unmeasured > 0 || calls === 0);
    path.length = Math.min(path.length, depth + 1);
    const parent = path[depth];
    if (parent !== undefined && hasRoom() && (total > least || (total === least && tiesLeft-- > 0))) {
      const flame: FlameNode = { name: texts.of(labelOf(node.fn)), value: total, slept: 0, calls, children: [] };
      const [errnos, overheadNs] = [tree.errnos.get(node), node.hasNet ? node.weightNs - node.netNs : null];
      if (isLeast) flame.isLeast = 1;
      if (errnos) flame.errors = [...errnos].map((errno) => texts.of(trace.machine.errorName(errno)));
      if (overheadNs !== null) flame.overhead = overheadNs;
      if (depth === 0 && overheadNs !== null) root.overhead = (root.overhead ?? 0) + overheadNs;
      parent.children.push(flame);
      path.push(flame);
      shown++;
    } else if (parent !== undefined) {
      parent.hasMore = 1;
    }
    for (const above of path) above.slept += node.sleptNs;
    if (depth > 0) continue;
    root.value += total;
    root.calls += calls;
    if (isLeast) root.isLeast = 1;
  }
  if (shown < totals.length) trace.diagnostics.notice("pagePathsCut", totals.length - shown, totals.length);
  return root;
}
