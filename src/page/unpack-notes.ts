// Undoes output/page/pack-notes.ts.

import type { Call } from "../model/call.ts";
import { restoredCall } from "../model/call.ts";
import { stackEvent } from "../model/event.ts";
import type { Note, NoteContent } from "../model/note.ts";
import type { Fn, Symbols } from "../model/symbols.ts";
import { type Recording, Task } from "../model/task.ts";
import { BlockReader } from "../output/page/block.ts";
import { EVENT_COLUMNS, NOTE_KINDS } from "../output/page/page-data.ts";
import { TextEvent } from "../parse/text/bodies/event-fields.ts";

export function noteContent(
  kindNumber: number,
  name: string | null,
  text: string | null,
  symbols: Symbols,
): NoteContent {
  const kind = NOTE_KINDS[kindNumber];
  const fnOf = (label: string | null): Fn | null => (label === null ? null : symbols.fn(label));
  if (kind === "event") return { kind, event: new TextEvent(name ?? "", text ?? "") };
  if (kind === "stack") return { kind: "event", event: stackEvent(text ? text.split("\n") : []) };
  if (kind === "function") return { kind, fn: fnOf(name), caller: fnOf(text) };
  if (kind === "calledFrom") return { kind, caller: fnOf(name) };
  return { kind: "loss", lost: text === null ? null : Number(text) };
}

/** Gives `see` the notes of the blocks of events. */
export function unpackEvents(
  blocks: readonly Uint8Array[],
  recordings: readonly Recording[],
  symbols: Symbols,
  see: (note: Note) => void,
): void {
  const tasks = recordings.map((recording) => ({ recording, byPid: new Map<number, Task>() }));
  let timeNs = 0;
  for (const bytes of blocks) {
    const { columns, names, texts } = new BlockReader(EVENT_COLUMNS, bytes);
    const paths = new Map<string | null, Call | null>([[null, null]]);
    while (!columns.kind.isAtEnd) {
      const kind = columns.kind.take();
      const content = noteContent(
        kind < 0 ? -1 - kind : kind,
        names.stringOf(columns.name.take()),
        texts.stringOf(columns.text.take()),
        symbols,
      );
      const [{ recording, byPid }, pid] = [
        tasks[columns.recording.takeRare()] as (typeof tasks)[number],
        columns.pid.take(),
      ];
      const task = byPid.get(pid) ?? new Task(-1, pid < 0 ? null : pid, recording);
      byPid.set(pid, task);
      const [comm, cpu, path] = [
        names.stringOf(columns.comm.take()),
        columns.cpu.take(),
        texts.stringOf(columns.path.take()),
      ];
      if (!paths.has(path)) paths.set(path, callsOn(path ?? "", task, symbols));
      if (kind >= 0) timeNs += columns.time.take();
      const inIrq = columns.inIrq.take() === 1;
      see({
        content,
        task,
        comm,
        cpu: cpu < 0 ? null : cpu,
        timeNs: kind < 0 ? null : timeNs,
        inIrq,
        outer: paths.get(path) ?? null,
      });
    }
  }
}

const callsOn = (path: string, task: Task, symbols: Symbols): Call | null =>
  path.split("\n").reduce<Call | null>((outer, line, depth) => {
    const fn = line.length === 1 ? null : symbols.fn(line.slice(1));
    return restoredCall(task, { fn, inIrq: line.startsWith("1"), outer, depth });
  }, null);
