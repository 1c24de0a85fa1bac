import { UNCOUNTED, type WritableCall } from "../model/call.ts";
import { MAX_DEPTH, tooDeep } from "../model/limits.ts";
import type { TraceRecord } from "../model/record.ts";
import type { Fn } from "../model/symbols.ts";
import { PerTask, type Task } from "../model/task.ts";
import { callFrom, type Nester, type NesterContext, namedCaller } from "./nester.ts";
import type { Placeholder } from "./step-store.ts";

const MAX_CHAINS = 64;

/** Calls that each called the next. */
interface Chain {
  readonly calls: WritableCall[];
  /** A placeholder where the next chain began, which is where these calls end unless one of them calls again. */
  end: Placeholder | null;
}

function lastCallOf(caller: Fn, { calls }: Chain): number {
  let index = calls.length - 1;
  while (index >= 0 && (calls[index] as WritableCall).fn?.name !== caller.name) index--;
  return index;
}

/**
 * Nests the function tracer's `callee <-caller`. A call from an unknown caller (an interrupt, or an untraced function)
 * starts a new chain. It is shown inside an earlier call only once that call has proved to be still running.
 */
export class CallerNester implements Nester {
  private readonly chains = new PerTask<Chain[]>(() => []);

  constructor(private readonly context: NesterContext) {}

  record(task: Task, record: TraceRecord): void {
    const chains = this.chains.get(task);
    const call = callFrom(task, record, UNCOUNTED, "seen");
    call.exit = "untraced";
    call.caller = call.callerOffset = null;
    const chain = this.resume(chains, record.caller) ?? this.begin(chains, record.caller, call);
    if (chain.calls.push(call) > MAX_DEPTH + 1) {
      chain.calls.pop();
      throw tooDeep(record.line);
    }
    this.context.queue.enter(call);
  }

  leftCpu(): void {}

  close(task: Task): void {
    for (const chain of this.chains.peek(task) ?? []) this.cut(chain, 0);
    this.chains.delete(task);
  }

  private resume(chains: Chain[], caller: Fn | null): Chain | null {
    if (caller === null) return null;
    for (let at = chains.length - 1; at >= 0; at--) {
      const chain = chains[at] as Chain;
      const index = lastCallOf(caller, chain);
      // An untraced caller can have returned and been called anew since, without a sign.
      if (index < 0 || (chain.end !== null && chain.calls[index]?.entry === "inferred")) continue;
      if (at + 1 < chains.length) for (const later of chains.splice(at + 1)) this.cut(later, 0);
      this.cut(chain, index + 1);
      return chain;
    }
    return null;
  }

  private begin(chains: Chain[], caller: Fn | null, callee: WritableCall): Chain {
    const { queue } = this.context;
    const endOldest = (): void => this.cut(chains.shift() as Chain, 0);
    const previous = chains.at(-1);
    if (previous !== undefined) previous.end = queue.reserve(callee.task, endOldest);
    if (chains.length === MAX_CHAINS) endOldest();
    const chain: Chain = { calls: caller === null ? [] : [namedCaller(caller, callee)], end: null };
    for (const call of chain.calls) queue.enter(call);
    chains.push(chain);
    return chain;
  }

  private cut(chain: Chain, keep: number): void {
    const { queue } = this.context;
    let after = chain.end?.step ?? null;
    while (chain.calls.length > keep) {
      const call = chain.calls.pop() as WritableCall;
      if (after === null) queue.leave(call);
      else after = queue.insert(after, "leave", call);
    }
    queue.settle(chain.end);
    chain.end = null;
  }
}
