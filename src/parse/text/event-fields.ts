import { spellTaskState, taskStateBits } from "../../kernel/task-states.ts";
import type { TraceEvent } from "../../model/event.ts";
import { detach } from "../../model/symbols.ts";
import {
  type FieldList,
  type Fields,
  namedValue,
  numberOf,
  PrintedValue,
  stringValue,
  type Value,
} from "../../model/value.ts";

const SOFTIRQS = ["HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU"];

// b:9 [120] CPU:001
const WAKEUP = /^(?<comm>.{0,16}):(?<pid>\d+) \[(?<prio>-?\d+)\](?: success=\d)?(?: CPU:(?<target_cpu>\d+))?$/;
// work struct 0xffff8881: function vmstat_update
const WORK = /^work struct (?<work>[^\s:]+)(?:: function (?<function>\S+))?/;

/** Events that some printer spells without `name=value`. Each group is named after the field that it holds. */
const SPELLINGS = new Map<string, RegExp>([
  [
    // a:7 [120] S ==> b:9 [120]
    "sched_switch",
    /^(?<prev_comm>.{0,16}):(?<prev_pid>\d+) \[(?<prev_prio>-?\d+)\] (?<prev_state>\S+) ==> (?<next_comm>.{0,16}):(?<next_pid>\d+) \[(?<next_prio>-?\d+)\]$/,
  ],
  ["sched_wakeup", WAKEUP],
  ["sched_wakeup_new", WAKEUP],
  ["sys_enter", /^NR (?<id>-?\d+) \((?<args>.*)\)$/],
  ["sys_exit", /^NR (?<id>-?\d+) = (?<ret>\S+)$/],
  ["workqueue_execute_start", WORK],
  ["workqueue_execute_end", WORK],
]);

/** Splits `a=1 comm=Web Content b=2`. Values are unquoted, so each runs up to the next name. */
export function splitFields(text: string): Map<string, string> {
  const fields = new Map<string, string>();
  const names = [...text.matchAll(/(?:^|, | ==> | \[| )([A-Za-z_]\w*)=/g)];
  names.forEach((name, index) => {
    const value = text.slice(name.index + name[0].length, names[index + 1]?.index);
    // [action=NET_RX]
    fields.set(name[1] ?? "", name[0].includes("[") ? value.replace(/\]$/, "") : value);
  });
  return fields;
}

/** Splits `fd: 3, buf: 7ffc1000`. The kernel prints hex without 0x, but for the digits that are the same in both. */
function splitSyscallArguments(text: string): Map<string, string> {
  const fields = new Map<string, string>();
  for (const [, name = "", digits = ""] of text.matchAll(/\b(\w+): (?:0x)?0*([\da-f]+)/g)) {
    fields.set(name, /^\d$/.test(digits) ? digits : `0x${digits}`);
  }
  return fields;
}

function parseFields(name: string, text: string): Map<string, string> {
  const groups = SPELLINGS.get(name)?.exec(text)?.groups;
  if (groups !== undefined) return new Map(Object.entries(groups).filter(([, value]) => value !== undefined));
  if (name.startsWith("sys_enter_") && !text.includes("=")) return splitSyscallArguments(text);
  if (name.startsWith("sys_exit_") && !text.includes("=")) return new Map([["ret", text]]);
  return splitFields(text);
}

/** Gives a value both its number and the kernel's name for it, so that one filter works on every form of a recording. */
export function addKernelNames(name: string, fields: Map<string, Value>): Map<string, Value> {
  if (name === "sched_switch") {
    const state = fields.get("prev_state");
    const bits = numberOf(state);
    if (!Number.isNaN(bits)) fields.set("prev_state", namedValue(bits, spellTaskState(bits)));
    else if (state !== undefined) fields.set("prev_state", namedValue(taskStateBits(state.text), state.text));
  } else if (name.startsWith("softirq_") && !fields.has("action")) {
    const action = SOFTIRQS[numberOf(fields.get("vec"))];
    if (action !== undefined) fields.set("action", stringValue(action));
  } else if (name === "irq_handler_exit") {
    const handled = numberOf(fields.get("ret"));
    if (!Number.isNaN(handled)) fields.set("ret", namedValue(handled, handled === 0 ? "unhandled" : "handled"));
  }
  return fields;
}

const asValues = (fields: ReadonlyMap<string, string>): Map<string, Value> =>
  new Map(Array.from(fields, ([name, text]) => [name, new PrintedValue(text)]));

/** An event read from text. Most are only ever printed, so the fields are split on first use. */
export class TextEvent implements TraceEvent {
  readonly name: string;
  readonly text: string;
  readonly stack = null;
  private split: Fields | null = null;

  constructor(name: string, text: string) {
    this.name = name;
    this.text = text;
  }

  get fields(): Fields {
    this.split ??= addKernelNames(this.name, asValues(parseFields(this.name, this.text)));
    return this.split;
  }
}

/** The arguments of a call, as the text has them: `file=0xffff8881, count=2`. */
export const printedArguments = (text: string | undefined): FieldList | null =>
  text ? new TextEvent("", detach(text)) : null;
