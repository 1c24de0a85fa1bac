import type { Call } from "../../model/call.ts";
import { PerFunction } from "../../model/per-function.ts";
import { PerTask, type Task } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { type ByteBuffer, Encoded } from "../byte-buffer.ts";
import { writeAbsoluteNs, writeOrNull, writeRegister } from "../numbers.ts";
import { toJson } from "../printable.ts";
import { NumberedCalls, sourceFields, stateOf } from "./call-info.ts";
import type { CreateExporter } from "./exporter.ts";

const KEYS = ["endNs", "durationNs", "selfNs", "offCpuNs", "irqNs", "id", "parentId"] as const;
const KEY = Object.fromEntries(KEYS.map((key) => [key, new Encoded(`,"${key}":`)])) as Record<
  (typeof KEYS)[number],
  Encoded
>;
/** Each piece costs about the same, so those that most calls share are joined. */
const NO_TIMESTAMPS = new Encoded('null,"endNs":null,"durationNs":');
const ONLY_RAN = new Encoded(',"offCpuNs":0,"irqNs":0');
const NO_DETAILS = new Encoded(',"args":null,"retval":null,"state":"complete","inferred":false,"id":');
const NO_ARGS = new Encoded(',"args":null');
const NO_RETVAL = new Encoded(',"retval":null');
const RETVAL = new Encoded(',"retval":"');
const COMPLETE = new Encoded(',"state":"complete","inferred":false');
const END = new Encoded("}\n");
const QUOTE = 0x22;

interface Place {
  pid: number | null;
  comm: string | null;
  cpu: number | null;
  text: Encoded | null;
}

/** Writes what `callInfo` gives, as bytes. A test holds the two equal. */
class JsonLines extends NumberedCalls {
  private readonly heads = new PerFunction(
    (fn) => new Encoded(`{"name":${toJson(fn?.name ?? null)},"module":${toJson(fn?.module ?? null)},"pid":`),
  );
  private readonly parents = new PerFunction((fn) => new Encoded(`,"parent":${toJson(fn?.name ?? null)},"startNs":`));
  /** The fields from `pid` to `depth` that each task had last. */
  private readonly places = new PerTask<Place>(() => ({ pid: null, comm: null, cpu: null, text: null }));

  constructor(
    private readonly trace: Trace,
    private readonly out: ByteBuffer,
  ) {
    super();
  }

  override leftCpu(task: Task): void {
    this.places.delete(task);
  }

  protected take(call: Call, id: number, parentId: number | null): void {
    const { out } = this;
    out.encoded(this.heads.get(call.fn));
    out.encoded(this.placeOf(call));
    out.integer(call.depth);
    out.encoded(this.parents.get(call.parent));
    if (call.startNs === null && call.endNs === null) out.encoded(NO_TIMESTAMPS);
    else this.timestamps(call);
    writeOrNull(out, call.durationNs);
    this.number(KEY.selfNs, call.selfNs);
    if (call.offCpuNs === 0 && call.irqNs === 0) {
      out.encoded(ONLY_RAN);
    } else {
      this.number(KEY.offCpuNs, call.offCpuNs);
      this.number(KEY.irqNs, call.irqNs);
    }
    if (call.args === null && call.retval === null && stateOf(call) === "complete" && this.trace.sources === null)
      out.encoded(NO_DETAILS);
    else this.details(call);
    out.integer(id);
    this.number(KEY.parentId, parentId);
    out.encoded(END);
  }

  private timestamps({ startNs, endNs }: Call): void {
    const { out } = this;
    writeAbsoluteNs(out, this.trace.clock, startNs);
    out.encoded(KEY.endNs);
    writeAbsoluteNs(out, this.trace.clock, endNs);
    out.encoded(KEY.durationNs);
  }

  private details(call: Call): void {
    const { out } = this;
    const { args, retval } = call;
    out.put(args === null ? NO_ARGS : `,"args":${toJson(args.text)}`);
    if (retval !== null && writeRegister(out, retval, RETVAL)) out.byte(QUOTE);
    else out.put(retval === null ? NO_RETVAL : `,"retval":${toJson(retval.text)}`);
    const state = stateOf(call);
    const { sources } = this.trace;
    if (state === "complete") out.encoded(COMPLETE);
    else out.text(`,"state":"${state}","inferred":${call.entry === "inferred"}`);
    if (sources !== null) out.text(`,${toJson(sourceFields(call, sources)).slice(1, -1)}`);
    out.encoded(KEY.id);
  }

  private number(key: Encoded, value: number | null): void {
    this.out.encoded(key);
    writeOrNull(this.out, value);
  }

  private placeOf(call: Call): Encoded {
    const { task, cpu } = call;
    const comm = call.comm ?? task.comm;
    const place = this.places.get(task);
    if (place.text !== null && place.pid === task.pid && place.comm === comm && place.cpu === cpu) return place.text;
    const text = new Encoded(`${task.pid},"comm":${toJson(comm)},"cpu":${cpu},"depth":`);
    Object.assign(place, { pid: task.pid, comm, cpu, text });
    return text;
  }
}

export const jsonl: CreateExporter = (trace, out) => ({ sink: new JsonLines(trace, out), rest: () => [] });
