import { hasIrqsOff } from "../../kernel/task-states.ts";
import type { TraceEvent } from "../../model/event.ts";
import { isDiscontinuity, isGraphRecord, type TraceRecord } from "../../model/record.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import { stringValue } from "../../model/value.ts";
import { TimedEvent } from "../events/timed-event.ts";

interface Stretch {
  readonly start: TimedEvent;
  readonly pid: number | null;
  lastNs: number;
}

const eventOf = (name: string, fn: string): TraceEvent => ({
  name,
  text: `in ${fn}`,
  fields: new Map([["function", stringValue(fn)]]),
  stack: null,
});

/**
 * Makes a pair of events of each run of calls and returns that have interrupts off. Outside a traced call, and in the
 * idle task, interrupts can come on without a record, so no run reaches across those.
 */
export function irqsOffEvents(add: (timed: TimedEvent) => void): (record: TraceRecord) => void {
  const stretches = new Map<number | null, Stretch>();
  const paths = new Map<number | null, (Fn | null)[]>();
  const end = (cpu: number | null): void => {
    const { start, lastNs = 0 } = stretches.get(cpu) ?? {};
    stretches.delete(cpu);
    if (start === undefined || lastNs === start.timeNs) return;
    add(start);
    add(new TimedEvent({ ...start.event, name: "irqs_on" }, lastNs, start));
  };
  return (record) => {
    const { kind, cpu, pid, flags, timeNs, depth, fn, durationNs } = record;
    if (isDiscontinuity(record)) for (const open of [...stretches.keys()]) end(open);
    if (!isGraphRecord(record) || flags === null || timeNs === null) return;
    const path = paths.get(pid) ?? [];
    path.length = depth;
    const isOff = hasIrqsOff(flags) && pid !== 0;
    // An interrupt can only begin where they were on.
    if (!isOff || stretches.get(cpu)?.pid !== pid || (kind !== "exit" && fn?.irqBracket === "enter")) end(cpu);
    if (isOff) {
      const place = fn?.irqBracket ? fn : (path.findLast((outer) => outer && outer.role !== "noise") ?? fn);
      const stretch = stretches.get(cpu) ?? {
        start: new TimedEvent(eventOf("irqs_off", fnName(place)), timeNs, record),
        pid,
        lastNs: timeNs,
      };
      // A leaf's flags are those of its entry, so one that unlocks has not kept them off.
      stretch.lastNs = timeNs + (kind === "leaf" && !/unlock|restore|enable/.test(fnName(fn)) ? (durationNs ?? 0) : 0);
      stretches.set(cpu, stretch);
    }
    if (kind === "entry") path.push(fn);
    if (path.length > 0) paths.set(pid, path);
    else if (paths.delete(pid) || isOff) end(cpu);
  };
}
