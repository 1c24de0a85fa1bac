import { SYSTEM_WIDE_EVENTS } from "../../kernel/handoffs.ts";
import type { Call } from "../../model/call.ts";
import type { TraceEvent } from "../../model/event.ts";
import { mayBeMarker, stackMarkerIn, tracedTaskIn } from "../../model/markers.ts";
import type { Note } from "../../model/note.ts";
import type { Recording } from "../../model/task.ts";
import { BlockWriter } from "./block.ts";
import { DeflatedBlocks } from "./deflated.ts";
import { EVENT_COLUMNS, NOTE_KINDS } from "./page-data.ts";

type NoteKind = (typeof NOTE_KINDS)[number];

/** What a note says, as its kind, a name and a text. page/unpack-notes.ts undoes it. */
export function notePieces({ content }: Note): [kind: number, name: string | null, text: string | null] {
  const pieces = (kind: NoteKind, name: string | null, text: string | null): ReturnType<typeof notePieces> => [
    NOTE_KINDS.indexOf(kind),
    name,
    text,
  ];
  if (content.kind === "function") return pieces("function", content.fn?.label ?? null, content.caller?.label ?? null);
  if (content.kind === "calledFrom") return pieces("calledFrom", content.caller?.label ?? null, null);
  if (content.kind !== "event")
    return pieces("loss", null, content.kind === "loss" ? (content.lost?.toString() ?? null) : null);
  const { event } = content;
  return event.stack === null ? pieces("event", event.name, event.text) : pieces("stack", null, event.stack.join("\n"));
}

const EVENTS_PER_BLOCK = 50_000;

/** Whether an account can read an event's text. Of any other it needs only the time and the place. */
const explainsWaits = (event: TraceEvent): boolean =>
  event.stack !== null ||
  event.name.startsWith("sched_") ||
  SYSTEM_WIDE_EVENTS.has(event.name) ||
  (mayBeMarker(event) && (tracedTaskIn(event) ?? stackMarkerIn(event)) !== null);

/** Packs what `WaitEvidence` is made of, as it arrives. It takes the notes of all tasks, whatever the filters. */
export class EventPacker {
  readonly blocks = new DeflatedBlocks();
  /** The addresses of the locks that tasks waited for. */
  readonly locks = new Set<bigint>();
  /** It has run out of room. `lastNs` is then the time of the last event that it has. */
  isCutShort = false;
  lastNs = 0;
  namesTracedTask = false;
  /** Each block has tables of its own, as few events have the text of an earlier one. */
  private block = new BlockWriter(EVENT_COLUMNS);
  private count = 0;
  private timeNs = 0;

  constructor(
    private readonly room: number,
    private readonly numberOf: (recording: Recording) => number,
  ) {}

  add(note: Note): void {
    const { content, task, timeNs, outer } = note;
    if (this.isCutShort || (content.kind !== "event" && content.kind !== "loss")) return;
    const event = content.kind === "event" ? content.event : null;
    const [kind, name, text] = event === null || explainsWaits(event) ? notePieces(note) : [0, event.name, ""];
    const { columns, names, texts } = this.block;
    this.namesTracedTask ||= event !== null && mayBeMarker(event) && tracedTaskIn(event) !== null;
    const lock = event?.name === "contention_begin" ? event.fields.get("lock_addr")?.integer : null;
    if (lock) this.locks.add(BigInt.asUintN(64, lock));
    columns.kind.put(timeNs === null ? -1 - kind : kind);
    columns.name.put(names.numberOf(name));
    columns.text.put(texts.numberOf(text));
    columns.recording.putRare(this.numberOf(task.recording));
    columns.pid.put(task.pid ?? -1);
    columns.comm.put(names.numberOf(note.comm ?? task.comm));
    columns.cpu.put(note.cpu ?? -1);
    columns.inIrq.put(Number(note.inIrq));
    columns.path.put(texts.numberOf(outer && pathText(outer)));
    if (timeNs !== null) columns.time.put(timeNs - this.timeNs);
    this.timeNs = timeNs ?? this.timeNs;
    if (++this.count === EVENTS_PER_BLOCK || this.block.hasMuchText) this.endBlock();
  }

  endBlock(): void {
    if (this.count === 0) return;
    this.isCutShort = this.blocks.add(this.block.end()).bytes > this.room;
    if (this.isCutShort) this.blocks.dropLast();
    else this.lastNs = this.timeNs;
    this.block = new BlockWriter(EVENT_COLUMNS);
    this.count = 0;
  }
}

/** A line for each call, from the outermost. Its first digit says whether it is in an interrupt. */
function pathText(innermost: Call): string {
  let text = "";
  for (let call: Call | null = innermost; call !== null; call = call.outer)
    text = `${Number(call.inIrq)}${call.fn?.label ?? ""}${text && "\n"}${text}`;
  return text;
}
