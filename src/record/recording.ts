import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { RecordError, UsageError } from "../base/errors.ts";
import { didYouMean, nearNames } from "../base/suggest.ts";
import { type Piece, splitParts } from "./parts.ts";
import { type RecordSettings, scriptFor } from "./script.ts";

const HEARTBEAT_SECONDS = 30;
const BEAT_MS = 3000;

/** The machine to trace. */
export type Target =
  | { readonly kind: "local" /** Where the command's standard output goes. */; readonly stdout: 1 | 2 }
  | { readonly kind: "ssh"; readonly host: string }
  | { readonly kind: "adb"; readonly serial: string | null };

export interface Outcome {
  /** Of the command, or 0 where there was none or fgraph ended it. */
  readonly status: number;
  readonly lostRecords: number;
  readonly bufferKb: number;
  /** Some of `retval`, `args` and `sched`. */
  readonly lacks: readonly string[];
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
function startWaiting(command: readonly string[], stdout: 1 | 2): ChildProcess {
  return spawn("sh", ["-c", 'read -r _ <&3 && exec "$@" 3<&-', "fgraph", ...command], {
    stdio: [0, stdout, 2, "pipe"],
  });
}

/** Runs record.sh on the target, and follows it from its start until it has put all settings back. */
export class Recording {
  /** Null until it has ended in order. */
  outcome: Outcome | null = null;
  bytes = 0;

  private readonly shell: ChildProcess;
  private readonly command: ChildProcess | null = null;
  private readonly pieces: AsyncGenerator<Piece, void>;
  private readonly exited: Promise<number | null>;
  private heartbeat: NodeJS.Timeout | undefined;
  private phase: "connecting" | "setting up" | "recording" | "over" = "connecting";
  private commandStatus: number | null = null;
  private isAborted = false;

  constructor(
    settings: RecordSettings,
    private readonly target: Target,
  ) {
    const token = `@fgraph-${randomBytes(12).toString("hex")}`;
    // A wrong pattern must be refused before anything is started.
    scriptFor(settings, null);
    this.shell = startShell(target);
    this.exited = new Promise((resolve) => this.shell.on("exit", resolve).on("error", () => resolve(null)));
    if (target.kind === "local" && settings.command.length > 0) {
      this.command = startWaiting(settings.command, target.stdout).on("exit", (code, signal) => {
        this.commandStatus = code ?? 128 + constants.signals[signal ?? "SIGKILL"];
        this.stop();
      });
    }
    const heartbeatSeconds = target.kind === "local" ? undefined : HEARTBEAT_SECONDS;
    this.shell.stdin
      ?.on("error", () => {})
      .write(scriptFor(settings, { token, commandPid: this.command?.pid, heartbeatSeconds }));
    this.pieces = splitParts(this.shell.stdout as Readable, token);
  }

  /** Yields the trace's text, gives all other parts to `sink`, and ends when the target is as it was. */
  async *read(sink?: PartSink): AsyncGenerator<Buffer, void> {
    let [part, refusal, names] = ["", null as string | null, [] as Buffer[]];
    for (let next = await this.pieces.next(); !next.done; next = await this.pieces.next()) {
      const piece = next.value;
      if (!Buffer.isBuffer(piece)) {
        part = piece.name;
        if (part === "refused") refusal = piece.words;
        this.follow(part, piece.words);
        if (part === "restored") break;
        sink?.begin(part, piece.words);
        continue;
      }
      if (part === "recording" || part === "pages") this.bytes += piece.length;
      if (part === "recording") yield piece;
      else if (part === "functions" || part === "events") names.push(piece);
      else sink?.add(piece);
    }
    if (refusal !== null) {
      const known = Buffer.concat(names).toString().match(/^\S+/gm) ?? [];
      throw new RecordError(refusal + didYouMean(nearNames(refusal.split(" ")[0] ?? "", known)));
    }
    if (this.outcome === null && !this.isAborted) throw new RecordError(await this.whyItBrokeOff());
  }

  /** Ends the tracing, and lets what has been recorded come through. */
  stop(): void {
    if (this.phase === "recording") this.say("stop");
    else if (this.phase !== "over") this.abort();
  }

  /** Gives up what has not been read, and returns once the settings are back. */
  async close(): Promise<void> {
    this.abort();
    for await (const piece of this.pieces) if (!Buffer.isBuffer(piece) && piece.name === "restored") break;
    clearInterval(this.heartbeat);
    this.command?.kill();
    // A child of the command may keep a connection open.
    if (this.target.kind !== "local") this.shell.kill();
  }

  private abort(): void {
    this.isAborted = true;
    if (this.phase === "connecting" && this.target.kind !== "local") this.shell.kill();
    this.shell.stdin?.end();
  }

  private say(word: string): void {
    if (!this.isAborted) this.shell.stdin?.write(`${word}\n`);
  }

  private follow(part: string, words: string): void {
    if (part === "started") {
      this.phase = "setting up";
      if (this.target.kind !== "local") this.heartbeat = setInterval(() => this.say("alive"), BEAT_MS);
    } else if (part === "recording") {
      this.phase = "recording";
      if (!this.isAborted) (this.command?.stdio[3] as Writable | undefined)?.on("error", () => {}).end("\n");
    } else if (part === "ended") {
      const [status, lostRecords, bufferKb, ...lacks] = words.split(" ");
      this.phase = "over";
      this.outcome = {
        status: this.commandStatus ?? Number(status),
        lostRecords: Number(lostRecords),
        bufferKb: Number(bufferKb),
        lacks,
      };
    }
  }

  private async whyItBrokeOff(): Promise<string> {
    const { kind } = this.target;
    if (kind === "local")
      return "the recording broke off; if the tracer is still set up, the next fgraph record says how to clear it";
    if (this.phase !== "connecting")
      return `the ${kind} connection broke off; the target restores its settings by itself`;
    return (await this.exited) === 127
      ? `cannot run ${kind}; install it`
      : `${kind} could not start a shell on the target`;
  }
}
