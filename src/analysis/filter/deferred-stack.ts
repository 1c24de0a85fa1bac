import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";

/** One task's open calls, of which only the outer ones have been passed on. `shown` counts those. */
export class DeferredStack {
  readonly calls: Call[] = [];
  private readonly levels: number[] = [];
  shown = 0;

  push(call: Call, level: number): void {
    this.levels[this.calls.length] = level;
    this.calls.push(call);
  }

  /** Passes on the entries that were held back, or those among the outer `count`. */
  reveal(sink: CallSink, count = this.calls.length): void {
    for (; this.shown < count; this.shown++)
      sink.enter(this.calls[this.shown] as Call, this.levels[this.shown] as number);
  }

  /** Ends the innermost call, which is `call`. Says whether it had been passed on. */
  pop(sink: CallSink, call: Call, level: number): boolean {
    this.calls.pop();
    if (this.shown <= this.calls.length) return false;
    this.shown--;
    sink.leave(call, level);
    return true;
  }
}
