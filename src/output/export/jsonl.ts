import { NUMBER_BYTES, putInteger } from "../../base/put-bytes.ts";
import type { Call } from "../../model/call.ts";
import { PerFunction } from "../../model/per-function.ts";
import { PerTask, type Task } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { FieldList, Value } from "../../model/value.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { Encoded } from "../encoded.ts";
import { writeAbsoluteNs } from "../numbers.ts";
import { toJson } from "../printable.ts";
import { NumberedCalls, sourceFields, stateOf } from "./call-info.ts";
import type { CreateExporter } from "./exporter.ts";
import { JsonValues } from "./json-values.ts";

const END_NS = new Encoded(',"endNs":');
const DURATION_NS = new Encoded(',"durationNs":');
const SELF_NS = new Encoded(',"selfNs":');
const OFF_CPU_NS = new Encoded(',"offCpuNs":');
const IRQ_NS = new Encoded(',"irqNs":');
const PARENT_ID = new Encoded(',"parentId":');
const NULL = new Encoded("null");
/** Fields that most calls share are joined into one text, as each text costs about the same to write. */
const NO_TIMESTAMPS = new Encoded('null,"endNs":null,"durationNs":');
const ONLY_RAN = new Encoded(',"offCpuNs":0,"irqNs":0');
const NO_DETAILS = new Encoded(',"args":null,"retval":null,"state":"complete","inferred":false,"id":');
const ARGS = new Encoded(',"args":');
const RETVAL = new Encoded(',"retval":');
const COMPLETE = new Encoded(',"state":"complete","inferred":false,"id":');
const END = new Encoded("}\n");
/** The room for a number with its key. */
const FIELD_BYTES = 2 * NUMBER_BYTES;

interface Place {
  pid: number | null;
  comm: string | null;
  cpu: number | null;
  text: Encoded | null;
}

const putOrNull = (view: DataView, at: number, value: number | null): number =>
  value === null ? NULL.put(view, at) : putInteger(view, at, value);

/** Writes what `numberedInfo` gives, as bytes. A test holds the two equal. */
class JsonLines extends NumberedCalls {
  private readonly heads = new PerFunction(
    (fn) => new Encoded(`{"name":${toJson(fn?.name ?? null)},"module":${toJson(fn?.module ?? null)},"pid":`),
  );
  private readonly parents = new PerFunction((fn) => new Encoded(`,"parent":${toJson(fn?.name ?? null)},"startNs":`));
  /** The fields from `pid` to `depth` that each task had last. */
  private readonly places = new PerTask<Place>(() => ({ pid: null, comm: null, cpu: null, text: null }));
  private readonly values: JsonValues;

  constructor(
    private readonly trace: Trace,
    private readonly out: ByteBuffer,
  ) {
    super();
    this.values = new JsonValues(out);
  }

  override leftCpu(task: Task): void {
    this.places.delete(task);
  }

  protected take(call: Call, id: number, parentId: number | null): void {
    const { args, retval } = call;
    const { sources } = this.trace;
    this.writeHead(call);
    this.writeTimestamps(call);
    this.writeTimes(call);
    if (stateOf(call) !== "complete" || sources !== null) {
      const rest = {
        state: stateOf(call),
        inferred: call.entry === "inferred",
        ...(sources && sourceFields(call, sources)),
      };
      this.writeDetails(args, retval, `,${toJson(rest).slice(1, -1)},"id":`);
    } else if (args === null && retval === null) this.out.encoded(NO_DETAILS);
    else this.writeDetails(args, retval, COMPLETE);
    this.writeIds(id, parentId);
  }

  private writeHead(call: Call): void {
    const { out } = this;
    const head = this.heads.get(call.fn);
    const place = this.placeOf(call);
    const parent = this.parents.get(call.parent);
    const view = out.room(head.length + place.length + NUMBER_BYTES + parent.length);
    out.length = parent.put(view, putInteger(view, place.put(view, head.put(view, out.length)), call.depth));
  }

  private writeTimestamps({ startNs, endNs }: Call): void {
    const { out } = this;
    if (startNs === null && endNs === null) {
      out.encoded(NO_TIMESTAMPS);
      return;
    }
    writeAbsoluteNs(out, this.trace.clock, startNs);
    out.encoded(END_NS);
    writeAbsoluteNs(out, this.trace.clock, endNs);
    out.encoded(DURATION_NS);
  }

  private writeTimes({ durationNs, selfNs, offCpuNs, irqNs }: Call): void {
    const { out } = this;
    const view = out.room(4 * FIELD_BYTES);
    const at = putOrNull(view, SELF_NS.put(view, putOrNull(view, out.length, durationNs)), selfNs);
    out.length =
      offCpuNs === 0 && irqNs === 0
        ? ONLY_RAN.put(view, at)
        : putOrNull(view, IRQ_NS.put(view, putOrNull(view, OFF_CPU_NS.put(view, at), offCpuNs)), irqNs);
  }

  private writeDetails(args: FieldList | null, retval: Value | null, rest: Encoded | string): void {
    const { out } = this;
    out.encoded(ARGS);
    if (args === null) out.encoded(NULL);
    else this.values.args(args);
    out.encoded(RETVAL);
    if (retval === null) out.encoded(NULL);
    else this.values.retval(retval);
    out.put(rest);
  }

  private writeIds(id: number, parentId: number | null): void {
    const { out } = this;
    const view = out.room(2 * FIELD_BYTES);
    out.length = END.put(view, putOrNull(view, PARENT_ID.put(view, putInteger(view, out.length, id)), parentId));
  }

  private placeOf({ task, comm: ownComm, cpu }: Call): Encoded {
    const comm = ownComm ?? task.comm;
    const place = this.places.get(task);
    if (place.text !== null && place.pid === task.pid && place.comm === comm && place.cpu === cpu) return place.text;
    const text = new Encoded(`${task.pid},"comm":${toJson(comm)},"cpu":${cpu},"depth":`);
    Object.assign(place, { pid: task.pid, comm, cpu, text });
    return text;
  }
}

export const jsonl: CreateExporter = (trace, out) => ({ sink: new JsonLines(trace, out), rest: () => [] });
