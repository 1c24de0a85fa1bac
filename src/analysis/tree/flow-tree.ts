import type { Call } from "../../model/call.ts";
import { PerTask } from "../../model/task.ts";
import { type PathTotals, PathTree } from "./path-tree.ts";

interface Flow {
  /** How many calls of the parent path had a call of this one. */
  parents: number;
  /** How often its first call came next after each sibling's first. Null stands for the start. */
  readonly after: Map<PathTotals | null, number>;
}

/** A path tree that also learns the order in which each function usually calls the others. */
export class FlowTree extends PathTree {
  protected override readonly seesEachCall = true;
  private readonly flows = new Map<PathTotals, Flow>();
  private readonly visits = new PerTask<{ node: PathTotals; called: Set<PathTotals>; last: PathTotals | null }[]>(
    () => [],
  );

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

  /** Of two equally usual orders of call, the one that was seen first counts. */
  override acceptsEarly(): boolean {
    return false;
  }

  /** The part of the calls of `parent` that had a call of `node`, from 0 to 1. */
  shareOf(node: PathTotals, parent: PathTotals): number | null {
    const parents = this.flows.get(node)?.parents;
    return parents === undefined ? null : parents / Math.max(parents, parent.calls);
  }

  /** Whether most of its first calls came after the same sibling. */
  hasUsualPlace(node: PathTotals): boolean {
    const flow = this.flows.get(node);
    return flow !== undefined && [...flow.after.values()].some((count) => 2 * count > flow.parents);
  }

  /**
   * The children of `parent` in their usual order of call. The most usual are placed first, and each further one behind
   * the siblings that it has followed.
   */
  inOrder(parent: PathTotals): PathTotals[] {
    const parentsOf = (node: PathTotals): number => this.flows.get(node)?.parents ?? 0;
    const usualBefore = (node: PathTotals): PathTotals | null | undefined =>
      [...(this.flows.get(node)?.after ?? [])].sort((a, b) => b[1] - a[1])[0]?.[0];
    // A linked list, which begins at null.
    const next = new Map<PathTotals | null, PathTotals | undefined>([[null, undefined]]);
    const interrupts: PathTotals[] = [];
    for (const child of parent.children().sort((a, b) => parentsOf(b) - parentsOf(a))) {
      if (usualBefore(child) === undefined) {
        interrupts.push(child);
        continue;
      }
      const unplaced = new Set<PathTotals>();
      for (
        let node: PathTotals | null = child;
        node !== null && !next.has(node) && !unplaced.has(node);
        node = usualBefore(node) ?? null
      )
        unplaced.add(node);
      for (const node of [...unplaced].reverse()) {
        const usual = usualBefore(node) ?? null;
        const before = next.has(usual) ? usual : null;
        next.set(node, next.get(before)).set(before, node);
      }
    }
    const order: PathTotals[] = [];
    for (let node = next.get(null); node !== undefined; node = next.get(node)) order.push(node);
    return order.concat(interrupts);
  }
}
