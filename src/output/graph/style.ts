import { describeOmitted } from "../../analysis/shorten/excerpt.ts";
import { formatDuration, type Unit } from "../../base/duration.ts";
import { ERRNO_NAMES, errnoOf } from "../../kernel/errno.ts";
import type { Call, Note } from "../../model/call.ts";
import type { Task } from "../../model/task.ts";
import type { ByteBuffer } from "../byte-buffer.ts";

export type Column = "cpu" | "task" | "time";

type Paint = (text: string) => string;

export interface Palette {
  readonly slow: Paint;
  readonly verySlow: Paint;
  readonly error: Paint;
  readonly interrupt: Paint;
  readonly comment: Paint;
  readonly separator: Paint;
}

export interface StyleOptions {
  readonly unit: Unit;
  readonly columns: readonly Column[];
  readonly palette: Palette | null;
  /** Calls at least this long say where their time went. */
  readonly breakdownNs: number | null;
  readonly width: number | null;
}

/** Whose lines follow. */
export interface RunHeading {
  readonly task: Task;
  readonly comm: string | null;
  readonly cpu: number | null;
}

/** How the lines of a graph look. Which lines there are, and in what order, is not its concern. */
export interface Style {
  readonly separatorLines: number;
  readonly headerLines: number;
  /** The CPU that the next line's separator will name. Set before each line. */
  runCpu: number | null;
  /** `previous` is null at the top of the output, or of a piece of it. */
  separator(out: ByteBuffer, heading: RunHeading, previous: RunHeading | null): void;
  heading(out: ByteBuffer, text: string): void;
  /** Says that the lines to come are inside these calls. */
  context(out: ByteBuffer, calls: readonly Call[]): void;
  open(out: ByteBuffer, call: Call): void;
  leaf(out: ByteBuffer, call: Call): void;
  close(out: ByteBuffer, call: Call, isFar: boolean): void;
  note(out: ByteBuffer, note: Note): void;
}

/** Whether its lines have nothing to say but name and time. */
export const isPlain = (call: Call): boolean =>
  (call.entry === "seen" || (call.entry === "untraced" && !call.partial)) &&
  call.args === null &&
  call.retval === null &&
  call.caller === null &&
  call.digest === null;

/** `= -17 EEXIST` */
export function retvalText(retval: string): string {
  const error = ERRNO_NAMES.get(errnoOf(retval) ?? 0);
  return error === undefined ? `= ${retval}` : `= ${retval} ${error}`;
}

export function entryRemarks({ entry, partial, caller, outer, digest }: Call): string[] {
  const remarks: string[] = [];
  if (digest !== null && digest.repeats > 1) remarks.push(`x${digest.repeats}`);
  if (entry === "lost") remarks.push("entry lost");
  else if (entry === "inferred") remarks.push("seen only as a caller");
  else if (entry === "untraced" && partial) remarks.push("its earlier calls are above");
  else if (entry === "seen" && caller !== null && caller.name !== outer?.fn?.name) remarks.push(`<-${caller.label}`);
  return remarks;
}

export function exitRemarks(call: Call, { unit, breakdownNs }: StyleOptions): string[] {
  const remarks: string[] = [];
  if (call.exit === "open") remarks.push("never returned");
  else if (call.exit === "lost") remarks.push("return lost");
  if (breakdownNs !== null && call.durationNs !== null && call.durationNs >= breakdownNs && !call.inIrq) {
    const time = (ns: number | null): string => formatDuration(ns, unit);
    remarks.push(`running ${time(call.runningNs)}, off-CPU ${time(call.offCpuNs)}, interrupts ${time(call.irqNs)}`);
  }
  const omitted = call.digest === null ? null : describeOmitted(call.digest, unit);
  if (omitted !== null) remarks.push(omitted);
  return remarks;
}
