import type { Notice } from "./notices.ts";

/** What can be unclean about an input, and is counted. `--strict` fails on damage. */
const DAMAGE = [
  "notUnderstood",
  "unknownRecords",
  "cutLines",
  "cutLastLine",
  "zeroedBytes",
  "wrappedLines",
  "flattenedLines",
  "lostEvents",
  "uncountedLosses",
  "overruns",
  "lostEntries",
  "lostReturns",
  "clockSteps",
  "missedSwitches",
  "mixedCpus",
] as const;
/** Every recording begins and ends inside some call, which is no damage. */
const ANOMALIES = [...DAMAGE, "changedCpu", "orphanReturns", "leftOpen", "flushed"] as const;

export type Anomaly = (typeof ANOMALIES)[number];

export interface Finding {
  readonly kind: Anomaly;
  count: number;
  /** Where the first few were seen: `12`, or `file:12` when there are several inputs. */
  readonly firstLines: string[];
}

export const FIRST_LINES = 3;

/** Accounts for every input line, and for what was missing between them. */
export class Diagnostics {
  /** Lines of text, or records of a binary file. */
  lines = 0;
  /** Headers, rules and blank lines. */
  headerLines = 0;
  /** Lines that were neither used nor headers. */
  skippedLines = 0;
  /** A tracer's header was read, so an input without records is an empty trace. */
  sawHeader = false;
  /** At least one record was read. Until then, the input may turn out to be no trace. */
  hasRecords = false;
  /** The kernel wrote over its oldest records on purpose, until a call fitted `record --when`. */
  isFlightRecording = false;
  /** The formats that records came in. */
  readonly formats = new Set<string>();
  private readonly noticed = new Map<string, Notice>();
  private readonly found = new Map<Anomaly, Finding>();

  get usedLines(): number {
    return this.lines - this.headerLines - this.skippedLines;
  }

  get damaged(): boolean {
    return DAMAGE.some((kind) => this.found.has(kind));
  }

  sawRecordIn(format: string): void {
    this.hasRecords = true;
    this.formats.add(format);
  }

  /** `line` is 0 where the input has no lines. */
  count(kind: Anomaly, line: number, amount = 1, file: string | null = null): void {
    let finding = this.found.get(kind);
    if (finding === undefined) {
      finding = { kind, count: 0, firstLines: [] };
      this.found.set(kind, finding);
    }
    finding.count += amount;
    if (line === 0 || finding.firstLines.length === FIRST_LINES) return;
    const place = file === null ? String(line) : `${file}:${line}`;
    if (!finding.firstLines.includes(place)) finding.firstLines.push(place);
    // Open calls are closed from the innermost, which is the latest.
    if (file === null) finding.firstLines.sort((a, b) => Number(a) - Number(b));
  }

  countLoss(lost: number | null, line: number, file: string | null = null): void {
    this.count(lost === null ? "uncountedLosses" : "lostEvents", line, lost ?? 1, file);
  }

  notice(...notice: Notice): void {
    const key = notice.length === 1 ? notice[0] : JSON.stringify(notice);
    if (!this.noticed.has(key)) this.noticed.set(key, notice);
  }

  notices(): Notice[] {
    return [...this.noticed.values()];
  }

  /** For a command whose own output says it better. */
  forget(kind: Anomaly): void {
    this.found.delete(kind);
  }

  findings(): Finding[] {
    return ANOMALIES.flatMap((kind) => this.found.get(kind) ?? []);
  }
}
