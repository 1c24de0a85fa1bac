import type { TraceRecord } from "../../../model/record.ts";
import type { Trace } from "../../../model/trace.ts";
import { FLAGS, flagsSayInterrupt, readComm } from "./cells.ts";

const TIME = String.raw`(?<seconds>\d{1,20})(?:\.(?<decimals>\d{1,9}))?:`;
// trace-cmd -R prints the flags as "-0x1".
const RAW_FLAGS = String.raw`(?:-0x[\da-f]+)?`;
// trace-cmd prints a clock that it does not take for time without a space before it: dLs5.140318974785:
const TOUCHING_FLAGS = String.raw`[dDbX.][.\w]{4}(?=\d{12,20}:)`;
// Android's tools put in the whole name of a process. With spaces, that is believed only before their tgid column.
const COMM = String.raw`.{0,16}?|\S{17,128}?|.{17,128}?(?=-\d+ +\( *[\d-]+\) )`;
const INSTANCE = String.raw`(?:(?<instance>[^\s:]{1,255}): +(?=\S))?`;

/** The columns before an event, for each tool that prints one. Lines are trimmed before they are tried. */
const LAYOUTS: ReadonlyArray<readonly [tool: "ftrace" | "perf", RegExp]> = [
  [
    // A name that fits the column is all the task's, even with a colon. `:-1 -1` is perf's unknown thread.
    // cat-4021    (   4021) [001] d..1.   812.000103:
    "ftrace",
    new RegExp(
      String.raw`^(?!:-1 +-1 )(?:(?=.{1,15}-\d+ )(?![^\s:]+:  )|${INSTANCE})(?<comm>${COMM})-(?<pid>\d{1,10}) +(?:\( *[\d-]+\) +)?\[(?<cpu>\d{1,4})\]${RAW_FLAGS} *(?:(?<flags>${TOUCHING_FLAGS}|${FLAGS}(?= )) *)?${TIME}`,
    ),
  ],
  [
    // cat-4021      1d..1.   12us+:          hackbenc-56308  18d...0 164395.064073:
    "ftrace",
    new RegExp(
      String.raw`^${INSTANCE}(?<comm>.{0,16}?)-(?<pid>\d{1,10}) +(?<cpu>\d{1,4})(?<flags>${FLAGS})?${RAW_FLAGS} +(?:(?<micros>\d{1,13})us[ +!#*@$]?:|\d+ :|${TIME})`,
    ),
  ],
  [
    // The latency layout with the verbose option: cat  4021   1 0 00000001 00000002 [bd0e3c1] 0.012ms (+0.001ms):
    "ftrace",
    /^(?<comm>.{1,16}?) +(?<pid>\d{1,10}) +(?<cpu>\d{1,4}) \d+ [\da-f]{8} [\da-f]{8} \[[\da-f]+\] (?<millis>\d{1,10}\.\d{3})ms \(\+[\d.]+ms\):/,
  ],
  [
    // cat    4021 [001]   812.000103:          1439745/1439745 2472089.651284813:
    "perf",
    /^(?:(?<comm>.{0,15}?\S) +)??(?:-?\d{1,10}\/)?(?<pid>-?\d{1,10}) +(?:\[(?<cpu>\d{1,4}|-0*1)\] +)?(?<seconds>\d{1,10})\.(?<decimals>\d{6,9}):/,
  ],
  [
    // perf script without a time: cat    4021 [001] irq:softirq_entry:
    "perf",
    /^(?<comm>.{0,15}?\S) +(?:-?\d{1,10}\/)?(?<pid>\d{1,10}) +(?:\[(?<cpu>\d{1,4})\] +)?(?=(?:\d+ +)?(?:\w+:\w+|branches): )/,
  ],
  [
    // Leading columns cut off, down to the time.
    "ftrace",
    new RegExp(
      String.raw`^(?:\[(?<cpu>\d{1,4})\] +)?(?:(?<flags>${FLAGS}) +)?(?<seconds>\d{1,10})\.(?<decimals>\d{6,9}):(?= +\S)`,
    ),
  ],
  // pstore, where ts only counts: CPU:0 ts:5100 ffffffc00810aaa0  ffffffc0081099d4  board_halt <- power_off+0x44/0x1e0
  ["ftrace", /^(?:CPU:)?(?<cpu>\d{1,4})(?: ts:\d+)? [\da-f]{8,16} {2}[\da-f]{8,16} (?= \S)/],
  // The time cut out: cat-4021 [001] sched_wakeup:
  ["ftrace", /^(?<comm>.{1,16}?)-(?<pid>\d{1,10}) +\[(?<cpu>\d{1,4})\] +(?=[a-z]\w+: )/],
  // All of them cut off, or context-info off. Only bodies that prose cannot be taken for are left.
  ["ftrace", /^(?=(?:funcgraph_e\w+|fgraph_retaddr_entry): |[\w.]+ <-[\w.]+$|\w+: \([\w.]+\+0x[\da-f]+\/0x)/],
];

export interface EventColumns {
  readonly tool: "ftrace" | "perf";
  /** The name of the event, where that has been taken off the rest as well. */
  readonly name: string | null;
  /** The rest of the line, with its leading spaces. */
  readonly rest: string;
}

/** Reads the task, CPU, flags and time that the kernel, trace-cmd and perf put before an event. */
export class EventColumnReader {
  private readonly instances = new Map<string, number>();

  constructor(private readonly trace: Trace) {}

  read(line: string, record: TraceRecord): EventColumns | null {
    for (const [tool, layout] of LAYOUTS) {
      const match = layout.exec(line);
      if (match === null) continue;
      this.fill(match.groups ?? {}, record);
      return { tool, name: null, rest: line.slice(match[0].length) };
    }
    return null;
  }

  private fill(columns: Partial<Record<string, string>>, record: TraceRecord): void {
    const { clock, symbols, diagnostics } = this.trace;
    const { instance, comm, pid, cpu, flags, seconds, decimals, micros, millis } = columns;
    if (instance !== undefined) {
      if (!this.instances.has(instance)) this.instances.set(symbols.word(instance), this.instances.size + 1);
      record.buffer = this.instances.get(instance) ?? 0;
    }
    // perf prints -1 for a thread or a CPU that it does not know.
    if (pid !== undefined && !pid.startsWith("-")) {
      record.pid = Number(pid);
      record.comm = readComm(symbols, comm);
    }
    if (cpu !== undefined && !cpu.startsWith("-")) record.cpu = Number(cpu);
    record.inIrq = flagsSayInterrupt(flags);
    record.flags = flags ?? null;
    if (micros !== undefined) record.timeNs = clock.fromMicros(Number(micros));
    else if (millis !== undefined) record.timeNs = clock.fromMicros(Number(millis.replace(".", "")));
    else if (seconds !== undefined && decimals !== undefined) record.timeNs = clock.parse(seconds, decimals);
    else if (seconds !== undefined) diagnostics.notice("counterClock");
  }
}
