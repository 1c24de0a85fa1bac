import { stripVTControlCharacters } from "node:util";

const CLOCK = String.raw`\d\d:\d\d:\d\d(?:[.,]\d+)?`;

/** What a mail or a log puts before each line, in the order in which they nest. */
const PREFIX = new RegExp(
  `^${[
    // > > quoted
    "(?: {0,3}>(?: ?>)* ?)?",
    // Dec 25 10:00:00 host kernel:          2026-12-25T10:00:00+0000 host kernel:          [ 12.3] host kernel:
    String.raw`(?:(?:[^|]{0,20}?${CLOCK}[^|]{0,16}?| {0,8}\[ *\d+\.\d+\]|\d+\.\d+)(?: \S{1,64})? (?:kernel|unknown): ?)?`,
    // dmesg -r, dmesg -x, /dev/kmsg
    String.raw`(?: {0,8}<\d{1,3}> ?(?=\[)|kern {0,2}:\w+ {0,3}: |\d+,\d+,\d+,[-c+][^;]{0,40};)?`,
    // [   12.345678], dmesg -T, dmesg -H, a terminal program's own stamp; then the printk caller, [  T123]
    String.raw`(?:[ \t]{0,8}\[(?: *\+?\d+\.\d+(?: < *\d+\.\d+>)?|[\w -]{0,12}${CLOCK}(?: \d{4})?|\w{3} ?\d+ \d\d:\d\d)\](?: ?\[ *[TC]\d+\])? ?){0,2}`,
    // dmesg --time-format iso
    String.raw`(?:\d{4}-\d\d-\d\dT${CLOCK}\S{0,6} )?`,
  ].join("")}`,
);

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes and the NULs of a serial line are the point
const UNUSUAL = /[\x00\x1b\u00a0\u200b\u202f\ufeff]/;

/** Takes off what a trace picks up on its way through a log, a terminal, a mail or a web page. */
export function unwrap(raw: string): string {
  let line = raw;
  if (UNUSUAL.test(line)) {
    line = stripVTControlCharacters(line)
      .replace(/[\0\u200b\ufeff]/g, "")
      .replace(/[\u00a0\u202f]/g, " ");
  }
  return line.replace(PREFIX, "");
}

/** Undoes an editor's turning of spaces into tabs. */
export function expandTabs(line: string): string {
  if (!line.includes("\t")) return line;
  return line.split("\t").reduce((left, right) => left + " ".repeat(8 - (left.length % 8)) + right);
}
