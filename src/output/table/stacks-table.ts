import { formatDuration, plural, type Unit } from "../../base/duration.ts";
import { taskLabel } from "../../model/task.ts";
import { printable } from "../printable.ts";
import { rowLabel } from "./report-table.ts";

/** A call that a task was in. docs/profiles.md describes the fields. */
export interface StackRow {
  pid: number | null;
  comm: string | null;
  cpu: number | null;
  depth: number;
  name: string | null;
  module: string | null;
  args: string | null;
  startNs: number | null;
  openNs: number | null;
  stack: number;
  level: number;
  since: string | null;
  isLastCall: boolean;
  isOlder: boolean;
}

export const STACK_KEYS = ["pid", "comm", "cpu", "depth", "name", "module", "args", "startNs", "openNs"] as const;

export function* stacksText(rows: readonly StackRow[], unit: Unit): Generator<string> {
  for (const [index, row] of rows.entries()) {
    const { pid, comm, cpu, name, module, args, since, openNs, level, isLastCall, isOlder } = row;
    const above = rows[index - 1]?.stack === row.stack ? rows[index - 1] : undefined;
    const lines = above === undefined && index > 0 ? [""] : [];
    const place = `${cpu === null ? "" : `, last on cpu ${cpu}`}${isLastCall ? ": its last call, as no returns were traced" : ""}`;
    if (above === undefined) lines.push(`${taskLabel(pid, comm)}${place}`);
    const next = (above?.level ?? -1) + 1;
    if (level > next)
      lines.push(`${"  ".repeat(next + 1)}/* ${plural(level - next, "call")} whose entry is not in the trace */`);
    const length = openNs === null ? "" : `, for ${isOlder ? "at least " : ""}${formatDuration(openNs, unit)}`;
    const time = since === null ? "" : ` since ${isOlder ? "before " : ""}${since}${length}`;
    lines.push(`${"  ".repeat(level + 1)}${rowLabel({ name: name ?? "?", module })}(${args ?? ""})${time}`);
    for (const line of lines) yield `${printable(line)}\n`;
  }
}
