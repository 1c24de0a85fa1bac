import { fstatSync, type Stats } from "node:fs";
import { basename } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isatty } from "node:tty";
import { plural } from "../base/duration.ts";
import { OutputError, TraceError } from "../base/errors.ts";
import type { Flag, Values } from "../base/option.ts";
import { type Input, nameOf } from "../input/byte-source.ts";
import type { Notice } from "../model/notices.ts";
import type { QuietInput } from "../model/record-sink.ts";
import type { Trace } from "../model/trace.ts";
import type { Palette } from "../output/graph/style.ts";
import { warningsOn } from "../output/input-account.ts";
import { PendingOutput } from "../output/pending-output.ts";
import { printable } from "../output/printable.ts";
import type { SHOW_OPTIONS } from "../run/options.ts";
import type { Reading, Screen } from "../run/query.ts";
import type { Pipeline } from "../run/read-inputs.ts";
import { readInputs } from "../run/read-inputs.ts";
import { type Destination, fileOutput, inheritedDescriptor, isSameFile, standardOutput } from "./destination.ts";
import { exitProcess, SIGNALS } from "./exit.ts";
import { paletteFor } from "./palette.ts";
import { Progress } from "./progress.ts";
import { STDIN, statOf } from "./stat.ts";

const WRITE_BYTES = 256 * 1024;
const MAX_DEAF_MS = 50;
/** `timeout` signals its command, and then the whole group. A second signal within this time is the same request. */
const REPEAT_MS = 1000;

/** It is asked at the start, as a terminal that has hung up is none any more. */
const USES_TERMINAL = isatty(1) || isatty(2);

export const warn = (message: string): void => void process.stderr.write(`fgraph: ${printable(message)}\n`);

function inputOf(file: string): Input {
  if (file !== STDIN) return file;
  const name = "standard input";
  const stats = statOf(file);
  return stats?.isFile() || stats?.isDirectory() ? { fd: 0, name } : Object.assign(process.stdin, { name });
}

type InvocationOptions = Values<typeof SHOW_OPTIONS>;

interface CommandReading extends Reading {
  /** The input is only passing on its way to a file, which a wrong `--vmlinux` must not keep from being saved. */
  readonly isBeingSaved?: boolean;
  /** Progress is to be shown even for a pipe, whose size is not known. */
  readonly showsLines?: boolean;
  /** For a graph, which is drawn as a live input arrives: what its filters go by. */
  readonly liveFilters?: QuietInput["filters"] | undefined;
}

/** One invocation of a command: its inputs, its output, Ctrl-C, and what is said on standard error at the end. */
export class Invocation implements Screen {
  readonly warn = warn;
  /** The buffer that commands write to. It is passed on after each batch of input. */
  readonly out = new PendingOutput(WRITE_BYTES);
  readonly destination: Destination;
  /** Ctrl-C stopped the reading of a file, so the result is of only a part. For a pipe it is the usual end. */
  wasCutShort = false;
  /** A thread is stuck in a read of something like trace_pipe, and would keep the process from exiting. */
  private hasStuckRead = false;
  isQuiet = false;
  status = 0;
  /** A message that comes after all others. */
  lastWord: string | null = null;
  /** The input failed part-way. It is thrown once what could be read has been written. */
  failure: TraceError | null = null;
  /** Whether a signal would lose what has been taken from a live input. */
  private isConsuming = (): boolean => false;
  /** When a signal ended the reading. */
  private stoppedAtMs = Number.NEGATIVE_INFINITY;
  typedFlags: readonly Flag[] = [];
  /** Takes a signal, as the exit status that it stands for. */
  onSignal = (status: number): void => this.stopOrExit(status);
  private breakAtMs = 0;
  private readonly interrupt = new AbortController();
  private readonly traces: { readonly trace: Trace; readonly label: string }[] = [];

  private constructor(
    public files: Screen["files"],
    private readonly options: InvocationOptions,
    pager: Destination | null,
  ) {
    if (
      inheritedDescriptor(options.output ?? "-") === 1 &&
      files.flat().some((file) => isSameFile(statOf(file), fstatSync(1)))
    ) {
      throw new OutputError("will not write to standard output, which is an input");
    }
    this.destination =
      options.output === undefined || options.output === "-"
        ? (pager ?? standardOutput())
        : this.openFile(options.output);
    this.out.overflow = this.destination.writeNow;
    process.on("SIGINT", () => this.onSignal(SIGNALS.SIGINT));
  }

  static async start(files: Screen["files"], options: InvocationOptions, mayPage: boolean): Promise<Invocation> {
    const isSaved = (stats: Stats | undefined): boolean => stats?.isFile() === true && stats.size !== 0;
    const pages =
      mayPage &&
      options.output === undefined &&
      !options.noPager &&
      isatty(1) &&
      files.length > 0 &&
      files.flat().map(statOf).every(isSaved);
    return new Invocation(files, options, pages ? (await import("./pager.ts")).pagerOutput(process.env) : null);
  }

  get inputs(): Screen["inputs"] {
    return this.files.map((group) => group.map(inputOf));
  }

