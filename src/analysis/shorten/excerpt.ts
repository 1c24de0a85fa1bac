import { firstIndexWhere } from "../../base/search.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { expandOutermost } from "../../model/expand.ts";
import type { Note } from "../../model/note.ts";
import { remarkAt } from "../../model/note.ts";
import type { Subtree } from "../../model/subtree.ts";
import { PerTask, type Task } from "../../model/task.ts";
import { CallNode, isNode, subjectOf, type TreeItem } from "../tree/call-node.ts";
import { byImportance, outrankedBelowNs } from "../tree/importance.ts";
import { OmittedTally } from "../tree/omitted.ts";
import { firstOf } from "../tree/walks.ts";

/** Items held beyond the need, as a call that looks cheap now can turn out to be on the heaviest path. */
const SPARE_ITEMS = 1000;

/** Gives the lines of whole trees, each with its line end. */
export type DrawTrees = (roots: readonly TreeItem[], hasSeparators: boolean) => string;

const countLines = (text: string): number => text.split("\n").length - 1;

/**
 * Cuts the whole graph down to a number of lines that hold what matters most. How many lines a tree takes depends on
 * the style, the width and its neighbours, so it tries drawings until it has the largest that fits.
 */
export class Excerpt extends CallConsumer {
  /** Each task's open calls, from the outermost. */
  private readonly stacks = new PerTask<CallNode[]>(() => []);
  private roots: TreeItem[] = [];
  /** The whole trees that have been pruned. */
  private readonly dropped = new OmittedTally();
  /** How many items a pruning keeps. */
  private readonly wanted: number;
  private items = 0;
  /** The trees are pruned when they have more items than this. */
  private limit: number;
  /** What is shorter than this and holds no error cannot be drawn any more, and is dropped as it arrives. */
  private negligibleNs = 0;

  constructor(
    private readonly maxLines: number,
    /** How a call is to be shown. It is asked only of those that are left at the end. */
    private readonly shown: (call: Call) => Call,
    private readonly draw: DrawTrees,
    private readonly write: (text: string) => void,
  ) {
    super();
    // A line can hold a chain of calls.
    this.wanted = 2 * maxLines + SPARE_ITEMS;
    this.limit = 2 * this.wanted;
  }

  override enter(call: Call, level: number): void {
    const [stack, node] = [this.stacks.get(call.task), new CallNode(call, level)];
    stack.push(node);
    this.add(node, stack.at(-2));
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    const node = stack.pop() as CallNode;
    const parent = stack.at(-1);
    node.call = call;
    if (parent === undefined) this.stacks.delete(call.task);
    if (!this.isNegligible(node) || (parent?.items ?? this.roots).at(-1) !== node) return;
    (parent?.items ?? this.roots).pop();
    this.items--;
    drop(node, this.omittedFrom(parent), true);
  }

  override leaf(call: Call, level: number): void {
    this.addFinished(new CallNode(call, level), call.task);
  }

  override subtree(tree: Subtree, level: number): void {
    if (this.acceptsEarly(tree)) this.omittedFrom(this.innermostOf(tree.task)).addCalls(tree.calls, tree.durationNs);
    else expandOutermost(tree, level, this);
  }

  override acceptsEarly(tree: Subtree): boolean {
    return tree.durationNs < this.negligibleNs && (tree.inIrq || !tree.hasError);
  }

  override note(note: Note, level: number): void {
    this.addFinished({ note, level }, note.task);
  }

  private innermostOf(task: Task): CallNode | undefined {
    return this.stacks.peek(task)?.at(-1);
  }

  private omittedFrom(parent: CallNode | undefined): OmittedTally {
    if (parent === undefined) return this.dropped;
    parent.omitted ??= new OmittedTally();
    return parent.omitted;
  }

  private isNegligible(item: TreeItem): boolean {
    if (!isNode(item)) return this.negligibleNs > 0 && item.note.content.kind === "event";
    return item.weightNs < this.negligibleNs && item.items.length === 0 && (item.inIrq || item.errno === null);
  }

