// How records, calls and notes are packed when they must wait in a temporary file. Each field is named once in `pack`
// and once in `unpack`, and test/model/fields.test.ts fails if one is missing.

import type { Codec, Packer, Unpacker } from "../base/packer.ts";
import type { Call } from "./call.ts";
import { WritableCall } from "./call.ts";
import type { TraceEvent } from "./event.ts";
import { stackEvent } from "./event.ts";
import type { Note, NoteContent } from "./note.ts";
import { TraceRecord } from "./record.ts";
import type { Fn } from "./symbols.ts";
import type { Task } from "./task.ts";
import type { FieldList, Packable, Value } from "./value.ts";

/** Packs by the object's own methods where it has them, and otherwise by `plain`. */
function ownOr<Kind extends Packable>(plain: Codec<Kind>): Codec<Kind | null> {
  return {
    pack(out, item) {
      out.shared(item && (item.unpack ?? plain.unpack));
      if (item?.pack !== undefined) item.pack(out);
      else if (item !== null) plain.pack(out, item);
    },
    unpack: (from) => from.shared<Codec<Kind>["unpack"] | null>()?.(from) ?? null,
  };
}

export const VALUES = ownOr<Value>({
  pack(out, { integer, text, errno }) {
    out.text(String(integer ?? ""));
    out.text(text);
    out.number(errno);
  },
  unpack(from) {
    const digits = from.text();
    return { integer: digits === "" ? null : BigInt(digits), text: from.text(), errno: from.numberOrNull() };
  },
});

const PLAIN_FIELD_LISTS: Codec<FieldList> = {
  pack(out, { fields, text }) {
    out.number(fields.size);
    for (const [name, value] of fields) {
      out.text(name);
      VALUES.pack(out, value);
    }
    out.text(text);
  },
  unpack(from) {
    const fields = new Map<string, Value>();
    for (let left = from.number(); left > 0; left--) fields.set(from.text(), VALUES.unpack(from) as Value);
    return { fields, text: from.text() };
  },
};

export const FIELD_LISTS = ownOr(PLAIN_FIELD_LISTS);

const EVENTS = ownOr<TraceEvent>({
  pack(out, event) {
    out.number(event.stack?.length ?? null);
    for (const frame of event.stack ?? []) out.shared(frame);
    if (event.stack !== null) return;
    out.shared(event.name);
    PLAIN_FIELD_LISTS.pack(out, event);
  },
  unpack(from) {
    const length = from.numberOrNull();
    if (length !== null) return stackEvent(Array.from({ length }, () => from.shared<string>()));
    return { name: from.shared(), stack: null, ...PLAIN_FIELD_LISTS.unpack(from) };
  },
});

/** Keeps of the enclosing call only what a stage may ask of it: where it stands, and which function it is of. */
function packOuter(out: Packer, outer: Call | null): void {
  out.number(outer?.depth ?? null);
  if (outer === null) return;
  out.shared(outer.fn);
  out.shared(outer.entry);
  out.boolean(outer.inIrq);
}

function unpackOuter(from: Unpacker, task: Task): Call | null {
  const depth = from.numberOrNull();
  if (depth === null) return null;
  const fn = from.shared<Fn | null>();
  const outer = new WritableCall(task, depth, from.shared());
  outer.fn = fn;
  outer.inIrq = from.boolean();
  return outer;
}

