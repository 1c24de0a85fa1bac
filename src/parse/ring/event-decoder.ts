import type { Packer, Unpacker } from "../../base/packer.ts";
import { stackEvent, type TraceEvent } from "../../model/event.ts";
import type { TraceRecord } from "../../model/record.ts";
import { TAIL_CALLER } from "../../model/symbols.ts";
import { type FieldList, type Fields, JoinedFields } from "../../model/value.ts";
import { resultOf } from "../probes.ts";
import { TextEvent } from "../text/bodies/event-fields.ts";
import { type EventFormat, type Field, requireField } from "./event-formats.ts";
import { type FieldsReader, fieldsReader } from "./field-values.ts";
import type { Halves } from "./payload.ts";
import { Payload } from "./payload.ts";
import { compilePrintFormat, type EventContext, type Printer } from "./print-format.ts";
import { formatPrintk } from "./printk.ts";

export type EventDecoder = (payload: Payload, record: TraceRecord) => void;

const RETURN_TRAMPOLINE = /^(?:arch_rethook|_*kretprobe)_trampoline/;

/** Makes the decoder for one kind of event that is not a function record. */
export function eventDecoder(format: EventFormat, context: EventContext): EventDecoder {
  const { name } = format;
  const { probes } = context;
  const plain =
    (read: (payload: Payload) => TraceEvent): EventDecoder =>
    (payload, record) =>
      probes.event(read(payload), record);
  if (name === "print" || name === "bputs" || name === "bprint") return plain(messageDecoder(format, context));
  if (name === "kernel_stack" || name === "user_stack") return plain(stackDecoder(format, context));
  const printed = compilePrintFormat(format, context);
  const reader = fieldsReader(format, printed, context);
  const valuesOf = (payload: Payload): FieldList => new JoinedFields(reader(payload), " ");
  // A system call reads the same from every form of a recording, and so not as its print format has it.
  const print = /^sys_(?:enter|exit)_/.test(name) ? undefined : printed?.print;
  return (
    probeDecoder(format, context, valuesOf) ?? plain((payload) => new RecordedEvent(format, payload, reader, print))
  );
}

/** Most events are either only printed or only paired, so the text and the fields are each made on first use. */
class RecordedEvent implements TraceEvent {
  readonly stack = null;
  private read: Fields | null = null;

  constructor(
    private readonly format: EventFormat,
    private readonly payload: Payload,
    private readonly reader: FieldsReader,
    private readonly print: Printer | undefined,
  ) {}

  get name(): string {
    return this.format.name;
  }

  get fields(): Fields {
    this.read ??= this.reader(this.payload);
    return this.read;
  }

  get text(): string {
    return this.print?.(this.payload).trim() ?? new JoinedFields(this.fields, " ").text;
  }

  pack(out: Packer): void {
    out.shared(this.format);
    out.bytes(this.payload.bytes);
    out.boolean(this.payload.littleEndian);
    out.shared(this.reader);
    out.shared(this.print);
  }

  unpack(from: Unpacker): RecordedEvent {
    return new RecordedEvent(from.shared(), new Payload(from.bytes(), from.boolean()), from.shared(), from.shared());
  }
}

function probeEvent(name: string, values: FieldList, place: () => string): TraceEvent {
  return {
    name,
    fields: values.fields,
    stack: null,
    get text() {
      return `(${place()}) ${values.text}`.trimEnd();
    },
  };
}

const fieldHalves = (payload: Payload, { offset, size }: Field): Halves => payload.halves(offset, size);

function messageDecoder(format: EventFormat, { tables, longSize }: EventContext): (payload: Payload) => TraceEvent {
  const ip = requireField(format, "ip");
  const constant = format.name === "print" ? null : requireField(format, format.name === "bputs" ? "str" : "fmt");
  const data = format.fields.get("buf")?.offset ?? 0;
  return (payload) => {
    let text = constant === null ? payload.string(data) : tables.string(...fieldHalves(payload, constant));
    if (text !== null && format.name === "bprint") text = formatPrintk(text, payload, data, longSize, tables);
    return new TextEvent(
      tables.fn(...fieldHalves(payload, ip)).name,
      text?.replace(/\n$/, "") ?? "(text not recorded)",
    );
  };
}

function stackDecoder({ fields }: EventFormat, { tables, longSize }: EventContext): (payload: Payload) => TraceEvent {
  const [first, depth] = [fields.get("caller")?.offset ?? Number.POSITIVE_INFINITY, fields.get("size")];
  return (payload) => {
    const frames: string[] = [];
    const count = depth === undefined ? 0 : fieldHalves(payload, depth)[1];
    // The declared length is only a minimum.
    for (let at = first; at + longSize <= payload.bytes.length && frames.length !== (count || -1); at += longSize) {
      const [high, low] = payload.halves(at, longSize);
      if ((low === 0xffffffff && (high === low || longSize === 4)) || (high === 0 && low === 0)) break;
      frames.push(tables.fn(high, low).label);
    }
    return stackEvent(frames);
  };
}

/** A probe is known by the fields that say where it fired. Null for any other event. */
function probeDecoder(
  { name, fields }: EventFormat,
  { tables, symbols, probes }: EventContext,
  valuesOf: (payload: Payload) => FieldList,
): EventDecoder | null {
  const returnIp = fields.get("__probe_ret_ip");
  const probed = fields.get(returnIp === undefined ? "__probe_ip" : "__probe_func");
  if (probed === undefined) return null;
  return (payload, record) => {
    const values = valuesOf(payload);
    const at = fieldHalves(payload, probed);
    if (returnIp === undefined) {
      probes.event(
        probeEvent(name, values, () => tables.place(...at)),
        record,
      );
      probes.entry(tables.codePlace(...at), values.fields.size > 0 ? values : null, record);
      return;
    }
    const from = fieldHalves(payload, returnIp);
    const isTailCall = RETURN_TRAMPOLINE.test(tables.fn(...from).name);
    const place = (): string => `${isTailCall ? TAIL_CALLER : tables.place(...from)} <- ${tables.fn(...at).label}`;
    probes.event(probeEvent(name, values, place), record);
    const caller = isTailCall ? { fn: symbols.fn(TAIL_CALLER), offset: null } : tables.codePlace(...from);
    probes.exit(tables.codePlace(...at), caller, resultOf(values), record);
  };
}
