// Remarks that have no count, such as an assumption that was made. Each is one row: its kind, and its sentence or the
// function that makes the sentence from its facts.

import { formatDuration, plural } from "../base/duration.ts";
import { didYouMean } from "../base/suggest.ts";
import type { ScheduleLack } from "./wait.ts";

/** Why the start of a pair of events found no end. */
export type Unpaired = "open" | "replaced" | "lost" | "out of order" | "cancelled";

const FOR_RESULTS = "record with funcgraph-retval, or the event raw_syscalls:sys_exit";

export const FOR_WAITS = {
  switches: "record the events sched_switch, sched_waking and sched_wakeup",
  timestamps: "record with funcgraph-abstime",
  wakings: "record the event sched_waking",
};

const UNPAIRED: Record<Unpaired, string> = {
  open: "still waiting at the end",
  replaced: "replaced by a later start",
  lost: "dropped at a loss",
  "out of order": "with an end that lies before it",
  cancelled: "of a task that exited",
};

const eventsText = (names: readonly string[]): string => `it has ${names.toSorted().join(", ") || "no events"}`;

/** Each of these says why the filters have left no call. */
const EMPTY_RESULT_NOTICES = {
  noSuchFunction: (flag: string, glob: string, near: string[]) =>
    `${flag} ${glob} matches no function in the trace${didYouMean(near)}`,
  noSuchTask: (glob: string, near: string[]) => `--comm ${glob} matches no task in the trace${didYouMean(near)}`,
  noSuchNumber: (noun: "pid" | "cpu", known: number[]) =>
    `--${noun} matches no call in the trace; ${known.length === 0 ? `it names no ${noun}` : `it has ${known.slice(0, 12).join(", ")}${known.length > 12 ? ", ..." : ""}`}`,
  noSuchField: (field: string, known: string[]) =>
    `--when: no call has "${field}"; ${field === "ret" ? FOR_RESULTS : known.includes(field) ? "the trace does not give it" : `it knows ${known.join(", ")}`}`,
  noMatch: "no call matches the filters",
  rangeWithoutTimes: "--range matches nothing, as the trace has no timestamps; record with funcgraph-abstime",
  errorsWithoutResults: `--errors matches nothing, as the trace has no return values; ${FOR_RESULTS}`,
  timeWithoutDurations: "no call matches a filter on time, as the trace has no durations",
};

