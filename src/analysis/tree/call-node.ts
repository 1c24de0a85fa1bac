import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import { type OmittedTally, withOmitted } from "./omitted.ts";

/** A call that is kept with what is beneath it. */
export class CallNode {
  items: TreeItem[] = [];
  /** The children that have been pruned. */
  omitted: OmittedTally | null = null;

  constructor(
    /** The call as it was entered, and from its end on as it was left. */
    public call: Call,
    readonly level: number,
  ) {}

  get weightNs(): number {
    return this.call.leastNs;
  }

  get errno(): number | null {
    return this.call.retval?.errno ?? null;
  }

  get inIrq(): boolean {
    return this.call.inIrq;
  }

  children(): CallNode[] {
    return this.items.filter(isNode);
  }
}

export type TreeItem = CallNode | { readonly note: Note; readonly level: number };

export const isNode = (item: TreeItem): item is CallNode => item instanceof CallNode;

/** Passes a tree on. */
export function replay(item: TreeItem, sink: CallSink): void {
  if (item instanceof CallNode) {
    const call = withOmitted(item.call, item.omitted);
    sink.enter(call, item.level);
    for (const child of item.items) replay(child, sink);
    sink.leave(call, item.level);
  } else {
    sink.note(item.note, item.level);
  }
}

export const subjectOf = (item: TreeItem): Call | Note => (item instanceof CallNode ? item.call : item.note);
