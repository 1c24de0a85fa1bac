import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import { lineCountOf, type Note, remarkAt } from "../../model/note.ts";
import { PerTask } from "../../model/task.ts";
import { CallNode, replay, type TreeItem } from "./call-tree.ts";
import { PrunedForest } from "./prune.ts";

/** Held beyond what is wanted, as a call that looks cheap now can turn out to be on the most expensive path. */
const SPARE_LINES = 2000;

export interface ExcerptOptions {
  readonly maxLines: number;
  readonly separatorLines: number;
}

const subjectOf = (item: TreeItem): Call | Note => (item instanceof CallNode ? item.call : item.note);

/** Cuts the whole graph down to a number of lines that hold its most expensive paths. */
export class Excerpt extends CallStage {
  private readonly options: ExcerptOptions;
  private readonly forest: PrunedForest;
  private readonly stacks = new PerTask<CallNode[]>(() => []);

  constructor(options: ExcerptOptions, next: CallSink) {
    super(next);
    this.options = options;
    this.forest = new PrunedForest(options.maxLines + SPARE_LINES);
  }

  override enter(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const node = new CallNode(call, level);
    this.forest.add(node, stack.at(-1));
    stack.push(node);
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    this.forest.close(stack.pop() as CallNode, call);
    if (stack.length === 0) this.stacks.delete(call.task);
  }

  override note(note: Note, level: number): void {
    this.forest.addLeaf({ note, level }, this.stacks.peek(note.task)?.at(-1));
  }

  override pause(): void {}

  override flush(): void {}

  override finish(): void {
    const { forest } = this;
    const { maxLines, separatorLines } = this.options;
    const [first] = forest.roots;
    const hasDropped = (): boolean => forest.dropped.calls + forest.dropped.events > 0;
    if (first !== undefined && (hasDropped() || this.countLines() > maxLines)) {
      const isOneTask = forest.roots.every((root) => subjectOf(root).task === subjectOf(first).task);
      // One line is kept for saying which whole trees were left out.
      forest.cutTo(maxLines - 1 - (isOneTask ? separatorLines : 0), isOneTask ? 0 : separatorLines);
    }
    for (const root of forest.roots) replay(root, this.next);
    const last = forest.roots.at(-1) ?? first;
    if (hasDropped() && last !== undefined)
      this.next.note(remarkAt(subjectOf(last), { kind: "elsewhere", omitted: forest.dropped }), 0);
    this.next.finish();
  }

  private countLines(): number {
    const linesOf = (item: TreeItem): number => {
      if (!(item instanceof CallNode)) return lineCountOf(item.note);
      return item.children.reduce((sum, child) => sum + linesOf(child), item.children.length > 0 ? 2 : 1);
    };
    return this.forest.roots.reduce((sum, root, index, roots) => {
      const previous = roots[index - 1];
      const isSwitch = previous === undefined || subjectOf(previous).task !== subjectOf(root).task;
      return sum + linesOf(root) + (isSwitch ? this.options.separatorLines : 0);
    }, 0);
  }
}
