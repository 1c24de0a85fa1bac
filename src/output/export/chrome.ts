import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { fullTaskLabel, type Task } from "../../model/task.ts";
import { noteText } from "../phrases.ts";
import { toJson } from "../printable.ts";
import { stateOf } from "./call-info.ts";
import type { CreateExporter } from "./exporter.ts";
import { Timeline } from "./timeline.ts";

/** Above any real pid. Idle and unknown tasks get numbers from here on, to have a track each. */
const FIRST_SPARE_ID = 1 << 23;

/** Readers parse microseconds into doubles, which past this no longer hold a nanosecond. A wall clock is far past it. */
const MAX_ORIGIN_NS = 1e15;

function micros(nsDigits: string): string {
  if (nsDigits.length <= 4) return String(Number(nsDigits) / 1000);
  return `${nsDigits.slice(0, -3)}.${nsDigits.slice(-3)}`;
}

/** Trace-event JSON, for Perfetto and chrome://tracing. */
export const chrome: CreateExporter = (trace, out) => {
  const { clock } = trace;
  const tracks = new Map<Task, number>();
  const takenIds = new Set<number>();
  let lead = '{"displayTimeUnit":"ns","traceEvents":[\n';

  const format = (task: Task, fields: object, times = ""): string => {
    let id = tracks.get(task);
    if (id === undefined) {
      id = task.pid && !takenIds.has(task.pid) ? task.pid : FIRST_SPARE_ID + task.index;
      tracks.set(task, id);
      takenIds.add(id);
    }
    const text = `${lead}${toJson({ ...fields, pid: id, tid: id }).slice(0, -1)}${times}}`;
    lead = ",\n";
    return text;
  };
  const isRebased = (): boolean => clock.absoluteNs(0) > MAX_ORIGIN_NS;
  const at = (ns: number): string => `,"ts":${micros(isRebased() ? String(ns) : clock.absoluteDigits(ns))}`;
  const detailsOf = (call: Call): object => ({
    cpu: call.cpu ?? undefined,
    args: call.args?.text,
    retval: call.retval?.text,
    state: stateOf(call) === "complete" ? undefined : stateOf(call),
    duration: call.durationNs === null ? "unknown" : undefined,
  });

  const sink = new Timeline(trace, {
    begin(call, startNs, endNs) {
      const slice = { name: call.fn?.name ?? "?", cat: call.fn?.module ?? "kernel" };
      if (endNs === null) out.text(format(call.task, { ...slice, ph: "B" }, at(startNs)));
      else
        out.text(
          format(
            call.task,
            { ...slice, ph: "X", args: detailsOf(call) },
            `${at(startNs)},"dur":${micros(String(endNs - startNs))}`,
          ),
        );
    },
    end(call, endNs, wasKnown) {
      if (!wasKnown)
        out.text(format(call.task, { name: call.fn?.name ?? "?", ph: "E", args: detailsOf(call) }, at(endNs)));
    },
  });
  sink.note = (note: Note): void => {
    const { task, timeNs } = note;
    const text = noteText(note, "us");
    if (timeNs !== null)
      out.text(format(task, { name: text.split(/: |\n/)[0], ph: "i", s: "t", args: { text } }, at(timeNs)));
  };

  function* rest(): Generator<string> {
    if (isRebased())
      trace.diagnostics.notices.add(`times count from ${clock.format(0)}, as a viewer would round greater ones`);
    for (const task of tracks.keys()) {
      for (const name of ["process_name", "thread_name"])
        yield format(task, { name, ph: "M", args: { name: fullTaskLabel(task) } });
    }
    yield `${tracks.size === 0 ? lead : ""}\n]}\n`;
  }
  return { sink, rest };
};