const NOTICES = {
  // Reading
  counterClock: "the trace clock does not count time, so the timestamps were not used",
  noRecords: "the trace has no records; was tracing_on set, and did the filter match a function that ran?",
  lastLineMayBeCut: "the last line has no line end; if it was cut off, so is its last value",
  oddIndent: "the spaces after the columns were changed on the way, so all depths may be off by one",
  printedGraph: "this graph was drawn by fgraph; calls that its filters left out count as their callers' self time",
  foldedTimes: "a line marked x2 or more has the total time of several calls, so it is read as one call without a time",
  untimedFiles:
    "files without timestamps were read one after another, so calls that change CPU are split; record with funcgraph-abstime",
  archIgnored: (machine: string) => `--arch was ignored, as the file is from ${machine}`,
  archAssumed: "system call numbers were named as on x86_64; --arch says which machine this was",
  missedReturns: (fn: string) =>
    `the kernel missed returns of ${fn}, so a call of it that is left open may have returned too; raise its probe's maxactive`,
  noSignature:
    "the file's BTF lacks the functions of modules and those that the compiler has split, so their arguments are not shown",
  hiddenSymbols:
    "the file's kallsyms has no addresses, so functions have no names; record with kptr_restrict at 0, or give --vmlinux",
  onlyAddresses:
    "the functions are bare addresses; for their names, give --vmlinux the traced kernel, its System.map or a copy of /proc/kallsyms",
  afterGzip: "something else follows the gzip stream, and was not read",
  damagedBtf: (owner: string) => `${owner}'s BTF is damaged, so arguments are shown as registers`,
  // --vmlinux
  otherKernel: (file: string, missing: number, all: number, example: string, hasModules: boolean) =>
    `${file} lacks ${missing} of the trace's ${all} functions, such as ${example}: it does not match the traced kernel${hasModules ? "" : ", or they are in modules (see --modules)"}`,
  modulesNotNamed: (modules: string[]) =>
    `for source lines in ${modules.join(", ")}, name the folder of the modules with --modules`,
  modulesNotFound: (modules: string[]) => `--modules has no uncompressed .ko file for ${modules.join(", ")}`,
  unreadableModule: (error: string) => error,
  unknownKaslr: (file: string) =>
    `the trace's addresses stay unnamed: they are too few to show where KASLR put the kernel, or are not from ${file}`,
  sharedName: "a name that several static functions share gets no source line",
  needsBinutils: "lines in modules need GNU addr2line; install binutils",
  noDebugInfo: (file: string) => `${file} has no debug information`,
  addr2lineFailed: (program: string, file: string) => `${program} could not read ${file}, so source lines are missing`,
  // Filters
  ...EMPTY_RESULT_NOTICES,
  commCut: (glob: string, start: string) =>
    `the trace has only ${start.length} letters of each task's name, so --comm ${glob} was matched as ${start}`,
  noSuchArgument: (argument: string, known: string[]) =>
    `no call has an argument "${argument}"; ${known.length === 0 ? "record with funcgraph-args, or with probes that fetch it" : `the trace has ${known.join(", ")}`}`,
  eventsLeftOut: (count: number) =>
    `the graph leaves out stacks, and the scheduler's events outside the calls, ${count} in all; --events shows them`,
  latencyVerdict: (tracer: string, ns: number, cpu: number, task: string, from: string | null, to: string | null) =>
    `the ${tracer} tracer's worst case is ${formatDuration(ns, "us")}, for ${task} on cpu ${cpu}${from === null ? "" : `, from ${from} to ${to ?? "?"}`}`,
  onlyProfile: "the function profiler's tables have no single calls; `fgraph report` and `fgraph diff` read them",
  noCallers: (glob: string) =>
    `the trace has no callers of ${glob}; \`fgraph record -C ${glob}\` records each call with its stack`,
  countedStacks: (count: number) => `this counts ${plural(count, "recorded stack")}; a stack has no time`,
  noOutline: "there is no call to outline",
  outermostResults:
    "the trace has return values only from the exits of system calls, so it does not show where an error arose; `fgraph why --errors` infers that",
  wakersLack: (lack: ScheduleLack) => `--wakers lacks what it needs; ${FOR_WAITS[lack]}`,
  // Tables and exports
  onlyEvents:
    "the table is empty, as the trace has events but no function calls; record with function_graph, or time the events with `fgraph latency`",
  branchesWithoutFlags:
    "these branches do not say which are calls; print the same recording with `perf script -F +flags`",
  asyncSlices:
    "async sections, marked S and F, belong to no thread and are left out; `fgraph export --format chrome` shows them as marks",
  coarseClock: (tickNs: number) =>
    `the trace clock moves in steps of ${formatDuration(tickNs)}, which is too coarse for these times; record with the clock local`,
  percentilesOfAll: "count and percentiles are of the calls at every depth; -D 1 gives those of the outermost",
  onlyReturns:
    "the trace has only returns, as with tracing_thresh: shorter calls are in no count, and in their callers' self time",
  tracerShare: (percent: number, fn: string | null) =>
    `at least ${percent}% of the measured time on the CPU is the tracer's own, and ~ marks estimates without it; for true times, use \`fgraph record --only -F ${fn ?? "FUNCTION"}\``,
  openCallsNotCompared: "calls that did not return have no time to compare; `fgraph stacks` lists them",
  noDuration: (glob: string) => `no call of ${glob} has a duration`,
  unknownSleep:
    "where the trace does not show when a task slept, self-cpu is unknown; record sched_switch, with timestamps",
  outermostLeftOut: (count: number) => `--max-lines left out ${plural(count, "outermost function")}`,
  atWithoutTimes: "--at needs timestamps; record with funcgraph-abstime",
  noStacks: (isAtEnd: boolean) =>
    `no task was inside a traced call ${isAtEnd ? "when the trace ended" : "at that time"}`,
  stacksWithoutTimes: "the trace has no timestamps to say since when; record with funcgraph-abstime",
  weighedByCalls: "the trace has no durations, so the weights are numbers of calls",
  timelineWithoutDurations: "the trace has no durations, so a call is only as long as the entries beneath it show",
  timelineWithoutTimes: "the trace has no timestamps, so each task's calls were laid end to end from their durations",
  timesShifted: (origin: string) => `times count from ${origin}, as a viewer would round greater ones`,
  // The page
  pageShortCalls: (time: string) =>
    `to fit its size, the page leaves out the calls below ${time}; its flame graph and its report count them`,
  pageEndsEarly: (rows: number) =>
    `to fit its size, the page has only the first ${rows} calls and events; choose others with -r, -p or -F`,
  pageEventsCut: (timestamp: string) =>
    `to fit its size, the page has the states of tasks only up to ${timestamp}; choose a later span with -r`,
  pageSourceCut: "to fit its size, the page has the lines of only some source files",
  pagePathsCut: (left: number, all: number) =>
    `the flame graph leaves out ${left} of ${all} call paths, the lightest; their callers keep their width`,
  pageRowsCut: (left: number) => `the report leaves out the ${left} functions with the least self time`,
  // why
  severalFunctions: (glob: string, chosen: string) => `${glob} matches several functions; this is about ${chosen}`,
  unreturnedCalls: (count: number, glob: string) =>
    `${plural(count, "call")} of ${glob} did not return within the trace, and may be slower still.`,
  recordsMissing: "Some of its records are missing, so time may be put on a caller that belongs beneath it.",
  waitUnexplained: (hasSlept: boolean, lack: ScheduleLack) =>
    `To see ${hasSlept ? "who woke it" : "whether it slept"}, ${FOR_WAITS[lack]}.`,
  recordMore: (what: string) => `To see more, record ${what} for all tasks, as \`fgraph record -o\` does.`,
  eventsLost: "Events were lost meanwhile; record with a larger buffer, or fewer functions.",
  nothingBeneath: "The trace has no calls beneath it; record it with function_graph, to a greater depth.",
  // latency
  hiddenPointers:
    "nothing can be paired: the kernel printed pointers as (____ptrval____), as it does until its random pool is ready; turn the hash-ptr option off, or use trace-cmd's trace.dat",
  allocationsWithoutStack: "allocations without a recorded stack are listed by call site",
  noWakeups: "the trace has no wakeups, so these are only the waits after a preemption; record sched:sched_wakeup too",
  untimedEvents: (count: number) =>
    `${plural(count, "event")} without a timestamp cannot be paired; record with funcgraph-abstime, on a clock that counts time`,
  presetLacksEvents: (needs: string, present: string[]) =>
    `this needs the events ${needs}, which the trace lacks; ${eventsText(present)}`,
  noSuchEvent: (missing: string[], present: string[], near: string[]) =>
    `the trace has no event ${missing.join(", ")}; ${eventsText(present)}${didYouMean(near)}`,
  noPairPasses: (count: number) => `none of the ${count} pairs passes the filters`,
  unpairedStarts: (counts: [Unpaired, number][], areListed: boolean) =>
    `${plural(
      counts.reduce((sum, [, count]) => sum + count, 0),
      "unpaired start",
    )}: ${counts.map(([reason, count]) => `${count} ${UNPAIRED[reason]}`).join(", ")}${areListed ? "" : "; --unpaired lists them"}`,
};

type FactsOf<Words> = Words extends (...facts: infer Facts) => string ? Facts : [];
type NoticeKind = keyof typeof NOTICES;

/** A kind of notice, and then its facts: `["noCallers", "vfs_read"]`. */
export type Notice = { [Kind in NoticeKind]: [kind: Kind, ...FactsOf<(typeof NOTICES)[Kind]>] }[NoticeKind];

/** These are true of a sound recording too, or the output itself says them. */
const ROUTINE_NOTICES: ReadonlySet<NoticeKind> = new Set([
  "eventsLeftOut",
  "noSignature",
  "unreturnedCalls",
  "pagePathsCut",
  "pageRowsCut",
]);

export const isRoutineNotice = ([kind]: Notice): boolean => ROUTINE_NOTICES.has(kind);

export const explainsEmptyResult = ([kind]: Notice): boolean => kind in EMPTY_RESULT_NOTICES;

export function noticeText([kind, ...facts]: Notice): string {
  const words = NOTICES[kind] as string | ((...facts: unknown[]) => string);
  return typeof words === "string" ? words : words(...facts);
}
