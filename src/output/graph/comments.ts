import { formatDuration, toThreeDigits, type Unit } from "../../base/duration.ts";
import type { Call } from "../../model/call.ts";
import { ENTRY_COMMENTS, EXIT_COMMENTS, type Omitted, TIME_COMMENTS } from "../../model/call-marks.ts";
import { sourceOf, sourceText } from "../../model/source-lines.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { omittedText } from "../phrases.ts";
import { printable } from "../printable.ts";
import { estimate } from "../table/table.ts";
import { waitsComment } from "../why/wait-phrases.ts";
import { type CommentPart, cutLineEnd } from "./fit-width.ts";
import type { Palette, StyleOptions } from "./style.ts";

/** Whether a call needs no comment on its entry, its repeats, its waits or what was omitted from it. */
export const isPlain = (call: Call): boolean =>
  (call.entry === "seen" || (call.entry === "untraced" && !call.partial)) &&
  (call.caller === null || call.caller === call.outer?.fn) &&
  call.repeats === 1 &&
  call.omitted === null &&
  call.waits === null;

export function entryComments({ entry, partial, caller, outer, repeats }: Call): CommentPart[] {
  const parts: CommentPart[] = [];
  if (repeats > 1) parts.push({ text: `x${repeats}`, isVital: true });
  if (entry !== "seen" && (entry !== "untraced" || partial)) parts.push({ text: ENTRY_COMMENTS[entry] });
  else if (entry === "seen" && caller !== null && caller.name !== outer?.fn?.name)
    parts.push({ text: `<-${caller.label}` });
  return parts;
}

/** Below this width, times do not fit beside a name. Then all lines have percentages, as a mix cannot be compared. */
const WIDTH_FOR_TIMES = 120;

export function exitComments(
  call: Call,
  { unit, breakdownNs, width }: Pick<StyleOptions, "unit" | "breakdownNs" | "width">,
): CommentPart[] {
  const { exit, durationNs, omitted } = call;
  const hasPercentages = breakdownNs !== null && width !== null && width < WIDTH_FOR_TIMES;
  const parts: CommentPart[] = [];
  if (exit !== "returned" && exit !== "untraced") parts.push({ text: EXIT_COMMENTS[exit] });
  if (breakdownNs !== null && durationNs !== null && durationNs >= breakdownNs && !call.inIrq)
    parts.push({ text: hasPercentages ? breakdownShares(call) : breakdownTimes(call, unit) });
  if (call.waits !== null) parts.push({ ...waitsComment(call.waits, unit), isVital: true });
  if (omitted !== null) parts.push(omittedComment(omitted, unit, hasPercentages));
  return parts;
}

function omittedComment(omitted: Omitted, unit: Unit, isShort: boolean): CommentPart {
  const { calls, events, interruptNs } = omitted;
  if (calls + events === 0) return { text: `${formatDuration(interruptNs, unit)} in interrupts`, followsValue: true };
  if (calls === 0) return { text: omittedText(omitted, unit), followsValue: true };
  const count = `${calls} omitted`;
  if (isShort) return { text: count, short: count, followsValue: true };
  const short = interruptNs === 0 ? count : `${count}, irq ${formatDuration(interruptNs, unit)}`;
  return { text: omittedText(omitted, unit), short, followsValue: true };
}

function breakdownTimes(call: Call, unit: Unit): string {
  const { runningNs, offCpuNs, irqNs, overheadNs } = call;
  const tracer = overheadNs === null ? "" : `; tracer ${estimate(toThreeDigits(overheadNs), unit)}`;
  const time = (ns: number | null): string => formatDuration(ns, unit);
  return `${TIME_COMMENTS.breakdown} ${time(runningNs)}, off-CPU ${time(offCpuNs)}, interrupts ${time(irqNs)}${tracer}`;
}

function breakdownShares({ runningNs, offCpuNs, irqNs, leastNs }: Call): string {
  const percent = (ns: number): number => Math.round((100 * ns) / (leastNs || 1));
  if (runningNs === null || offCpuNs === null || irqNs === null) {
    const [off, irq] = [offCpuNs, irqNs].map((ns) => (ns === null ? "?" : `${percent(ns)}%`));
    return `${TIME_COMMENTS.shares} ? off ${off} irq ${irq}`;
  }
  // Each is rounded at its end on the scale, so that they add up to 100.
  const [running, notIrq] = [percent(runningNs), percent(runningNs + offCpuNs)];
  return `${TIME_COMMENTS.shares} ${running}% off ${notIrq - running}% irq ${100 - notIrq}%`;
}

/** The last comment of a line that names a call. In a narrow line it loses its folders. */
export function sourceComments(call: Call, { sources }: Trace): CommentPart[] {
  const source = sources && sourceOf(call, sources);
  if (source === null) return [];
  return [
    {
      text: sourceText(source),
      short: `${source.file.replace(/.*\//, "")}:${source.line}`,
      source,
      followsValue: true,
    },
  ];
}

export const linked = (text: string, source: CommentPart["source"], palette: Palette | null): string =>
  source?.path && palette?.source ? palette.source(text, source.path, source.line) : text;

/** `/* task cat-812 on cpu 1 *\/`, where a separator cannot stand. The pid outlasts the rest, as it tells tasks apart. */
export function taskComment(
  start: string,
  end: string,
  pid: number | null,
  comm: string | null,
  cpu: number | null,
  width: number | null,
): string {
  const textOf = (name: string | null, place: string): string =>
    `${start} task ${printable(taskLabel(pid, name))}${place} ${end}`.trimEnd();
  const place = cpu === null ? "" : ` on cpu ${cpu}`;
  const tries = [textOf(comm, place), textOf(null, place), textOf("", place), textOf("", "")];
  return tries.find((line) => width === null || line.length <= width) ?? cutLineEnd(textOf("", ""), width);
}

/** `git am --scissors` drops all that stands above a line of dashes with `8<` or `>8` in it. */
export const withoutScissors = (text: string): string =>
  text.includes("-") ? text.replace(/([8%])(?=<)|(>)(?=[8%])/g, "$& ") : text;
