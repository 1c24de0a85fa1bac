import { isatty } from "node:tty";
import { plural } from "../../base/duration.ts";
import { TraceError, UsageError } from "../../base/errors.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { Trace } from "../../model/trace.ts";
import { CallRecordCounter } from "../../record/call-record-counter.ts";
import { DatWriter } from "../../record/dat-writer.ts";
import { type Outcome, Recording, type Target } from "../../record/recording.ts";
import { type RecordSettings, scriptFor } from "../../record/script.ts";
import { callPipeline, filtersOf, needsResults } from "../../run/call-pipeline.ts";
import { graphPipeline } from "../../run/graph-pipeline.ts";
import { Progress } from "../progress.ts";
import type { Run } from "../run.ts";
import type { RecordValues } from "./record-options.ts";

const PROGRESS_MS = 250;
const LACKS: Readonly<Record<string, string>> = {
  retval: "return values",
  args: "arguments",
  sched: "scheduler events",
};

function settingsOf(values: RecordValues): RecordSettings {
  const { output, pid = [], all = false, script = false, command = [] } = values;
  const isDat = output?.endsWith(".dat") === true;
  if (all && pid.length > 0) throw new UsageError("-a does not go with -p");
  if (isDat && script) throw new UsageError("the script writes text; -o names the script itself");
  if (isDat && values.count !== undefined)
    throw new UsageError(
      "--count needs the calls as they come, which a trace.dat does not give; save text with -o FILE.txt",
    );
  return {
    form: isDat ? "pages" : "text",
    functions: values.function ?? [],
    notrace: values.notrace ?? [],
    // These filters look deeper than the levels that are shown.
    depth: (values.hide ?? values.caller ?? values.errors) === undefined ? values.depth : undefined,
    cpus: values.cpu,
    noIrqs: values.noIrqs === true,
    events: values.event ?? [],
    needsResults: output !== undefined || script || needsResults(values),
    pids: pid,
    allTasks: all || pid.length + command.length === 0,
    command,
    durationNs: values.forNs,
    bufferKb: values.bufferKb,
    force: values.force === true,
    standIn: process.env.FGRAPH_STAND_IN,
  };
}

function targetOf({ ssh, adb, script, output }: RecordValues): Target {
  if ([ssh, adb, script].filter(Boolean).length > 1) throw new UsageError("name only one of --ssh, --adb and --script");
  if (ssh !== undefined) return { kind: "ssh", host: ssh };
  if (adb) return { kind: "adb", serial: adb === true ? null : adb };
  // The graph has standard output to itself.
  return { kind: "local", stdout: output === undefined || output === "-" ? 2 : 1 };
}

function summary(calls: number, outcome: Outcome | null, { output, function: functions }: RecordValues): string {
  const parts = [`${plural(calls, "call")} recorded`];
  if (output !== undefined) parts[0] += ` in ${output}`;
  if (outcome === null) return `${parts[0]}; stopped early`;
  const { lostRecords, bufferKb, lacks } = outcome;
  parts.push(
    lostRecords === 0
      ? "no records lost"
      : `${plural(lostRecords, "record")} lost: try --buffer ${Math.ceil(bufferKb / 256)}M, or trace less with -F, -N or -D`,
  );
  if (calls === 0 && functions !== undefined)
    parts.push("no traced task called that function, and -a traces all tasks");
  if (lacks.length > 0)
    parts.push(`this kernel records no ${lacks.map((feature) => LACKS[feature] ?? feature).join(" or ")}`);
  return parts.join("; ");
}

/** Draws the text or saves it. Either way it goes through the filters, which may have had enough. */
async function followText(run: Run, values: RecordValues, recording: Recording): Promise<number> {
  const isSaved = values.output !== undefined;
  const trace = new Trace();
  // The kernel has picked the tasks, with their threads and children.
  const options = { ...values, palette: (await run.palette()) ?? undefined, pid: undefined };
  const graph = isSaved ? null : graphPipeline(trace, options, run.out);
  const counter = new CallRecordCounter(graph?.records ?? callPipeline(trace, options, new CallConsumer()));
  async function* text(): AsyncGenerator<Buffer> {
    for await (const chunk of recording.read()) {
      if (isSaved) await run.destination.write(chunk);
      yield chunk;
    }
  }
  run.isQuiet = isSaved;
  const inputs = [Object.assign(text(), { name: "the recording" })];
  await run.read(trace, counter, {
    acceptsPart: true,
    inputs,
    liveFilters: filtersOf(options),
    isBeingSaved: isSaved,
  });
  await run.write(graph?.sections.rest() ?? []);
  // The last line says it better.
  for (const kind of ["leftOpen", "orphanReturns", "lostEvents"] as const) trace.diagnostics.forget(kind);
  return counter.calls;
}

async function savePages(run: Run, recording: Recording): Promise<number | null> {
  const writer = new DatWriter();
  for await (const _ of recording.read(writer));
  if (recording.outcome === null) return null;
  const trace = new Trace();
  const counter = new CallRecordCounter(null);
  // The file is read on its way out, which counts its calls and shows that it is sound.
  async function* saved(): AsyncGenerator<Buffer> {
    for (const piece of writer.write()) {
      await run.destination.write(piece);
      yield piece;
    }
  }
  run.isQuiet = true;
  await run.read(trace, counter, { inputs: [Object.assign(saved(), { name: "the recording" })], isBeingSaved: true });
  return counter.calls;
}

export async function record(run: Run, values: RecordValues): Promise<void> {
  const [settings, target] = [settingsOf(values), targetOf(values)];
  if (values.script) return run.write([scriptFor(settings, null)]);

  const recording = new Recording(settings, target);
  run.takeOverSignals(
    () => recording.stop(),
    () => recording.close(),
  );
  const progress =
    isatty(2) && (values.output !== undefined || run.destination.kind === "plain") ? new Progress() : null;
  const timer = setInterval(
    () => progress?.say(`recording, ${(recording.bytes / 1e6).toFixed(1)} MB; Ctrl-C ends it`),
    PROGRESS_MS,
  );
  let calls: number | null = null;
  try {
    calls = await (settings.form === "text" ? followText(run, values, recording) : savePages(run, recording));
  } catch (error) {
    // Ctrl-C before the first record leaves no trace to read.
    if (!(error instanceof TraceError && recording.bytes === 0)) throw error;
  } finally {
    clearInterval(timer);
    progress?.clear();
    await recording.close();
  }
  run.wasCutShort = calls === null;
  run.status = recording.outcome?.status ?? 0;
  if (calls !== null) run.lastWord = summary(calls, recording.outcome, values);
}
