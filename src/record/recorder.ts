// The main file of record/, which traces a kernel. It runs record.sh, here or on another machine, and passes on what
// that sends. Only the script touches tracefs.

import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { OutputError, RecordError, UsageError } from "../base/errors.ts";
import { didYouMean, nearNames } from "../base/suggest.ts";
import { type Piece, splitParts } from "./parts.ts";
import { type RecordSettings, scriptFor } from "./script.ts";

const HEARTBEAT_SECONDS = 30;
/** The script looks at its buffers on each line that it gets, which spares it a process for each nap. */
const TICK_MS = 100;
/** How long a target that was told to stop may stay silent. */
const SILENCE_MS = 30_000;

/** The machine to trace. */
export type Target =
  | {
      readonly kind: "local" /** Where the command's standard output goes. */;
      readonly stdout: 1 | 2;
      readonly env: NodeJS.ProcessEnv;
    }
  | { readonly kind: "ssh"; readonly host: string }
  | { readonly kind: "adb"; readonly serial: string | null };

interface Outcome {
  /** The exit status of the command, or 0 where there was none or fgraph ended it. */
  readonly status: number;
  readonly lostRecords: number;
  readonly bufferKb: number;
  /** Single words from the script, such as `retval` for a kernel that lacks return values. */
  readonly remarks: readonly string[];
}

/** Takes the parts of the script's output that are not text of the trace. */
export interface PartSink {
  begin(name: string, words: string): void;
  add(bytes: Buffer): void;
}

function startShell(target: Target): ChildProcess {
  // In a session of its own, it outlives whatever ends fgraph, and restores the tracer.
  if (target.kind === "local") return spawn("sh", [], { stdio: ["pipe", "pipe", "inherit"], detached: true });
  const name = target.kind === "ssh" ? target.host : target.serial;
  if (name?.startsWith("-")) throw new UsageError(`--${target.kind}: "${name}" would be read as an option`);
  const words =
    target.kind === "ssh" ? ["ssh", "-T", target.host] : ["adb", ...(name === null ? [] : ["-s", name]), "shell", "-T"];
  // It needs the terminal to ask for a password, but Ctrl-C there is to end the recording and not the connection.
  return spawn("sh", ["-c", `trap '' INT; exec "$@"`, "sh", ...words, "sh"], { stdio: ["pipe", "pipe", "inherit"] });
}

/** The command runs as fgraph's own child, with the terminal. It waits until the kernel knows its pid. */
function startWaiting(command: readonly string[], { stdout, env }: Target & { kind: "local" }): ChildProcess {
  // A shell drops the variables whose names it could not have set.
  const odd = Object.entries(env).flatMap(([name, value]) => (/^[A-Za-z_]\w*$/.test(name) ? [] : `${name}=${value}`));
  const words = odd.length === 0 ? command : ["env", "--", ...odd, ...command];
  return spawn("sh", ["-c", 'read -r _ <&3 && exec "$@" 3<&-', "fgraph", ...words], {
    stdio: [0, stdout, 2, "pipe"],
  });
}

/** Runs record.sh on the target, and follows it from its start until it has put all settings back. */
export class Recorder {
  /** How the recording went. Null until it has ended in order. */
  outcome: Outcome | null = null;
  /** Why it ended before its time. What had arrived by then is still good. */
  failure: Error | null = null;
  /** How many bytes of the trace itself have arrived. */
  bytes = 0;
  hasEndedCommand = false;
  private readonly shell: ChildProcess;
  private readonly command: ChildProcess | null = null;
  private readonly pieces: AsyncGenerator<Piece, void>;
  private readonly exited: Promise<number | null>;
  private ticker: NodeJS.Timeout | undefined;
  private phase: "connecting" | "setting up" | "recording" | "over" = "connecting";
  private commandStatus: number | null = null;
  private isAborted = false;
  private stopAtMs = Number.POSITIVE_INFINITY;
  /** Since when the target has been silent. Null while fgraph itself is busy. */
  private waitingSinceMs: number | null = null;

  constructor(
    private readonly settings: RecordSettings,
    private readonly target: Target,
  ) {
    const token = `@fgraph-${randomBytes(12).toString("hex")}`;
    // A wrong pattern must be refused before anything is started.
    scriptFor(settings, null);
    this.shell = startShell(target);
    this.exited = new Promise((resolve) => this.shell.on("exit", resolve).on("error", () => resolve(null)));
    if (target.kind === "local" && settings.command.length > 0 && this.shell.pid !== undefined) {
      this.command = startWaiting(settings.command, target).on("exit", (code, signal) => {
        this.commandStatus = code ?? 128 + constants.signals[signal ?? "SIGKILL"];
        if (this.phase === "recording") this.stop();
      });
    }
    const heartbeatSeconds = target.kind === "local" ? undefined : HEARTBEAT_SECONDS;
    // adbd starts every later shell on the device too.
    const link = { token, commandPid: this.command?.pid, heartbeatSeconds, hidesParent: target.kind !== "adb" };
    this.shell.stdin?.on("error", () => {}).write(scriptFor(settings, link));
    this.pieces = splitParts(this.shell.stdout as Readable, token);
  }

