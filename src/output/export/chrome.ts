import type { Note } from "../../model/note.ts";
import { noteText } from "../phrases.ts";
import type { CreateExporter } from "./exporter.ts";
import { Timeline } from "./timeline.ts";
import { TraceEventWriter } from "./trace-events.ts";

/** Trace-event JSON, for Perfetto and chrome://tracing. */
export const chrome: CreateExporter = (trace, out) => {
  const writer = new TraceEventWriter(trace.clock, out);
  const sink = new Timeline(trace, writer);
  sink.note = (note: Note): void => {
    const text = noteText(note, "us");
    if (note.timeNs !== null)
      writer.event(
        { name: text.split(/: |\n/)[0], ph: "i", s: "t", args: { text } },
        writer.idOf(note.task),
        note.timeNs,
      );
  };
  function* rest(): Generator<string> {
    if (writer.isRebased)
      trace.diagnostics.notices.add(`times count from ${trace.clock.format(0)}, as a viewer would round greater ones`);
    yield* writer.finish();
  }
  return { sink, rest };
};
