import type { Packer, Unpacker } from "../../../base/packer.ts";
import type { TraceEvent } from "../../../model/event.ts";
import { detach } from "../../../model/symbols.ts";
import {
  type FieldList,
  type Fields,
  NumberValue,
  namedValue,
  PrintedValue,
  stringValue,
  type Value,
} from "../../../model/value.ts";
import { addKernelNames, deviceNumber, formatSyscallNumber } from "../../kernel-names.ts";
import { Byte, byteClass } from "../scan/bytes.ts";
import { splitSyscallArguments } from "./syscall-arguments.ts";

// b:9 [120] CPU:001          in 2009, task b:9 [120] success=1 [001]
const WAKEUP = [
  /^task (?<comm>.{0,16}):(?<pid>\d+) \[(?<prio>-?\d+)\] success=\d(?: \[(?<target_cpu>\d+)\])?$/,
  /^(?<comm>.{0,16}):(?<pid>\d+) \[(?<prio>-?\d+)\](?: success=\d)?(?: CPU:(?<target_cpu>\d+))?$/,
];
// a:7 [120] S ==> b:9 [120]          in 2009, task a:7 [120] (S) ==> b:9 [120]
const switchWith = (lead: string, state: string): RegExp =>
  new RegExp(
    String.raw`^${lead}(?<prev_comm>.{0,16}):(?<prev_pid>\d+) \[(?<prev_prio>-?\d+)\] ${state} ==> (?<next_comm>.{0,16}):(?<next_pid>\d+) \[(?<next_prio>-?\d+)\]$`,
  );
