import type { TraceRecord } from "../../../model/record.ts";
import type { Fn, Symbols } from "../../../model/symbols.ts";
import { RegisterValue } from "../../../model/value.ts";
import { DURATION_COLUMN, depthAfterColumn, microsToNs } from "../columns/cells.ts";
import { functionAt } from "./code-places.ts";
import { printedArguments, splitFields } from "./event-fields.ts";
import { named, readGraphBody } from "./graph-body.ts";

const DURATION = new RegExp(`^${DURATION_COLUMN}( *)`);
// vfs_write(count=0x2) <-- ksys_write          with -R, ip=vfs_write parent_ip=ksys_write args=ARRAY[]
const RAW_ADDRESS = String.raw`(?: \(0x[\da-f]+\))?`;
const FUNCTION = new RegExp(
  String.raw`^(?:ip=)?([\w.$]+)(?:\((.*)\))?${RAW_ADDRESS}(?:(?: <-- | parent_ip=)(\S+)${RAW_ADDRESS})?(?: args=.*)?$`,
);
/** trace-cmd pads the event's name to 20 columns, so this many spaces follow "function:" at the outermost level. */
const FUNCTION_PADDING = 13;

const hex = (digits: string | undefined): bigint | null =>
  digits !== undefined && /^(?:0x)?[\da-f]{1,16}$/.test(digits) ? BigInt(`0x${digits.replace("0x", "")}`) : null;

const decimal = (digits: string | undefined): bigint | null =>
  digits !== undefined && /^\d{1,20}$/.test(digits) ? BigInt(digits) : null;

/** Reads the function events of `trace-cmd report`, which prints them in ways of its own. */
export class TraceCmdBodyReader {
  private readonly indentedOnCpu = new Map<number | null, Map<number, Fn>>();

  constructor(private readonly symbols: Symbols) {}

  /** `+ 12.480 us  |  }`, or with -R `func=vfs_read depth=0 calltime=0x1ecd0422c ...`. */
  readGraph(isExit: boolean, text: string, record: TraceRecord): boolean {
    const match = DURATION.exec(text);
    if (match === null) return this.readRawGraph(isExit, text, record);
    if (match[1] !== undefined) record.durationNs = microsToNs(match[1], match[2]);
    record.depth = depthAfterColumn(match[3]?.length ?? 0);
    return readGraphBody(this.symbols, text.slice(match[0].length), record) && isExit === (record.kind === "exit");
  }

  /** Reads a record of the function tracer. `text` still has its leading spaces, which give its level. */
  readFunction(text: string, record: TraceRecord): boolean {
    const [, name, args, caller] = FUNCTION.exec(text.trim()) ?? [];
    if (name === undefined) return false;
    record.kind = "function";
    record.fn = this.symbols.fn(name);
    record.args = printedArguments(args);
    if (caller !== undefined) {
      record.caller = functionAt(this.symbols, caller);
      return true;
    }
    // The plugin drops the caller's name. But it remembers the CPU's last function at each level, also at the levels
    // that have been left, and indents one level beyond the one that has the caller's name.
    const level = Math.max(0, Math.floor((text.search(/\S/) - FUNCTION_PADDING) / 3));
    const lastAtLevel = this.indentedOnCpu.get(record.cpu) ?? new Map<number, Fn>();
    record.caller = lastAtLevel.get(level - 1) ?? null;
    this.indentedOnCpu.set(record.cpu, lastAtLevel.set(level, record.fn));
    return true;
  }

  private readRawGraph(isExit: boolean, text: string, record: TraceRecord): boolean {
    const fields = splitFields(text, (_, value) => value);
    // By the library's version: 0xffffffff81234560, vfs_read, or vfs_read (0xffffffff81234560).
    const name = /^[\w.$]+/.exec(fields.get("func") ?? "")?.[0];
    const depth = /^(?:-?\d+|0x[\da-f]+)$/.test(fields.get("depth") ?? "") ? Number(fields.get("depth")) : null;
    if (name === undefined || depth === null) return false;
    record.kind = isExit ? "exit" : "entry";
    record.fn = named(this.symbols, name);
    record.depth = Math.max(0, depth);
    if (!isExit) return true;
    // Perfetto sorts the fields by name, and prints decimals. trace-cmd begins with func, and may leave out the 0x.
    const time = /^\s*calltime=\d+ /.test(text) ? decimal : hex;
    const start = time(fields.get("calltime"));
    const end = time(fields.get("rettime"));
    if (start === null || end === null) return false;
    record.durationNs = Number(end - start);
    const retval = hex(fields.get("retval"));
    if (retval !== null) record.retval = new RegisterValue(Number(retval >> 32n), Number(retval & 0xffffffffn));
    return true;
  }
}
