import { spellHex } from "../../kernel/errno.ts";
import type { TraceEvent } from "../../model/record.ts";
import { TAIL_CALLER } from "../probes.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import { spellLikeKernel, stackEvent, TextEvent } from "../text/event-fields.ts";
import { type EventFormat, type Field, requireField } from "./event-formats.ts";
import type { Halves, Payload } from "./payload.ts";
import { formatPrintk } from "./printk.ts";

export type EventDecoder = (payload: Payload) => TraceEvent;

interface Machine {
  readonly tables: KernelTables;
  readonly longSize: number;
}

const RETURN_TRAMPOLINE = /^(?:arch_rethook|_*kretprobe)_trampoline/;

/** Makes the decoder for one kind of event that is not a function record. */
export function eventDecoder(format: EventFormat, machine: Machine): EventDecoder {
  const { name, fields } = format;
  if (name === "print" || name === "bputs" || name === "bprint") return messageDecoder(format, machine);
  if (name === "kernel_stack" || name === "user_stack") return stackDecoder(format, machine);
  const spellers = [...fields.values()]
    .filter((field) => !/^(?:common_|__probe_|__syscall_nr$)/.test(field.name))
    .map((field) => [field.name, speller(field, format, machine)] as const);
  const prefix = probePrefix(format, machine);
  return (payload) => {
    const values = spellLikeKernel(name, new Map(spellers.map(([field, spell]) => [field, spell(payload)])));
    const text = [...prefix(payload), ...[...values].map(([field, value]) => `${field}=${value}`)].join(" ");
    return { name, text, fields: values, stack: null };
  };
}

const halvesOf = (payload: Payload, { offset, size }: Field): Halves => payload.halves(offset, size);

function messageDecoder(format: EventFormat, { tables, longSize }: Machine): EventDecoder {
  const ip = requireField(format, "ip");
  const constant = format.name === "print" ? null : requireField(format, format.name === "bputs" ? "str" : "fmt");
  const data = format.fields.get("buf")?.offset ?? 0;
  return (payload) => {
    let text = constant === null ? payload.string(data) : tables.string(...halvesOf(payload, constant));
    if (text !== null && format.name === "bprint") text = formatPrintk(text, payload, data, longSize, tables);
    return new TextEvent(tables.fn(...halvesOf(payload, ip)).name, text?.replace(/\n$/, "") ?? "(text not recorded)");
  };
}

function stackDecoder({ fields }: EventFormat, { tables, longSize }: Machine): EventDecoder {
  const [first, depth] = [fields.get("caller")?.offset ?? Number.POSITIVE_INFINITY, fields.get("size")];
  return (payload) => {
    const frames: string[] = [];
    const count = depth === undefined ? 0 : halvesOf(payload, depth)[1];
    // The declared length is only a minimum.
    for (let at = first; at + longSize <= payload.bytes.length && frames.length !== (count || -1); at += longSize) {
      const [high, low] = payload.halves(at, longSize);
      if ((low === 0xffffffff && (high === low || longSize === 4)) || (high === 0 && low === 0)) break;
      frames.push(tables.fn(high, low).label);
    }
    return stackEvent(frames);
  };
}

/** Spells where a probe fired as the kernel's text does, so that one reader of probes serves both. */
function probePrefix({ fields }: EventFormat, { tables }: Machine): (payload: Payload) => string[] {
  const [ip, fn, returnIp] = ["__probe_ip", "__probe_func", "__probe_ret_ip"].map((name) => fields.get(name));
  if (ip !== undefined) return (payload) => [`(${tables.place(...halvesOf(payload, ip))})`];
  if (fn === undefined || returnIp === undefined) return () => [];
  return (payload) => {
    const caller = tables.place(...halvesOf(payload, returnIp));
    return [
      `(${RETURN_TRAMPOLINE.test(caller) ? TAIL_CALLER : caller} <- ${tables.fn(...halvesOf(payload, fn)).label})`,
    ];
  };
}

/** The conversion that the event's print format has for a field: `pS` in `call_site=%pS`. */
function conversionOf(field: Field, { printFormat }: EventFormat): string {
  return new RegExp(`\\b${field.name}[=: ] ?(?:0x)?%[#\\d.]*[hlLz]*(p[sSfF]?|[a-z])`).exec(printFormat)?.[1] ?? "";
}

function speller(field: Field, format: EventFormat, { tables, longSize }: Machine): (payload: Payload) => string {
  const { offset, size, type } = field;
  const isText = /\bchar\b/.test(type) && !/unsigned/.test(type);
  const conversion = conversionOf(field, format);
  if (/^__(?:data|rel)_loc/.test(type)) {
    return (payload) => {
      const word = payload.halves(offset, 4)[1];
      const start = (word & 0xffff) + (type.startsWith("__rel") ? offset + 4 : 0);
      if (!isText) return payload.bytes.toString("hex", start, start + (word >>> 16));
      const text = payload.string(start, word >>> 16);
      return format.printFormat.includes(`${field.name}=\\"`) ? `"${text}"` : text;
    };
  }
  if (field.isArray || size === 0 || size > 8) {
    if (isText) return (payload) => payload.string(offset, size || undefined);
    const itemSize = field.length !== null && [1, 2, 4, 8].includes(size / field.length) ? size / field.length : 1;
    return (payload) => {
      const items: string[] = [];
      const end = Math.min(payload.bytes.length, size === 0 ? Number.POSITIVE_INFINITY : offset + size);
      for (let at = offset; at + itemSize <= end; at += itemSize)
        items.push(spellHex(...payload.halves(at, itemSize)).slice(2));
      return items.join(", ");
    };
  }
  if (conversion === "pS" || conversion === "pF") return (payload) => tables.place(...halvesOf(payload, field));
  if (conversion === "ps" || conversion === "pf") return (payload) => tables.fn(...halvesOf(payload, field)).label;
  if (conversion === "s" && isText && size === longSize) {
    return (payload) => tables.string(...halvesOf(payload, field)) ?? spellHex(...halvesOf(payload, field));
  }
  if (/^sys_(?:enter|exit)_/.test(format.name)) {
    const isArgument = format.name.startsWith("sys_enter");
    return (payload) => spellHex(...halvesOf(payload, field)).replace(/^0x(?=\d$)/, isArgument ? "" : "0x");
  }
  if (conversion === "p" || conversion === "x" || type.includes("*") || /flags$/.test(field.name)) {
    return (payload) => spellHex(...halvesOf(payload, field));
  }
  return (payload) => payload.decimal(offset, size, field.signed);
}
