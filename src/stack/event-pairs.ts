import { SYSTEM_WIDE_EVENTS } from "../kernel/handoffs.ts";
import type { TraceEvent } from "../model/event.ts";
import { mayBeMarker, tracedTaskIn } from "../model/markers.ts";
import { SYSCALL_SITE, type TraceRecord } from "../model/record.ts";
import type { Fn } from "../model/symbols.ts";
import type { Trace } from "../model/trace.ts";
import { type FieldList, type Fields, numberOf } from "../model/value.ts";
import type { RecordKinds } from "./kind-lookahead.ts";

export type EventPair = readonly [entry: string, exit: string];

interface FrameKind {
  readonly events: EventPair;
  readonly site: string;
  /** The field that tells one such frame from another, for its name. */
  readonly detail?: string;
  readonly isInterrupt?: true;
}

const STANDARD: readonly FrameKind[] = [
  { events: ["irq_handler_entry", "irq_handler_exit"], site: "irq", detail: "name", isInterrupt: true },
  { events: ["softirq_entry", "softirq_exit"], site: "softirq", detail: "action", isInterrupt: true },
  { events: ["timer_expire_entry", "timer_expire_exit"], site: "timer", detail: "function" },
  { events: ["hrtimer_expire_entry", "hrtimer_expire_exit"], site: "hrtimer", detail: "function" },
  { events: ["workqueue_execute_start", "workqueue_execute_end"], site: "workqueue", detail: "function" },
  { events: ["initcall_start", "initcall_finish"], site: "initcall", detail: "func" },
  { events: ["sys_enter", "sys_exit"], site: SYSCALL_SITE },
];

/** Old Android kernels print a marker under `0:`, and some tools under `print:`. */
const MARKERS = new Set(["tracing_mark_write", "0", "print"]);

export const SLICE_SITE = "atrace slice";

/** A second entry at one of these means that the exit of the first was lost. */
export const NON_REENTRANT_SITES: ReadonlySet<string | null> = new Set([SYSCALL_SITE, "softirq", "timer", "workqueue"]);

const NO_FIELDS: Fields = new Map();

function customKind(events: EventPair): FrameKind {
  const [entry, exit] = events.map((name) => name.slice(name.indexOf(":") + 1)) as [string, string];
  const standard = STANDARD.find((kind) => kind.events[0] === entry && kind.events[1] === exit);
  return standard ?? { events: [entry, exit], site: entry.replace(/_(?:entry|enter|start|begin)$/, "") };
}

/** The arguments of a raw system call have no names. */
function registersOf({ fields }: TraceEvent): FieldList | null {
  const registers = fields.get("args");
  return registers === undefined ? null : { fields: NO_FIELDS, text: registers.text };
}

/** Makes frames of the events that mark an entry and an exit. */
export class EventPairs {
  /** The user named the pairs, so they also apply among function calls. */
  readonly areExplicit: boolean;
  private readonly byEvent = new Map<string, FrameKind>();
  private readonly syscalls = new Map<string, Fn>();

  constructor(
    private readonly trace: Trace,
    private readonly kinds: RecordKinds,
    pairs: readonly EventPair[],
    unpaired?: ReadonlySet<string>,
  ) {
    this.areExplicit = pairs.length > 0;
    const standard = STANDARD.filter(({ events: [entry] }) => !unpaired?.has(entry));
    for (const kind of this.areExplicit ? pairs.map(customKind) : standard) {
      for (const name of kind.events) this.byEvent.set(name, kind);
    }
  }

  /** Turns an event of a pair into a probe record. Says whether it was one. */
  convert(record: TraceRecord): boolean {
    const { event } = record;
    if (event !== null && mayBeMarker(event) && tracedTaskIn(event) !== null && !this.areExplicit) {
      // `fgraph record` takes these to explain waits, and leaves the exits of timers out.
      for (const name of SYSTEM_WIDE_EVENTS) this.byEvent.delete(name);
    }
    if (event !== null && MARKERS.has(event.name)) return this.convertSlice(event, record);
    const kind = event === null ? undefined : this.byEvent.get(event.name);
    if (event === null || kind === undefined) return false;
    const { kinds } = this;
    const [entry, exit] = kind.events;
    // A probe that first fires late must not leave the frames before it open.
    kinds.pairsEvents ??= !kinds.hasProbes;
    if (!this.areExplicit && (kinds.hasGraph || kinds.hasFunctions || !kinds.pairsEvents)) return false;
    if (kinds.eventNames.has(entry)) kinds.learnSite(kind.site, true);
    if (kinds.eventNames.has(exit)) kinds.learnSite(kind.site, false);
    const isEntry = event.name === entry;
    record.kind = isEntry ? "probe-entry" : "probe-exit";
    record.site = kind.site;
    record.fn = kind.site === SYSCALL_SITE ? this.syscallOf(event) : this.functionOf(kind, event);
    record.inIrq ||= kind.isInterrupt === true;
    if (!isEntry) record.retval = event.fields.get("ret") ?? null;
    else if (kind.site === SYSCALL_SITE) record.args = registersOf(event);
    else if (kind.detail === undefined) record.args = event.text === "" ? null : event;
    return true;
  }

  /** Android's atrace marks a slice with `B|pid|name`, and ends the thread's innermost one with `E`. */
  private convertSlice({ text }: TraceEvent, record: TraceRecord): boolean {
    const [mark, name] = /^(?:B\|\d+\|\s*(.*)|E(?:\|\d*(?:\|.*)?)?$)/.exec(text.trimEnd()) ?? [];
    if (/^S\|\d+\|/.test(text)) this.trace.diagnostics.notice("asyncSlices");
    if (mark === undefined || this.kinds.hasGraph || this.kinds.hasFunctions) return false;
    for (const isEntry of [true, false]) this.kinds.learnSite(SLICE_SITE, isEntry);
    record.kind = name === undefined ? "probe-exit" : "probe-entry";
    record.site = SLICE_SITE;
    // OpenHarmony adds a level and arguments: H:drawTile|M62|row=1
    record.fn = name ? this.trace.symbols.fn(name.replace(/(?<=.)\|[DICM]\d+(?:\|.*)?$/, "")) : null;
    return true;
  }

  private syscallOf({ fields }: TraceEvent): Fn | null {
    const id = numberOf(fields.get("id"));
    if (id === -1) return null;
    const name = this.trace.machine.syscallName(id);
    let fn = this.syscalls.get(name);
    if (fn === undefined) {
      fn = this.trace.symbols.fn(name.startsWith("syscall_") ? name : `sys_${name}`);
      this.syscalls.set(name, fn);
    }
    return fn;
  }

  private functionOf({ site, detail }: FrameKind, event: TraceEvent): Fn {
    // trace-cmd prints function=tick_nohz_handler/0x0
    const value = detail === undefined ? undefined : event.fields.get(detail)?.text.replace(/[+/]0x.*| \[.*/, "");
    return this.trace.symbols.fn(value === undefined ? site : `${site}:${value}`);
  }
}
