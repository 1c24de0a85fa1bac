import { performance } from "node:perf_hooks";
import { TraceError, UsageError } from "../base/errors.ts";
import { JOBS_PER_READ } from "../base/job-ring.ts";
import { Pager } from "../base/pager.ts";
import { hasRoomForWorker } from "../base/second-thread.ts";
import { type Input, nameOf } from "../input/byte-source.ts";
import type { Architecture } from "../kernel/syscalls.ts";
import type { InputFormat } from "../model/formats.ts";
import type { RecordBatch } from "../model/record-batch.ts";
import type { QuietInput, RecordSink } from "../model/record-sink.ts";
import { END_OF_INPUT, passAsRecords, RecordStage } from "../model/record-sink.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Trace } from "../model/trace.ts";
import { readerOf } from "../parse/input-reader.ts";
import type { ReaderSettings } from "../parse/reader-settings.ts";
import { BannerTasks } from "../stack/banner-tasks.ts";
import type { VmlinuxOptions } from "./with-vmlinux.ts";

export interface InputOptions extends VmlinuxOptions {
  readonly inputFormat?: InputFormat | undefined;
  /** The machine that raw system call numbers are from. */
  readonly arch?: Architecture | undefined;
  /** Ends the reading early. What was read is still completed. */
  readonly signal?: AbortSignal | undefined;
}

/** Each gives the same result as a plainer way, and can be turned off to show that, or to measure what it gains. */
type FastPath = "scanner" | "fast-loop" | "worker";

interface ReadingOptions extends InputOptions {
  /** Where someone watches a graph: what its filters go by. The stages are then told of each pause in a live input. */
  readonly liveFilters?: QuietInput["filters"] | undefined;
  /** The names of the fast paths to turn off. */
  readonly without?: readonly string[] | undefined;
}

/** The stages that an input is read into, and what they ask of the reading. */
export interface Pipeline {
  readonly records: RecordSink;
  /** Keeps what waits in the stages. It is closed when the reading ends. */
  readonly pager?: Pager;
  /** They need each record's flags column, which the fast paths drop. */
  readonly needsFlags?: boolean | undefined;
  /** They look at no argument and no return value. */
  readonly isOnlyTimed?: boolean | undefined;
  /** What they make of one read stays in memory until the next, and costs the garbage collector less if that is soon. */
  readonly needsShortReads?: boolean | undefined;
  /** With a filter on tasks, how many records may wait for the banner that names theirs. */
  readonly awaitedNames?: number | undefined;
  /** Aborts when no further call can pass the filters, so that the reading can end. */
  readonly enough?: AbortSignal | undefined;
}

/** Passes rows on as objects, which takes them past the fast loop. */
class RowsAsRecords extends RecordStage {
  constructor(
    private readonly symbols: Symbols,
    next: RecordSink,
  ) {
    super(next);
  }

  override rows(batch: RecordBatch, from: number, to: number): void {
    passAsRecords(batch, from, to, this.symbols, this);
  }
}

interface ReadState {
  readonly live: boolean;
  readonly progress: number | null;
  /** A read is still waiting for a writer. */
  readonly waiting: boolean;
}

const QUIET_MS = 200;
const MAX_WAIT_MS = 1000;

/**
 * Reads the inputs into a pipeline. It yields after each batch, so that the caller can pass its output on and wait for
 * its own reader. An error is thrown only after the pipeline has finished.
 */
export async function* readInputs(
  inputs: readonly Input[],
  trace: Trace,
  pipeline: Pipeline,
  options: ReadingOptions,
): AsyncGenerator<ReadState, void> {
  const { vmlinux: path, source } = options;
  if (!path && source) throw new UsageError("--source needs --vmlinux, the traced kernel with its debug information");
  const { needsFlags = false, isOnlyTimed, awaitedNames = null, enough, pager = new Pager() } = pipeline;
  const uses = (fastPath: FastPath): boolean => !options.without?.includes(fastPath);
  const nesting =
    uses("fast-loop") && !needsFlags ? pipeline.records : new RowsAsRecords(trace.symbols, pipeline.records);
  const records = new BannerTasks(trace, awaitedNames, pager, nesting);
  // The readers of ELF and BTF, and child_process for addr2line, would slow every start.
  const vmlinux = path ? (await import("./with-vmlinux.ts")).withVmlinux(trace, path, options, records) : null;
  const settings: ReaderSettings = {
    format: options.inputFormat ?? "auto",
    inputs: inputs.length,
    jobsPerRead: pipeline.needsShortReads || inputs.length > 1 ? 1 : JOBS_PER_READ,
    needsValues: !isOnlyTimed,
    usesScanner: uses("scanner") && !needsFlags,
    usesWorker: uses("worker") && hasRoomForWorker(),
    kernelBuild: vmlinux?.kernelBuild ?? null,
  };
  trace.machine.architecture = options.arch ?? null;
  try {
    yield* readRecords(inputs, trace, settings, { records: vmlinux?.sink ?? records, enough }, options);
  } finally {
    pager.close();
    vmlinux?.end();
  }
}

