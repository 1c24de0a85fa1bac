import { join } from "node:path";
import { parseFilter } from "../analysis/filter/expression.ts";
import { literalToNumber } from "../analysis/filter/matching-calls.ts";
import { readAsset } from "../base/assets.ts";
import { UsageError } from "../base/errors.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { MAX_ERRNO } from "../kernel/errno.ts";
import { HANDOFF_EVENTS, UNWINDER } from "../kernel/handoffs.ts";

/** What to record. */
export interface RecordSettings {
  readonly form: "text" | "pages";
  readonly functions: readonly string[];
  /** Nothing beneath `functions` is traced. */
  readonly only: boolean;
  /** Each call of `functions` is recorded with its stack, and without its return. */
  readonly hasStacks: boolean;
  /** Only events and stacks are recorded, which needs no function_graph. */
  readonly noCalls: boolean;
  readonly notrace: readonly string[];
  readonly depth: number | undefined;
  readonly cpus: readonly number[] | undefined;
  readonly noIrqs: boolean;
  readonly events: readonly string[];
  /** Failed calls are to be told from good ones, even if the kernel records no return values. */
  readonly needsResults: boolean;
  /** The recording is to be saved, so it takes all that `why` needs. */
  readonly isSaved: boolean;
  /** The kernel is to stop at the first call that fits this. */
  readonly when: string | undefined;
  readonly pids: readonly number[];
  readonly allTasks: boolean;
  readonly command: readonly string[];
  readonly durationNs: number | undefined;
  readonly bufferKb: number | undefined;
  readonly force: boolean;
  /** A folder that stands in for the machine, for tests: it has `tracing`, `proc` and `run`. */
  readonly standIn?: string | undefined;
}

/** How fgraph and the script work together. A script that runs by itself has none of it. */
interface Connection {
  /** Marks the parts of the output. */
  readonly token: string;
  /** The command has been started already, and waits. */
  readonly commandPid?: number | undefined;
  /** The script's parent only passes the output on, and starts nothing that is to be traced. */
  readonly hidesParent: boolean;
  /** The script gives up if it hears nothing for this many seconds. */
  readonly heartbeatSeconds?: number | undefined;
}

/** All that the reading of the trace depends on, as a new instance copies whatever the top one has. */
const OPTIONS = {
  1: "function-fork event-fork record-cmd overwrite context-info latency-format sleep-time funcgraph-cpu funcgraph-duration funcgraph-proc funcgraph-abstime funcgraph-retval funcgraph-args",
  0: "raw hex bin block verbose fields sym-offset sym-addr stacktrace userstacktrace hash-ptr funcgraph-overrun funcgraph-retval-hex",
};

