import type { Diagnostics } from "../../model/diagnostics.ts";
import type { TraceRecord } from "../../model/record.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { type FieldList, RegisterValue } from "../../model/value.ts";
import { Probes } from "../probes.ts";
import type { Signature } from "../symbols/btf.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import type { CpuStream } from "./cpu-stream.ts";
import { type EventDecoder, eventDecoder } from "./event-decoder.ts";
import { type EventFormat, type EventFormats, type Field, requireField } from "./event-formats.ts";
import { Payload } from "./payload.ts";
import type { Machine } from "./print-format.ts";
import { SavedArguments } from "./saved-arguments.ts";

/** Hard interrupt, softirq and NMI, in `common_flags`. */
const IRQ_FLAGS = 0x08 | 0x10 | 0x40;

/** Where the low and the high half of a field are. A field of four bytes or fewer has no high half. */
interface Word {
  readonly low: number;
  readonly high: number | null;
}

/** One shape for all kinds of event, so that the decoding of a record stays a single fast path. */
interface Plan {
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
  readonly decodeEvent: EventDecoder | null;
}

const NO_SIGNATURE =
  "the file's BTF lacks the functions of modules and those that the compiler has split, so their arguments are not shown";

const KINDS = new Map<string, Plan["kind"]>([
  ["funcgraph_entry", "entry"],
  ["fgraph_retaddr_entry", "entry"],
  ["funcgraph_exit", "exit"],
  ["function", "function"],
]);

/** Turns ring buffer records into the same records that the text parsers give. Every offset comes from the file. */
export class RecordDecoder {
  private readonly formats: EventFormats;
  private readonly tables: KernelTables;
  private readonly machine: Machine;
  private readonly diagnostics: Diagnostics;
  private readonly signatures = new Map<Fn, Signature | null>();
  private readonly littleEndian: boolean;
  private readonly longSize: number;
  private readonly plans: (Plan | null | undefined)[] = [];
  /** The low half of the function's address in the record that was decoded last. */
  private lastAddress = 0;

  constructor(
    formats: EventFormats,
    tables: KernelTables,
    { symbols, diagnostics }: Trace,
    littleEndian: boolean,
    longSize: number,
  ) {
    this.formats = formats;
    this.tables = tables;
    this.diagnostics = diagnostics;
    this.machine = { tables, symbols, probes: new Probes(symbols), longSize };
    this.littleEndian = littleEndian;
    this.longSize = longSize;
  }

  /** False for a record that the file does not describe. */
  decode(stream: CpuStream, record: TraceRecord): boolean {
    const { littleEndian } = this;
    const { view, start, length } = stream;
    if (length < 4) return false;
    const id = view.getUint16(start, littleEndian);
    let plan = this.plans[id];
    if (plan === undefined) plan = this.plans[id] = this.planFor(this.formats.get(id));
    if (plan === null || length < plan.leastLength) return false;

    const pid = view.getInt32(start + plan.pid, littleEndian);
    if (pid !== stream.pid) {
      stream.pid = pid;
      stream.comm = this.tables.comm(pid);
    }
    record.pid = pid < 0 ? null : pid;
    record.comm = stream.comm;
    record.inIrq = (view.getUint8(start + plan.flags) & IRQ_FLAGS) !== 0;
    if (plan.decodeEvent !== null) {
      plan.decodeEvent(this.payloadOf(stream), record);
      return true;
    }

    record.kind = plan.kind;
    this.lastAddress = view.getInt32(start + plan.fn.low, littleEndian);
    record.fn = this.functionAt(view, start, plan.fn);
    if (plan.kind !== "function") record.depth = Math.max(0, view.getInt32(start + plan.depth, littleEndian));
    if (plan.kind === "exit") {
      this.readResult(view, start, plan, record);
      return true;
    }
    if (plan.caller !== null) record.caller = this.functionAt(view, start, plan.caller);
    if (plan.args !== null && plan.args + this.longSize <= length)
      record.args = this.argumentsOf(stream, plan.args, record.fn);
    return true;
  }

