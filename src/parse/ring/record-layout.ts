import { MAX_REGISTERS } from "../../model/saved-arguments.ts";
import { type EventFormat, type Field, requireField } from "./event-formats.ts";

/** Hard interrupt, softirq and NMI, in `common_flags`. */
export const IRQ_FLAGS = 0x08 | 0x10 | 0x40;

/** Where the low and the high half of a field are. A field of four bytes or fewer has no high half. */
export interface Word {
  readonly low: number;
  readonly high: number | null;
}

/** Where a record has its fields. There is one shape for all kinds of event, so that V8 has one way to read them. */
export interface RecordLayout {
  readonly kind: "entry" | "exit" | "function" | "event";
  readonly leastLength: number;
  readonly flags: number;
  readonly pid: number;
  readonly fn: Word;
  readonly depth: number;
  readonly caller: Word | null;
  readonly retval: Word | null;
  readonly callTime: number;
  readonly returnTime: number;
  /** Where the saved argument registers begin, in records that are long enough to have them. */
  readonly args: number | null;
}

/** What the layouts of a file have in common. */
export interface RecordStyle {
  readonly littleEndian: boolean;
  /** The size of the kernel's long. */
  readonly longSize: number;
  /** Without this, arguments and return values are left out. */
  readonly needsValues: boolean;
}

const KINDS = new Map<string, RecordLayout["kind"]>([
  ["funcgraph_entry", "entry"],
  ["fgraph_retaddr_entry", "entry"],
  ["funcgraph_exit", "exit"],
  ["function", "function"],
]);

export const highHalf = (view: DataView, start: number, { high }: Word, littleEndian: boolean): number =>
  high === null ? 0 : view.getInt32(start + high, littleEndian);

/** Finds where the records of one event have their fields. Every offset comes from the file. */
export function layoutOf(format: EventFormat, { littleEndian, needsValues }: RecordStyle): RecordLayout {
  const kind = KINDS.get(format.name) ?? "event";
  let leastLength = 0;
  const field = (name: string, leastSize: number): Field => {
    const found = requireField(format, name);
    leastLength = Math.max(leastLength, found.offset + Math.max(found.size, leastSize));
    return found;
  };
  const word = (name: string): Word => {
    const { offset, size } = field(name, 4);
    if (size < 8) return { low: offset, high: null };
    return littleEndian ? { low: offset, high: offset + 4 } : { low: offset + 4, high: offset };
  };
  const optional = (name: string): Word | null => (kind !== "event" && format.fields.has(name) ? word(name) : null);
  return {
    kind,
    flags: field("common_flags", 1).offset,
    pid: field("common_pid", 4).offset,
    fn: kind === "event" ? { low: 0, high: null } : word(kind === "function" ? "ip" : "func"),
    depth: kind === "entry" || kind === "exit" ? word("depth").low : 0,
    caller: optional("parent_ip") ?? optional("retaddr"),
    retval: needsValues ? optional("retval") : null,
    callTime: kind === "exit" ? field("calltime", 8).offset : 0,
    returnTime: kind === "exit" ? field("rettime", 8).offset : 0,
    args: (needsValues && format.fields.get("args")?.offset) || null,
    leastLength,
  };
}

/** Puts the low and the high half of each register from `from` up to `to` into `halves`, and gives their end there. */
export function copyRegisters(
  view: DataView,
  from: number,
  to: number,
  { longSize, littleEndian }: RecordStyle,
  halves: Int32Array,
  start: number,
): number {
  const low = longSize === 8 && !littleEndian ? 4 : 0;
  const last = Math.min(to, from + MAX_REGISTERS * longSize) - longSize;
  let end = start;
  for (let at = from; at <= last; at += longSize) {
    halves[end++] = view.getInt32(at + low, littleEndian);
    halves[end++] = longSize === 8 ? view.getInt32(at + 4 - low, littleEndian) : 0;
  }
  return end;
}
