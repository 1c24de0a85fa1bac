import { formatDuration } from "../../base/duration.ts";
import { FORMATS, type Format } from "../../model/formats.ts";
import type { Account } from "../input-account.ts";
import { printable } from "../printable.ts";

/** What a trace holds. Unknown is null. */
export interface Info extends Account {
  calls: { total: number; complete: number; noEntry: number; noReturn: number };
  functions: number;
  maxDepth: number | null;
  tasks: number | null;
  cpus: number[];
  startNs: number | null;
  endNs: number | null;
  /** `startNs` and `endNs` as the kernel prints them, and the time between. */
  span: { from: string; to: string; durationNs: number } | null;
  /** Which of timestamps, durations, arguments and return values the trace has. */
  recorded: string[];
  events: Record<string, number>;
}

type Row = { name: string; value: string | number; isPart?: true };

export function infoRows(info: Info): Row[] {
  const { formats, lines, calls, span } = info;
  const part = (name: string, value: number): Row => ({ name, value, isPart: true });
  const events = Object.entries(info.events).sort((a, b) => b[1] - a[1]);
  return [
    { name: "format", value: formats.map((format) => FORMATS[format as Format]).join(", ") || "no records" },
    { name: formats.includes("dat") ? "records" : "lines", value: lines.total },
    part("used", lines.used),
    part("header or blank", lines.header),
    part("not understood", lines.notUnderstood),
    { name: "calls", value: calls.total },
    part("complete", calls.complete),
    part("without entry", calls.noEntry),
    part("without return", calls.noReturn),
    { name: "functions", value: info.functions },
    { name: "greatest depth", value: info.maxDepth ?? "?" },
    { name: "tasks", value: info.tasks ?? "?" },
    { name: "cpus", value: info.cpus.length || "?" },
    { name: "time", value: span === null ? "?" : `${span.from} to ${span.to}, ${formatDuration(span.durationNs)}` },
    { name: "recorded", value: info.recorded.join(", ") || "names only" },
    { name: "events", value: events.reduce((sum, [, count]) => sum + count, 0) },
    ...events.map(([name, count]) => part(name, count)),
    { name: "damaged", value: info.damaged ? "yes" : "no" },
    ...[...info.findings.map(({ message }) => message), ...info.notices].map((value) => ({ name: "note", value })),
  ];
}

export const infoLine = ({ name, value, isPart }: Row): string =>
  `${printable(`${`${isPart ? "  " : ""}${name}`.padEnd(24)} ${value}`)}\n`;
