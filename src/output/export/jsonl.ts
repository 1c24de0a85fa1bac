import type { Call } from "../../model/call.ts";
import { PerFunction } from "../../model/per-function.ts";
import type { Trace } from "../../model/trace.ts";
import { type ByteBuffer, Encoded } from "../byte-buffer.ts";
import { writeAbsoluteNs, writeOrNull, writeRegister } from "../numbers.ts";
import { toJson } from "../printable.ts";
import { NumberedCalls, sourceFields, stateOf } from "./call-info.ts";
import type { CreateExporter } from "./exporter.ts";

const KEYS = [
  "cpu",
  "depth",
  "startNs",
  "endNs",
  "durationNs",
  "selfNs",
  "offCpuNs",
  "irqNs",
  "id",
  "parentId",
] as const;
const KEY = Object.fromEntries(KEYS.map((key) => [key, new Encoded(`,"${key}":`)])) as Record<
  (typeof KEYS)[number],
  Encoded
>;
const NO_ARGS = new Encoded(',"args":null');
const NO_RETVAL = new Encoded(',"retval":null');
const RETVAL = new Encoded(',"retval":"');
const COMPLETE = new Encoded(',"state":"complete","inferred":false');
const END = new Encoded("}\n");
const QUOTE = 0x22;

/** Writes what `callInfo` gives, as bytes. A test holds the two equal. */
class JsonLines extends NumberedCalls {
  private readonly heads = new PerFunction(
    (fn) => new Encoded(`{"name":${toJson(fn?.name ?? null)},"module":${toJson(fn?.module ?? null)},"pid":`),
  );
  private readonly parents = new PerFunction((fn) => new Encoded(`,"parent":${toJson(fn?.name ?? null)}`));
  private readonly comms = new Map<string | null, Encoded>();

  constructor(
    private readonly trace: Trace,
    private readonly out: ByteBuffer,
  ) {
    super();
  }

  protected take(call: Call, id: number, parentId: number | null): void {
    const { out } = this;
    const { clock } = this.trace;
    const { args, retval } = call;
    out.encoded(this.heads.get(call.fn));
    writeOrNull(out, call.task.pid);
    out.encoded(this.commOf(call.comm ?? call.task.comm));
    this.number(KEY.cpu, call.cpu);
    this.number(KEY.depth, call.depth);
    out.encoded(this.parents.get(call.parent));
    out.encoded(KEY.startNs);
    writeAbsoluteNs(out, clock, call.startNs);
    out.encoded(KEY.endNs);
    writeAbsoluteNs(out, clock, call.endNs);
    this.number(KEY.durationNs, call.durationNs);
    this.number(KEY.selfNs, call.selfNs);
    this.number(KEY.offCpuNs, call.offCpuNs);
    this.number(KEY.irqNs, call.irqNs);

    out.put(args === null ? NO_ARGS : `,"args":${toJson(args.text)}`);
    if (retval !== null && writeRegister(out, retval, RETVAL)) out.byte(QUOTE);
    else out.put(retval === null ? NO_RETVAL : `,"retval":${toJson(retval.text)}`);
    const state = stateOf(call);
    const { sources } = this.trace;
    if (state === "complete") out.encoded(COMPLETE);
    else out.text(`,"state":"${state}","inferred":${call.entry === "inferred"}`);
    if (sources !== null) out.text(`,${toJson(sourceFields(call, sources)).slice(1, -1)}`);
    this.number(KEY.id, id);
    this.number(KEY.parentId, parentId);
    out.encoded(END);
  }

  private number(key: Encoded, value: number | null): void {
    this.out.encoded(key);
    writeOrNull(this.out, value);
  }

  private commOf(comm: string | null): Encoded {
    let bytes = this.comms.get(comm);
    if (bytes === undefined) {
      bytes = new Encoded(`,"comm":${toJson(comm)}`);
      this.comms.set(comm, bytes);
    }
    return bytes;
  }
}

export const jsonl: CreateExporter = (trace, out) => ({ sink: new JsonLines(trace, out), rest: () => [] });
