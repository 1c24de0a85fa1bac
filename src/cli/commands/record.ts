import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import { plural } from "../../base/duration.ts";
import { OutputError, TraceError, UsageError } from "../../base/errors.ts";
import type { Flag } from "../../base/option.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { Trace } from "../../model/trace.ts";
import { CallRecordCounter } from "../../record/call-record-counter.ts";
import { DatWriter } from "../../record/dat-writer.ts";
import { Recorder, type Target } from "../../record/recorder.ts";
import { type RecordSettings, scriptFor } from "../../record/script.ts";
import { callPipeline, needsResults } from "../../run/call-pipeline.ts";
import { graphPipeline, liveFiltersOf } from "../../run/graph-pipeline.ts";
import { SHOW_OPTIONS } from "../../run/options.ts";
import { type Destination, fileOutput } from "../destination.ts";
import { SIGNALS } from "../exit.ts";
import type { Invocation } from "../invocation.ts";
import { Progress } from "../progress.ts";
import type { RecordValues } from "./record-options.ts";

const PROGRESS_MS = 250;
const LACKS: Readonly<Record<string, string>> = {
  retval: "return values",
  args: "arguments",
  sched: "scheduler events",
};

/** The filters that the kernel applies, and that therefore also shape what is saved. */
const KERNEL_FILTERS = ["function", "notrace", "depth", "pid", "cpu", "noIrqs", "when", "count"];

function checkFlagsApply(flags: readonly Flag[], { when, count }: RecordValues, isJudgedLive: boolean): void {
  const idle = flags.find(
    ({ key }) => key in SHOW_OPTIONS && ![...KERNEL_FILTERS, "output", "noPager", "strict"].includes(key),
  );
  if (idle !== undefined)
    throw new UsageError(
      `--${idle.name} does not change what is saved; give it to the command that reads the recording`,
    );
  if (when !== undefined && count === undefined)
    throw new UsageError("all calls are saved; to stop at the first that fits --when, add --count 1");
  if (!isJudgedLive && (count ?? 1) !== 1)
    throw new UsageError("the kernel can stop only at the first call; use --count 1, or save text with -o FILE.txt");
}

export function settingsOf(values: RecordValues, flags: readonly Flag[]): RecordSettings {
  const { output, pid = [], all = false, script = false, only = false, noCalls = false, command = [] } = values;
  const [isDat, isSaved] = [output?.endsWith(".dat") === true, output !== undefined || script];
  if (isDat && script) throw new UsageError("the script writes text; -o names the script itself");
  const hasStacks = values.caller !== undefined && values.function === undefined;
  if (isSaved)
    checkFlagsApply(
      flags.filter(({ key }) => !(hasStacks && key === "caller")),
      values,
      !isDat && !script,
    );
  return {
    form: isDat ? "pages" : "text",
    isSaved,
    when: (isDat || script) && values.count !== undefined ? (values.when ?? "time>=0") : undefined,
    functions: values.function ?? values.caller ?? [],
    hasStacks,
    only,
    noCalls,
    notrace: values.notrace ?? [],
    // These filters look deeper than the levels that are shown.
    depth: (values.hide ?? values.caller ?? values.errors) === undefined ? values.depth : undefined,
    cpus: values.cpu,
    noIrqs: values.noIrqs === true,
    events: values.event ?? [],
    needsResults: !noCalls && (isSaved || needsResults(values)),
    pids: pid,
    allTasks: all || pid.length + command.length === 0,
    command,
    durationNs: values.forNs,
    bufferKb: values.bufferKb,
    force: values.force === true,
    standIn: process.env.FGRAPH_STAND_IN,
  };
}

/** `stdout` is the descriptor that a local command writes its output to. */
export function targetOf({ ssh, adb }: Pick<RecordValues, "ssh" | "adb">, stdout: 1 | 2): Target {
  if (ssh !== undefined) return { kind: "ssh", host: ssh };
  if (adb) return { kind: "adb", serial: adb === true ? null : adb };
  return { kind: "local", stdout, env: process.env };
}

