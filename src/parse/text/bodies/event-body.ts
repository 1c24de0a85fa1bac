import { TraceRecord } from "../../../model/record.ts";
import { detach, type Symbols } from "../../../model/symbols.ts";
import type { Trace } from "../../../model/trace.ts";
import { Probes } from "../../probes.ts";
import type { EventColumns } from "../columns/event-columns.ts";
import { readGraphColumns } from "../columns/graph-columns.ts";
import { readBranchBody } from "./branch-body.ts";
import { functionAt, readReturnAddress } from "./code-places.ts";
import { printedArguments, TextEvent } from "./event-fields.ts";
import { isBareBody, readGraphBody } from "./graph-body.ts";
import { ProbeBodyReader } from "./probe-body.ts";
import { TraceCmdBodyReader } from "./trace-cmd-body.ts";

// sched_switch: ...          perf: sched:sched_switch: ...          a sample: 250000 cycles:P: ...
const EVENT = /^([\w.]+):(?: |$)/;
const PERF_EVENT = /^(?:\d+ +)?(?:[\w-]+:(?![ukhHGpPS]{1,4}:)(?=\w+:))?([\w.:/=,-]+):(?: |$)/;
// vfs_read <-ksys_read          f+0x4/0x90 [mod] <ffffffff81234560> <-g          f(a=1) <-g (repeats: 5, ...)
const FUNCTION =
  /^([\w.$]+(?:\+0x[\da-f]+\/0x[\da-f]+)?(?: \[[\w-]+\])?)(?: <[\da-f]+>)?(?:\((.*)\))?(?: <- ?(\S+(?: \[[\w-]+\])?)(?: <[\da-f]+>)?)?(?: \(repeats: [^()]*\))?$/;
const SYSCALL_ENTRY = /^sys_(\w+)\(([\w *]+: .*)?\)$/;
const SYSCALL_EXIT = /^sys_(\w+) -> (\S+)$/;
// print: tracing_mark_write: text          with -R, print: ip=tracing_mark_write buf=text
const PRINT = /^(?:ip=([\w.]+) buf=|([\w.]+) ?: )/;

// funcgraph_entry:0.410          vfs_read <-          sys_read(fd: 3
const BROKEN = /^(?:f(?:unc)?graph_\w+:|[\w.]+(?:\(.*\))? <-?$|sys_\w+\([^)]*$|sys_\w+ -?>?$)/;

/** Whether all that follows the name is the event's text, whoever printed it. */
export const isPlainEventName = (name: string): boolean =>
  /^(?!(?:f(?:unc)?graph_\w+|function|b?print|bputs|(?:kernel|user)_stack)$)[\w.]+$/.test(name);

/** The format that a body was in, or `stack` where the frames of a stack follow on the next lines. */
export type BodyFormat = "trace-cmd" | "ftrace" | "perf" | "stack";

/** Reads what follows the timestamp in the kernel's generic lines, trace-cmd's report and perf's script. */
export class EventBodyReader {
  private readonly symbols: Symbols;
  private readonly probes: Probes;
  private readonly probeBodies: ProbeBodyReader;
  private readonly traceCmd: TraceCmdBodyReader;

  constructor(private readonly trace: Trace) {
    const { symbols } = trace;
    this.symbols = symbols;
    this.probes = new Probes(symbols);
    this.probeBodies = new ProbeBodyReader(symbols, this.probes);
    this.traceCmd = new TraceCmdBodyReader(symbols);
  }

  read({ tool, name: plainName, rest }: EventColumns, record: TraceRecord): BodyFormat | null {
    if (plainName !== null) {
      this.readEvent(plainName, rest, record);
      return "ftrace";
    }
    // trace-cmd --ts-diff
    const body = rest.trimStart().replace(/^\(\+\d+\) +/, "");
    if (body === "") return null;
    if (tool === "perf") return this.readPerf(body, record);
    if (/^(?:<(?:user )?stack trace>$|(?:kernel|user)_stack: )/.test(body)) return "stack";
    const name = EVENT.exec(body)?.[1];
    if (name === undefined) {
      if (this.readPersistent(rest, record) || this.readWakeupLine(body, record)) return "ftrace";
      // What is left of a damaged call or probe is no message.
      if (BROKEN.test(body)) return null;
      if (!this.readSyscall(body, record) && !this.readFunction(body, record)) this.readNamed("", body, record);
      return "ftrace";
    }
    const text = body.slice(name.length + 1);
    switch (name) {
      case "funcgraph_entry":
      case "fgraph_retaddr_entry":
      case "funcgraph_exit":
        return this.traceCmd.readGraph(name === "funcgraph_exit", text.trimStart(), record) ? "trace-cmd" : null;
      case "function":
        return this.traceCmd.readFunction(text, record) ? "trace-cmd" : null;
      case "print":
      case "bprint":
      case "bputs": {
        const [label = "", raw, cooked] = PRINT.exec(text.trimStart()) ?? [];
        this.readNamed(raw ?? cooked ?? name, text.trimStart().slice(label.length), record);
        return "trace-cmd";
      }
      default:
        this.readNamed(name, text.trimStart(), record);
        return "ftrace";
    }
  }

