import { SYSCALL_SITE, type TraceEvent, type TraceRecord } from "../model/record.ts";
import type { Fn, Symbols } from "../model/symbols.ts";

// (vfs_read+0x0/0x340) n=0x10          (ksys_read+0x6d/0xf0 <- vfs_read) arg1=0x10
const PROBE =
  /^\(([^()\s]+(?: \[[\w-]+\])?)(?: <[\da-f]+>)?(?: <- ([^()\s]+(?: \[[\w-]+\])?)(?: <[\da-f]+>)?)?\)(?: +(.*))?$/;
const SYMBOL = /^([^+\s]+)(?:\+0x([\da-f]+)(?:\/0x[\da-f]+)?)?( \[[\w-]+\])?$/;
const ADDRESS = /^(?:0x[\da-f]+|(?=[a-f]*\d)[\da-f]{3,16})$/;
/** An entry probe sits behind the landing pad or the ftrace call site. One further in is only a point. */
const MAX_ENTRY_OFFSET = 16;

/** Stands for the caller of a function that was tail-called by another probed function. */
export const TAIL_CALLER = "[unknown/kretprobe'd]";

/** `f+0x1c/0x90 [mod]` names the function `f [mod]`. */
export function functionAt(symbols: Symbols, location: string): Fn {
  const match = SYMBOL.exec(location);
  return symbols.fn(match === null ? location : `${match[1]}${match[3] ?? ""}`);
}

const asAddress = (location: string): string => `0x${location.replace(/^0x/, "")}`;

/** Recognises the events that are the entry or the return of a call: kprobes, fprobes, uprobes and `syscalls:*`. */
export class ProbeReader {
  private readonly symbols: Symbols;
  private readonly namedByEntry = new Map<string, Fn>();

  constructor(symbols: Symbols) {
    this.symbols = symbols;
  }

  /** Makes `record` carry `event`, as a probe where it is one. */
  read(event: TraceEvent, record: TraceRecord): void {
    record.kind = "event";
    record.event = event;
    if (event.text.startsWith("(")) this.readProbe(event, record);
    else if (event.name.startsWith("sys_e")) this.readSyscall(event, record);
  }

  private readSyscall({ name, fields }: TraceEvent, record: TraceRecord): void {
    const [, end, call] = /^sys_(enter|exit)_(\w+)$/.exec(name) ?? [];
    if (call === undefined) return;
    record.site = SYSCALL_SITE;
    record.fn = this.symbols.fn(`sys_${call}`);
    if (end === "enter") {
      record.kind = "probe-entry";
      const args = [...fields].filter(([field]) => field !== "__syscall_nr");
      record.args = args.map(([field, value]) => `${field}=${value}`).join(", ") || null;
    } else {
      record.kind = "probe-exit";
      record.retval = fields.get("ret") ?? null;
    }
  }

  private readProbe({ name, text }: TraceEvent, record: TraceRecord): void {
    const [, first, second, values] = PROBE.exec(text) ?? [];
    if (first === undefined) return;
    if (second === undefined) {
      const offset = SYMBOL.exec(first)?.[2];
      // trace-cmd's kmem plugin also starts with "(f+0x2c)", but a probe has the size too.
      if (!ADDRESS.test(first) && !first.includes("/")) return;
      if (offset !== undefined && Number.parseInt(offset, 16) > MAX_ENTRY_OFFSET) return;
      record.kind = "probe-entry";
      record.args = values ?? null;
      this.locate(first, name, record);
      return;
    }
    // The kernel prints (caller <- function). trace-cmd and perf print the reverse, in bare hex.
    const reversed = ADDRESS.test(first) && !first.startsWith("0x");
    const [probed, caller] = reversed ? [first, second] : [second, first];
    record.kind = "probe-exit";
    record.retval = values === undefined ? null : (/^\w+=(\S+)$/.exec(values)?.[1] ?? values);
    record.caller = functionAt(this.symbols, ADDRESS.test(caller) ? asAddress(caller) : caller);
    this.locate(probed, name, record);
  }

  private locate(location: string, eventName: string, record: TraceRecord): void {
    if (!ADDRESS.test(location)) {
      record.fn = functionAt(this.symbols, location);
      record.site = record.fn.name;
      return;
    }
    // The text has only an address, so the name that the user or the tool gave the probe is the best there is.
    record.site = this.symbols.word(asAddress(location));
    record.fn = this.namedByEntry.get(record.site) ?? null;
    if (record.fn !== null) return;
    const name = /^[pr]_(.+)_\d+$/.exec(eventName)?.[1] ?? eventName.replace(/__(?:entry|exit|return)$|_ret$/, "");
    record.fn = this.symbols.fn(name);
    if (record.kind === "probe-entry") this.namedByEntry.set(record.site, record.fn);
  }
}
