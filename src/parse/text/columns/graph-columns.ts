import type { TraceRecord } from "../../../model/record.ts";
import type { Trace } from "../../../model/trace.ts";
import { CUT_INDENT } from "../printed-graph/comments.ts";
import { DURATION_COLUMN, depthAfterColumn, FLAGS, flagsSayInterrupt, microsToNs, readComm } from "./cells.ts";

// Each column is optional, and their order is fixed:
//   812.000104 |   1)    cat-4021    |  ...1. |   0.250 us    |    rw_verify_area();
// They are matched one after another, because tasks and comments can hold bars.
const ABSTIME = / *(\d{1,10})\.(\d{6,9}) +\|/y;
// It looks like a duration, but the CPU follows it.
const RELTIME = / *(\d{1,13}) us +\|(?= +\d+\))/y;
const CPU = / *(\d{1,4})\)/y;
const TASK = / *(?![ |]|\/\*)(.{0,15}?)-(\d{1,10}) *\|/y;
// Before 5.1 no bar follows the flags.
const FLAGS_COLUMN = new RegExp(String.raw` *(${FLAGS})(?: \||(?= +[|\d=<]| *[+!#*@$] ))`, "y");
const DURATION = new RegExp(` *${DURATION_COLUMN}`, "y");
// uftrace
const LONG_DURATION = / *(\d+)\.(\d{3}) +(m?s) \|/y;
// OP-TEE's tracer adds the depth, from 1, and indents by single spaces.
const DEPTH = / +([1-9]\d{0,2}) \|(?= )/y;
const MARKER = /^(?:==========>|<==========)(?: *\|)?$/;

export interface GraphColumns {
  /** What follows the indentation. */
  readonly body: string;
  /** How many columns there were. */
  readonly count: number;
  /** The spaces before the body, where they follow a column and are what gives the depth. */
  readonly indent: number | null;
  /** The layout of the latency tracers, which make up calls to mark where their measurement starts and ends. */
  readonly hasRelativeTime: boolean;
  /** The kernel puts an even number of spaces after the duration. */
  readonly hasOddIndent: boolean;
}

export const isInterruptMarker = (body: string): boolean => MARKER.test(body);

/** Reads the columns of a line of the kernel's function_graph into `record`. */
export function readGraphColumns({ clock, symbols }: Trace, line: string, record: TraceRecord): GraphColumns {
  let at = 0;
  let count = 0;
  const take = (column: RegExp): RegExpExecArray | null => {
    column.lastIndex = at;
    const match = column.exec(line);
    if (match !== null) {
      at = column.lastIndex;
      count++;
    }
    return match;
  };

  const abstime = take(ABSTIME);
  if (abstime !== null) record.timeNs = clock.parse(abstime[1] ?? "", abstime[2] ?? "");
  const reltime = take(RELTIME);
  if (reltime !== null) record.timeNs = clock.fromMicros(Number(reltime[1]));
  const cpu = take(CPU);
  if (cpu !== null) record.cpu = Number(cpu[1]);
  const task = take(TASK);
  if (task !== null) {
    record.comm = readComm(symbols, task[1]);
    record.pid = Number(task[2]);
  }
  record.flags = take(FLAGS_COLUMN)?.[1] ?? null;
  record.inIrq = flagsSayInterrupt(record.flags ?? undefined);
  const long = take(LONG_DURATION);
  const duration = long ?? take(DURATION);
  if (duration?.[1] !== undefined)
    record.durationNs = microsToNs(duration[1], duration[2]) * (long === null ? 1 : long[3] === "ms" ? 1e3 : 1e6);

  const depth = duration === null ? null : take(DEPTH);
  const body = line.slice(at).trimStart();
  if (depth !== null) {
    record.depth = Number(depth[1]) - 1;
    return {
      body: body.endsWith(")") ? `${body};` : body,
      count,
      indent: null,
      hasRelativeTime: false,
      hasOddIndent: false,
    };
  }
  const cutIndent = duration === null ? null : CUT_INDENT.exec(body);
  if (cutIndent !== null) {
    record.depth = Number(cutIndent[1]);
    return { body: body.slice(cutIndent[0].length), count, indent: null, hasRelativeTime: false, hasOddIndent: false };
  }
  const spaces = line.length - at - body.length;
  record.depth = count === 0 ? spaces >> 1 : depthAfterColumn(spaces);
  return {
    body,
    count,
    indent: count === 0 ? null : spaces,
    hasRelativeTime: reltime !== null,
    hasOddIndent: duration !== null && spaces % 2 === 1,
  };
}
