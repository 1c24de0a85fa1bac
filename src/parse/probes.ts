import type { TraceEvent } from "../model/event.ts";
import { SYSCALL_SITE, type TraceRecord } from "../model/record.ts";
import type { Fn, Symbols } from "../model/symbols.ts";
import { type FieldList, JoinedFields, type Value } from "../model/value.ts";

/** An entry probe sits behind the landing pad or the ftrace call site. One further in is only a point. */
const MAX_ENTRY_OFFSET = 16;

/** A place in code: in a function that has a name, or only an address. */
export type CodePlace = { readonly fn: Fn; readonly offset: number | null } | { readonly address: bigint };

/** Makes entries and returns of the events that are such: kprobes, fprobes, uprobes and `syscalls:*`. */
export class Probes {
  private readonly namedByEntry = new Map<bigint, Fn>();

  constructor(private readonly symbols: Symbols) {}

  /** Makes `record` carry `event`, as the entry or the exit of a system call where it is one. */
  event(event: TraceEvent, record: TraceRecord): void {
    record.kind = "event";
    record.event = event;
    if (!event.name.startsWith("sys_e")) return;
    const [, end, call] = /^sys_(enter|exit)_(\w+)$/.exec(event.name) ?? [];
    if (call === undefined) return;
    record.site = SYSCALL_SITE;
    record.fn = this.symbols.fn(`sys_${call}`);
    if (end === "enter") {
      record.kind = "probe-entry";
      const args = new Map([...event.fields].filter(([field]) => field !== "__syscall_nr"));
      record.args = args.size === 0 ? null : new JoinedFields(args, ", ");
    } else {
      record.kind = "probe-exit";
      record.retval = event.fields.get("ret") ?? null;
    }
  }

  /** Makes an entry of `record`, which carries the event of a probe at `probed` already. */
  entry(probed: CodePlace, args: FieldList | null, record: TraceRecord): void {
    if ("offset" in probed && (probed.offset ?? 0) > MAX_ENTRY_OFFSET) return;
    record.kind = "probe-entry";
    record.args = args;
    this.locate(probed, record);
  }

  exit(probed: CodePlace, caller: CodePlace, retval: Value | null, record: TraceRecord): void {
    record.kind = "probe-exit";
    record.retval = retval;
    record.caller = "fn" in caller ? caller.fn : this.symbols.fn(`0x${caller.address.toString(16)}`);
    record.callerOffset = "fn" in caller ? caller.offset : null;
    this.locate(probed, record);
  }

  private locate(probed: CodePlace, record: TraceRecord): void {
    if ("fn" in probed) {
      record.fn = probed.fn;
      record.site = probed.fn.name;
      return;
    }
    // There is only an address, so the name that the user or the tool gave the probe is the best there is.
    record.siteAddress = probed.address;
    record.site = this.symbols.word(`0x${probed.address.toString(16)}`);
    record.fn = this.namedByEntry.get(probed.address) ?? null;
    if (record.fn !== null) return;
    const eventName = record.event?.name ?? "";
    const name = /^[pr]_(.+)_\d+$/.exec(eventName)?.[1] ?? eventName.replace(/__(?:entry|exit|return)$|_ret$/, "");
    record.fn = this.symbols.fn(name);
    if (record.kind === "probe-entry") this.namedByEntry.set(probed.address, record.fn);
  }
}

/** A return probe with several fields shows them all, and is judged by the one that is named like a result. */
export function resultOf(values: FieldList): Value | null {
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