/** The kernel reads a space as the end of a name, `!` as a removal and `:` as the start of a command. */
function kernelPattern(flag: string, glob: string): string {
  const [, pattern = "", module] = /^(.*?)(?: \[([\w-]+)\])?$/s.exec(glob) ?? [];
  if (!/^[\w.*?[][\w.*?[\]!-]*$/.test(pattern) || /^\d+$/.test(pattern))
    throw new UsageError(`${flag}: "${glob}" is no name or pattern of a kernel function`);
  return module === undefined ? pattern : `${pattern}:${module.replaceAll("-", "_")}`;
}

/** `block:block_rq_issue/bytes>4096/` */
function parseEvent(text: string): { name: string; filter: string } {
  const [, name, filter = ""] = /^([\w*?][\w*?-]*(?::[\w*?-]+)?)(?:\/([^\\\n]+)\/)?$/.exec(text) ?? [];
  if (name === undefined)
    throw new UsageError(`-e: "${text}" is no event; name one as block:block_rq_issue, or a group as block:*`);
  if (filter !== "") parseFilter(filter);
  return { name, filter };
}

/** A test of a 64-bit register. An int's error fills only its low half, and counts as the negative number that it is. */
function resultTest(operator: string, value: string): string {
  if (!/^(?:-?\d+|0x[\da-f]+)$/i.test(value) || !/^(?:[=!<>]=|[<>&])$/.test(operator))
    throw new UsageError(`--when: the kernel can only compare ret with a number; save text with -o FILE.txt`);
  const [number, intSpan] = [BigInt.asIntN(64, BigInt(value)), 2n ** 32n];
  if (operator === "&") return `ret & ${number}`;
  const isIntError = `ret >= ${intSpan - BigInt(MAX_ERRNO)} && ret < ${intSpan}`;
  const isOther = `(ret < ${intSpan - BigInt(MAX_ERRNO)} || ret >= ${intSpan})`;
  return `((${isOther} && ret ${operator} ${number}) || (${isIntError} && ret ${operator} ${number + intSpan}))`;
}

/** `--when` as a filter on the fields of the script's own event. */
function kernelCondition({ when, functions }: RecordSettings): string | undefined {
  if (when === undefined) return undefined;
  if (functions.length !== 1 || !/^[\w.]+$/.test(functions[0] ?? ""))
    throw new UsageError("for the kernel to stop at a call, -F must name one function, without a pattern");
  parseFilter(when, literalToNumber);
  return when.replace(/(\w+)\s*([=!<>~&]+)\s*([^\s()&|]+)/g, (_, name: string, operator: string, literal: string) => {
    const value = literalToNumber(name, literal);
    if (name === "time") return `us ${operator} ${Math.floor(Number(value) / 1000)}`;
    if (name === "ret") return resultTest(operator === "=" ? "==" : operator, value);
    throw new UsageError(`--when: the kernel can stop on time and ret, but not on ${name}; save text with -o FILE.txt`);
  });
}

/** The value for tracing_cpumask: hex, in groups of 32 CPUs. */
function cpuMask(cpus: readonly number[]): string {
  const mask = cpus.reduce((bits, cpu) => bits | (1n << BigInt(cpu)), 0n);
  return mask.toString(16).replace(/\B(?=(?:.{8})+$)/g, ",");
}

/** The one description of the set-up and its undoing, for this machine and any other. Every value in it is quoted. */
export function scriptFor(settings: RecordSettings, link: Connection | null): string {
  const all = Object.entries(OPTIONS).flatMap(([value, names]) => names.split(" ").map((name) => `${name}=${value}`));
  const options = settings.noCalls
    ? [...all.filter((option) => !/^(?:func|sleep-time|latency-format)/.test(option)), "latency-format=0", "irq-info=1"]
    : [...all, `funcgraph-irqs=${Number(!settings.noIrqs)}`];
  const events = settings.events.map(parseEvent);
  const variables = {
    form: settings.form,
    functions: settings.functions.map((glob) => kernelPattern("-F", glob)).join(" "),
    notrace: settings.notrace.map((glob) => kernelPattern("-N", glob)).join(" "),
    depth: settings.depth ?? 0,
    cpu_mask: settings.cpus && cpuMask(settings.cpus),
    options: options.join(" "),
    events: events.map(({ name }) => name).join(" "),
    ...Object.fromEntries(events.map(({ filter }, index) => [`filter${index + 1}`, filter])),
    handoff_events: settings.isSaved || settings.noCalls ? HANDOFF_EVENTS.join(" ") : "",
    unwinder: UNWINDER,
    condition: kernelCondition(settings),
    only: Number(settings.only || settings.hasStacks),
    wanted_tracer: settings.noCalls ? "nop" : settings.hasStacks ? "function" : "function_graph",
    needs_results: Number(settings.needsResults),
    pids: settings.pids.join(" "),
    all_tasks: Number(settings.allTasks),
    seconds: settings.durationNs === undefined ? undefined : (settings.durationNs / 1e9).toFixed(3),
    buffer_kb: settings.bufferKb,
    force: Number(settings.force),
    token: link?.token,
    command_pid: link?.commandPid,
    program: settings.command[0],
    hides_parent: Number(link?.hidesParent ?? false),
    heartbeat: link?.heartbeatSeconds,
    tracefs: settings.standIn && join(settings.standIn, "tracing"),
    proc: settings.standIn && join(settings.standIn, "proc"),
    state_folder: settings.standIn && join(settings.standIn, "run"),
  };
  const head = Object.entries(variables).map(([name, value]) => `${name}=${shellQuote(String(value ?? ""))}`);
  const command = link?.commandPid === undefined ? settings.command : [];

  const body = readAsset("record.sh");
  // The braces make a shell read all of it first, so that what follows on its stdin is left to the script.
  return `#!/bin/sh\n{\n${head.join("\n")}\n${["set", "--", ...command].map(shellQuote).join(" ")}\n\n${body}}\n`;
}