export const CALLS: Codec<Call> = {
  pack(out, call) {
    out.pin(call.task);
    out.number(call.depth);
    out.shared(call.entry);
    out.shared(call.fn);
    out.shared(call.comm);
    out.number(call.line);
    out.shared(call.exit);
    out.number(call.cpu);
    out.number(call.endCpu);
    out.number(call.startNs);
    out.number(call.endNs);
    out.number(call.durationNs);
    out.number(call.selfNs);
    out.number(call.childNs);
    out.number(call.children);
    out.number(call.netNs);
    out.number(call.netSelfNs);
    out.number(call.offCpuNs);
    out.number(call.irqNs);
    out.number(call.sleptNs);
    FIELD_LISTS.pack(out, call.args);
    VALUES.pack(out, call.retval);
    out.shared(call.caller);
    out.number(call.callerOffset);
    out.boolean(call.inIrq);
    out.shared(call.flags);
    out.boolean(call.partial);
    out.number(call.repeats);
    out.pin(call.omitted);
    out.pin(call.waits);
    packOuter(out, call.outer);
  },
  unpack(from) {
    const call = new WritableCall(from.pin(), from.number(), from.shared());
    call.fn = from.shared();
    call.comm = from.shared();
    call.line = from.number();
    call.exit = from.shared();
    call.cpu = from.numberOrNull();
    call.endCpu = from.numberOrNull();
    call.startNs = from.numberOrNull();
    call.endNs = from.numberOrNull();
    call.durationNs = from.numberOrNull();
    call.selfNs = from.numberOrNull();
    call.childNs = from.number();
    call.children = from.number();
    call.netNs = from.numberOrNull();
    call.netSelfNs = from.numberOrNull();
    call.offCpuNs = from.numberOrNull();
    call.irqNs = from.numberOrNull();
    call.sleptNs = from.numberOrNull();
    call.args = FIELD_LISTS.unpack(from);
    call.retval = VALUES.unpack(from);
    call.caller = from.shared();
    call.callerOffset = from.numberOrNull();
    call.inIrq = from.boolean();
    call.flags = from.shared();
    call.partial = from.boolean();
    call.repeats = from.number();
    call.omitted = from.pin();
    call.waits = from.pin();
    call.outer = unpackOuter(from, call.task);
    return call;
  },
};

export const NOTES: Codec<Note> = {
  pack(out, { content, task, comm, cpu, timeNs, inIrq, outer }) {
    out.shared(content.kind);
    if (content.kind === "event") {
      EVENTS.pack(out, content.event);
    } else if (content.kind === "function") {
      out.shared(content.fn);
      out.shared(content.caller);
    } else {
      out.pin(content);
    }
    out.pin(task);
    out.shared(comm);
    out.number(cpu);
    out.number(timeNs);
    out.boolean(inIrq);
    packOuter(out, outer);
  },
  unpack(from) {
    const kind = from.shared<NoteContent["kind"]>();
    let content: NoteContent;
    if (kind === "event") content = { kind, event: EVENTS.unpack(from) as TraceEvent };
    else content = kind === "function" ? { kind, fn: from.shared(), caller: from.shared() } : from.pin();
    const task = from.pin<Task>();
    return {
      content,
      task,
      comm: from.shared(),
      cpu: from.numberOrNull(),
      timeNs: from.numberOrNull(),
      inIrq: from.boolean(),
      outer: unpackOuter(from, task),
    };
  },
};

export const RECORDS: Codec<TraceRecord> = {
  pack(out, record) {
    out.shared(record.kind);
    out.number(record.line);
    out.number(record.buffer);
    out.number(record.cpu);
    out.number(record.pid);
    out.shared(record.comm);
    out.number(record.timeNs);
    out.number(record.leafEndNs);
    out.number(record.depth);
    out.shared(record.fn);
    out.shared(record.impliedFn);
    out.shared(record.caller);
    out.number(record.callerOffset);
    out.shared(record.site);
    out.shared(record.siteAddress);
    out.number(record.durationNs);
    FIELD_LISTS.pack(out, record.args);
    VALUES.pack(out, record.retval);
    out.boolean(record.inIrq);
    out.shared(record.flags);
    EVENTS.pack(out, record.event);
    out.pin(record.branch);
    out.pin(record.next);
    out.number(record.lost);
    out.pin(record.marks);
    out.pin(record.wait);
  },
  unpack(from) {
    const record = new TraceRecord();
    record.kind = from.shared();
    record.line = from.number();
    record.buffer = from.number();
    record.cpu = from.numberOrNull();
    record.pid = from.numberOrNull();
    record.comm = from.shared();
    record.timeNs = from.numberOrNull();
    record.leafEndNs = from.numberOrNull();
    record.depth = from.number();
    record.fn = from.shared();
    record.impliedFn = from.shared();
    record.caller = from.shared();
    record.callerOffset = from.numberOrNull();
    record.site = from.shared();
    record.siteAddress = from.shared();
    record.durationNs = from.numberOrNull();
    record.args = FIELD_LISTS.unpack(from);
    record.retval = VALUES.unpack(from);
    record.inIrq = from.boolean();
    record.flags = from.shared();
    record.event = EVENTS.unpack(from);
    record.branch = from.pin();
    record.next = from.pin();
    record.lost = from.numberOrNull();
    record.marks = from.pin();
    record.wait = from.pin();
    return record;
  },
};
