import type { TraceEvent } from "../../../model/event.ts";
import type { TraceRecord } from "../../../model/record.ts";
import type { Trace } from "../../../model/trace.ts";

/** Judges a last line that has no line end. A capture can stop anywhere, but a paste lacks that end as well. */
export class LastLine {
  private readonly latestEvents = new Map<string, TraceEvent>();
  private namesCallers = false;

  constructor(private readonly trace: Trace) {}

  /** Takes each earlier record, to learn what a whole one looks like. */
  see({ kind, caller, event }: TraceRecord): void {
    if (kind === "function") this.namesCallers = caller !== null;
    else if (event !== null) this.latestEvents.set(event.name, event);
  }

  /** `knownFunctions` is how many names the trace had before this line. */
  isCut(text: string, { kind, fn, caller, event }: TraceRecord, knownFunctions: number): boolean {
    if (kind === "function") {
      // Without an arrow it can also be the start of an event's name.
      if (!text.includes("<-"))
        return this.namesCallers
          ? !/ function: /.test(text)
          : (fn?.id ?? 0) >= knownFunctions && this.latestEvents.size > 0;
      if (caller === null || caller.id < knownFunctions) return false;
      if ([...this.trace.symbols.all()].some(({ name }) => name !== caller.name && name.startsWith(caller.name)))
        return true;
    } else if (event !== null) {
      const earlier = this.latestEvents.get(event.name);
      const isShort = earlier !== undefined && !event.name.includes("mark") && event.fields.size < earlier.fields.size;
      if (isShort || /[=:,(]$|\([^)]*$/.test(text)) return true;
      if (/[)\]]$/.test(text)) return false;
    } else {
      return false;
    }
    this.trace.diagnostics.notice("lastLineMayBeCut");
    return false;
  }
}
