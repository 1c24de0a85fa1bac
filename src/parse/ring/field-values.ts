import { type Fields, inHex, NumberValue, PrintedValue, stringValue, type Value } from "../../model/value.ts";
import { addKernelNames, formatDevice, formatSyscallNumber } from "../kernel-names.ts";
import { type EventFormat, type Field, isSequence, itemSizeOf } from "./event-formats.ts";
import { halvesOf, Payload } from "./payload.ts";
import type { EventContext, Printer, PrintFormat } from "./print-format.ts";
import { asString, hexBytes } from "./print-helpers.ts";

type ValueReader = (payload: Payload) => Value;

export type FieldsReader = (payload: Payload) => Fields;

/** Makes the reader of an event's fields. Each has its recorded number, and the text that the event prints. */
export function fieldsReader(format: EventFormat, printed: PrintFormat | null, context: EventContext): FieldsReader {
  const { name, fields } = format;
  const readers = new Map<string, ValueReader>();
  for (const field of fields.values()) {
    if (/^(?:common_|__probe_|__syscall_nr$)/.test(field.name)) continue;
    const print = printed?.labelled.get(field.name);
    if (!name.startsWith("sys_enter_")) readers.set(field.name, valueReader(field, print, format, context));
    else if (!/^__\w+_val$/.test(field.name)) readers.set(field.name, syscallArgumentReader(field, print, format));
  }
  // vec=7 [action=SCHED]
  for (const [label, print] of printed?.labelled ?? []) {
    if (!readers.has(label)) readers.set(label, (payload) => new PrintedValue(print(payload)));
  }
  return (payload) => {
    const values = new Map(Array.from(readers, ([field, read]) => [field, read(payload)]));
    return printed === null ? addKernelNames(name, values) : values;
  };
}

function valueReader(
  field: Field,
  print: Printer | undefined,
  format: EventFormat,
  { tables }: EventContext,
): ValueReader {
  const { name, offset, size, type, signed } = field;
  if (isSequence(field)) {
    const quote = format.printFormat.includes(`${name}=\\"`) ? '"' : "";
    if (/\bchar\b/.test(type) && !/unsigned/.test(type))
      return (payload) => stringValue(quote + asString(payload.sequence(field)) + quote);
    return (payload) => stringValue(print?.(payload) ?? itemsInHex(payload, field));
  }
  if (print !== undefined)
    return (payload) => new NumberValue(payload.integer(offset, size, signed), () => print(payload));
  // workqueue_execute_start and the like print a function without a label.
  if (/^(?:function|call_site)$/.test(name) && /%p[sSfF]/.test(format.printFormat)) {
    tables.loadSymbols();
    return (payload) =>
      new NumberValue(payload.integer(offset, size, false), (address) => tables.fn(...halvesOf(address)).label);
  }
  if (type === "dev_t") return (payload) => new NumberValue(payload.integer(offset, size, false), formatDevice);
  const isHex = type.includes("*") || /flags$/.test(name) || format.name.startsWith("sys_exit_");
  return (payload) => new NumberValue(payload.integer(offset, size, signed && !isHex), isHex ? inHex : String);
}

function itemsInHex(payload: Payload, field: Field): string {
  const items = new Payload(payload.sequence(field), payload.littleEndian);
  const size = itemSizeOf(field);
  const length = Math.floor(items.bytes.length / size);
  return Array.from({ length }, (_, index) => items.integer(index * size, size, false).toString(16)).join(", ");
}

/** The kernel has a printer of its own for system calls, which their print format only approximates. */
function syscallArgumentReader(
  { name, offset, size }: Field,
  print: Printer | undefined,
  format: EventFormat,
): ValueReader {
  const userData = format.fields.get(`__${name}_val`);
  const isBuffer = format.printFormat.includes(`__print_dynamic_array(__${name}_val`);
  // Only openat's flags and mode are more than a number in hex.
  const special = format.printFormat.includes(`${name}: 0x%08lx`) ? undefined : print;
  return (payload) =>
    new NumberValue(payload.integer(offset, size, false), (value) => {
      const number = special?.(payload) ?? formatSyscallNumber(value);
      if (userData === undefined) return number;
      const bytes = payload.sequence(userData);
      if (!isBuffer) return `${number} "${asString(bytes)}"`;
      const text = bytes.toString("latin1");
      return `${number} (${hexBytes(bytes, ":")})${/[ -~]/.test(text) ? ` "${text.replace(/[^ -~]/g, ".")}"` : ""}`;
    });
}
