import type { Call } from "../../model/call.ts";
import { lessKnown } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Value } from "../../model/value.ts";
import type { TaskRows } from "./task-rows.ts";

/** A row of the store: a call, or a note between calls. */
export class StoredCall {
  /** `weightNs` once it has been read, as sorting by it would go from page to page. */
  private knownWeightNs: number | null = null;

  constructor(
    readonly calls: TaskRows,
    readonly row: number,
  ) {}

  get fn(): Fn | null {
    return this.calls.fnAt(this.row);
  }

  get isNote(): boolean {
    return this.calls.isNote(this.row);
  }

  get inIrq(): boolean {
    return this.calls.isInIrq(this.row);
  }

  /** Where it is on a time axis, even if its entry was not recorded. */
  get placedStartNs(): number | null {
    return this.calls.timeAt("startNs", this.row);
  }

  get durationNs(): number | null {
    return this.calls.timeAt("durationNs", this.row);
  }

  get weightNs(): number {
    this.knownWeightNs ??= this.calls.leastNs(this.row);
    return this.knownWeightNs;
  }

  /** The tracer's part of its time. Null where the trace cannot tell. */
  get overheadNs(): number | null {
    return lessKnown(this.weightNs, this.calls.timeAt("netNs", this.row));
  }

  get retval(): Value | null {
    return this.calls.retvalAt(this.row);
  }

  get errno(): number | null {
    return this.retval?.errno ?? null;
  }

  /** The rows of its subtree, its own included. */
  get size(): number {
    return this.calls.endOf(this.row) - this.row;
  }

  equals({ calls, row }: StoredCall): boolean {
    return calls === this.calls && row === this.row;
  }

  contains(timeNs: number): boolean {
    const { placedStartNs } = this;
    return placedStartNs !== null && placedStartNs <= timeNs && timeNs <= placedStartNs + this.weightNs;
  }

  /** The calls and notes directly in it. */
  items(): StoredCall[] {
    const { calls, row } = this;
    const items: StoredCall[] = [];
    for (let child = row + 1, end = calls.endOf(row); child < end; child = calls.endOf(child))
      items.push(new StoredCall(calls, child));
    return items;
  }

  children(): StoredCall[] {
    return this.items().filter(({ isNote }) => !isNote);
  }

  /** The calls that it is inside of, from the outermost. */
  ancestors(): StoredCall[] {
    return this.calls.ancestorsOf(this.row).map((row) => new StoredCall(this.calls, row));
  }

  /** The call as an object, linked to the calls around it. */
  restore(): Call {
    const { calls, row } = this;
    return calls.callAt(
      row,
      calls.ancestorsOf(row).reduce<Call | null>((outer, above) => calls.callAt(above, outer), null),
    );
  }

  /** Passes it on with all that is beneath it. */
  replay(sink: CallSink, level = 0, outer: Call | null = null): void {
    if (this.isNote) {
      sink.note(this.calls.noteAt(this.row), level);
      return;
    }
    const call = this.calls.callAt(this.row, outer);
    sink.enter(call, level);
    for (const item of this.items()) item.replay(sink, level + 1, call);
    sink.leave(call, level);
  }
}