  get title(): string {
    return this.inputs
      .flat()
      .map((input) => basename(nameOf(input)))
      .join(", ");
  }

  /** Someone may be waiting for each line. */
  get isWatched(): boolean {
    return this.options.output === undefined && !fstatSync(1).isFile();
  }

  get width(): number | null {
    return this.destination.kind === "plain" ? null : process.stdout.columns;
  }

  palette(): Promise<Palette | null> {
    return paletteFor(this.destination, this.options.noColor ? "never" : (this.options.color ?? "auto"));
  }

  readonly notice = (...notice: Notice): void => this.traces.at(-1)?.trace.diagnostics.notice(...notice);

  get failsStrict(): boolean {
    return this.options.strict === true && this.traces.some(({ trace }) => trace.diagnostics.damaged);
  }

  /** Only a complete result takes the place of a file. */
  private get isComplete(): boolean {
    return !this.wasCutShort && !this.failsStrict;
  }

  exit(status: number): never {
    if (this.hasStuckRead || (this.destination.mayBlock && status > 128)) {
      // Node waits for its threads on exit, so only a signal can end it.
      process.emit("exit", status);
      const signal = (["SIGTERM", "SIGHUP"] as const).find((name) => SIGNALS[name] === status) ?? "SIGINT";
      process.removeAllListeners(signal).kill(process.pid, signal);
    }
    exitProcess(status);
  }

  /** The first Ctrl-C only ends the reading. So does any signal on a live input, which cannot be read again. */
  private stopOrExit(status: number): void {
    const isFirst = !this.interrupt.signal.aborted;
    if (isFirst && (status === SIGNALS.SIGINT || (status !== SIGNALS.SIGQUIT && this.isConsuming()))) {
      if (status !== SIGNALS.SIGINT) [this.status, this.stoppedAtMs] = [status, performance.now()];
      this.interrupt.abort();
      return;
    }
    // Node undoes what nohup has set up. A run that needs no terminal has no reason to end with one.
    const isUnderNohup = status === SIGNALS.SIGHUP && !USES_TERMINAL;
    const isRepeat = status === this.status && performance.now() < this.stoppedAtMs + REPEAT_MS;
    if (!isUnderNohup && !isRepeat) this.exit(status);
  }

  /** Completes an output. What comes from a part of the input is kept too, but takes no older file's place. */
  async close(destination = this.destination): Promise<void> {
    if (this.failure !== null && this.isComplete && destination.file !== undefined)
      this.failure = new TraceError(
        `${this.failure.message}; the result up to there is in ${destination.file.spareOlder()}`,
      );
    await destination.close(this.isComplete);
  }

  private openFile(path: string): Destination {
    return fileOutput(path, [...this.files.flat(), this.options.vmlinux ?? ""].map(statOf), this.files.length === 0);
  }

  fileWriter(path: string): (text: string) => Promise<void> {
    const file = this.openFile(path);
    return async (text) => {
      await file.write(Buffer.from(text));
      await this.close(file);
    };
  }

  /** Reads the command's files, or some of them, into a pipeline. Where one fails part-way, the command goes on with that part. */
  async read(
    trace: Trace,
    pipeline: Pipeline,
    { inputs = this.inputs[0] ?? [], liveFilters, backlog, showsLines, isBeingSaved }: CommandReading = {},
  ): Promise<void> {
    this.traces.push({ trace, label: this.inputs.length > 1 ? `${inputs.map(nameOf).join(", ")}: ` : "" });
    const { arch, vmlinux, modules, source, inputFormat } = this.options;
    const { signal } = this.interrupt;
    let isLive = true;
    this.isConsuming = () => isLive && trace.diagnostics.lines > 0;
    let progress = isatty(2) ? new Progress() : null;
    try {
      for await (const state of readInputs(inputs, trace, pipeline, {
        arch,
        ...(!isBeingSaved && { vmlinux, modules, source }),
        inputFormat,
        signal,
        liveFilters,
        without: process.env.FGRAPH_WITHOUT?.split(","),
      })) {
        isLive = state.live;
        this.hasStuckRead =
          state.waiting && state.live && inputs.some((input) => !(Symbol.asyncIterator in Object(input)));
        this.wasCutShort = signal.aborted && !state.live;
        // Output on the terminal is progress enough.
        if (!this.out.isEmpty && this.destination.kind !== "plain") {
          progress?.clear();
          progress = null;
        }
        for (const _ of backlog?.work() ?? []) if (this.needsBreak) await this.takeBreak();
        if (trace.diagnostics.hasRecords) await this.takeBreak();
        if (showsLines && state.progress === null)
          progress?.say(`read ${plural(trace.diagnostics.lines, "line")}; Ctrl-C goes on with those`);
        else progress?.show(state.progress);
      }
    } catch (error) {
      if (isBeingSaved || !(error instanceof TraceError && trace.diagnostics.hasRecords)) throw error;
      this.failure ??= error;
    } finally {
      this.isConsuming = () => false;
      progress?.clear();
    }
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
      for (const message of warningsOn(trace.diagnostics)) warn(label + message);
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
    for (const piece of this.out.take()) await this.destination.write(piece);
  }
}
