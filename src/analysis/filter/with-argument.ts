import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { expand } from "../../model/expand.ts";
import type { Note } from "../../model/note.ts";
import type { CallHead, Subtree } from "../../model/subtree.ts";
import type { Trace } from "../../model/trace.ts";
import { Selection } from "./selection.ts";

/** `file=0xffff8881` for a call that has the argument `file`. */
export function groupOf(subject: Call | Note, argument: string): string | null {
  const value = "args" in subject ? subject.args?.fields.get(argument) : undefined;
  return value === undefined ? null : `${argument}=${value.text}`;
}

/** Keeps the calls that have an argument, with what is beneath them, and says so where none has it. */
export class WithArgument extends Selection {
  private readonly seen: Set<string>;

  constructor(
    private readonly trace: Trace,
    private readonly argument: string,
    next: CallSink,
  ) {
    const seen = new Set<string>();
    const selects = (call: CallHead): boolean => {
      if (!seen.has(argument)) for (const name of call.args?.fields.keys() ?? []) seen.add(name);
      return call.args?.fields.has(argument) === true;
    };
    super({ selects }, next);
    this.seen = seen;
  }

  /** The rule reads arguments, which only objects have. */
  override subtree(tree: Subtree, level: number): void {
    expand(tree, level, this);
  }

  override acceptsEarly(): boolean {
    return false;
  }

  override finish(): void {
    super.finish();
    if (this.seen.has(this.argument) || !this.trace.diagnostics.hasRecords) return;
    this.trace.diagnostics.notice("noSuchArgument", this.argument, [...this.seen].slice(0, 30));
  }
}
