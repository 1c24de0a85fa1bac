import { isTracerFrame } from "../../kernel/roles.ts";
import type { Call } from "../../model/call.ts";
import type { Fn } from "../../model/symbols.ts";

/** A call path. Trees that merge calls by their path differ only in what a node adds up. */
export abstract class PathNode<Self extends PathNode<Self>> {
  /** Most paths have at most one child, which is found sooner here than in a Map. */
  private firstChild: Self | null = null;
  private otherChildren: Map<Fn | null, Self> | null = null;

  constructor(readonly fn: Fn | null) {}

  protected abstract create(fn: Fn | null): Self;

  find(fn: Fn | null): Self | undefined {
    return this.firstChild?.fn === fn ? this.firstChild : this.otherChildren?.get(fn);
  }

  /** Makes the child if it is new. */
  child(fn: Fn | null): Self {
    return this.find(fn) ?? this.addChild(this.create(fn));
  }

  children(): Self[] {
    return this.firstChild === null ? [] : [this.firstChild, ...(this.otherChildren?.values() ?? [])];
  }

  private addChild(child: Self): Self {
    if (this.firstChild === null) this.firstChild = child;
    else this.otherChildren = (this.otherChildren ?? new Map()).set(child.fn, child);
    return child;
  }
}

/** Gives one array for each distinct path, as millions of events are written from the same few. */
export class CallPaths extends PathNode<CallPaths> {
  path: readonly string[] = [];

  /** The path from the outermost call down to `call`, or with `onlyInterrupt` from the top of its interrupt. */
  of(call: Call | null, onlyInterrupt = false): CallPaths {
    if (call === null || (onlyInterrupt && !call.inIrq)) return this;
    const above = this.of(call.outer, onlyInterrupt);
    return call.fn === null || isTracerFrame(call.fn.name) ? above : above.child(call.fn);
  }

  protected create(fn: Fn): CallPaths {
    return Object.assign(new CallPaths(fn), { path: [...this.path, fn.name] });
  }
}
