import type { Call } from "../../model/call.ts";
import type { Fn } from "../../model/symbols.ts";

interface PathNode {
  readonly path: readonly Fn[];
  readonly children: Map<Fn, PathNode>;
}

/** Gives one array for each distinct path, as millions of events are written from the same few. */
export class CallPaths {
  private readonly root: PathNode = { path: [], children: new Map() };

  /** From the outermost call down to `call`. With `onlyInterrupt`, from the top of the interrupt that it is in. */
  of(call: Call | null, onlyInterrupt = false): readonly Fn[] {
    return this.nodeOf(call, onlyInterrupt).path;
  }

  private nodeOf(call: Call | null, onlyInterrupt: boolean): PathNode {
    if (call === null || (onlyInterrupt && !call.inIrq)) return this.root;
    const above = this.nodeOf(call.outer, onlyInterrupt);
    const { fn } = call;
    // The tracer's own frames around an event.
    if (fn === null || /^(?:__traceiter_|trace_event_|probe_sched_)/.test(fn.name)) return above;
    const node = above.children.get(fn) ?? { path: [...above.path, fn], children: new Map() };
    above.children.set(fn, node);
    return node;
  }
}
