import { type Anomaly, type Diagnostics, FIRST_LINES, type Finding } from "../model/diagnostics.ts";
import type { Notice } from "../model/notices.ts";
import { noticeText } from "./notices.ts";

/** Each follows its count: "3 lines not understood". */
const ANOMALY_WORDS: Record<Anomaly, readonly [one: string, many: string, advice: string]> = {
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
};

function describeFinding({ kind, count, firstLines }: Finding, { isFlightRecording }: Diagnostics): string {
  const [one, many, advice] = ANOMALY_WORDS[kind];
  const more = count > firstLines.length && firstLines.length === FIRST_LINES ? ", ..." : "";
  const where =
    firstLines.length === 0 ? "" : ` (${firstLines.length === 1 ? "line" : "lines"} ${firstLines.join(", ")}${more})`;
  const isMeant = isFlightRecording && (kind === "lostEvents" || kind === "uncountedLosses");
  return `${count} ${count === 1 ? one : many}${where}: ${isMeant ? "the recording keeps only what came last before the call that it waited for" : advice}`;
}

/** The diagnostics as plain data. */
export interface Account {
  formats: string[];
  lines: { total: number; used: number; header: number; notUnderstood: number };
  /** Whether `--strict` would fail. */
  damaged: boolean;
  findings: { kind: Anomaly; count: number; firstLines: string[]; message: string }[];
  notices: string[];
  /** The kind of each notice, for a program to go by. */
  noticeKinds: Notice[0][];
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
    findings: diagnostics.findings().map((finding) => ({ ...finding, message: describeFinding(finding, diagnostics) })),
    notices: diagnostics.notices().map(noticeText),
    noticeKinds: diagnostics.notices().map(([kind]) => kind),
  };
}

/** All that there is to say about how a trace was read. */
export const remarksOn = (diagnostics: Diagnostics): string[] => [
  ...diagnostics.findings().map((finding) => describeFinding(finding, diagnostics)),
  ...diagnostics.notices().map(noticeText),
];