  private addFinished(item: TreeItem, task: Task): void {
    if (this.isNegligible(item)) drop(item, this.omittedFrom(this.innermostOf(task)), true);
    else this.add(item, this.innermostOf(task));
  }

  private add(item: TreeItem, parent: CallNode | undefined): void {
    (parent?.items ?? this.roots).push(item);
    if (++this.items <= this.limit) return;
    const open = this.stacks.values().flat();
    const kept = firstOf(this.wanted + open.length, byImportance(this.roots, open));
    this.roots = keepOnly(this.roots, kept, this.dropped, (node) => node);
    this.items = kept.size;
    this.negligibleNs = outrankedBelowNs(this.roots, kept, this.wanted - SPARE_ITEMS / 2);
    this.limit = 2 * Math.max(this.wanted, this.items);
  }

  override finish(): void {
    const items = [...byImportance(this.roots)];
    for (const node of items.filter(isNode)) node.call = this.shown(node.call);
    const fits = (text: string): boolean => countLines(text) <= this.maxLines;
    const drawFirst = (count: number, hasSeparators = true, hasRest = true): string =>
      this.draw(this.treesOf(new Set(items.slice(0, count)), hasRest), hasSeparators);
    const whole = drawFirst(items.length);
    if (fits(whole)) {
      this.write(whole);
      return;
    }
    const most = firstIndexWhere(items.length, (index) => !fits(drawFirst(index + 1)));
    // With very few lines, one call is worth more than the name of its task, or than the count of the rest.
    const tries = most > 0 ? [drawFirst(most)] : [drawFirst(1, false), drawFirst(1, false, false), drawFirst(0, false)];
    this.write(tries.find(fits) ?? "");
  }

  private treesOf(kept: ReadonlySet<TreeItem>, hasRest: boolean): TreeItem[] {
    const omitted = new OmittedTally().add(this.dropped);
    const roots = keepOnly(this.roots, kept, omitted, ({ call, level }) => new CallNode(call, level));
    const last = roots.at(-1) ?? this.roots[0];
    if (hasRest && !omitted.isEmpty && last !== undefined)
      roots.push({ note: remarkAt(subjectOf(last), { kind: "elsewhere", omitted }), level: 0 });
    return roots;
  }
}

/**
 * Gives the items that are `kept`. What goes is counted on the call that it was in, or in `dropped` for whole trees.
 * `change` gives the node to write the result into: the same, or a copy.
 */
function keepOnly(
  items: readonly TreeItem[],
  kept: ReadonlySet<TreeItem>,
  dropped: OmittedTally,
  change: (node: CallNode) => CallNode,
): TreeItem[] {
  return items.flatMap((item) => {
    if (!kept.has(item)) {
      drop(item, dropped, true);
      return [];
    }
    if (!(item instanceof CallNode) || item.items.length === 0) return item;
    const tally = new OmittedTally().add(item.omitted);
    const node = change(item);
    node.items = keepOnly(item.items, kept, tally, change);
    node.omitted = tally.isEmpty ? null : tally;
    return node;
  });
}

function drop(item: TreeItem, tally: OmittedTally, isOutermost: boolean): void {
  if (item instanceof CallNode) {
    const { call, omitted, items } = item;
    tally.addCalls(call.repeats, isOutermost ? call.durationNs : 0);
    for (const inside of [call.omitted, omitted]) if (inside !== null) tally.add({ ...inside, ns: 0 });
    for (const child of items) drop(child, tally, false);
    return;
  }
  const { content } = item.note;
  if (content.kind === "interrupt")
    tally.add({ calls: content.calls, ns: isOutermost ? content.ns : 0, events: 0, interruptNs: content.ns });
  else if (content.kind !== "sequence" && content.kind !== "calledFrom") tally.events++;
}
