import type { Codec, Packer, Unpacker } from "../../base/packer.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { type SourceLines, sourceText } from "../../model/source-lines.ts";
import { PerTask, type Task } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";

/** One call, as `fgraph export --format jsonl` prints it. Unknown is null. docs/exports.md describes the fields. */
export interface CallInfo extends CallFacts {
  /** Counts from 1, in the order in which calls begin. */
  id: number;
  /** Null where the caller is not among the calls. */
  parentId: number | null;
}

export interface CallFacts {
  name: string | null;
  module: string | null;
  pid: number | null;
  comm: string | null;
  cpu: number | null;
  depth: number;
  parent: string | null;
  startNs: number | null;
  endNs: number | null;
  durationNs: number | null;
  selfNs: number | null;
  offCpuNs: number | null;
  irqNs: number | null;
  args: string | null;
  retval: string | null;
  state: "complete" | "no-entry" | "no-return";
  /** The trace names this function only as the caller of others. */
  inferred: boolean;
  /** Only with `source`: the `file:line` of the function, and of the call to it. */
  source?: string | null;
  callSite?: string | null;
}

export function sourceFields(call: Call, sources: SourceLines): Pick<CallInfo, "source" | "callSite"> {
  const [source, callSite] = [sources.definitionOf(call.fn), sources.callSiteOf(call)];
  return { source: source && sourceText(source), callSite: callSite && sourceText(callSite) };
}

export function stateOf({ entry, exit }: Call): CallInfo["state"] {
  if (exit !== "returned") return "no-return";
  return entry === "seen" ? "complete" : "no-entry";
}

export function numberedInfo(call: Call, { clock, sources }: Trace, id: number, parentId: number | null): CallInfo {
  const { fn, task } = call;
  const info = {
    name: fn?.name ?? null,
    module: fn?.module ?? null,
    pid: task.pid,
    comm: call.comm ?? task.comm,
    cpu: call.cpu,
    depth: call.depth,
    parent: call.parent?.name ?? null,
    startNs: clock.absoluteNs(call.startNs),
    endNs: clock.absoluteNs(call.endNs),
    durationNs: call.durationNs,
    selfNs: call.selfNs,
    offCpuNs: call.offCpuNs,
    irqNs: call.irqNs,
    args: call.args?.text ?? null,
    retval: call.retval?.text ?? null,
    state: stateOf(call),
    inferred: call.entry === "inferred",
    id,
    parentId,
  };
  return sources === null ? info : { ...info, ...sourceFields(call, sources) };
}

export function callInfo(call: Call, trace: Trace): CallFacts {
  const { id: _, parentId: __, ...facts } = numberedInfo(call, trace, 0, null);
  return facts;
}

function packText(out: Packer, text: string | null): void {
  out.boolean(text !== null);
  if (text !== null) out.text(text);
}

const unpackText = (from: Unpacker): string | null => (from.boolean() ? from.text() : null);

export const CALL_INFOS: Codec<CallInfo> = {
  pack(out, info) {
    out.shared(info.name);
    out.shared(info.module);
    out.number(info.pid);
    out.shared(info.comm);
    out.number(info.cpu);
    out.number(info.depth);
    out.shared(info.parent);
    out.number(info.startNs);
    out.number(info.endNs);
    out.number(info.durationNs);
    out.number(info.selfNs);
    out.number(info.offCpuNs);
    out.number(info.irqNs);
    packText(out, info.args);
    packText(out, info.retval);
    out.shared(info.state);
    out.boolean(info.inferred);
    out.number(info.id);
    out.number(info.parentId);
    out.boolean(info.source !== undefined);
    if (info.source === undefined) return;
    out.shared(info.source);
    out.shared(info.callSite);
  },
  unpack(from) {
    const info: CallInfo = {
      name: from.shared(),
      module: from.shared(),
      pid: from.numberOrNull(),
      comm: from.shared(),
      cpu: from.numberOrNull(),
      depth: from.number(),
      parent: from.shared(),
      startNs: from.numberOrNull(),
      endNs: from.numberOrNull(),
      durationNs: from.numberOrNull(),
      selfNs: from.numberOrNull(),
      offCpuNs: from.numberOrNull(),
      irqNs: from.numberOrNull(),
      args: unpackText(from),
      retval: unpackText(from),
      state: from.shared(),
      inferred: from.boolean(),
      id: from.number(),
      parentId: from.numberOrNull(),
    };
    return from.boolean() ? { ...info, source: from.shared(), callSite: from.shared() } : info;
  },
};

/** Takes each call when it ends, with its own number and that of its caller. */
export abstract class NumberedCalls extends CallConsumer {
  private lastId = 0;
  /** The id and the depth of each open call, in turn. */
  private readonly open = new PerTask<number[]>(() => []);

  protected abstract take(call: Call, id: number, parentId: number | null): void;

  override enter({ task, depth }: Call): void {
    this.open.get(task).push(++this.lastId, depth);
  }

  override leave(call: Call): void {
    const open = this.open.get(call.task);
    const [depth, id] = [open.pop() as number, open.pop() as number];
    if (open.length === 0) this.open.delete(call.task);
    this.take(call, id, this.parentIdOf(call.task, depth));
  }

  override leaf(call: Call): void {
    this.take(call, ++this.lastId, this.parentIdOf(call.task, call.depth));
  }

  /** The id of the caller of a call at `depth`. Null where a filter has hidden that caller. */
  private parentIdOf(task: Task, depth: number): number | null {
    const open = this.open.peek(task);
    return open !== undefined && open[open.length - 1] === depth - 1 ? (open[open.length - 2] as number) : null;
  }
}
