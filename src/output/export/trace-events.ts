import { NUMBER_BYTES, putThousandths } from "../../base/put-bytes.ts";
import type { Clock } from "../../model/clock.ts";
import { PerFunction } from "../../model/per-function.ts";
import { fnName } from "../../model/symbols.ts";
import { fullTaskLabel, PerTask, type Task } from "../../model/task.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { Encoded } from "../encoded.ts";
import { toJson } from "../printable.ts";
import { JsonValues } from "./json-values.ts";
import type { Slice } from "./slice.ts";
import type { SliceSink } from "./timeline.ts";

/** Idle and unknown tasks get numbers from here on, above any real pid, to have a track each. */
const FIRST_SPARE_ID = 1 << 23;
/** Readers parse microseconds into doubles, which past this no longer hold a nanosecond. A wall clock is far past it. */
const MAX_ORIGIN_NS = 1e15;

const COMMA = new Encoded(",\n");
const CPU = new Encoded('"cpu":');
const ARGS = new Encoded(',"args":');
const RETVAL = new Encoded(',"retval":');
const DURATION = new Encoded(',"dur":');
const CLOSE_BRACE = 0x7d;

interface Track {
  readonly task: Task;
  readonly id: number;
  /** What stands between the `args` of a slice and its time. */
  readonly ids: Encoded;
  /** By CPU, the same with the `args` of a slice that has only that to say. */
  readonly idsWithCpu: Encoded[];
}

const idsText = (id: number): string => `},"pid":${id},"tid":${id},"ts":`;

/** Writes the trace-event JSON of Perfetto and chrome://tracing. */
export class TraceEventWriter implements SliceSink {
  private readonly takenIds = new Set<number>();
  private readonly tracks = new PerTask((task) => this.addTrack(task));
  private readonly heads = new PerFunction(
    (fn) => new Encoded(`${toJson({ name: fnName(fn), cat: fn?.module ?? "kernel" }).slice(0, -1)},"ph":"X","args":{`),
  );
  private lead = new Encoded('{"displayTimeUnit":"ns","traceEvents":[\n');
  private originNs: number | null = null;
  private readonly values: JsonValues;

  constructor(
    private readonly clock: Clock,
    private readonly out: ByteBuffer,
  ) {
    this.values = new JsonValues(out);
  }

  /** The times count from the trace's first second, and not from that of its clock. */
  get isRebased(): boolean {
    return this.clock.absoluteNs(0) > MAX_ORIGIN_NS;
  }

  shownNs(ns: number): number {
    if (this.clock.firstNs !== null) this.originNs ??= this.isRebased ? 0 : this.clock.absoluteNs(0);
    return (this.originNs ?? 0) + ns;
  }

  idOf(task: Task): number {
    return this.tracks.get(task).id;
  }

  begin(slice: Slice, startNs: number, endNs: number | null): void {
    const { out } = this;
    const { task, fn } = slice;
    if (endNs === null) {
      this.event({ name: fnName(fn), cat: fn?.module ?? "kernel", ph: "B" }, this.idOf(task), startNs);
      return;
    }
    this.next();
    out.encoded(this.heads.get(fn));
    this.details(slice);
    this.time(startNs);
    const view = out.room(DURATION.length + NUMBER_BYTES);
    const end = putThousandths(view, DURATION.put(view, out.length), endNs - startNs);
    view.setUint8(end, CLOSE_BRACE);
    out.length = end + 1;
  }

  end(slice: Slice, endNs: number, wasKnown: boolean): void {
    if (!wasKnown)
      this.event({ name: fnName(slice.fn), ph: "E", args: detailsOf(slice) }, this.idOf(slice.task), endNs);
  }

  /** Writes an event that is no whole call, on the track `id`. */
  event(fields: object, id: number, timeNs: number | null): void {
    this.next();
    this.out.text(`${toJson({ pid: id, tid: id, ...fields }).slice(0, -1)}${timeNs === null ? "" : ',"ts":'}`);
    if (timeNs !== null) this.time(timeNs);
    this.out.byte(CLOSE_BRACE);
  }

  /** Names the tracks and ends the list. It yields now and then, for what it has written to be passed on. */
  *finish(): Generator<string> {
    for (const { task, id } of this.tracks.values()) {
      for (const name of ["process_name", "thread_name"])
        this.event({ name, ph: "M", args: { name: fullTaskLabel(task) } }, id, null);
      yield "";
    }
    if (this.lead !== COMMA) this.next();
    yield "\n]";
  }

  /** Writes the `args` of a whole slice, and its track. */
  private details(slice: Slice): void {
    const { out, values } = this;
    const { cpu, args, retval } = slice;
    const track = this.tracks.get(slice.task);
    const isUsual = cpu !== null && slice.hasDuration && slice.state === "complete";
    if (isUsual && args === null && retval === null) {
      track.idsWithCpu[cpu] ??= new Encoded(`"cpu":${cpu}${idsText(track.id)}`);
      out.encoded(track.idsWithCpu[cpu]);
      return;
    }
    if (!isUsual) {
      out.text(toJson(detailsOf(slice)).slice(1, -1));
    } else {
      out.encoded(CPU);
      out.integer(cpu);
      if (args !== null) {
        out.encoded(ARGS);
        values.args(args);
      }
      if (retval !== null) {
        out.encoded(RETVAL);
        values.retval(retval);
      }
    }
    out.encoded(track.ids);
  }

  private next(): void {
    this.out.encoded(this.lead);
    this.lead = COMMA;
  }

  private time(ns: number): void {
    const shown = this.shownNs(ns);
    if (shown < 0) this.out.text(String(shown / 1000));
    else this.out.thousandths(shown);
  }

  private addTrack(task: Task): Track {
    const id = task.pid && !this.takenIds.has(task.pid) ? task.pid : FIRST_SPARE_ID + task.index;
    this.takenIds.add(id);
    return { task, id, ids: new Encoded(idsText(id)), idsWithCpu: [] };
  }
}

const detailsOf = ({ cpu, args, retval, state, hasDuration }: Slice): object => ({
  cpu: cpu ?? undefined,
  args: args?.text,
  retval: retval?.text,
  state: state === "complete" ? undefined : state,
  duration: hasDuration ? undefined : "unknown",
});
