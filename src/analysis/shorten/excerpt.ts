import { formatDuration, plural, type Unit } from "../../base/duration.ts";
import { type Call, type CallSink, CallStage, type Digest, type Note, remarkAt } from "../../model/call.ts";
import { PerTask } from "../../model/task.ts";
import { CallNode, replay, type TreeItem } from "./call-tree.ts";
import { PrunedForest } from "./prune.ts";

/** Held beyond what is wanted, as a call that looks cheap now can turn out to be on the most expensive path. */
const SPARE_LINES = 2000;

export function describeOmitted({ omittedCalls, omittedNs, omittedEvents }: Digest, unit: Unit): string | null {
  const parts = [plural(omittedCalls, "call"), plural(omittedEvents, "event")].filter((part) => !part.startsWith("0"));
  if (parts.length === 0) return null;
  return `${parts.join(" and ")} omitted${omittedCalls > 0 ? `, ${formatDuration(omittedNs, unit)}` : ""}`;
}

export interface ExcerptOptions {
  readonly maxLines: number;
  readonly separatorLines: number;
  readonly unit: Unit;
}

const subjectOf = (item: TreeItem): Call | Note => (item instanceof CallNode ? item.call : item);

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

  override enter(call: Call): void {
    const stack = this.stacks.get(call.task);
    const node = new CallNode(call);
    this.forest.add(node, stack.at(-1));
    stack.push(node);
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    this.forest.close(stack.pop() as CallNode);
    if (stack.length === 0) this.stacks.delete(call.task);
  }

  override note(note: Note): void {
    this.forest.add(note, this.stacks.peek(note.task)?.at(-1));
  }

  override pause(): void {}

  override flush(): void {}

  override finish(): void {
    const { forest } = this;
    const { maxLines, separatorLines, unit } = this.options;
    const [first] = forest.roots;
    if (first !== undefined && (describeOmitted(forest.dropped, unit) !== null || this.countLines() > maxLines)) {
      const isOneTask = forest.roots.every((root) => subjectOf(root).task === subjectOf(first).task);
      // One line is kept for saying which whole trees were left out.
      forest.cutTo(maxLines - 1 - (isOneTask ? separatorLines : 0), isOneTask ? 0 : separatorLines);
    }
    for (const root of forest.roots) replay(root, this.next);
    const omitted = describeOmitted(forest.dropped, unit);
    const last = forest.roots.at(-1) ?? first;
    if (omitted !== null && last !== undefined) this.next.note(remarkAt(subjectOf(last), 0, `elsewhere: ${omitted}`));
    this.next.finish();
  }

  private countLines(): number {
    const linesOf = (item: TreeItem): number => {
      if (!(item instanceof CallNode)) return item.text.split("\n").length;
      return item.children.reduce((sum, child) => sum + linesOf(child), item.children.length > 0 ? 2 : 1);
    };
    return this.forest.roots.reduce((sum, root, index, roots) => {
      const previous = roots[index - 1];
      const isSwitch = previous === undefined || subjectOf(previous).task !== subjectOf(root).task;
      return sum + linesOf(root) + (isSwitch ? this.options.separatorLines : 0);
    }, 0);
  }
}
