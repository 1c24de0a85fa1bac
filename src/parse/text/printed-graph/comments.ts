import { parseDuration } from "../../../base/duration.ts";
import { type CallMarks, ENTRY_COMMENTS, EXIT_COMMENTS, TIME_COMMENTS } from "../../../model/call-marks.ts";
import type { Diagnostics } from "../../../model/diagnostics.ts";
import type { TraceRecord } from "../../../model/record.ts";
import type { Symbols } from "../../../model/symbols.ts";
import { readComm } from "../columns/cells.ts";

export const DURATION = String.raw`\d+(?:\.\d+)?[num]?s|\?`;

/** The start of what fgraph says in the comment on a close, after the name if there is one. */
export const OWN_COMMENT = String.raw`\d+ |(?:${Object.values(TIME_COMMENTS).join("|")})(?:, | [\d?])`;

const FOLDED = /^x\d+(?:;| |$)/;
// 12 calls and 1 event omitted, 3.5us, 2us of it in interrupts          12 omitted, irq 2us
const OMITTED = new RegExp(
  String.raw`(?:^| )(?:(\d+)(?: calls?(?: and (\d+) events?)?)?|(\d+) events?) omitted(?:, (${DURATION}))?(?:, (?:irq )?(${DURATION}))?`,
);

export const readDuration = (text = "?"): number | null => (text === "?" ? null : parseDuration(text));

function keyOf<Key extends string>(comments: Readonly<Record<Key, string>>, text: string): Key | undefined {
  return (Object.keys(comments) as Key[]).find((key) => text.includes(comments[key]));
}

/** Reads what fgraph itself says in the comment at the end of a call's line, in any style. */
export function readMarks(text: string): CallMarks | null {
  // The kernel's own comments have only names, addresses and values.
  if (!/^x\d|[a-z] [a-zC]|\d [cao]|\d e/.test(text)) return null;
  const marks: CallMarks = {};
  const [entry, exit] = [keyOf(ENTRY_COMMENTS, text), keyOf(EXIT_COMMENTS, text)];
  const omitted = OMITTED.exec(text);
  if (entry !== undefined) marks.entry = entry;
  if (exit !== undefined) marks.exit = exit;
  if (FOLDED.test(text)) marks.isFolded = true;
  if (omitted !== null) {
    const [, calls = 0, events, onlyEvents = 0, ns, interruptNs = "0s"] = omitted;
    marks.omitted = {
      calls: Number(calls),
      events: Number(events ?? onlyEvents),
      ns: readDuration(ns),
      interruptNs: readDuration(interruptNs),
    };
  }
  if (entry === "lost" || entry === "untraced" || (marks.omitted?.calls ?? 0) > 0) marks.partial = true;
  return marks;
}

/** Keeps the total of a folded line from being taken for the duration of one call. */
export class FoldedLines {
  /** The open calls that are folded. */
  private readonly open = new Set<string>();

  constructor(private readonly diagnostics: Diagnostics) {}

  get isEmpty(): boolean {
    return this.open.size === 0;
  }

  see(record: TraceRecord): void {
    const isFolded = record.marks?.isFolded === true && record.kind !== "exit";
    if (!isFolded && (this.isEmpty || record.kind !== "exit")) return;
    const place = `${record.pid || record.cpu} ${record.depth}`;
    if (record.kind === "entry") this.open.add(place);
    else if (isFolded || this.open.delete(place)) record.durationNs = null;
    this.diagnostics.notice("foldedTimes");
  }
}

/** `[12] ` stands for twelve levels of indentation that `--width` had no room for. */
export const CUT_INDENT = /^\[(\d{1,4})\] (?=\S)/;

// task cat-812 on cpu 1          task ? on cpu 0
const TASK = /^task (?:\?|(.*)-(\d{1,10}))(?: on cpu (\d{1,4}))?$/;

export type TaskPlace = Pick<TraceRecord, "pid" | "comm" | "cpu">;

export function readTaskPlace(symbols: Symbols, text: string): TaskPlace | null {
  const [whole, comm, pid, cpu] = TASK.exec(text) ?? [];
  if (whole === undefined) return null;
  return {
    pid: pid === undefined ? null : Number(pid),
    comm: readComm(symbols, comm),
    cpu: cpu === undefined ? null : Number(cpu),
  };
}
