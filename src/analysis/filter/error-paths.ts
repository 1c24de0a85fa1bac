import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { Task } from "../../model/task.ts";
import { PerTask } from "../../model/task.ts";
import type { FilterContext } from "./filter.ts";
import type { HeldTree } from "./held-tree.ts";
import { WholeCalls } from "./whole-calls.ts";

/** What an open call's children have returned so far. */
interface Failures {
  /** An error was passed on somewhere beneath it, so it stays whatever it returns itself. */
  isSure: boolean;
  errnos: Set<number> | null;
}

/**
 * Keeps the paths along which an error was returned. Void functions leave junk in the return register, so a value
 * counts only once a caller has passed it on, or where an outermost call returns it.
 */
export class ErrorPaths extends WholeCalls {
  private readonly stacks = new PerTask<Failures[]>(() => []);

  /** `wanted` has the errnos to follow, or is null for any error. */
  constructor(
    private readonly wanted: ReadonlySet<number> | null,
    context: FilterContext,
    next: CallSink,
  ) {
    super(context, next);
  }

  override enter(call: Call, level: number): void {
    this.stacks.get(call.task).push({ isSure: false, errnos: null });
    super.enter(call, level);
  }

  override note(): void {}

  override leftCpu(task: Task): void {
    this.next.leftCpu(task);
  }

  protected override keptSize(call: Call, size: number): number {
    const stack = this.stacks.get(call.task);
    const { isSure, errnos } = stack.pop() as Failures;
    const errno = this.errnoOf(call);
    const hasPassedOn = isSure || (errno !== null && errnos?.has(errno) === true);
    const outer = stack.at(-1);
    if (outer === undefined) this.stacks.delete(call.task);
    else if (hasPassedOn) outer.isSure = true;
    else if (errno !== null) outer.errnos = (outer.errnos ?? new Set<number>()).add(errno);
    return hasPassedOn ? size : Number(errno !== null);
  }

  protected offer(tree: HeldTree): void {
    tree.replay(this.next, 0, (child, parent) => child.size > 1 || this.errnoOf(child.call) === this.errnoOf(parent));
  }

  /** Null for a call that returned no error, or one that is not wanted. */
  private errnoOf({ retval }: Call): number | null {
    const errno = retval?.errno ?? null;
    return errno !== null && (this.wanted?.has(errno) ?? true) ? errno : null;
  }
}
