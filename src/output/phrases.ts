import { formatDuration, plural, type Unit } from "../base/duration.ts";
import type { Omitted } from "../model/call-marks.ts";
import { eventText } from "../model/event.ts";
import type { Note } from "../model/note.ts";
import { labelOf } from "../model/symbols.ts";
import type { Trace } from "../model/trace.ts";
import type { Value } from "../model/value.ts";

/** `= -17 EEXIST` */
export function retvalText({ text, errno }: Value, trace: Trace): string {
  const error = errno === null ? null : trace.machine.errnoName(errno);
  return error === null ? `= ${text}` : `= ${text} ${error}`;
}

export function omittedText({ calls, ns, events, interruptNs }: Omitted, unit: Unit): string {
  const interrupts = interruptNs === 0 ? "" : `, ${formatDuration(interruptNs, unit)} of it in interrupts`;
  if (calls === 0) return `${events > 0 ? plural(events, "event") : ""} omitted${interrupts}`;
  const others = events > 0 ? ` and ${plural(events, "event")}` : "";
  return `${plural(calls, "call")}${others} omitted, ${formatDuration(ns, unit)}${interrupts}`;
}

export function noteText({ content, cpu }: Note, unit: Unit): string {
  switch (content.kind) {
    case "event":
      return eventText(content.event);
    case "function":
      return `${labelOf(content.fn)} <-${labelOf(content.caller)}`;
    case "loss":
      return `${content.lost === null ? "events" : plural(content.lost, "event")} lost${cpu === null ? "" : ` on cpu ${cpu}`}`;
    case "calledFrom":
      return `in ${labelOf(content.caller)}`;
    case "interrupt":
      return `interrupt ${labelOf(content.handler)}: ${plural(content.calls, "call")}, ${formatDuration(content.ns, unit)}`;
    case "sequence":
      return `next ${content.calls} calls in turn, ${content.times} times: ${formatDuration(content.ns, unit)}`;
    case "elsewhere":
      return `elsewhere: ${omittedText(content.omitted, unit)}`;
  }
}