// work struct 0xffff8881: function vmstat_update
const WORK = [/^work struct (?<work>[^\s:]+)(?:: function (?<function>\S+))?/];
// 254,16 RM 1024 () 8742 + 2 be,0,4 [dd]          a completion has no bytes, and ends in its error: [0]
const BLOCK =
  /^(?<dev>\d+,\d+) (?<rwbs>\w*) (?:(?:(?<bytes>\d+) )?\((?<cmd>[^()]*)\) )?(?<sector>\d+) (?:\+ (?<nr_sector>\d+))?[^[]*(?:\[(?:(?<error>-?\d+)|(?<comm>.*))\])?$/;
// ext4, jbd2, xfs and others: dev 254,16 ino 12 parent 2 datasync 0
const FILE_SYSTEM = /^dev \d+[,:]\d+,? /;
// osnoise: gauge-irq:57 start 611.204409120 duration 310 ns
const NOISE = /(?:^| )start (?<start>[\d.]+) duration (?<duration>\d+) ns(?: interference (?<interference>\d+))?$/;

/** A pattern whose groups have lost their names, as V8 takes longer to make an object of those than to match. */
interface Layout {
  readonly pattern: RegExp;
  readonly fields: readonly string[];
}

const GROUP_NAME = /(?<=\()\?<(\w+)>/g;

/** Each group of `patterns` must be named after its field. */
const layoutsOf = (patterns: readonly RegExp[]): Layout[] =>
  patterns.map(({ source }) => ({
    pattern: new RegExp(source.replace(GROUP_NAME, "")),
    fields: Array.from(source.matchAll(GROUP_NAME), ([, name]) => name as string),
  }));

const IS_IN_WORD = byteClass(/\w/);
const IS_DIGIT = byteClass(/\d/);
const ARROW = " ==> ";
const RAW_FIELD = /=0x[\da-f]+ \(-?\d+\)(?: |$)/;

/** The layouts of events that some printer writes without `name=value`. */
const EVENT_PATTERNS = new Map<string, readonly RegExp[]>([
  [
    "sched_switch",
    [switchWith("task ", String.raw`\((?<prev_state>\S+)\)`), switchWith("", String.raw`(?<prev_state>\S+)`)],
  ],
  ["sched_wakeup", WAKEUP],
  ["sched_wakeup_new", WAKEUP],
  ["sys_enter", [/^NR (?<id>-?\d+) \((?<args>.*)\)$/]],
  ["sys_exit", [/^NR (?<id>-?\d+) = (?<ret>\S+)$/]],
  [
    "workqueue_queue_work",
    [
      /^work struct=(?<work>\S+) function=(?<function>\S+)(?: \[\S+\])? workqueue=(?<workqueue>\S+) req_cpu=(?<req_cpu>\S+) cpu=(?<cpu>\S+)/,
    ],
  ],
  ["contention_begin", [/^(?<lock_addr>\S+) \(flags=(?<flags>[^()]*)\)$/]],
  ["contention_end", [/^(?<lock_addr>\S+) \(ret=(?<ret>-?\d+)\)$/]],
  ["contended_release", [/^(?<lock_addr>[^\s=]+)$/]],
  ["workqueue_activate_work", WORK],
  ["workqueue_execute_start", WORK],
  ["workqueue_execute_end", WORK],
]);

/** Splits `a=1 comm=Web Content b=2`. Values are unquoted, so each runs up to the next name. */
export function splitFields<Field>(text: string, fieldOf: (name: string, value: string) => Field): Map<string, Field> {
  const fields = new Map<string, Field>();
  let name: string | null = null;
  let start = 0;
  let isInBrackets = false;
  for (let equals = text.indexOf("="); ; equals = text.indexOf("=", equals + 1)) {
    const nameStart = equals < 0 ? text.length : nameBefore(text, equals);
    const end = equals < 0 ? text.length : separatorBefore(text, nameStart);
    if (end < 0) continue;
    // [action=NET_RX]
    const valueEnd = isInBrackets && end > start && text.charCodeAt(end - 1) === Byte.CloseBracket ? end - 1 : end;
    if (name !== null) fields.set(name, fieldOf(name, text.slice(start, valueEnd)));
    if (equals < 0) return fields;
    name = text.slice(nameStart, equals);
    isInBrackets = nameStart > 0 && text.charCodeAt(nameStart - 1) === Byte.OpenBracket;
    start = equals + 1;
  }
}

/** Where the name begins that ends at `end`, or -1. */
function nameBefore(text: string, end: number): number {
  let start = end;
  while (start > 0 && IS_IN_WORD[text.charCodeAt(start - 1)] === 1) start--;
  return start < end && IS_DIGIT[text.charCodeAt(start)] === 0 ? start : -1;
}

/** Where the space, `, `, ` ==> ` or ` [` begins that ends at `end`, or -1. */
function separatorBefore(text: string, end: number): number {
  if (end <= 0) return end;
  const last = text.charCodeAt(end - 1);
  const before = end > 1 ? text.charCodeAt(end - 2) : 0;
  if (last === Byte.OpenBracket) return before === Byte.Space ? end - 2 : -1;
  if (last !== Byte.Space) return -1;
  if (before === Byte.Greater && text.endsWith(ARROW, end)) return end - ARROW.length;
  return before === Byte.Comma ? end - 2 : end - 1;
}

function asValues(fields: Iterable<readonly [string, string | undefined]>): Map<string, Value> {
  const values = new Map<string, Value>();
  for (const [name, text] of fields) if (text !== undefined) values.set(name, printedValue(name, text));
  return values;
}

function groupsAsValues(fields: readonly string[], match: RegExpExecArray): Map<string, Value> {
  const values = new Map<string, Value>();
  for (let group = 1; group < match.length; group++) {
    const name = fields[group - 1] as string;
    const text = match[group];
    if (text !== undefined) values.set(name, printedValue(name, text));
  }
  return values;
}

function printedValue(name: string, text: string): Value {
  // An enum: 2 [METER_WATER]
  if (text.endsWith("]") && /^-?\d{1,10} \[\w+\]$/.test(text)) return namedValue(Number.parseInt(text, 10), text);
  if (name !== "dev") return new PrintedValue(text);
  const [, major, minor] = /^(\d{1,4})[,:](\d{1,7})$/.exec(text) ?? [];
  return major === undefined || minor === undefined
    ? new PrintedValue(text)
    : new NumberValue(deviceNumber(major, minor), () => text);
}

/** The fields option prints `pid=0x75 (117)`, and a system call's user data last: `__filename_val=/dev/null`. */
function rawFields(name: string, text: string): Map<string, Value> {
  const isSyscall = name.startsWith("sys_e");
  const [numbers = "", ...userData] = isSyscall ? text.split(/ __(\w+)_val=/) : [text];
  const fields = new Map<string, Value>();
  for (const [field, printed] of splitFields(numbers, (_, value) => value)) {
    const [, shown, decimal] = /^(.*) \((-?\d{1,20})\)$/.exec(printed) ?? [];
    if (shown === undefined || decimal === undefined) fields.set(field, printedValue(field, printed));
    else if (!/^0x[\da-f]{1,16}$/.test(shown)) fields.set(field, stringValue(shown));
    else if (name.startsWith("sys_enter_")) fields.set(field, new NumberValue(BigInt(shown), formatSyscallNumber));
    // What needs more than 32 bits is most likely an address.
    else fields.set(field, new NumberValue(BigInt(decimal), () => (isSyscall || shown.length > 10 ? shown : decimal)));
  }
  for (let at = 0; at < userData.length; at += 2) fields.set(userData[at] ?? "", stringValue(`"${userData[at + 1]}"`));
  return fields;
}

function familyPatterns(name: string): readonly RegExp[] {
  if (name.startsWith("block_")) return [BLOCK];
  return name.endsWith("_noise") || name === "sample_threshold" ? [NOISE] : [];
}

/** By the name of an event, once one has been split. Any message can pass for a name, so only those with layouts are kept. */
const LAYOUTS = new Map<string, readonly Layout[]>();

function layoutsFor(name: string): readonly Layout[] {
  let layouts = LAYOUTS.get(name);
  if (layouts === undefined) {
    layouts = layoutsOf(EVENT_PATTERNS.get(name) ?? familyPatterns(name));
    if (layouts.length > 0) LAYOUTS.set(name, layouts);
  }
  return layouts;
}

function parseFields(name: string, text: string): Map<string, Value> {
  if (RAW_FIELD.test(text) && /^\w+=/.test(text)) return rawFields(name, text);
  for (const { pattern, fields } of layoutsFor(name)) {
    const match = pattern.exec(text);
    if (match !== null) return groupsAsValues(fields, match);
  }
  if (name.startsWith("sys_enter_") && !/^\w+=/.test(text)) return splitSyscallArguments(text) ?? new Map();
  if (name.startsWith("sys_exit_") && !text.includes("=")) return asValues([["ret", text]]);
  if (!FILE_SYSTEM.test(text)) return splitFields(text, printedValue);
  return asValues(
    Array.from(text.matchAll(/([A-Za-z_]\w*):? (\S+?),?(?: +|$)/g), ([, field = "", value]) => [field, value]),
  );
}

const MAX_REPEATED = 4096;
/** By name and text. The same few tasks switch and wake each other millions of times, and those events have no counter. */
const REPEATED = new Map(
  ["sched_switch", "sched_waking", "sched_wakeup"].map((name) => [name, new Map<string, Fields>()]),
);

function fieldsOf(name: string, text: string): Fields {
  const repeated = REPEATED.get(name);
  let fields = repeated?.get(text);
  if (fields === undefined) {
    fields = addKernelNames(name, parseFields(name, text));
    if (repeated?.size === MAX_REPEATED) repeated.clear();
    repeated?.set(text, fields);
  }
  return fields;
}

/** An event read from text. Most are only ever printed, so the fields are split on first use. */
export class TextEvent implements TraceEvent {
  readonly stack = null;
  private split: Fields | null = null;

  constructor(
    readonly name: string,
    readonly text: string,
  ) {}

  get fields(): Fields {
    this.split ??= fieldsOf(this.name, this.text);
    return this.split;
  }

  pack(out: Packer): void {
    out.shared(this.name);
    out.text(this.text);
  }

  unpack(from: Unpacker): TextEvent {
    return new TextEvent(from.shared(), from.text());
  }
}

/** The arguments of a call, as the text has them: `file=0xffff8881, count=2`. */
export const printedArguments = (text: string | undefined): FieldList | null =>
  // trace-cmd 3.4 prints f(...) where none were recorded.
  text && text !== "..." ? new TextEvent("", detach(text)) : null;