  /** Reads what function_graph prints between comment marks: an event's usual body, or a bare message. */
  readComment(text: string, record: TraceRecord, plainName: string | null = null): void {
    const name = plainName === null ? /^([\w.]+): /.exec(text)?.[1] : undefined;
    if (plainName !== null) this.readEvent(plainName, text, record);
    else if (name !== undefined) this.readNamed(name, text.slice(name.length + 2), record);
    else if (!this.readSyscall(text, record)) this.readNamed("", text, record);
    record.depth = 0;
  }

  /** After a reboot the tracer is nop, so the kernel prints a persistent buffer's calls behind the columns of events. */
  private readPersistent(rest: string, record: TraceRecord): boolean {
    if (!/[{};/]$/.test(rest)) return false;
    const call = new TraceRecord();
    const { body, count } = readGraphColumns(this.trace, rest, call);
    if ((count === 0 && !isBareBody(body)) || !readGraphBody(this.symbols, body, record)) return false;
    record.depth = call.depth;
    record.durationNs = call.durationNs;
    return true;
  }

  /** The wakeup tracers' own lines: `377:120:R + [002] 512: 9:R metro-tick`, and the same with `==>` for the switch. */
  private readWakeupLine(body: string, record: TraceRecord): boolean {
    const [, from, fromPrio, state, arrow, cpu, pid, prio, comm] =
      /^(\d+): *(-?\d+):(\w) +(\+|==>) \[(\d+)\] +(\d+): *(-?\d+):\w (.*)$/.exec(body) ?? [];
    if (arrow === "+") this.readNamed("sched_wakeup", `comm=${comm} pid=${pid} prio=${prio} target_cpu=${cpu}`, record);
    else if (arrow !== undefined)
      this.readNamed(
        "sched_switch",
        `prev_comm=${record.comm} prev_pid=${from} prev_prio=${fromPrio} prev_state=${state} ==> next_comm=${comm} next_pid=${pid} next_prio=${prio}`,
        record,
      );
    return arrow !== undefined;
  }

  private readPerf(body: string, record: TraceRecord): BodyFormat | null {
    if (readBranchBody(this.symbols, body, record)) return "perf";
    const [label, name] = PERF_EVENT.exec(body) ?? [];
    if (label === undefined || name === undefined) return null;
    if (name.startsWith("branches") && body.includes(" => ")) this.trace.diagnostics.notice("branchesWithoutFlags");
    this.readNamed(name, body.slice(label.length).trimStart(), record);
    return "perf";
  }

  private readNamed(name: string, text: string, record: TraceRecord): void {
    this.readEvent(this.symbols.word(name), detach(text), record);
  }

  /** Makes `record` carry an event. Neither string may be a slice of a chunk, which it would keep alive. */
  private readEvent(name: string, text: string, record: TraceRecord): void {
    const event = new TextEvent(name, text);
    this.probes.event(event, record);
    this.probeBodies.read(event, record);
  }

  /** Reads the entry or the exit of a system call, for which the kernel prints no event name. */
  private readSyscall(body: string, record: TraceRecord): boolean {
    const entry = SYSCALL_ENTRY.exec(body);
    const match = entry ?? SYSCALL_EXIT.exec(body);
    if (match !== null) this.readNamed(`sys_${entry ? "enter" : "exit"}_${match[1]}`, match[2] ?? "", record);
    return match !== null;
  }

  private readFunction(body: string, record: TraceRecord): boolean {
    const [, callee, args, caller] = FUNCTION.exec(body) ?? [];
    if (callee === undefined) return false;
    record.kind = "function";
    record.fn = functionAt(this.symbols, callee);
    record.args = printedArguments(args);
    const isKnown = caller !== undefined && caller !== "0" && !caller.startsWith("[");
    if (isKnown) readReturnAddress(this.symbols, caller, record);
    return true;
  }
}
