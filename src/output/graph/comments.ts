import { formatDuration, type Unit } from "../../base/duration.ts";
import type { Call } from "../../model/call.ts";
import { omittedText } from "../phrases.ts";
import { waitsText } from "../why/wait-phrases.ts";
import type { StyleOptions } from "./style.ts";

/** A piece of the comment at the end of a line. */
export interface CommentPart {
  readonly text: string;
  /** What to say where the line is too long. */
  readonly short?: string;
  /** It only repeats the name of the call that the line closes. */
  readonly isName?: true;
}

/** Whether nothing is to be said of its entry, or of what it stands for. */
export const isPlain = (call: Call): boolean =>
  (call.entry === "seen" || (call.entry === "untraced" && !call.partial)) &&
  (call.caller === null || call.caller === call.outer?.fn) &&
  call.repeats === 1 &&
  call.omitted === null &&
  call.waits === null;

export function entryComments({ entry, partial, caller, outer, repeats }: Call): CommentPart[] {
  const texts: string[] = [];
  if (repeats > 1) texts.push(`x${repeats}`);
  if (entry === "lost") texts.push("entry lost");
  else if (entry === "inferred") texts.push("seen only as a caller");
  else if (entry === "untraced" && partial) texts.push("its earlier calls are above");
  else if (entry === "seen" && caller !== null && caller.name !== outer?.fn?.name) texts.push(`<-${caller.label}`);
  return texts.map((text) => ({ text }));
}

export function exitComments(
  call: Call,
  { unit, breakdownNs }: Pick<StyleOptions, "unit" | "breakdownNs">,
): CommentPart[] {
  const { exit, durationNs, omitted } = call;
  const parts: CommentPart[] = [];
  if (exit === "open") parts.push({ text: "never returned" });
  else if (exit === "lost") parts.push({ text: "return lost" });
  else if (exit === "elsewhere") parts.push({ text: "changed CPU?" });
  if (breakdownNs !== null && durationNs !== null && durationNs >= breakdownNs && !call.inIrq)
    parts.push(breakdown(call, unit));
  if (call.waits !== null) parts.push({ text: waitsText(call.waits, unit) });
  if (omitted !== null) {
    parts.push({ text: omittedText(omitted, unit), ...(omitted.calls > 0 && { short: `${omitted.calls} omitted` }) });
  }
  return parts;
}

function breakdown({ runningNs, offCpuNs, irqNs }: Call, unit: Unit): CommentPart {
  const time = (ns: number | null): string => formatDuration(ns, unit);
  const text = `running ${time(runningNs)}, off-CPU ${time(offCpuNs)}, interrupts ${time(irqNs)}`;
  if (runningNs === null || offCpuNs === null || irqNs === null) return { text };
  // Each is rounded at its end on the scale, so that they add up to 100.
  const percent = (ns: number): number => Math.round((100 * ns) / (runningNs + offCpuNs + irqNs || 1));
  const [running, notIrq] = [percent(runningNs), percent(runningNs + offCpuNs)];
  return { text, short: `run ${running}% off ${notIrq - running}% irq ${100 - notIrq}%` };
}
