import { UsageError } from "../../base/errors.ts";
import type { Notice } from "../../model/notices.ts";
import type { TraceRecord } from "../../model/record.ts";
import type { RunningTasks } from "../../model/running-tasks.ts";
import { type TaskName, taskLabel } from "../../model/task.ts";
import { parseFilter } from "../filter/expression.ts";
import type { TimedEvent } from "./timed-event.ts";

export interface Trigger {
  readonly event: string | RegExp;
  /** The field whose value ties a start to its end, or several with commas between them. */
  readonly key: string;
  /** A better start may follow, and then replaces this one without a word. */
  readonly isStandIn?: boolean;
  readonly when?: (timed: TimedEvent, running: RunningTasks) => boolean;
}

/** All that the pairing engine is told. Each preset is one of these, and so is a chain of `-e` flags. */
export interface PairingRules {
  /** Any trigger of a step ends the wait that the step before began, and begins a wait for the step after. */
  readonly steps: readonly (readonly Trigger[])[];
  /** The last step is followed by the first. */
  readonly cycle?: boolean;
  /** The events that end a wait without making a pair. */
  readonly cancels?: readonly Trigger[];
  /** The row that a wait belongs to. */
  readonly rowName: (start: TimedEvent, step: number) => string;
  /** Whose wait it was, where that is not the task of its start. */
  readonly taskOf?: (start: TimedEvent) => TaskName | null;
  readonly failed?: (end: TimedEvent) => boolean;
  /** Makes the table one of objects, allocated and freed. */
  readonly bytesOf?: (start: TimedEvent) => number;
  /** The key is a task that waits for a CPU, so details show who had it. */
  readonly followsTask?: boolean;
  /** For steps that are no events of the kernel: it makes them from all the records. */
  readonly source?: (add: (timed: TimedEvent) => void) => (record: TraceRecord) => void;
  /** `source` reads each record's flags column. */
  readonly needsFlags?: boolean;
  /** The events to record, for the message about a trace that lacks them. */
  readonly needs?: string;
  /** What the table lacks, in a trace that has only these events. */
  readonly caveat?: (eventNames: ReadonlySet<string>) => Notice | null;
}

export const ownerOf = ({ taskOf }: PairingRules, start: TimedEvent): Pick<TimedEvent, "pid" | "comm"> =>
  taskOf === undefined ? start : (taskOf(start) ?? { pid: null, comm: null });

export function ownerLabel(rules: PairingRules, start: TimedEvent): string {
  const { pid, comm } = ownerOf(rules, start);
  return taskLabel(pid, comm);
}

/** Splits at each `mark` that is outside quotes. */
function splitAt(text: string, mark: string): string[] {
  const parts = [""];
  for (const [piece] of text.matchAll(/"[^"]*"|'[^']*'|(?<=\/)key=\w+(?:,\w+)+(?=\/)|./gs)) {
    if (piece === mark) parts.push("");
    else parts[parts.length - 1] += piece;
  }
  return parts;
}

/** `sched:sched_switch/prev_state==R/key=prev_pid/` */
function parseTrigger(text: string, defaultKey: string): Trigger & { readonly event: string } {
  const [name = "", ...attributes] = splitAt(text, "/").map((part) => part.trim());
  const event = /^(?:[\w-]+:)?([\w.]+)$/.exec(name)?.[1];
  const keys = attributes.filter((attribute) => /^key=\w+(?:,\w+)*$/.test(attribute));
  const filters = attributes.filter((attribute) => attribute !== "" && !keys.includes(attribute));
  if (event === undefined || keys.length > 1 || filters.length > 1) {
    throw new UsageError(
      `-e ${text}: expected EVENT, EVENT/FILTER/ or EVENT/FILTER/key=FIELD/; quote values that hold / or ,`,
    );
  }
  const key = keys[0]?.slice("key=".length) ?? defaultKey;
  if (filters[0] === undefined) return { event, key };
  const holds = parseFilter(filters[0]);
  return { event, key, when: (timed) => holds((field) => timed.required(field)) };
}

export function chainRules(texts: readonly string[], defaultKey: string, cycle: boolean): PairingRules {
  if (texts.length < (cycle ? 1 : 2)) {
    throw new UsageError("name a preset, or two or more steps with -e START -e END, or one with --cycle");
  }
  const steps = texts.map((text) => splitAt(text, ",").map((trigger) => parseTrigger(trigger, defaultKey)));
  const labels = steps.map((step) => [...new Set(step.map(({ event }) => event))].join(","));
  const names = labels.map((label, step) => `${label} -> ${labels[(step + 1) % labels.length]}`);
  // Steps can differ in their filters alone.
  const distinct = names.map((name, step) => (names.indexOf(name) === step ? name : `${name} (step ${step + 1})`));
  return { steps, cycle, rowName: (_, step) => distinct[step] ?? "" };
}
