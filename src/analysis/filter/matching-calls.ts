import { parseDuration } from "../../base/duration.ts";
import { errnoNamed } from "../../kernel/errno.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { NumberValue, stringValue, type Value } from "../../model/value.ts";
import { type Predicate, parseFilter } from "./expression.ts";
import type { FilterContext } from "./filter.ts";
import type { HeldTree } from "./held-tree.ts";
import { WholeCalls } from "./whole-calls.ts";

const numeric = (value: number | null): Value | undefined =>
  value === null ? undefined : new NumberValue(BigInt(value));

const FIELDS: Readonly<Record<string, (call: Call) => Value | undefined>> = {
  time: ({ durationNs }) => numeric(durationNs),
  // An int's error fills only the low half of its register.
  ret: ({ retval }) => (retval?.errno ? numeric(-retval.errno) : (retval ?? undefined)),
  pid: ({ task }) => numeric(task.pid),
  cpu: ({ cpu }) => numeric(cpu),
  comm: ({ comm, task }) => ((comm ?? task.comm) === null ? undefined : stringValue(comm ?? task.comm ?? "")),
};

/** Turns the literals of `time>20ms` and `ret==-EIO` into the numbers that are compared. */
export function literalToNumber(name: string, literal: string): string {
  if (name === "time") return String(parseDuration(literal));
  return name === "ret" && /^-?E[A-Z\d_]+$/.test(literal) ? String(-errnoNamed(literal.replace("-", ""))) : literal;
}

/** Passes on each whole outermost call that fits `--when`, as it returns, until there have been `--count`. */
export class MatchingCalls extends WholeCalls {
  private readonly holds: Predicate;
  private left: number;
  /** For each field that was asked for, whether any call had it. */
  private readonly fields = new Map<string, boolean>();
  private readonly argumentNames = new Set<string>();

  constructor(context: FilterContext, next: CallSink) {
    super(context, next);
    const { when, count } = context.others;
    this.holds = when === undefined ? () => true : parseFilter(when, literalToNumber);
    this.left = count ?? Number.POSITIVE_INFINITY;
  }

  override finish(): void {
    for (const [name] of [...this.fields].filter(([, isThere]) => !isThere)) {
      const known = [...Object.keys(FIELDS), ...[...this.argumentNames].slice(0, 20)];
      this.context.trace.diagnostics.notice("noSuchField", name, known);
    }
    this.next.finish();
  }

  protected offer(outermost: HeldTree): void {
    for (const tree of outermost.call.entry === "inferred" ? outermost.children() : [outermost]) {
      if (this.left === 0 || !this.holds((name) => this.fieldOf(tree.call, name))) continue;
      tree.replay(this.next, tree.level);
      this.next.leftCpu(tree.call.task);
      if (--this.left === 0) this.context.enough.abort();
    }
  }

  private fieldOf(call: Call, name: string): Value | undefined {
    const value = Object.hasOwn(FIELDS, name) ? FIELDS[name]?.(call) : call.args?.fields.get(name);
    if (this.fields.get(name) === true) return value;
    this.fields.set(name, value !== undefined);
    for (const argument of call.args?.fields.keys() ?? []) this.argumentNames.add(argument);
    return value;
  }
}