  /** The tracer has been set up and turned on. */
  get hasBegun(): boolean {
    return this.phase === "recording" || this.phase === "over";
  }

  /** Yields the trace's text, gives all other parts to `sink`, and ends when the target is as it was. */
  async *read(sink?: PartSink): AsyncGenerator<Buffer, void> {
    let [part, refusal, names] = ["", null as string | null, [] as Buffer[]];
    for (let piece = await this.next(); piece !== null; piece = await this.next()) {
      if (!Buffer.isBuffer(piece)) {
        const { name, words } = piece;
        part = name;
        if (part === "refused") refusal = words;
        this.follow(part, words);
        if (part !== "pages" || this.failure === null) this.keep(() => sink?.begin(name, words));
      } else if (part === "functions" || part === "events") {
        names.push(piece);
      } else {
        const bytes = piece;
        if (part === "recording" || part === "pages") this.bytes += bytes.length;
        if (part === "recording") yield bytes;
        else if (part !== "pages" || this.failure === null) this.keep(() => sink?.add(bytes));
      }
    }
    if (refusal !== null) {
      const [status, ...words] = refusal.split(" ");
      const known = Buffer.concat(names).toString().match(/^\S+/gm) ?? [];
      this.failure = new RecordError(words.join(" ") + didYouMean(nearNames(words[0] ?? "", known)), Number(status));
    }
    if (this.outcome === null && !this.isAborted) this.failure ??= new RecordError(await this.whyItBrokeOff());
  }

  /** Ends the tracing, and lets what has been recorded come through. */
  stop(): void {
    this.stopAtMs = Math.min(this.stopAtMs, performance.now());
    if (this.phase === "recording") this.say("stop");
    else if (this.phase !== "over") this.abort();
  }

  /** Waits no longer for the target, which restores its settings by itself. */
  giveUp(reason: string): void {
    if (this.outcome === null) this.failure ??= new RecordError(reason);
    this.abort();
    this.shell.stdout?.destroy();
  }

  /** Gives up what has not been read, and returns once the settings are back. */
  async close(): Promise<void> {
    this.stop();
    this.abort();
    while ((await this.next()) !== null);
    clearInterval(this.ticker);
    if (this.commandStatus === null && this.command?.kill()) this.hasEndedCommand = true;
    // A child of the command may keep a connection open.
    if (this.target.kind !== "local") this.shell.kill();
  }

  /** The next piece of the script's output, or null at its end. */
  private async next(): Promise<Piece | null> {
    this.waitingSinceMs = performance.now();
    // It throws only once the stream has been destroyed.
    const { value } = await this.pieces.next().catch(() => ({ value: undefined }));
    this.waitingSinceMs = null;
    if (value !== undefined && (Buffer.isBuffer(value) || value.name !== "restored")) return value;
    await this.pieces.return();
    return null;
  }

  private keep(store: () => void): void {
    try {
      store();
    } catch (error) {
      if (!(error instanceof OutputError)) throw error;
      this.failure = error;
      this.stop();
    }
  }

  private abort(): void {
    this.isAborted = true;
    if (this.phase === "connecting" && this.target.kind !== "local") this.shell.kill();
    this.shell.stdin?.end();
  }

  private say(word: string): void {
    if (!this.isAborted) this.shell.stdin?.write(`${word}\n`);
  }

  private tick(): void {
    if (this.phase !== "setting up") this.say("");
    const silentMs = performance.now() - Math.max(this.stopAtMs, this.waitingSinceMs ?? Number.POSITIVE_INFINITY);
    if (silentMs > SILENCE_MS) this.giveUp("the target has fallen silent");
  }

  private follow(part: string, words: string): void {
    if (part === "started") {
      this.phase = "setting up";
      this.ticker = setInterval(() => this.tick(), TICK_MS);
    } else if (part === "recording") {
      this.phase = "recording";
      this.stopAtMs = Math.min(
        this.stopAtMs,
        performance.now() + (this.settings.durationNs ?? Number.POSITIVE_INFINITY) / 1e6,
      );
      if (this.commandStatus !== null) this.stop();
      else if (!this.isAborted) (this.command?.stdio[3] as Writable | undefined)?.on("error", () => {}).end("\n");
    } else if (part === "ended") {
      const [status, lostRecords, bufferKb, ...remarks] = words.split(" ");
      this.hasEndedCommand = remarks.includes("ended");
      this.outcome = {
        status: this.commandStatus ?? Number(status),
        lostRecords: Number(lostRecords),
        bufferKb: Number(bufferKb),
        remarks,
      };
      this.phase = "over";
    }
  }

  private async whyItBrokeOff(): Promise<string> {
    const { kind } = this.target;
    if (this.shell.pid === undefined) return "recording needs the shell sh on this machine, and it is not on the PATH";
    if (kind === "local") return "the recording broke off, as its shell was killed";
    if (this.phase !== "connecting")
      return `the ${kind} connection broke off; the target restores its settings by itself`;
    return (await this.exited) === 127
      ? `cannot run ${kind}; install it`
      : `${kind} could not start a shell on the target`;
  }
}