interface Recorded {
  readonly recorder: Recorder;
  /** Null where they were not counted. */
  readonly calls: number | null;
}

export function summary(
  { calls, recorder }: Recorded,
  { when, functions, pids, allTasks }: RecordSettings,
  path?: string,
): string {
  const { outcome, failure } = recorder;
  const parts = [
    `${calls === null ? "" : `${plural(calls, "call")} `}recorded${path === undefined ? "" : ` in ${path}`}`,
  ];
  const { lostRecords, bufferKb = 0, remarks = [] } = outcome ?? {};
  const lacks = remarks.flatMap((remark) => LACKS[remark] ?? []);
  if (failure !== null) parts.push(failure.message);
  else if (lostRecords === undefined) parts.push("stopped early");
  else if (when !== undefined)
    parts.push(remarks.includes("caught") ? "it ends with the call that fitted" : "no call fitted");
  else if (lostRecords === 0) parts.push("no records lost");
  else
    parts.push(
      `${plural(lostRecords, "record")} lost: try --buffer ${Math.ceil(bufferKb / 256)}M, or trace less with -F, -N or -D`,
    );
  if (recorder.hasEndedCommand) parts.push("the command was still running, and got SIGTERM");
  if (remarks.includes("unloaded")) parts.push("a module of -F was not loaded yet, so nothing beneath -F was traced");
  if (calls === 0 && pids.length > 0 && path !== undefined) parts.push("`fgraph stacks` shows where those tasks are");
  else if (calls === 0 && functions.length > 0 && failure === null)
    parts.push(
      allTasks ? "no task called that function" : "no traced task called that function, and -a traces all tasks",
    );
  if (lacks.length > 0) parts.push(`this kernel records no ${lacks.join(" or ")}`);
  return parts.join("; ");
}

/** Draws the text or saves it. Either way it goes through the filters, which may have had enough. */
async function followText(invocation: Invocation, values: RecordValues, recorder: Recorder): Promise<number> {
  const isSaved = values.output !== undefined;
  const trace = new Trace();
  // The kernel has picked the tasks, with their threads and children.
  const options = { ...values, palette: (await invocation.palette()) ?? undefined, pid: undefined };
  const graph = isSaved ? null : graphPipeline(trace, options, invocation.out);
  const pipeline = graph ?? callPipeline(trace, options, new CallConsumer());
  const counter = new CallRecordCounter(pipeline.records);
  const chunks = recorder.read();
  async function* text(): AsyncGenerator<Buffer> {
    for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
      if (isSaved) await invocation.destination.write(next.value);
      yield next.value;
    }
  }
  invocation.isQuiet = isSaved;
  try {
    const liveFilters = invocation.isWatched || isSaved ? liveFiltersOf(options) : undefined;
    const counted = { ...pipeline, records: counter };
    await invocation.read(trace, counted, {
      inputs: [Object.assign(text(), { name: "the recording" })],
      liveFilters,
      isBeingSaved: isSaved,
    });
  } catch (error) {
    if (isSaved && error instanceof OutputError && invocation.destination.file) recorder.failure = error;
    else if (!(error instanceof TraceError && (isSaved || !trace.diagnostics.hasRecords))) throw error;
    // What fgraph cannot read is saved all the same.
    else if (isSaved) for await (const _ of text());
  }
  await invocation.write(graph?.sections.rest() ?? []);
  // The last line says it better.
  for (const kind of ["leftOpen", "orphanReturns", "lostEvents"] as const) trace.diagnostics.forget(kind);
  return counter.calls;
}

async function writeDat(writer: DatWriter, destination: Destination): Promise<void> {
  destination.file?.makePrivate();
  for (const piece of writer.write()) await destination.write(piece);
}

