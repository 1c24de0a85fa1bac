import { TraceRecord } from "../../../model/record.ts";
import type { Trace } from "../../../model/trace.ts";
import { readGraphBody } from "../bodies/graph-body.ts";
import { readGraphColumns } from "../columns/graph-columns.ts";

// Where another line can begin inside a cut one: at its time or its CPU.
const LINE_START = / *\d{1,10}\.\d{6} \| +\d+\) | \d{1,4}\) /;
const MAX_CUT_LENGTH = 4096;

/**
 * A reader of trace_pipe that stops in mid-line takes the rest of the kernel's print buffer with it, and the next
 * line follows at once. Gives that whole line, where `line` ends in one.
 *
 *      1)   1.021 us    |        _ra 1)               |    clockevents_program_event() {
 */
export function lineAfterCut(trace: Trace, line: string): string | null {
  const from = line.search(/\S/) + 1;
  const start = line.slice(from, from + MAX_CUT_LENGTH).search(LINE_START);
  if (start < 0) return null;
  const whole = line.slice(from + start);
  const scratch = new TraceRecord();
  const { body } = readGraphColumns(trace, whole.trimEnd(), scratch);
  return body.startsWith("/* ") || readGraphBody(trace.symbols, body, scratch) ? whole : null;
}
