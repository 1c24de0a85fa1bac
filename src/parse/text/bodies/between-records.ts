import type { TraceRecord } from "../../../model/record.ts";
import type { Symbols } from "../../../model/symbols.ts";
import { readTaskName } from "../columns/cells.ts";
import { readTaskPlace } from "../printed-graph/comments.ts";

// Lines that stand between records. All are tried on a trimmed line.

//  1)    cat-4021    =>   kworker-58
const BANNER = /^(\d{1,4})\) +(?! )(.{0,16}?)-(\d{1,10}) +=> +(?! )(.{0,16})-(\d{1,10})$/;
// CPU:2 [LOST 1234 EVENTS]          instance: CPU:1 [57 EVENTS DROPPED]
const LOSS = /^(?:\S+: +)?CPU:(\d{1,4}) \[(?:LOST (?:(\d+) )?EVENTS|(?:(\d+) )?EVENTS DROPPED)\]$/;
// In `trace`, this comes before the first event of a CPU whose earlier ones were overwritten.
const OVERWRITTEN = /^##### CPU (\d{1,4}) buffer started ####$/;
// instruction trace error type 1 time 2472089.651285037 cpu -1 pid 1439745 tid 1439745 ip 0x7f59 code 7: Overflow
const DECODER_ERROR = /^instruction trace error .{0,80}?\bcpu (-1|\d{1,4}) pid -?\d+ tid (-?\d{1,10}) /;
const DECORATION =
  /^(?:#|-{3,}$|```|~~~|cpus=\d+$|TRACE:$|capturing trace\.\.\.|version = \d+$|CPU \d+ is empty$|(?:sysrq: |SysRq : )Dump ftrace|\(ftrace buffer empty\)$)/;
// The first and the last line of perf-tools: Tracing "vfs_read" for PID 198... Ctrl-C to end.
const PERF_TOOLS =
  /^(?:Tracing .{1,200}\.\.\.(?: Ctrl-C to end\.)?|Tracing .{1,200}\. Ctrl-C to end\.|(?:\^C)?\s*Ending tracing\.\.\.|\^C)$/;
const NEW_RECORDING = /^(?:# tracer: (\w+)|Dumping ftrace .*buffer:$)/;

export function readBanner(symbols: Symbols, line: string, record: TraceRecord): boolean {
  // fgraph's kernel style names a CPU's first task so.
  const first = line.startsWith("# task ") ? readTaskPlace(symbols, line.slice(2)) : null;
  if (first !== null && first.pid !== null && first.cpu !== null) {
    Object.assign(record, first, { kind: "switch", next: { pid: first.pid, comm: first.comm } });
    return true;
  }
  const match = BANNER.exec(line);
  if (match === null) return false;
  const { pid, comm } = readTaskName(symbols, match[2], match[3]);
  record.kind = "switch";
  record.cpu = Number(match[1]);
  record.pid = pid;
  record.comm = comm;
  record.next = readTaskName(symbols, match[4], match[5]);
  return true;
}

export function readLoss(line: string, record: TraceRecord): boolean {
  const loss = LOSS.exec(line) ?? OVERWRITTEN.exec(line);
  const error = DECODER_ERROR.exec(line);
  if (loss !== null) {
    const count = loss[2] ?? loss[3];
    record.cpu = Number(loss[1]);
    record.lost = count === undefined ? null : Number(count);
  } else if (error !== null) {
    record.cpu = error[1] === "-1" ? null : Number(error[1]);
    record.pid = error[2] === "-1" ? null : Number(error[2]);
  } else {
    return false;
  }
  record.kind = "loss";
  return true;
}

/** The name of the tracer where `line` begins a recording, or "" where it begins one without naming it. */
export function recordingBegun(line: string): string | null {
  const match = NEW_RECORDING.exec(line);
  return match === null ? null : (match[1] ?? "");
}

export const isDecoration = (line: string): boolean => DECORATION.test(line) || PERF_TOOLS.test(line);

/** The running count in ` (Overruns: 0)`, which funcgraph-overrun puts on a line of its own. */
export function readOverruns(line: string): number | null {
  const count = /^\(Overruns: (\d+)\)$/.exec(line)?.[1];
  return count === undefined ? null : Number(count);
}

/** The function in ` => f+0x9/0xb20`, trace-cmd's `=> f (ffffffff8123)` or perf's `<tab>ffffffff8123 f+0x9 (dso)`. */
export function readStackFrame(line: string): string | null {
  const match = /^\s*=> +(.+)$|^\t *[\da-f]+ (.+)$/.exec(line.trimEnd());
  const frame = match?.[1] ?? match?.[2];
  return frame?.replace(/ \([^()]*\)$/, "").replace(/\+0x[\da-f]+(?:\/0x[\da-f]+)?/, "") ?? null;
}
