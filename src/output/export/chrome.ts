import { NoteTap } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import { noteText } from "../phrases.ts";
import type { CreateExporter } from "./exporter.ts";
import { SchedulerText } from "./scheduler-text.ts";
import { Timeline } from "./timeline.ts";
import { TraceEventWriter } from "./trace-events.ts";

/** Trace-event JSON, for Perfetto and chrome://tracing. */
export const chrome: CreateExporter = (trace, out) => {
  const writer = new TraceEventWriter(trace.clock, out);
  const writeMark = (note: Note): void => {
    if (note.timeNs === null) return;
    const text = noteText(note, "us");
    writer.event(
      { name: text.split(/: |\n/)[0], ph: "i", s: "t", args: { text } },
      writer.idOf(note.task),
      note.timeNs,
    );
  };
  const sink = new NoteTap(writeMark, new Timeline(trace, writer));
  const scheduler = new SchedulerText();
  const seeNote = (note: Note): void => {
    if (note.timeNs !== null) scheduler.add(note, writer.shownNs(note.timeNs));
  };
  function* rest(): Generator<string | Uint8Array> {
    if (writer.isRebased) trace.diagnostics.notice("timesShifted", trace.clock.format(0));
    yield* writer.finish();
    if (!scheduler.isEmpty) yield ',\n"systemTraceEvents":"';
    yield* scheduler.read();
    yield scheduler.isEmpty ? "}\n" : '"}\n';
  }
  return { sink, seeNote, rest };
};
