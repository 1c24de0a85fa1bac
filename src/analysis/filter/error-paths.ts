import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import { tooManyHeld } from "../../model/limits.ts";
import { PerTask } from "../../model/task.ts";
import { CallNode, replay } from "../tree/call-node.ts";

interface Candidate {
  readonly node: CallNode;
  readonly errno: number | null;
  /** An error was passed on somewhere in it, so it stays whatever its caller returns. */
  readonly isSure: boolean;
  readonly size: number;
}

/**
 * Keeps the paths along which an error was returned. Void functions leave junk in the return register, so a value
 * counts only once a caller has passed it on, or where an outermost call returns it.
 */
export class ErrorPaths extends CallStage {
  /** For each open call, its children that may be on the path of an error. */
  private readonly stacks = new PerTask<Candidate[][]>(() => []);
  private held = 0;

  /** `wanted` is null for any error. */
  constructor(
    private readonly wanted: ReadonlySet<number> | null,
    private readonly maxHeld: number,
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call): void {
    this.stacks.get(call.task).push([]);
  }

  override leave(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const returned = call.retval?.errno ?? null;
    const errno = returned !== null && (this.wanted?.has(returned) ?? true) ? returned : null;
    const node = new CallNode(call, level);
    let size = 1;
    for (const child of stack.pop() ?? []) {
      this.held -= child.size;
      if (!child.isSure && child.errno !== errno) continue;
      node.items.push(child.node);
      size += child.size;
    }
    const siblings = stack.at(-1);
    if (siblings === undefined) this.stacks.delete(call.task);
    if (errno === null && size === 1) return;
    if (siblings === undefined) {
      replay(node, this.next);
      return;
    }
    siblings.push({ node, errno, isSure: size > 1, size });
    this.held += size;
    if (this.held > this.maxHeld) throw tooManyHeld("failed calls wait for their callers to return", this.maxHeld);
  }

  override note(): void {}
}
