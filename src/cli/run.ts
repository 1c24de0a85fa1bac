import { fstatSync, type Stats, statSync } from "node:fs";
import { basename } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isatty } from "node:tty";
import type { Backlog } from "../base/backlog.ts";
import { plural } from "../base/duration.ts";
import { OutputError, TraceError } from "../base/errors.ts";
import { type Input, nameOf } from "../input/byte-source.ts";
import { describeFinding } from "../model/diagnostics.ts";
import type { QuietInput } from "../model/quiet-input.ts";
import type { RecordSink } from "../model/record-batch.ts";
import { FAST_PATHS, type Trace } from "../model/trace.ts";
import { ByteBuffer } from "../output/byte-buffer.ts";
import { printable } from "../output/printable.ts";
import { readInputs } from "../run/read-inputs.ts";
import { type Destination, fileOutput, isSameFile, standardOutput } from "./destination.ts";
import { exitProcess } from "./exit.ts";
import type { OptionTable, Values } from "./option-kinds.ts";
import type { INPUT_OPTIONS, SOURCE_OPTIONS } from "./options.ts";
import { Progress } from "./progress.ts";

const WRITE_BYTES = 256 * 1024;
const MAX_DEAF_MS = 50;
export const STDIN = "-";

export const warn = (message: string): void => void process.stderr.write(`fgraph: ${printable(message)}\n`);

function statOf(file: string): Stats | undefined {
  try {
    return file === STDIN ? fstatSync(0) : statSync(file);
  } catch {
    // Opening it will say what is wrong.
    return undefined;
  }
}

function inputOf(file: string): Input {
  if (file !== STDIN) return file;
  const name = "standard input";
  const stats = statOf(file);
  return stats?.isFile() || stats?.isDirectory() ? { fd: 0, name } : Object.assign(process.stdin, { name });
}

type RunOptions = Values<typeof INPUT_OPTIONS> & Partial<Values<typeof SOURCE_OPTIONS>>;

interface ReadOptions {
  readonly files?: readonly string[];
  /** In place of files. */
  readonly inputs?: readonly Input[];
  readonly backlog?: Backlog;
  /** The input is only passing on its way to a file, which a wrong `--vmlinux` must not keep from being saved. */
  readonly isBeingSaved?: boolean;
  /** Progress is to be shown even for a pipe, whose size is not known. */
  readonly showsLines?: boolean;
  /** For a graph, which is drawn as a live input arrives: what its filters go by. */
  readonly liveFilters?: QuietInput["filters"] | undefined;
}

/** One run of a command: its inputs, its output, Ctrl-C, and what is said on standard error at the end. */
export class Run {
  readonly files: readonly string[];
  /** Commands write here. It is passed on after each batch of input. */
  readonly out = new ByteBuffer(WRITE_BYTES);
  readonly destination: Destination;
  /** Ctrl-C stopped the reading of a file, so the result is of only a part. For a pipe it is the usual end. */
  wasCutShort = false;
  /** A thread is stuck in a read of something like trace_pipe, and would keep the process from exiting. */
  private hasStuckRead = false;
  /** The output itself says what was not clean. */
  isQuiet = false;
  /** What a run that went well exits with. */
  status = 0;
  /** Said after all other messages. */
  lastWord: string | null = null;
  /** For a command whose operands are a program to run. */
  commandWords: readonly string[] = [];
  private readonly options: RunOptions;
  private isWriting = false;
  private signalStatus: number | null = null;
  private wasInterrupted = false;
  private onInterrupt = (): void => this.interrupt.abort();
  private cleanUp: (() => Promise<void>) | null = null;
  private breakAtMs = 0;
  private readonly interrupt = new AbortController();
  private readonly traces: { readonly trace: Trace; readonly label: string }[] = [];

  private constructor(files: readonly string[], options: RunOptions, pager: Destination | null) {
    this.files = files;
    this.options = options;
    if (options.output === undefined && files.some((file) => isSameFile(statOf(file), fstatSync(1)))) {
      throw new OutputError("will not write to standard output, which is an input");
    }
    this.destination =
      options.output === undefined || options.output === "-"
        ? (pager ?? standardOutput())
        : this.openFile(options.output);
    process.on("SIGINT", () => {
      if (this.wasInterrupted) this.endBySignal(130);
      this.wasInterrupted = true;
      this.onInterrupt();
    });
  }

  static async start(files: readonly string[], options: RunOptions, mayPage: boolean): Promise<Run> {
    const isSaved = (stats: Stats | undefined): boolean => stats?.isFile() === true && stats.size !== 0;
    const pages =
      mayPage &&
      options.output === undefined &&
      !options["no-pager"] &&
      isatty(1) &&
      files.length > 0 &&
      files.map(statOf).every(isSaved);
    return new Run(files, options, pages ? (await import("./pager.ts")).pagerOutput(process.env) : null);
  }

  get title(): string {
    return this.files.map((file) => basename(nameOf(inputOf(file)))).join(", ");
  }

  get failsStrict(): boolean {
    return this.options.strict && this.traces.some(({ trace }) => trace.diagnostics.damaged);
  }

  /** Only a complete result takes the place of a file. */
  get isComplete(): boolean {
    return !this.wasCutShort && this.signalStatus === null && !this.failsStrict;
  }

