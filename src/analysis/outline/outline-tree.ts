import { schedulerPartOf } from "../../kernel/roles.ts";
import type { Call } from "../../model/call.ts";
import { PerTask } from "../../model/task.ts";
import { FlowTree } from "../tree/flow-tree.ts";
import type { PathTotals } from "../tree/path-tree.ts";

interface OpenCall {
  readonly isLeftOut: boolean;
  /** Its latest children are those of a `__schedule` that was not traced itself. */
  isInScheduler: boolean;
}

/** Merges calls without what merely happened to them: interrupts, and preemption. */
export class OutlineTree extends FlowTree {
  private readonly open = new PerTask<OpenCall[]>(() => []);
  /** The outermost paths that have a call outside any interrupt. */
  private readonly ofTasks = new Set<PathTotals>();

  constructor() {
    super("weights");
  }

  /** The outermost paths. Those of interrupts count only where they were asked for, or where there is nothing else. */
  tops(areChosen: boolean): PathTotals[] {
    const all = this.root.children().sort((a, b) => b.calls - a.calls || (a.fn?.id ?? 0) - (b.fn?.id ?? 0));
    return areChosen || this.ofTasks.size === 0 ? all : all.filter((top) => this.ofTasks.has(top));
  }

  override enter(call: Call): void {
    const open = this.open.get(call.task);
    const outer = open.at(-1);
    const part = call.fn === null ? null : schedulerPartOf(call.fn.baseName);
    if (outer !== undefined && part === "first") outer.isInScheduler = true;
    const isLeftOut = outer !== undefined && (outer.isLeftOut || outer.isInScheduler || call.isInterrupt);
    if (outer !== undefined && part === "last") outer.isInScheduler = false;
    open.push({ isLeftOut, isInScheduler: false });
    if (!isLeftOut) super.enter(call);
    if (outer === undefined && !call.inIrq) this.ofTasks.add(this.root.child(call.fn));
  }

  override leave(call: Call): void {
    const open = this.open.get(call.task);
    if (!open.pop()?.isLeftOut) super.leave(call);
    if (open.length === 0) this.open.delete(call.task);
  }
}
