import { ownerLabel, type PairingRules } from "../../analysis/events/pairing-rules.ts";
import { TimedEvent } from "../../analysis/events/timed-event.ts";
import type { SlowPair } from "../../analysis/latency/slow-pairs.ts";
import { formatDuration, type Unit } from "../../base/duration.ts";
import { eventText } from "../../model/event.ts";
import type { TraceRecord } from "../../model/record.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { printable } from "../printable.ts";

export interface PairDescription {
  name: string;
  key: string;
  task: string;
  startNs: number;
  durationNs: number;
  holders?: { cpu: number | null; task: string; ns: number }[];
  /** Its two ends, or with `--detail` all that happened around them, as printed. */
  lines: string[];
}

export function pairText({ name, task, durationNs, holders = [], lines }: PairDescription, unit: Unit): string {
  const held = holders.map(
    ({ cpu, task: holder, ns }) => `cpu ${cpu ?? "?"} was held by ${holder} for ${formatDuration(ns, unit)}`,
  );
  const head = `${formatDuration(durationNs, unit)} ${name}, ${task}`;
  return `${[head, ...[...held, ...lines].map((line) => `  ${line}`)].map(printable).join("\n")}\n\n`;
}

/** Describes single pairs, for `--than` and `--slowest`. */
export class PairDescriber {
  constructor(
    private readonly trace: Trace,
    private readonly rules: PairingRules,
    private readonly drawGraph: (records: readonly TraceRecord[]) => string[],
  ) {}

  describe({ wait, end, detail }: SlowPair): PairDescription {
    const { start, step, key } = wait;
    const { rowName } = this.rules;
    let lines = [this.eventLine(start), this.eventLine(end)];
    if (detail !== null) {
      const { records, isCut } = detail;
      lines = records.some(({ fn }) => fn !== null) ? this.drawGraph(records) : this.eventLines(records, start, end);
      if (isCut)
        lines.unshift(this.eventLine(start), "(what came first no longer fitted the history; raise --max-held)");
    }
    return {
      name: rowName(start, step),
      key: key.text,
      task: ownerLabel(this.rules, start),
      startNs: this.trace.clock.absoluteNs(start.timeNs),
      durationNs: end.timeNs - start.timeNs,
      lines,
      ...(detail?.holders && {
        holders: detail.holders.map(({ cpu, task, ns }) => ({
          cpu,
          task: taskLabel(task?.pid ?? null, task?.comm ?? null),
          ns,
        })),
      }),
    };
  }

  eventLine({ timeNs, cpu, pid, comm, event }: TimedEvent): string {
    const place = `[${String(cpu ?? "?").padStart(3, cpu === null ? " " : "0")}] ${taskLabel(pid, comm).padEnd(18)}`;
    return `${this.trace.clock.format(timeNs)} ${place} ${eventText(event)}`;
  }

  private eventLines(records: readonly TraceRecord[], start: TimedEvent, end: TimedEvent): string[] {
    return records.flatMap((record) => {
      const { event, timeNs } = record;
      if (record.kind === "loss") return [`  (events were lost on cpu ${record.cpu ?? "?"})`];
      if (event === null || timeNs === null) return [];
      return [
        `${event === start.event || event === end.event ? "*" : " "} ${this.eventLine(new TimedEvent(event, timeNs, record))}`,
      ];
    });
  }
}
