import { firstIndexWhere } from "../../base/search.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import { remarkAt } from "../../model/note.ts";
import { PerTask } from "../../model/task.ts";
import { CallNode, subjectOf, type TreeItem } from "../tree/call-node.ts";
import { byImportance } from "../tree/importance.ts";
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

  constructor(
    private readonly maxLines: number,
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
    (stack.pop() as CallNode).call = call;
    if (stack.length === 0) this.stacks.delete(call.task);
  }

  override leaf(call: Call, level: number): void {
    this.add(new CallNode(call, level), this.stacks.peek(call.task)?.at(-1));
  }

  override note(note: Note, level: number): void {
    this.add({ note, level }, this.stacks.peek(note.task)?.at(-1));
  }

  private add(item: TreeItem, parent: CallNode | undefined): void {
    (parent?.items ?? this.roots).push(item);
    if (++this.items <= this.limit) return;
    const open = this.stacks.values().flat();
    const kept = firstOf(this.wanted + open.length, byImportance(this.roots, open));
    this.roots = keepOnly(this.roots, kept, this.dropped, (node) => node);
    this.items = kept.size;
    this.limit = 2 * Math.max(this.wanted, this.items);
  }

  override finish(): void {
    const items = [...byImportance(this.roots)];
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
