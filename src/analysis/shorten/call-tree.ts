import type { Call, CallSink, Note } from "../../model/call.ts";

/** A call that is held with what is beneath it. */
export class CallNode {
  readonly call: Call;
  children: TreeItem[] = [];

  constructor(call: Call) {
    this.call = call;
  }
}

export type TreeItem = CallNode | Note;

export function replay(item: TreeItem, sink: CallSink): void {
  if (item instanceof CallNode) {
    sink.enter(item.call);
    for (const child of item.children) replay(child, sink);
    sink.leave(item.call);
  } else {
    sink.note(item);
  }
}