async function* readRecords(
  inputs: readonly Input[],
  trace: Trace,
  settings: ReaderSettings,
  { records, enough }: Pipeline,
  options: ReadingOptions,
): AsyncGenerator<ReadState, void> {
  const reader = readerOf(inputs, trace, settings);
  const state = (waiting: boolean): ReadState => ({ live: reader.live, progress: reader.progress(), waiting });
  let failure: TraceError | null = null;
  let reading: Promise<boolean> | null = null;
  let waitedMs = 0;
  let sinceMs = performance.now();

  try {
    for (let more = true; more && !enough?.aborted && !options.signal?.aborted; yield state(reading !== null)) {
      const isTimed = reader.live;
      const quietMs = reading === null ? Math.min(QUIET_MS, MAX_WAIT_MS - waitedMs) : MAX_WAIT_MS;
      const idleMs = performance.nodeTiming.idleTime;
      reading ??= reader.read(records);
      const result = await outwait(reading, isTimed ? quietMs : null, options.signal);
      if (result !== null) {
        more = result;
        reading = null;
        if (isTimed) waitedMs += performance.nodeTiming.idleTime - idleMs;
      }
      // The short waits of a busy pipe add up too, but they are no sign that a line is overdue.
      if (waitedMs >= MAX_WAIT_MS && 2 * waitedMs < performance.now() - sinceMs)
        [waitedMs, sinceMs] = [0, performance.now()];
      if (isTimed && reader.live && (result === null || waitedMs >= MAX_WAIT_MS) && !options.signal?.aborted) {
        const quiet = options.liveFilters === undefined ? null : { filters: options.liveFilters };
        reader.flush(quiet);
        if (quiet !== null) records.flush(quiet);
        [waitedMs, sinceMs] = [0, performance.now()];
      }
    }
  } catch (error) {
    if (!(error instanceof TraceError)) throw error;
    failure = error;
    reading = null;
  } finally {
    reader.close();
  }

  for (const step of [() => reader.flush(END_OF_INPUT), () => records.finish()]) {
    try {
      step();
    } catch (error) {
      if (!(error instanceof TraceError)) throw error;
      failure ??= new TraceError(`${inputs.map(nameOf).join(", ")}: ${error.message}`);
    }
  }
  if (settings.kernelBuild === null) adviseOnAddresses(trace);
  if (enough?.aborted) trace.diagnostics.forget("leftOpen");
  yield state(reading !== null);
  if (failure !== null) throw failure;
  if (!options.signal?.aborted) checkIsTrace(inputs, trace);
}

/** Resolves to null if the time runs out or the signal aborts first. */
function outwait<Result>(work: Promise<Result>, ms: number | null, signal?: AbortSignal): Promise<Result | null> {
  return new Promise((resolve, reject) => {
    const stopWaiting = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    };
    const giveUp = (): void => {
      stopWaiting();
      resolve(null);
    };
    const timer = ms === null ? undefined : setTimeout(giveUp, ms);
    signal?.addEventListener("abort", giveUp);
    work.finally(stopWaiting).then(resolve, reject);
  });
}

function adviseOnAddresses({ symbols, diagnostics }: Trace): void {
  const isSaid = diagnostics.notices().some(([kind]) => kind === "hiddenSymbols");
  const functions = [...symbols.all()];
  if (!isSaid && 2 * functions.filter(({ address }) => address !== null).length > functions.length)
    diagnostics.notice("onlyAddresses");
}

function checkIsTrace(inputs: readonly Input[], { diagnostics }: Trace): void {
  if (diagnostics.hasRecords) return;
  if (diagnostics.sawHeader && diagnostics.skippedLines === 0) {
    diagnostics.notice("noRecords");
    return;
  }
  const name = inputs.map(nameOf).join(", ");
  const wrapped = diagnostics.findings().some(({ kind }) => kind === "wrappedLines") ? ": they were wrapped" : "";
  if (diagnostics.lines === 0) throw new TraceError(`${name} is empty`);
  throw new TraceError(
    `${name} is not a trace: none of its lines is a record of ftrace, trace-cmd or perf script${wrapped}`,
  );
}