  /** For a command that has more to do at the first Ctrl-C than to stop reading, and something to undo before it ends. */
  takeOverSignals(onInterrupt: () => void, cleanUp: () => Promise<void>): void {
    this.onInterrupt = onInterrupt;
    this.cleanUp = cleanUp;
  }

  /** A further signal does not wait for the cleaning up. */
  endBySignal(status: number): void {
    const { cleanUp } = this;
    if (cleanUp === null) this.exit(status);
    this.cleanUp = null;
    this.signalStatus = status;
    void cleanUp().finally(() => this.exit(status));
  }

  exit(status: number): never {
    if (this.hasStuckRead || (this.isWriting && this.options.output !== undefined)) {
      // Node waits for its threads on exit, so only a signal can end it.
      process.emit("exit", status);
      const signal = status === 143 ? "SIGTERM" : "SIGINT";
      process.removeAllListeners(signal).kill(process.pid, signal);
    }
    exitProcess(this.signalStatus ?? status);
  }

  openFile(path: string): Destination {
    return fileOutput(path, this.files.map(statOf));
  }

  /** Reads the run's files, or some of them, into `sink`. */
  async read(
    trace: Trace,
    sink: RecordSink,
    {
      files = this.files,
      inputs = files.map(inputOf),
      liveFilters,
      backlog,
      showsLines,
      isBeingSaved,
    }: ReadOptions = {},
  ): Promise<void> {
    this.traces.push({ trace, label: files === this.files ? "" : `${files.join(", ")}: ` });
    for (const path of FAST_PATHS)
      if (process.env.FGRAPH_WITHOUT?.split(",").includes(path)) trace.fastPaths.delete(path);
    const { arch, vmlinux, modules, source, "input-format": inputFormat } = this.options;
    const { signal } = this.interrupt;
    let progress = isatty(2) ? new Progress() : null;
    try {
      for await (const state of readInputs(inputs, trace, sink, {
        arch,
        ...(!isBeingSaved && { vmlinux, modules, source }),
        inputFormat,
        signal,
        liveFilters,
      })) {
        this.hasStuckRead =
          state.waiting && state.live && files.some((file) => file !== STDIN || statOf(file)?.isFile());
        this.wasCutShort = signal.aborted && !state.live;
        // Output on the terminal is progress enough.
        if (this.out.length > 0 && this.destination.kind !== "plain") {
          progress?.clear();
          progress = null;
        }
        for (const _ of backlog?.work() ?? []) if (this.needsBreak) await this.takeBreak();
        if (trace.diagnostics.hasRecords) await this.takeBreak();
        if (showsLines && state.progress === null)
          progress?.say(`read ${plural(trace.diagnostics.lines, "line")}; Ctrl-C goes on with those`);
        else progress?.show(state.progress);
      }
    } finally {
      progress?.clear();
    }
  }

  /** Reads, and then writes what `rest` gives. What could be read is still written when the input fails part-way. */
  async readThenWrite(
    trace: Trace,
    sink: RecordSink,
    rest: () => Iterable<string | Uint8Array>,
    options: ReadOptions = {},
  ): Promise<void> {
    try {
      await this.read(trace, sink, options);
    } catch (error) {
      if (error instanceof TraceError && trace.diagnostics.hasRecords) await this.write(rest());
      throw error;
    }
    await this.write(rest());
  }

  async write(pieces: Iterable<string | Uint8Array>): Promise<void> {
    for (const piece of pieces) {
      if (typeof piece === "string") this.out.text(piece);
      else this.out.raw(piece);
      if (this.needsBreak) await this.takeBreak();
    }
    await this.drain();
  }

  /** Sums up what was not clean. */
  report(): void {
    for (const { trace, label } of this.isQuiet ? [] : this.traces) {
      for (const message of [...trace.diagnostics.findings().map(describeFinding), ...trace.diagnostics.notices])
        warn(label + message);
    }
    if (this.lastWord !== null) warn(this.lastWord);
    if (this.failsStrict && this.options.output !== undefined)
      warn(`${this.options.output} was not written, as --strict failed`);
    if (this.wasCutShort)
      warn(
        `interrupted; ${this.options.output === undefined ? "this is only part of the trace" : "nothing was written"}`,
      );
  }

  private get needsBreak(): boolean {
    return this.out.length >= WRITE_BYTES || performance.now() > this.breakAtMs;
  }

  /** Passes the output on. Signals are seen only when the event loop turns, which writing to a file does not make it do. */
  private async takeBreak(): Promise<void> {
    await this.drain();
    if (performance.now() < this.breakAtMs) return;
    await setImmediate();
    this.breakAtMs = performance.now() + MAX_DEAF_MS;
  }

  private async drain(): Promise<void> {
    if (this.out.length === 0) return;
    this.isWriting = true;
    try {
      await this.destination.write(this.out.contents());
    } finally {
      this.isWriting = false;
    }
    this.out.length = 0;
  }
}

/** What a command does. `preset` is the word that stood before the files, for a command that takes one. */
export type Action<Table extends OptionTable> = (
  run: Run,
  values: Values<Table>,
  preset: string | null,
) => Promise<void>;
