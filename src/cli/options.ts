import type { Instant } from "../analysis/filter/filter-options.ts";
import { parseDuration, UNITS } from "../base/duration.ts";
import { UsageError } from "../base/errors.ts";
import { ARCHITECTURES } from "../kernel/syscalls.ts";
import { FORMATS, type InputFormat } from "../model/formats.ts";
import { DEFAULT_MAX_HELD, MAX_CPUS } from "../model/limits.ts";
import type { TableFormat } from "../output/table/table.ts";
import type { CallOptions } from "../run/call-pipeline.ts";
import type { EventPair } from "../stack/event-pairs.ts";
import { choice, commaList, flag, inGroup, integer, repeated, text, type Values, value } from "./option-kinds.ts";

function eventPair(word: string): EventPair[] {
  const [entry, exit, ...rest] = word.split(",");
  if (!entry || !exit || rest.length > 0 || entry === exit)
    throw new UsageError(`"${word}" is not two events, as in softirq_entry,softirq_exit`);
  return [[entry, exit]];
}

function cpuRange(word: string): number[] {
  const [first = 0, last = first, ...rest] = word.split("-").map(integer(0));
  if (rest.length > 0 || last < first || last >= MAX_CPUS)
    throw new UsageError(`"${word}" is not a CPU or a range such as 0-3`);
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
}

/** Seconds as the trace prints them, or a time with its unit from the start of the trace. */
export const instant = (word: string): Instant =>
  /^\d+(?:\.\d*)?$/.test(word) ? { timestamp: word } : { elapsedNs: parseDuration(word) };

function timeRange(word: string): { from: Instant | undefined; to: Instant | undefined } {
  const ends = word.split("~").map((end) => (end === "" ? undefined : instant(end)));
  const [from, to] = ends;
  if (ends.length !== 2 || (from ?? to) === undefined)
    throw new UsageError(`"${word}" is not a span such as 812.5~813 or 10ms~`);
  const isBackward =
    from &&
    to &&
    ("timestamp" in from
      ? "timestamp" in to && Number(from.timestamp) > Number(to.timestamp)
      : "elapsedNs" in to && from.elapsedNs > to.elapsedNs);
  if (isBackward) throw new UsageError(`"${word}" ends before it begins`);
  return { from, to };
}

export const INPUT_OPTIONS = inGroup("Input and output:", {
  "input-format": choice("Read the input as this, without detection", [
    "auto",
    ...Object.keys(FORMATS),
  ] as InputFormat[]),
  arch: choice("The machine of raw system call numbers", ARCHITECTURES),
  "max-held": value("N", `How many calls or events may be held (default ${DEFAULT_MAX_HELD})`, integer(1)),
  vmlinux: value(
    "FILE",
    "The traced kernel, uncompressed: for types, and for names where the trace has addresses",
    text,
  ),
  strict: flag("Exit with status 1 on any damage in the input"),
  output: value("FILE", "Write to this file", text, "o"),
  "no-pager": flag("Do not show a saved file through $PAGER"),
});

export const SOURCE_OPTIONS = inGroup("Source lines, with --vmlinux:", {
  source: {
    ...value("FOLDER", "Give the file:line of each call. FOLDER is the source tree on this machine", (word) =>
      /^(?:true|1)$/.test(word) ? true : text(word),
    ),
    bare: "true",
  },
  modules: value("FOLDER", "Where the kernel's modules are, with their debug information", text),
});

export const NEST_OPTION = inGroup("Input and output:", {
  nest: repeated("ENTRY,EXIT", "Draw these two events as the start and end of a call; repeatable", eventPair),
});

export const PLACE_OPTIONS = inGroup("Filters:", {
  range: value("FROM~TO", "Only a span: 812.5~813 in timestamps, or 10ms~20ms from the start", timeRange, "r"),
  pid: repeated("PIDS", "Only these pids", commaList(integer(0)), "p"),
  comm: repeated("GLOB", "Only tasks with this name", (word) => [text(word)]),
  cpu: repeated("CPUS", "Only these CPUs, such as 0,2-3", (word) => commaList(cpuRange)(word).flat()),
});

export const CALL_OPTIONS = {
  ...inGroup("Filters:", {
    function: repeated("GLOB", "Only these calls, and all beneath them", commaList(text), "F"),
    notrace: repeated("GLOB", "Leave these calls out, with all beneath them", commaList(text), "N"),
    hide: repeated("GLOB", "Leave these calls out, and move their children up", commaList(text), "H"),
    caller: repeated("GLOB", "Only the paths that lead to these calls", commaList(text), "C"),
    depth: value("N", "Only this many levels of calls", integer(1), "D"),
    "min-time": value("TIME", "Only calls at least this long, such as 1ms", parseDuration, "t"),
    ...PLACE_OPTIONS,
    "no-irqs": flag("Leave interrupts out"),
    errors: {
      ...repeated("ERRNO", "Only the paths of returned errors, or with =EEXIST of that one", (word) =>
        /^(?:any|true)$/.test(word) ? [] : commaList(text)(word),
      ),
      bare: "any",
    },
    slowest: value("N", "Only the N slowest outermost calls, or calls of -F", integer(1)),
    typical: flag("Only the outermost call, or call of -F, of median duration"),
    when: value("CONDITION", "Only whole outermost calls, or calls of -F, that fit: 'time>20ms && ret==-EIO'", text),
    count: value("N", "End after this many whole calls", integer(1)),
  }),
  ...INPUT_OPTIONS,
  ...NEST_OPTION,
};

export const TABLE_OPTIONS = inGroup("Table:", {
  json: flag("Print JSON"),
  csv: flag("Print CSV"),
  unit: choice("The unit of times in text", UNITS),
});

export function callOptions(values: Values<typeof CALL_OPTIONS>): CallOptions {
  return { ...values, minTimeNs: values["min-time"], noIrqs: values["no-irqs"], maxHeld: values["max-held"] };
}

export function tableFormat({ json, csv }: { readonly json: boolean; readonly csv: boolean }): TableFormat {
  if (json && csv) throw new UsageError("--json does not go with --csv");
  return json ? "json" : csv ? "csv" : "text";
}
