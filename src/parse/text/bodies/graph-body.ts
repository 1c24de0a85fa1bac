import type { TraceRecord } from "../../../model/record.ts";
import { detach, type Symbols } from "../../../model/symbols.ts";
import { PrintedValue } from "../../../model/value.ts";
import { OWN_COMMENT, readMarks } from "../printed-graph/comments.ts";
import { readReturnAddress } from "./code-places.ts";
import { printedArguments } from "./event-fields.ts";

const NAME = String.raw`(?:[\w.$?]+(?::[\w.:/-]+)?|\(null\))(?: \[[\w-]+\])?`;
const WHOLE_NAME = new RegExp(`^${NAME}$`);
// trace-cmd's suffixes: " (2)" is the depth, " (ret=0x0)" the return value.
const SUFFIXES = String.raw`(?: \((\d+)\))?(?: \(ret=([^\s)]+)\))?$`;
// f(a=1) { /* <-g+0x1c/0x90 */        f(); /* <-g ret=0x1 */        f() /* <-g */ {        f(); (1) /* <-g */
const CALL = new RegExp(
  String.raw`^(${NAME})\(([^|;]*?)\)(?: /\* ([^*]*) \*/)?( ?\{|;)(?: \((\d+)\)(?= /))?(?: +/\* ([^*]*) \*/)?${SUFFIXES}`,
);
// }        } /* f */        } /* f() */        } /* f = -22 */        } /* f ret=-22 */        } /* ret=0x0 */
const CLOSE = new RegExp(
  String.raw`^\}(?: +/\* (?:(?!${OWN_COMMENT})(${NAME})(?:\(\))?(?=[,;]| (?:\*|=|ret=|<-|${OWN_COMMENT})))?([^*]*) \*/)?${SUFFIXES}`,
);
// trace-cmd 3.4 prints this much of an entry that it cannot name.
const NAMELESS_OPEN = /^\) \{$/;
const RETURN_ADDRESS = /<-([^\s;]+(?: \[[\w-]+\])?)/;
const RETURN_VALUE = /(?:^| )(?:= |ret=)([^\s;]+)/;

/** Whether `text` could be a line of function_graph that has no columns at all. Code has arguments without names. */
export function isBareBody(text: string): boolean {
  const args = CALL.exec(text)?.[2];
  return args === undefined ? CLOSE.test(text) : args === "" || /^\w+=/.test(args);
}

export const isName = (text: string): boolean => WHOLE_NAME.test(text);

export function named(symbols: Symbols, name: string): TraceRecord["fn"] {
  if (name === "?" || name === "(null)") return null;
  // trace-cmd leaves the 0x off an address that it cannot name.
  return symbols.fn(/^(?=[a-f]*\d|f{4})[\da-f]{8,16}$/.test(name) ? `0x${name}` : name);
}

export function readCaller(symbols: Symbols, remarks: string, record: TraceRecord): void {
  const caller = RETURN_ADDRESS.exec(remarks)?.[1];
  if (caller !== undefined) readReturnAddress(symbols, caller, record);
}

function readRemarks(symbols: Symbols, remarks: string | undefined, record: TraceRecord): void {
  if (remarks === undefined) return;
  readCaller(symbols, remarks, record);
  const retval = RETURN_VALUE.exec(remarks)?.[1];
  if (retval !== undefined) record.retval = new PrintedValue(detach(retval));
  record.marks = readMarks(remarks);
}

function readSuffixes(depth: string | undefined, retval: string | undefined, record: TraceRecord): void {
  if (depth !== undefined) record.depth = Number(depth);
  if (retval !== undefined) record.retval = new PrintedValue(detach(retval));
}

/** Reads what follows the indentation: an open, a leaf or a close, as the kernel or trace-cmd prints it. */
export function readGraphBody(symbols: Symbols, text: string, record: TraceRecord): boolean {
  const close = CLOSE.exec(text);
  if (close !== null) {
    record.kind = "exit";
    record.fn = close[1] === undefined ? null : named(symbols, close[1]);
    readRemarks(symbols, close[2], record);
    readSuffixes(close[3], close[4], record);
    return true;
  }
  const call = CALL.exec(text);
  if (call === null) {
    record.kind = "entry";
    return NAMELESS_OPEN.test(text);
  }
  record.kind = call[4] === ";" ? "leaf" : "entry";
  record.fn = named(symbols, call[1] ?? "?");
  record.args = printedArguments(call[2]);
  readRemarks(symbols, call[3] ?? call[6], record);
  readSuffixes(call[5] ?? call[7], call[8], record);
  return true;
}
