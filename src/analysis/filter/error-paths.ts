import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import { PerTask } from "../../model/task.ts";
import { CallNode, replay } from "../tree/call-node.ts";
import { DeferredStack } from "./deferred-stack.ts";

/** A loop of failing calls must not fill the memory while its caller is yet to return. */
const MAX_CANDIDATES = 1000;

interface Candidate {
  readonly node: CallNode;
  readonly errno: number | null;
  /** An error was passed on somewhere in it, so it stays whatever its caller returns. */
  readonly isSure: boolean;
}

class ErrorStack extends DeferredStack {
  /** For each open call, its children that may be on the path of an error. */
  readonly candidates: Candidate[][] = [];
}

/**
 * Keeps the paths along which an error was returned. Void functions leave junk in the return register, so a value
 * counts only once a caller has passed it on, or where an outermost call returns it.
 */
export class ErrorPaths extends CallStage {
  private readonly stacks = new PerTask(() => new ErrorStack());

  /** `wanted` is null for any error. */
  constructor(
    private readonly wanted: ReadonlySet<number> | null,
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    stack.push(call, level);
    stack.candidates.push([]);
  }

  override leave(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const returned = call.retval?.errno ?? null;
    const errno = returned !== null && (this.wanted?.has(returned) ?? true) ? returned : null;
    const node = new CallNode(call, level);
    for (const child of stack.candidates.pop() ?? []) {
      if (child.isSure || child.errno === errno) node.items.push(child.node);
    }
    const siblings = stack.candidates.at(-1);
    if (stack.shown === stack.calls.length) for (const child of node.items) replay(child, this.next);
    if (!stack.pop(this.next, call, level) && (errno !== null || node.items.length > 0)) {
      if (siblings === undefined) replay(node, this.next);
      else if (siblings.push({ node, errno, isSure: node.items.length > 0 }) > MAX_CANDIDATES) this.spill(stack);
    }
    if (siblings === undefined) this.stacks.delete(call.task);
  }

  override note(): void {}

  /** Passes on what is sure already. Of the rest, each open call keeps only its last child. */
  private spill(stack: ErrorStack): void {
    const deepest = stack.candidates.findLastIndex((children) => children.some(({ isSure }) => isSure));
    stack.candidates.forEach((children, level) => {
      if (level <= deepest) stack.reveal(this.next, level + 1);
      for (const { node, isSure } of children) if (isSure) replay(node, this.next);
      stack.candidates[level] = level < deepest ? [] : children.slice(-1).filter(({ isSure }) => !isSure);
    });
  }
}
