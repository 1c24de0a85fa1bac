// A finished call that waits in the queue is some numbers in a typed array. As an object it would outlive several
// garbage collections, each of which copies it, and that took a third of the time.

import { ObjectTable } from "../base/packer.ts";
import { WritableCall } from "../model/call.ts";
import type { Entry, Exit } from "../model/call-marks.ts";
import { NONE, timeIn } from "../model/record-batch.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";

/** How many 32-bit words a call takes. The first eight are four doubles. */
export const CALL_WORDS = 16;

/** The same memory, as words and as doubles. */
export interface Slots {
  readonly words: Int32Array;
  readonly doubles: Float64Array;
}

const IN_IRQ = 1;
const IS_PARTIAL = 2;
const SUMS_OFF_CPU = 4;
const SUMS_IRQ = 8;

/** Numbers strings, of which the next is mostly the same as the last. */
class StringNumbers<Text extends string> {
  private readonly table = new ObjectTable();
  private latest: Text | null = null;
  private latestNumber = NONE;

  numberOf(text: Text | null): number {
    if (text !== this.latest) this.latestNumber = text === null ? NONE : this.table.numberOf(text);
    this.latest = text;
    return this.latestNumber;
  }

  textOf(number: number): Text | null {
    return number === NONE ? null : (this.table.objects[number] as Text);
  }
}

const orNull = (number: number): number | null => (number === NONE ? null : number);

/** Keeps all that a nester has told a call, but for `args`, `retval` and `omitted`. The linker works out the rest. */
export class CallSlots {
  private readonly comms = new StringNumbers<string>();
  private readonly flags = new StringNumbers<string>();
  private readonly entries = new StringNumbers<Entry>();
  private readonly exits = new StringNumbers<Exit>();

  constructor(private readonly symbols: Symbols) {}

  /** A return address can be gigabytes behind the last symbol. */
  fits({ callerOffset }: WritableCall): boolean {
    return callerOffset === null || callerOffset <= 0x7fffffff;
  }

  /** `at` is an even index into the words. */
  write({ words, doubles }: Slots, at: number, call: WritableCall): void {
    const first = at >> 1;
    doubles[first] = call.line;
    doubles[first + 1] = call.startNs ?? Number.NaN;
    doubles[first + 2] = call.endNs ?? Number.NaN;
    doubles[first + 3] = call.durationNs ?? Number.NaN;
    const bits =
      (call.inIrq ? IN_IRQ : 0) |
      (call.partial ? IS_PARTIAL : 0) |
      (call.offCpuNs === null ? 0 : SUMS_OFF_CPU) |
      (call.irqNs === null ? 0 : SUMS_IRQ);
    const marks = (this.entries.numberOf(call.entry) << 4) | (this.exits.numberOf(call.exit) << 8);
    words[at + 8] = bits | marks | (call.depth << 12);
    words[at + 9] = call.fn?.id ?? NONE;
    words[at + 10] = call.caller?.id ?? NONE;
    words[at + 11] = call.callerOffset ?? NONE;
    words[at + 12] = this.comms.numberOf(call.comm);
    words[at + 13] = this.flags.numberOf(call.flags);
    words[at + 14] = call.cpu ?? NONE;
    words[at + 15] = call.endCpu ?? NONE;
  }

  read({ words, doubles }: Slots, at: number, task: Task): WritableCall {
    const first = at >> 1;
    const bits = words[at + 8] as number;
    const call = new WritableCall(task, bits >> 12, this.entries.textOf((bits >> 4) & 15) as Entry);
    call.exit = this.exits.textOf((bits >> 8) & 15) as Exit;
    call.line = timeIn(doubles, first) as number;
    call.startNs = timeIn(doubles, first + 1);
    call.endNs = timeIn(doubles, first + 2);
    call.durationNs = timeIn(doubles, first + 3);
    call.inIrq = (bits & IN_IRQ) !== 0;
    call.partial = (bits & IS_PARTIAL) !== 0;
    call.offCpuNs = bits & SUMS_OFF_CPU ? 0 : null;
    call.irqNs = bits & SUMS_IRQ ? 0 : null;
    call.fn = this.symbols.fnWithId(words[at + 9] as number);
    call.caller = this.symbols.fnWithId(words[at + 10] as number);
    call.callerOffset = orNull(words[at + 11] as number);
    call.comm = this.comms.textOf(words[at + 12] as number);
    call.flags = this.flags.textOf(words[at + 13] as number);
    call.cpu = orNull(words[at + 14] as number);
    call.endCpu = orNull(words[at + 15] as number);
    return call;
  }
}
