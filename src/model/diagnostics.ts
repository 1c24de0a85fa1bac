import type { Notice } from "./notices.ts";

type Wording = readonly [one: string, many: string, advice: string];

/** The anomalies on which `--strict` fails. The words of each follow its count: "3 lines not understood". */
const DAMAGE = {
  notUnderstood: [
    "line not understood",
    "lines not understood",
    "skipped as prose, damage, or the rest of a wrapped line",
  ],
  unknownRecords: ["record that the file does not describe", "records that the file does not describe", "skipped"],
  cutLines: [
    "line cut short by the next",
    "lines cut short by the next",
    "the reader of trace_pipe was restarted, or was busybox's cat; let fgraph read the file itself",
  ],
  cutLastLine: ["last line cut short", "last lines cut short", "skipped, as the input ends in the middle of a record"],
  zeroedBytes: [
    "stretch of zero bytes",
    "stretches of zero bytes",
    "part of the file was never written, as after a crash",
  ],
  wrappedLines: [
    "wrapped line that cannot be rebuilt",
    "wrapped lines that cannot be rebuilt",
    "ask for the trace as an attachment",
  ],
  flattenedLines: [
    "line without its indentation",
    "lines without their indentation",
    "spaces were collapsed, so depth was counted from the braces, and a return without its entry has no self time",
  ],
  lostEvents: ["event lost", "events lost", "raise buffer_size_kb or trace fewer functions"],
  uncountedLosses: [
    "loss of an unknown number of events",
    "losses of an unknown number of events",
    "raise the buffer size or trace less",
  ],
  overruns: [
    "report of return stack overruns",
    "reports of return stack overruns",
    "the kernel dropped the deepest calls",
  ],
  lostEntries: ["entry missing inside a call", "entries missing inside a call", "the trace has holes"],
  lostReturns: ["return missing", "returns missing", "the trace has holes, and these calls have no time"],
  clockSteps: ["impossible duration", "impossible durations", "the clock jumped, so they are shown as unknown"],
  missedSwitches: [
    "task switch without its banner",
    "task switches without their banner",
    "calls just before may name the wrong task; record with funcgraph-proc",
  ],
  mixedCpus: [
    "line that could be from any of several CPUs",
    "lines that could be from any of several CPUs",
    "their nesting is unsure; record with funcgraph-cpu",
  ],
} satisfies Record<string, Wording>;

/** What can be unclean about an input, and is counted. Every recording begins and ends in some call, which is no damage. */
export const ANOMALIES = {
  ...DAMAGE,
  changedCpu: [
    "call split by a change of CPU",
    "calls split by changes of CPU",
    "a task seems to have moved, and no line says which one; record with funcgraph-proc",
  ],
  orphanReturns: ["orphan return", "orphan returns", "the trace starts or resumes inside these calls"],
  leftOpen: ["call left open", "calls left open", "the trace ends inside them; `fgraph stacks` lists them"],
  flushed: [
    "call flushed from the full buffer before its caller returned",
    "calls flushed from the full buffer before their callers returned",
    "raise --max-held to wait longer",
  ],
} satisfies Record<string, Wording>;

export type Anomaly = keyof typeof ANOMALIES;

/** The graph marks these in place, and `info` counts them. */
export const isRoutineAnomaly = (kind: Anomaly): boolean => kind === "orphanReturns" || kind === "leftOpen";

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
    return [...this.found.keys()].some((kind) => kind in DAMAGE);
  }

  sawRecordIn(format: string): void {
    this.hasRecords = true;
    this.formats.add(format);
  }

  /** Counts an anomaly. `line` is 0 where the input has no lines, and `file` is null for a lone input. */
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

  /** Takes back all notices of one kind. */
  withdraw(kind: Notice[0]): void {
    for (const [key, [its]] of this.noticed) if (its === kind) this.noticed.delete(key);
  }

  notices(): Notice[] {
    return [...this.noticed.values()];
  }

  /** Drops the count of an anomaly, for a command whose own output says it better. */
  forget(kind: Anomaly): void {
    this.found.delete(kind);
  }

  findings(): Finding[] {
    return (Object.keys(ANOMALIES) as Anomaly[]).flatMap((kind) => this.found.get(kind) ?? []);
  }
}
