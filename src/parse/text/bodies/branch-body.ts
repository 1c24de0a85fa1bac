import type { Branch, TraceRecord } from "../../../model/record.ts";
import type { Fn, Symbols } from "../../../model/symbols.ts";

const TYPES: Record<string, Branch["type"]> = {
  call: "call",
  return: "return",
  syscall: "trap",
  int: "trap",
  "hw int": "trap",
  async: "trap",
  vmentry: "trap",
  sysret: "trap-return",
  iret: "trap-return",
  vmexit: "trap-return",
  jmp: "jump",
  jcc: "jump",
  "tx abrt": "jump",
};

// [period] [event] flags: "1   branches:uH:   tr strt jmp (x)   "
const FLAGS = new RegExp(
  String.raw`^(?:\d+ +)?(?:branches[\w:]*: +)?(?:tr (strt|end) +)?(?:(${Object.keys(TYPES).join("|")}) +)?(?:\([xDt]+\) +)?`,
);
// ffffffffae200ab3 asm_exc_page_fault+0x3 ([kernel.kallsyms]), perhaps after the name that -F +callindent adds
const PLACE = /(?:^| )([\da-f]{1,16}) (?![\da-f]{6,16} )(\S.*?)(?:\+0x([\da-f]+))?(?: \([^()]*(?:\(deleted\))?\))?$/;
// ([kernel.kallsyms])<tab>        perf_pmu_enable
const INDENTED_NAME = /^\([^()]*\)(\s+)(\S.*)$/;
const MAX_BRANCH_LENGTH = 4096;
const SPACES_PER_LEVEL = 4;
const HEX_NAME_WIDTH = 16;

function readPlace(symbols: Symbols, text: string): { fn: Fn | null; atStart: boolean } | null {
  const [, address, symbol, offset] = PLACE.exec(text.trim()) ?? [];
  if (symbol === undefined) return null;
  if (symbol === "[unknown]") return { fn: address === "0" ? null : symbols.fn(`0x${address}`), atStart: false };
  return { fn: symbols.fn(symbol), atStart: offset === "0" };
}

/** With -F +callindent and no flags: the callee, or the function that returns, or for a jump no name; then the source. */
function readCallIndent(symbols: Symbols, text: string, record: TraceRecord): boolean {
  const [, name, place] = /^(?:(\S+) +)??([\da-f]{4,16} \S+\+0x.*)$/.exec(text) ?? [];
  const source = place === undefined ? null : readPlace(symbols, place);
  if (source === null) return false;
  const named = name === undefined ? null : symbols.fn(name);
  const type = named === null ? "jump" : named === source.fn ? "return" : "call";
  record.caller = source.fn;
  record.fn = type === "call" ? named : null;
  record.branch = { type, toStart: false };
  return true;
}

/** Reads what `perf script` prints for Intel PT and Arm CoreSight, after the timestamp. */
export function readBranchBody(symbols: Symbols, text: string, record: TraceRecord): boolean {
  if (text.length > MAX_BRANCH_LENGTH) return false;
  const [flags = "", edge, word] = FLAGS.exec(text) ?? [];
  const rest = text.slice(flags.length);
  // Nothing is traced between an end and the next start, so the branch that ends a trace leads nowhere.
  const type = edge === "strt" ? "start" : edge === "end" && word !== "return" ? "jump" : TYPES[word ?? ""];
  record.kind = "branch";

  const arrow = rest.indexOf(" => ");
  if (type !== undefined && arrow >= 0) {
    const from = readPlace(symbols, rest.slice(0, arrow));
    const to = readPlace(symbols, rest.slice(arrow + 4));
    if (from === null || to === null) return false;
    record.caller = from.fn;
    record.fn = edge === "end" ? null : to.fn;
    record.branch = { type, toStart: to.atStart && edge !== "end", fromStart: from.atStart };
    return true;
  }

  if (type === undefined && flags.includes("branches") && arrow < 0 && readCallIndent(symbols, rest, record))
    return true;
  const [, space, name] = INDENTED_NAME.exec(rest) ?? [];
  if (space === undefined || name === undefined) return false;
  const isAddress = /^(?=[a-f]*\d)[\da-f]{4,16}$/.test(name);
  const fn = symbols.fn(isAddress ? `0x${name}` : name);
  if (type === undefined) {
    // --call-trace has no returns, so the indentation is all that tells where a call ends.
    const spaces = space.length - (space.lastIndexOf("\t") + 1) - (isAddress ? HEX_NAME_WIDTH - name.length : 0);
    record.kind = "call";
    record.fn = fn;
    record.depth = Math.max(0, Math.floor(spaces / SPACES_PER_LEVEL));
  } else {
    // --call-ret-trace names the target of a call, but the source of a return.
    if (type === "return" || type === "trap-return" || type === "jump") record.caller = fn;
    else record.fn = fn;
    record.branch = { type, toStart: false };
  }
  return true;
}
