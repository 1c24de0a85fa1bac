interface AnomalyInfo {
  /** Follows the count: "3 lines not understood". */
  readonly one: string;
  readonly many: string;
  readonly advice: string;
  /** Whether `--strict` fails on it. Every recording begins and ends inside some call, which is no damage. */
  readonly damage: boolean;
}

/** All that can be unclean about an input. The summary, `fgraph info` and `--strict` derive from this table. */
const ANOMALIES = {
  notUnderstood: {
    one: "line not understood",
    many: "lines not understood",
    advice: "skipped as prose, damage, or the rest of a wrapped line",
    damage: true,
  },
  unknownRecords: {
    one: "record that the file does not describe",
    many: "records that the file does not describe",
    advice: "skipped",
    damage: true,
  },
  cutLines: {
    one: "line cut short by the next",
    many: "lines cut short by the next",
    advice: "the reader of trace_pipe was restarted, or was busybox's cat; let fgraph read the file itself",
    damage: true,
  },
  cutLastLine: {
    one: "last line cut short",
    many: "last lines cut short",
    advice: "skipped, as the input ends in the middle of a record",
    damage: true,
  },
  zeroedBytes: {
    one: "stretch of zero bytes",
    many: "stretches of zero bytes",
    advice: "part of the file was never written, as after a crash",
    damage: true,
  },
  wrappedLines: {
    one: "wrapped line that cannot be rebuilt",
    many: "wrapped lines that cannot be rebuilt",
    advice: "ask for the trace as an attachment",
    damage: true,
  },
  flattenedLines: {
    one: "line without its indentation",
    many: "lines without their indentation",
    advice:
      "spaces were collapsed, so depth was counted from the braces, and a return without its entry has no self time",
    damage: true,
  },
  lostEvents: {
    one: "event lost",
    many: "events lost",
    advice: "raise buffer_size_kb or trace fewer functions",
    damage: true,
  },
  uncountedLosses: {
    one: "loss of an unknown number of events",
    many: "losses of an unknown number of events",
    advice: "raise the buffer size or trace less",
    damage: true,
  },
  overruns: {
    one: "report of return stack overruns",
    many: "reports of return stack overruns",
    advice: "the kernel dropped the deepest calls",
    damage: true,
  },
  lostEntries: {
    one: "entry missing inside a call",
    many: "entries missing inside a call",
    advice: "the trace has holes",
    damage: true,
  },
  lostReturns: {
    one: "return missing",
    many: "returns missing",
    advice: "the trace has holes, and these calls have no time",
    damage: true,
  },
  clockSteps: {
    one: "impossible duration",
    many: "impossible durations",
    advice: "the clock jumped, so they are shown as unknown",
    damage: true,
  },
  missedSwitches: {
    one: "task switch without its banner",
    many: "task switches without their banner",
    advice: "calls just before may name the wrong task; record with funcgraph-proc",
    damage: true,
  },
  mixedCpus: {
    one: "line that could be from any of several CPUs",
    many: "lines that could be from any of several CPUs",
    advice: "their nesting is unsure; record with funcgraph-cpu",
    damage: true,
  },
  changedCpu: {
    one: "call split by a change of CPU",
    many: "calls split by changes of CPU",
    advice: "a task seems to have moved, and no line says which one; record with funcgraph-proc",
    damage: false,
  },
  orphanReturns: {
    one: "orphan return",
    many: "orphan returns",
    advice: "the trace starts or resumes inside these calls",
    damage: false,
  },
  leftOpen: {
    one: "call left open",
    many: "calls left open",
    advice: "the trace ends inside them; `fgraph stacks` lists them",
    damage: false,
  },
  flushed: {
    one: "call flushed from the full buffer before its caller returned",
    many: "calls flushed from the full buffer before their callers returned",
    advice: "raise --max-held to wait longer",
    damage: false,
  },
} as const satisfies Record<string, AnomalyInfo>;

export type Anomaly = keyof typeof ANOMALIES;

export interface Finding {
  readonly kind: Anomaly;
  count: number;
  /** Where the first few were seen: `12`, or `file:12` when there are several inputs. */
  readonly firstLines: string[];
}

const FIRST_LINES = 3;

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
  /** The formats that records came in. */
  readonly formats = new Set<string>();
  /** Remarks that have no count, such as an assumption that was made. */
  readonly notices = new Set<string>();
  private readonly found = new Map<Anomaly, Finding>();

  get usedLines(): number {
    return this.lines - this.headerLines - this.skippedLines;
  }

  get damaged(): boolean {
    return this.findings().some(({ kind }) => ANOMALIES[kind].damage);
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

  /** For a command whose own output says it better. */
  forget(kind: Anomaly): void {
    this.found.delete(kind);
  }

  findings(): Finding[] {
    return (Object.keys(ANOMALIES) as Anomaly[]).flatMap((kind) => this.found.get(kind) ?? []);
  }
}

export function describeFinding({ kind, count, firstLines }: Finding): string {
  const { one, many, advice } = ANOMALIES[kind];
  const more = count > firstLines.length && firstLines.length === FIRST_LINES ? ", ..." : "";
  const where =
    firstLines.length === 0 ? "" : ` (${firstLines.length === 1 ? "line" : "lines"} ${firstLines.join(", ")}${more})`;
  return `${count} ${count === 1 ? one : many}${where}: ${advice}`;
}

/** The diagnostics as plain data. */
export interface Account {
  formats: string[];
  lines: { total: number; used: number; header: number; notUnderstood: number };
  /** Whether `--strict` would fail. */
  damaged: boolean;
  findings: { kind: Anomaly; count: number; firstLines: string[]; message: string }[];
  notices: string[];
}

export function accountOf(diagnostics: Diagnostics): Account {
  return {
    formats: [...diagnostics.formats],
    lines: {
      total: diagnostics.lines,
      used: diagnostics.usedLines,
      header: diagnostics.headerLines,
      notUnderstood: diagnostics.skippedLines,
    },
    damaged: diagnostics.damaged,
    findings: diagnostics.findings().map((finding) => ({ ...finding, message: describeFinding(finding) })),
    notices: [...diagnostics.notices],
  };
}
