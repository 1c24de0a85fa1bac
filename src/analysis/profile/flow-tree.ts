import type { Call } from "../../model/call.ts";
import { PerTask } from "../../model/task.ts";
import { type PathNode, PathTree } from "./path-tree.ts";

interface Flow {
  /** How many calls of its parent had it. */
  parents: number;
  /** How often its first call came next after each sibling's first. Null stands for the start. */
  readonly after: Map<PathNode | null, number>;
}

/** A path tree that also learns the order in which each function usually calls the others. */
export class FlowTree extends PathTree {
  private readonly flows = new Map<PathNode, Flow>();
  private readonly visits = new PerTask<{ node: PathNode; called: Set<PathNode>; last: PathNode | null }[]>(() => []);

  override enter(call: Call): void {
    super.enter(call);
    const visits = this.visits.get(call.task);
    const outer = visits.at(-1);
    const node = (outer?.node ?? this.root).child(call.fn);
    visits.push({ node, called: new Set(), last: null });
    if (outer === undefined || outer.called.has(node)) return;
    const flow = this.flows.get(node) ?? { parents: 0, after: new Map() };
    this.flows.set(node, flow);
    flow.parents++;
    outer.called.add(node);
    // An interrupt has no place in the order.
    if (call.isInterrupt) return;
    flow.after.set(outer.last, (flow.after.get(outer.last) ?? 0) + 1);
    outer.last = node;
  }

  override leave(call: Call): void {
    super.leave(call);
    const visits = this.visits.get(call.task);
    visits.pop();
    if (visits.length === 0) this.visits.delete(call.task);
  }

  override leafRow(): boolean {
    return false;
  }

  /** The part of its parent's calls that had it, from 0 to 1. */
  shareOf(node: PathNode, parent: PathNode): number | null {
    const parents = this.flows.get(node)?.parents;
    return parents === undefined ? null : parents / Math.max(parents, parent.count + parent.unmeasured);
  }

  /** The most usual are placed first, and each further one behind the siblings that it has followed. */
  inOrder(parent: PathNode): PathNode[] {
    const order: PathNode[] = [];
    const afterOf = (node: PathNode): Flow["after"] => this.flows.get(node)?.after ?? new Map();
    const usualBefore = (node: PathNode): PathNode | null | undefined =>
      [...afterOf(node)].sort((a, b) => b[1] - a[1])[0]?.[0];
    const children = parent.children();
    const placing = new Set<PathNode>();
    const place = (node: PathNode): void => {
      if (placing.has(node)) return;
      placing.add(node);
      const before = usualBefore(node);
      if (before) place(before);
      order.splice(before === undefined ? order.length : before === null ? 0 : order.indexOf(before) + 1, 0, node);
    };
    for (const child of children.sort((a, b) => (this.flows.get(b)?.parents ?? 0) - (this.flows.get(a)?.parents ?? 0)))
      place(child);
    return order;
  }
}
