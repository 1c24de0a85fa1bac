import {
  ANOMALIES,
  type Anomaly,
  type Diagnostics,
  FIRST_LINES,
  type Finding,
  isRoutineAnomaly,
} from "../model/diagnostics.ts";
import type { Notice } from "../model/notices.ts";
import { isRoutineNotice, noticeText } from "../model/notices.ts";

function describeFinding({ kind, count, firstLines }: Finding, { isFlightRecording }: Diagnostics): string {
  const [one, many, advice] = ANOMALIES[kind];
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

/** Those of the remarks that change how a result must be read, or what to do next. */
export const warningsOn = (diagnostics: Diagnostics): string[] => [
  ...diagnostics
    .findings()
    .flatMap((finding) => (isRoutineAnomaly(finding.kind) ? [] : describeFinding(finding, diagnostics))),
  ...diagnostics.notices().flatMap((notice) => (isRoutineNotice(notice) ? [] : noticeText(notice))),
];
