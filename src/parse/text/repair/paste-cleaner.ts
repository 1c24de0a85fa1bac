import { stripVTControlCharacters } from "node:util";
import { TraceError } from "../../../base/errors.ts";
import { LoggerPrefix } from "./logger-prefix.ts";

const CLOCK = String.raw`\d\d:\d\d:\d\d(?:[.,]\d+)?`;

/**
 * What a mail or the kernel's log puts before each line, in the order in which they nest. These also stand before formats
 * that have no columns to learn a prefix from, and a journal drops the padding that would show where a task's name begins.
 */
const PREFIX = new RegExp(
  `^${[
    // grep -n, cat -n
    String.raw`(?: {0,6}\d{1,9}(?::(?!\d\d:)|\t))?`,
    // > > quoted
    "(?: {0,3}>(?: ?>)* ?)?",
    // | quoted, which must not be taken for the bar of an empty duration
    String.raw`(?:\|(?= +(?:#|\d+\) |[\d.]+ \| |(?:[+!#*@$] +)?[\d.]+ us +\||\||\S.*-\d+ +\[\d+\] )| -{42}))?`,
    // Dec 25 10:00:00 host kernel:          2026-12-25T10:00:00+0000 host kernel:          [ 12.3] host run.sh[812]:
    String.raw`(?:(?:[^|]{0,20}?${CLOCK}[^|]{0,16}?| {0,8}\[ *\d+\.\d+\]|\d+\.\d+)(?: \S{1,64})? (?:kernel|unknown|[\w@.-]+\[\d+\]): ?|\w{3} [ \d]\d ${CLOCK} [\w.()-]{1,64} [\w@.-]+: ?)?`,
    // The level of dmesg -r
    String.raw`(?: {0,8}<\d{1,3}> ?(?=\[))?`,
    // [   12.345678], dmesg -T, dmesg -H, a terminal program's own stamp; then the printk caller, [  T123]
    String.raw`(?:[ \t]{0,8}\[(?: *\+?\d+\.\d+(?: < *\d+\.\d+>)?|[\w -]{0,12}${CLOCK}(?: \d{4})?|\w{3} ?\d+ \d\d:\d\d)\](?: ?\[ *[TC]\d+\])? ?){0,2}`,
  ].join("")}`,
);

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes and the NULs of a serial line are the point
const UNUSUAL = /[\x00\x1b\u00a0\u200b\u202f\ufeff]/;

// A patch's +, and then a comment's * or //. Without a CPU column, a duration's mark starts a line too: "+ 12.480 us".
const SOURCE_PREFIX = /^(?:\+(?! \d+(?:\.\d+)? us\b))?(?:[ \t]{0,8}(?:\*(?! \d+(?:\.\d+)? us\b)|\/\/)(?=[ \t]|$))?/;
// A header starts with # as well, so here the rest must be a record beyond doubt.
const SHELL_COMMENT = /^#(?=[ \t]+(?:\d+\) .*\||[\d.]+ \| +\d+\) |\S.*-\d+ +\[\d+\] .*\d\.\d{6}: ))/;

const REMOVED_RECORD = /^- {0,8}(?:\d+\.\d{6} \| +)?\d+\) [^|]*\|/;

const ENTITY = /&(?:(lt|gt|amp|quot|apos|nbsp)|#(\d{2,3})|#x([\da-f]{2}));/gi;
const ENTITIES: Readonly<Record<string, string>> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'", nbsp: " " };
const TAGS = /^(?:<(?:pre|code)\b[^<>]{0,200}>)+|(?:<br ?\/?>|<\/(?:pre|code)>){1,4}$/gi;

/** From here on a line is what a traced program wrote, and nothing in it is a paste's doing. */
const MESSAGE = /tracing_mark_write: |\|\s+\/\* /;
// gate_wait();   anything at all
const NOTE_AFTER_CALL =
  /^([^{};]*\|\s+(?:\}|[^|{};]*\)(?: \/\* [^*]* \*\/)?(?: \{|;))(?: +\/\* [^*]* \*\/| \((?:\d+|ret=\S+)\))*)\s+(?!\/\*|\(ret=|\(\d+\))[^|\s][^|]*$/;
// ret=0   <---- here. trace-cmd's own "f <-- caller" has one space, and the kernel's <========== stands alone.
const ARROW_NOTE = /(?<=\S)(?:\s{2,}(?:<-{1,2}\s|<=\s|<<|\/\/\s)|\s+(?:<-{3}|<==(?!=*\s*\|?$)|\u2190)).*$/;
const MAX_NOTED_LENGTH = 1000;

// perf's own tabs: before a frame of a stack, and before the indented name of a branch.
const PERF_TAB = /^\t *[\da-f]+ \S.* \(.*\)$|^\t *[\da-f]{8,16} \S|: +(?:[a-z ]+ )?\([^()]*\) *\t/;
const ZEROED = "\0".repeat(64);

/**
 * What a mail or the kernel's log has put before `line`, and would be taken off any line that differs from it only in
 * digits. A bar is left out, as only the rest of the line can tell whether that quotes.
 */
export function fixedPrefixOf(line: string): string {
  const prefix = PREFIX.exec(line)?.[0] ?? "";
  return /^[\t -{]*$/.test(prefix) ? prefix : "";
}

/** Takes off what a line picks up on its way through a log, a terminal, a mail, a patch or a web page. */
export class PasteCleaner {
  private isHtml = false;
  private readonly loggerPrefix: LoggerPrefix;

  /** `onZeros` is called for a stretch of NULs, which is what a crash leaves of a file's last blocks. */
  constructor(
    private readonly onZeros: () => void,
    hasRecords: () => boolean,
  ) {
    this.loggerPrefix = new LoggerPrefix(hasRecords);
  }

  clean(raw: string): string {
    if (REMOVED_RECORD.test(raw))
      throw new TraceError("is a diff of two traces; give both to `fgraph diff`, or keep one side");
    const line = this.unwrap(raw);
    const messageAt = line.search(MESSAGE);
    if (messageAt < 0) return withoutNote(expandTabs(line));
    const end = line.indexOf(line[messageAt] === "|" ? "/*" : ":", messageAt);
    return expandTabs(line.slice(0, end)) + line.slice(end);
  }

  /** Takes off what any text can pick up: colours, HTML, and what stands before the line. */
  unwrap(raw: string): string {
    let line = raw;
    if (UNUSUAL.test(line)) {
      if (line.includes(ZEROED)) this.onZeros();
      line = stripVTControlCharacters(line)
        .replace(/[\0\u200b\ufeff]/g, "")
        .replace(/[\u00a0\u202f]/g, " ");
    }
    if (line.startsWith("<") || line.endsWith(">")) line = line.replace(TAGS, "");
    if (line.includes("&")) line = this.withoutEntities(line);
    return this.loggerPrefix.strip(line.replace(PREFIX, "").replace(SOURCE_PREFIX, "").replace(SHELL_COMMENT, ""));
  }

  private withoutEntities(line: string): string {
    const [first, messageAt] = [line.search(ENTITY), line.search(MESSAGE)];
    this.isHtml ||= first >= 0 && (messageAt < 0 || first < messageAt) && !line.slice(0, first).includes('"');
    if (!this.isHtml) return line;
    return line.replace(ENTITY, (_, name?: string, decimal?: string, hex?: string) => {
      const code = decimal === undefined ? Number.parseInt(hex ?? "", 16) : Number(decimal);
      return ENTITIES[name?.toLowerCase() ?? ""] ?? (code < 0x20 || code === 0xa0 ? " " : String.fromCharCode(code));
    });
  }
}

function withoutNote(line: string): string {
  if (line.length > MAX_NOTED_LENGTH || (line.startsWith("#") && !/ us +\|/.test(line))) return line;
  if (line.includes("|")) return NOTE_AFTER_CALL.exec(line)?.[1] ?? line;
  const note = ARROW_NOTE.exec(line);
  // The quotes are those of a string that a system call was given.
  return note === null || line.lastIndexOf('"') > note.index || !/\d: /.test(line.slice(0, note.index))
    ? line
    : line.slice(0, note.index);
}

/** Undoes an editor's turning of spaces into tabs. */
export function expandTabs(line: string): string {
  if (!line.includes("\t") || PERF_TAB.test(line)) return line;
  return line.split("\t").reduce((left, right) => left + " ".repeat(8 - (left.length % 8)) + right);
}
