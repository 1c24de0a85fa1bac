import type { CallSink } from "../../model/call-sink.ts";
import { tooManyHeld } from "../../model/limits.ts";
import { type CallNode, replay } from "../tree/call-node.ts";
import { ForestBuilder } from "../tree/forest-builder.ts";

/**
 * Keeps the paths along which an error was returned. Void functions leave junk in the return register, so a value
 * counts only once a caller has passed it on, or where an outermost call returns it.
 */
export class ErrorPaths extends ForestBuilder {
  /** The calls that have failed, or lead to a failure, and whose callers have not returned. */
  private held = 0;

  /** `wanted` has the errnos to follow, or is null for any error. */
  constructor(
    private readonly wanted: ReadonlySet<number> | null,
    private readonly maxHeld: number,
    next: CallSink,
  ) {
    super(next);
  }

  override note(): void {}

  protected override ended(node: CallNode, parent: CallNode | undefined): void {
    const errno = this.errnoOf(node);
    const candidates = node.items as CallNode[];
    // A child that has kept calls of its own has had an error passed on in it, and stays whatever its caller returns.
    node.items = candidates.filter((child) => child.size > 1 || this.errnoOf(child) === errno);
    for (const { size } of candidates) this.held -= size;
    for (const { size } of node.items as CallNode[]) node.size += size;
    if (errno === null && node.size === 1) {
      parent?.items.pop();
    } else if (parent === undefined) {
      replay(node, this.next);
    } else {
      this.held += node.size;
      if (this.held > this.maxHeld) throw tooManyHeld("failed calls wait for their callers to return", this.maxHeld);
    }
  }

  /** Null for a call that returned no error, or one that is not wanted. */
  private errnoOf({ errno }: CallNode): number | null {
    return errno !== null && (this.wanted?.has(errno) ?? true) ? errno : null;
  }
}
