import { PerFunction } from "../../model/per-function.ts";
import { labelOf } from "../../model/symbols.ts";
import { fullTaskLabel, PerTask, type Task } from "../../model/task.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import { Encoded } from "../encoded.ts";
import { toJson } from "../printable.ts";
import { Spool, SpooledText } from "../spool.ts";
import type { CreateExporter } from "./exporter.ts";
import type { Slice } from "./slice.ts";
import { Timeline } from "./timeline.ts";

const OPEN = new Encoded('{"type":"O","frame":');
const CLOSE = new Encoded('{"type":"C","frame":');
const AT = new Encoded(',"at":');
const COMMA = 0x2c;
const CLOSE_BRACE = 0x7d;

interface Profile {
  readonly task: Task;
  readonly events: SpooledText;
  startNs: number | null;
  lengthNs: number;
}

/** An evented profile for each task. The format wants each in one piece, so the events are spooled. */
export const speedscope: CreateExporter = (trace, _out, { title }) => {
  const spool = new Spool();
  const profiles: Profile[] = [];
  const byTask = new PerTask((task) => {
    const profile: Profile = { task, events: new SpooledText(), startNs: null, lengthNs: 0 };
    profiles.push(profile);
    return profile;
  });
  const frames: { name: string }[] = [];
  const frameNumbers = new PerFunction((fn) => frames.push({ name: labelOf(fn) }) - 1);
  const piece = new ByteBuffer();

  const add = (type: Encoded, { task, fn }: Slice, ns: number): void => {
    const profile = byTask.get(task);
    piece.length = 0;
    if (profile.startNs !== null) piece.byte(COMMA);
    profile.startNs ??= ns;
    profile.lengthNs = ns - profile.startNs;
    piece.encoded(type);
    piece.integer(frameNumbers.get(fn));
    piece.encoded(AT);
    piece.integer(profile.lengthNs);
    piece.byte(CLOSE_BRACE);
    spool.append(profile.events, piece);
  };

  function* rest(): Generator<string | Uint8Array> {
    const head = {
      $schema: "https://www.speedscope.app/file-format-schema.json",
      exporter: "fgraph",
      name: title,
      shared: { frames },
    };
    yield toJson({ ...head, profiles: [] }).slice(0, -2);
    let comma = "";
    for (const { task, events, lengthNs } of profiles) {
      const profile = {
        type: "evented",
        name: fullTaskLabel(task),
        unit: "nanoseconds",
        startValue: 0,
        endValue: lengthNs,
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
    sink: new Timeline(trace, {
      begin: (slice, ns) => add(OPEN, slice, ns),
      end: (slice, ns) => add(CLOSE, slice, ns),
    }),
    rest,
  };
};