/** Says whether anything had arrived to be saved. */
export async function savePages(recorder: Recorder, destination: Destination): Promise<boolean> {
  const writer = new DatWriter();
  for await (const _ of recorder.read(writer));
  if (recorder.outcome === null && recorder.bytes === 0) return false;
  try {
    await writeDat(writer, destination);
    return true;
  } catch (error) {
    if (!(error instanceof OutputError)) throw error;
    const path = join(tmpdir(), `recording-${randomUUID().slice(0, 8)}.dat`);
    const spare = fileOutput(path, [], true);
    await writeDat(writer, spare);
    await spare.close(true);
    throw new OutputError(`${error.message}; the recording is in ${path}`);
  }
}

/** Saves a trace.dat, and gives the number of its calls, which it takes reading the file to know. */
async function saveAndCount(invocation: Invocation, recorder: Recorder, noCalls: boolean): Promise<number | null> {
  const { destination } = invocation;
  invocation.isQuiet = true;
  if (!(await savePages(recorder, destination))) return 0;
  if (destination.file === undefined || noCalls) return null;
  const counter = new CallRecordCounter(null);
  try {
    await invocation.read(new Trace(), { records: counter }, { inputs: [destination.file.draft], isBeingSaved: true });
  } catch (error) {
    if (!(error instanceof TraceError)) throw error;
  }
  return counter.calls;
}

/** A signal ends the tracing, and what was recorded is kept. Only a person repeats Ctrl-C: `timeout` signals twice. */
function stopOnSignals(invocation: Invocation, recorder: Recorder): void {
  let interrupts = 0;
  invocation.onSignal = (status) => {
    if (status !== SIGNALS.SIGINT) invocation.status = status;
    else interrupts++;
    if (interrupts < 2) recorder.stop();
    else if (interrupts === 2) recorder.giveUp("interrupted before all had arrived");
    else invocation.exit(status);
  };
}

/** Runs a recorder until `take` has all that it sends. Null where it was stopped before anything had arrived. */
export async function runRecorder(
  invocation: Invocation,
  settings: RecordSettings,
  target: Target,
  take: (recorder: Recorder) => Promise<number | null>,
): Promise<Recorded | null> {
  const recorder = new Recorder(settings, target);
  stopOnSignals(invocation, recorder);
  const progress = isatty(2) && (settings.isSaved || invocation.destination.kind === "plain") ? new Progress() : null;
  const timer = setInterval(
    () =>
      progress?.say(
        recorder.hasBegun
          ? `recording, ${(recorder.bytes / 1e6).toFixed(1)} MB; Ctrl-C ends it`
          : "setting the tracer up",
      ),
    PROGRESS_MS,
  );
  const calls = await take(recorder).finally(() => {
    clearInterval(timer);
    progress?.clear();
    return recorder.close();
  });
  const { outcome, failure, bytes } = recorder;
  if (outcome !== null || bytes > "# tracer: function_graph\n".length)
    return { recorder, calls: settings.noCalls ? null : calls };
  if (failure !== null) throw failure;
  invocation.wasCutShort = true;
  return null;
}

export async function record(invocation: Invocation, values: RecordValues): Promise<void> {
  const settings = settingsOf(values, invocation.typedFlags);
  if (values.script) return invocation.write([scriptFor(settings, null)]);
  // The graph has standard output to itself.
  const target = targetOf(values, values.output === undefined || values.output === "-" ? 2 : 1);
  const recorded = await runRecorder(invocation, settings, target, (recorder) =>
    settings.form === "text"
      ? followText(invocation, values, recorder)
      : saveAndCount(invocation, recorder, settings.noCalls),
  );
  if (recorded === null) return;
  const { outcome, failure } = recorded.recorder;
  invocation.status ||= failure === null ? (outcome?.status ?? 0) : 1;
  // These are a shell's statuses for a program that could not be run.
  const isDoubtful = failure !== null || outcome?.status === 126 || outcome?.status === 127;
  const path = (isDoubtful && invocation.destination.file?.spareOlder()) || values.output;
  invocation.lastWord = summary(recorded, settings, path);
}
