import { firstIndexWhere } from "../../base/search.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { type Note, remarkAt } from "../../model/note.ts";
import { PerTask } from "../../model/task.ts";
import { CallNode, subjectOf, type TreeItem } from "../tree/call-node.ts";
import { byImportance } from "../tree/importance.ts";
import { OmittedTally } from "../tree/omitted.ts";
import { keepOnly, PrunedForest } from "../tree/prune.ts";

/** Held beyond what is wanted, as a call that looks cheap now can turn out to be on the most expensive path. */
const SPARE_ITEMS = 1000;

/** Gives the lines of whole trees, each with its line end. */
export type DrawTrees = (roots: readonly TreeItem[], hasSeparators: boolean) => string;

const countLines = (text: string): number => text.split("\n").length - 1;

/**
 * Cuts the whole graph down to a number of lines that hold what matters most. How many lines a tree takes depends on
 * the style, the width and its neighbours, so it tries drawings until it has the largest that fits.
 */
export class Excerpt extends CallConsumer {
  private readonly forest: PrunedForest;
  private readonly stacks = new PerTask<CallNode[]>(() => []);

  constructor(
    private readonly maxLines: number,
    private readonly draw: DrawTrees,
    private readonly write: (text: string) => void,
  ) {
    super();
    // A line can hold a chain of calls.
    this.forest = new PrunedForest(2 * maxLines + SPARE_ITEMS, () => this.stacks.values().flat());
  }

  override enter(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const node = new CallNode(call, level);
    stack.push(node);
    this.forest.add(node, stack.at(-2));
  }

  override leaf(call: Call, level: number): void {
    this.forest.add(new CallNode(call, level), this.stacks.peek(call.task)?.at(-1));
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    (stack.pop() as CallNode).call = call;
    if (stack.length === 0) this.stacks.delete(call.task);
  }

  override note(note: Note, level: number): void {
    this.forest.add({ note, level }, this.stacks.peek(note.task)?.at(-1));
  }

  override finish(): void {
    const items = [...byImportance(this.forest.roots)];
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
    const { forest } = this;
    const omitted = new OmittedTally().add(forest.dropped);
    const roots = keepOnly(forest.roots, kept, omitted, ({ call, level }) => new CallNode(call, level));
    const last = roots.at(-1) ?? forest.roots[0];
    if (hasRest && !omitted.isEmpty && last !== undefined)
      roots.push({ note: remarkAt(subjectOf(last), { kind: "elsewhere", omitted }), level: 0 });
    return roots;
  }
}
