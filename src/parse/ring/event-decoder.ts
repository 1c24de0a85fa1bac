import { stackEvent, type TraceEvent } from "../../model/event.ts";
import type { TraceRecord } from "../../model/record.ts";
import { type Symbols, TAIL_CALLER } from "../../model/symbols.ts";
import { type FieldList, NumberValue, spellHex, stringValue, type Value } from "../../model/value.ts";
import { JoinedFields } from "../field-list.ts";
import type { Probes } from "../probes.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import { addKernelNames, TextEvent } from "../text/event-fields.ts";
import { type EventFormat, type Field, requireField } from "./event-formats.ts";
import { type Halves, halvesOf, inHex, type Payload } from "./payload.ts";
import { formatPrintk } from "./printk.ts";

export type EventDecoder = (payload: Payload, record: TraceRecord) => void;

/** What decoding needs to know of the machine that was traced. */
export interface Machine {
  readonly tables: KernelTables;
  readonly symbols: Symbols;
  readonly probes: Probes;
  readonly longSize: number;
}

const RETURN_TRAMPOLINE = /^(?:arch_rethook|_*kretprobe)_trampoline/;

/** Makes the decoder for one kind of event that is not a function record. */
export function eventDecoder(format: EventFormat, machine: Machine): EventDecoder {
  const { name, fields } = format;
  const { probes } = machine;
  const plain =
    (read: (payload: Payload) => TraceEvent): EventDecoder =>
    (payload, record) =>
      probes.event(read(payload), record);
  if (name === "print" || name === "bputs" || name === "bprint") return plain(messageDecoder(format, machine));
  if (name === "kernel_stack" || name === "user_stack") return plain(stackDecoder(format, machine));
  const readers = [...fields.values()]
    .filter((field) => !/^(?:common_|__probe_|__syscall_nr$)/.test(field.name))
    .map((field) => [field.name, valueReader(field, format, machine)] as const);
  const valuesOf = (payload: Payload): FieldList =>
    new JoinedFields(addKernelNames(name, new Map(readers.map(([field, read]) => [field, read(payload)]))), " ");
  return probeDecoder(format, machine, valuesOf) ?? plain((payload) => eventOf(name, valuesOf(payload)));
}

function eventOf(name: string, values: FieldList, place?: () => string): TraceEvent {
  return {
    name,
    fields: values.fields,
    stack: null,
    get text() {
      return place === undefined ? values.text : `(${place()}) ${values.text}`.trimEnd();
    },
  };
}

const fieldHalves = (payload: Payload, { offset, size }: Field): Halves => payload.halves(offset, size);

function messageDecoder(format: EventFormat, { tables, longSize }: Machine): (payload: Payload) => TraceEvent {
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

function stackDecoder({ fields }: EventFormat, { tables, longSize }: Machine): (payload: Payload) => TraceEvent {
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
  { tables, symbols, probes }: Machine,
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
        eventOf(name, values, () => tables.place(...at)),
        record,
      );
      probes.entry(tables.codePlace(...at), values.fields.size > 0 ? values : null, record);
      return;
    }
    const from = fieldHalves(payload, returnIp);
    const isTailCall = RETURN_TRAMPOLINE.test(tables.fn(...from).name);
    const place = (): string => `${isTailCall ? TAIL_CALLER : tables.place(...from)} <- ${tables.fn(...at).label}`;
    probes.event(eventOf(name, values, place), record);
    const caller = isTailCall ? { fn: symbols.fn(TAIL_CALLER), offset: null } : tables.codePlace(...from);
    probes.exit(tables.codePlace(...at), caller, resultOf(values), record);
  };
}

/** A return probe with several fields shows them all, and is judged by the one that is named like a result. */
function resultOf(values: FieldList): Value | null {
  const [only = null] = values.fields.values();
  if (values.fields.size <= 1) return only;
  const result = [...values.fields].find(([field]) => /^(?:ret|retval|rval|arg1)$/.test(field))?.[1];
  return {
    integer: result?.integer ?? null,
    errno: result?.errno ?? null,
    get text() {
      return values.text;
    },
  };
}

/** The conversion that the event's print format has for a field: `pS` in `call_site=%pS`. */
function conversionOf(field: Field, { printFormat }: EventFormat): string {
  return new RegExp(`\\b${field.name}[=: ] ?(?:0x)?%[#\\d.]*[hlLz]*(p[sSfF]?|[a-z])`).exec(printFormat)?.[1] ?? "";
}

function valueReader(field: Field, format: EventFormat, machine: Machine): (payload: Payload) => Value {
  const { offset, size, type } = field;
  const isText = /\bchar\b/.test(type) && !/unsigned/.test(type);
  if (/^__(?:data|rel)_loc/.test(type)) {
    return (payload) => {
      const word = payload.halves(offset, 4)[1];
      const start = (word & 0xffff) + (type.startsWith("__rel") ? offset + 4 : 0);
      if (!isText) return stringValue(payload.bytes.toString("hex", start, start + (word >>> 16)));
      const text = payload.string(start, word >>> 16);
      return stringValue(format.printFormat.includes(`${field.name}=\\"`) ? `"${text}"` : text);
    };
  }
  if (field.isArray || size === 0 || size > 8) {
    if (isText) return (payload) => stringValue(payload.string(offset, size || undefined));
    const itemSize = field.length !== null && [1, 2, 4, 8].includes(size / field.length) ? size / field.length : 1;
    return (payload) => {
      const items: string[] = [];
      const end = Math.min(payload.bytes.length, size === 0 ? Number.POSITIVE_INFINITY : offset + size);
      for (let at = offset; at + itemSize <= end; at += itemSize)
        items.push(payload.integer(at, itemSize, false).toString(16));
      return stringValue(items.join(", "));
    };
  }
  const conversion = conversionOf(field, format);
  if (conversion === "s" && isText && size === machine.longSize) {
    return (payload) =>
      stringValue(machine.tables.string(...fieldHalves(payload, field)) ?? spellHex(...fieldHalves(payload, field)));
  }
  const spell = spellerOf(field, conversion, format, machine);
  return (payload) => new NumberValue(payload.integer(offset, size, field.signed && spell === String), spell);
}

function spellerOf(
  field: Field,
  conversion: string,
  { name }: EventFormat,
  { tables }: Machine,
): (value: bigint) => string {
  if (/^p[sSfF]$/.test(conversion)) {
    tables.loadSymbols();
    return /[SF]/.test(conversion)
      ? (value) => tables.place(...halvesOf(value))
      : (value) => tables.fn(...halvesOf(value)).label;
  }
  if (name.startsWith("sys_enter_")) return (value) => (value < 10n ? String(value) : inHex(value));
  const isHex = conversion === "p" || conversion === "x" || field.type.includes("*") || /flags$/.test(field.name);
  return isHex || name.startsWith("sys_exit_") ? inHex : String;
}
