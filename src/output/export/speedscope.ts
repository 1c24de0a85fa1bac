import type { Call } from "../../model/call.ts";
import { type Fn, labelOf } from "../../model/symbols.ts";
import { fullTaskLabel, type Task } from "../../model/task.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import { toJson } from "../printable.ts";
import { Spool, SpooledText } from "../spool.ts";
import type { CreateExporter } from "./exporter.ts";
import { Timeline } from "./timeline.ts";

interface Profile {
  readonly events: SpooledText;
  readonly startNs: number;
  endNs: number;
}

/** An evented profile for each task. The format wants each in one piece, so the events are spooled. */
export const speedscope: CreateExporter = (trace, _out, { title }) => {
  const spool = new Spool();
  const profiles = new Map<Task, Profile>();
  const frames = new Map<Fn | null, number>();
  const piece = new ByteBuffer();

  const add = (type: "O" | "C", { task, fn }: Call, ns: number): void => {
    const known = profiles.get(task);
    const profile = known ?? { events: new SpooledText(), startNs: ns, endNs: ns };
    profiles.set(task, profile);
    profile.endNs = ns;
    if (!frames.has(fn)) frames.set(fn, frames.size);
    piece.length = 0;
    piece.text(`${known ? "," : ""}{"type":"${type}","frame":${frames.get(fn)},"at":${ns - profile.startNs}}`);
    spool.append(profile.events, piece.contents());
  };

  function* rest(): Generator<string | Uint8Array> {
    const shared = { frames: [...frames.keys()].map((fn) => ({ name: labelOf(fn) })) };
    const head = {
      $schema: "https://www.speedscope.app/file-format-schema.json",
      exporter: "fgraph",
      name: title,
      shared,
    };
    yield toJson({ ...head, profiles: [] }).slice(0, -2);
    let comma = "";
    for (const [task, { events, startNs, endNs }] of profiles) {
      const profile = {
        type: "evented",
        name: fullTaskLabel(task),
        unit: "nanoseconds",
        startValue: 0,
        endValue: endNs - startNs,
      };
      yield `${comma}\n${toJson({ ...profile, events: [] }).slice(0, -2)}`;
      yield* spool.read(events);
      yield "]}";
      comma = ",";
    }
    yield "]}\n";
    spool.close();
  }

  return {
    sink: new Timeline(trace, { begin: (call, ns) => add("O", call, ns), end: (call, ns) => add("C", call, ns) }),
    rest,
  };
};