  /** Makes a leaf of `entry` if the stream's current record is its exit, as the kernel's text does. */
  foldExit({ view, start, length }: CpuStream, entry: TraceRecord): boolean {
    const { littleEndian } = this;
    const plan = length < 4 ? null : this.plans[view.getUint16(start, littleEndian)];
    if (plan?.kind !== "exit" || length < plan.leastLength) return false;
    if (view.getInt32(start + plan.pid, littleEndian) !== entry.pid) return false;
    if (view.getInt32(start + plan.depth, littleEndian) !== entry.depth) return false;
    if (view.getInt32(start + plan.fn.low, littleEndian) !== this.lastAddress) return false;
    entry.kind = "leaf";
    this.readResult(view, start, plan, entry);
    return true;
  }

  private readResult(view: DataView, start: number, { returnTime, callTime, retval }: Plan, record: TraceRecord): void {
    record.durationNs = this.difference(view, start + returnTime, start + callTime);
    if (retval === null || this.signatureOf(record.fn)?.returnsVoid) return;
    record.retval = new RegisterValue(
      this.high(view, start, retval) >>> 0,
      view.getUint32(start + retval.low, this.littleEndian),
    );
  }

  private high(view: DataView, start: number, { high }: Word): number {
    return high === null ? 0 : view.getInt32(start + high, this.littleEndian);
  }

  private functionAt(view: DataView, start: number, word: Word): Fn | null {
    const high = this.high(view, start, word);
    const low = view.getInt32(start + word.low, this.littleEndian);
    return high === 0 && low === 0 ? null : this.tables.fn(high, low);
  }

  private difference(view: DataView, later: number, earlier: number): number {
    const { littleEndian } = this;
    const low = littleEndian ? 0 : 4;
    const lowPart = view.getUint32(later + low, littleEndian) - view.getUint32(earlier + low, littleEndian);
    const highPart = view.getUint32(later + 4 - low, littleEndian) - view.getUint32(earlier + 4 - low, littleEndian);
    // Most durations fit a small integer, which V8 then need not put in a box.
    return highPart === 0 && lowPart === (lowPart | 0) ? lowPart | 0 : highPart * 2 ** 32 + lowPart;
  }

  /** A copy, as it is read when it is printed, and must not keep its whole chunk of pages until then. */
  private payloadOf({ bytes, start, length }: CpuStream, from = 0): Payload {
    return new Payload(Buffer.from(bytes.subarray(start + from, start + length)), this.littleEndian);
  }

  private argumentsOf(stream: CpuStream, first: number, fn: Fn | null): FieldList | null {
    const signature = this.signatureOf(fn);
    if (signature === null && this.tables.btf() !== null) {
      this.diagnostics.notices.add(NO_SIGNATURE);
      return null;
    }
    return signature?.parameters.length === 0
      ? null
      : new SavedArguments(this.payloadOf(stream, first), this.longSize, signature);
  }

  private signatureOf(fn: Fn | null): Signature | null {
    if (fn === null) return null;
    let signature = this.signatures.get(fn);
    if (signature === undefined) {
      // The file has only the kernel's own types, and a module's function may share its name with one of those.
      signature = fn.module === null ? (this.tables.btf()?.signatureOf(fn.name) ?? null) : null;
      this.signatures.set(fn, signature);
    }
    return signature;
  }

  private planFor(format: EventFormat | null): Plan | null {
    if (format === null) return null;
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
      return this.littleEndian ? { low: offset, high: offset + 4 } : { low: offset + 4, high: offset };
    };
    const optional = (name: string): Word | null => (kind !== "event" && format.fields.has(name) ? word(name) : null);
    return {
      kind,
      flags: field("common_flags", 1).offset,
      pid: field("common_pid", 4).offset,
      fn: kind === "event" ? { low: 0, high: null } : word(kind === "function" ? "ip" : "func"),
      depth: kind === "entry" || kind === "exit" ? word("depth").low : 0,
      caller: optional("parent_ip") ?? optional("retaddr"),
      retval: optional("retval"),
      callTime: kind === "exit" ? field("calltime", 8).offset : 0,
      returnTime: kind === "exit" ? field("rettime", 8).offset : 0,
      args: format.fields.get("args")?.offset ?? null,
      decodeEvent: kind === "event" ? eventDecoder(format, this.machine) : null,
      leastLength,
    };
  }
}
