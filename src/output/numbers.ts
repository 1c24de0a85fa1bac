import { formatDuration, toThreeDigits, type Unit, unitFor } from "../base/duration.ts";
import type { Clock } from "../model/clock.ts";
import { RegisterValue, type Value } from "../model/value.ts";
import type { ByteBuffer } from "./byte-buffer.ts";
import { Encoded } from "./encoded.ts";

const DOT = 0x2e;
const NS = new Encoded("ns");
const US = new Encoded("us");
const MS = new Encoded("ms");
const HEX = new Encoded("0x");
const NULL = new Encoded("null");

/** Writes what `formatDuration` gives, without a string. */
export function writeDuration(out: ByteBuffer, ns: number, unit: Unit): void {
  const shown = unit === "auto" ? toThreeDigits(ns) : ns;
  const shownUnit = unit === "auto" ? unitFor(shown) : unit;
  if (shownUnit === "us") out.thousandths(shown);
  else if (shownUnit === "ms") out.millionths(shown);
  else if (shownUnit === "ns") out.integer(shown);
  out.put(shownUnit === "us" ? US : shownUnit === "ms" ? MS : shownUnit === "ns" ? NS : formatDuration(ns, unit));
}

/** Writes what `Clock.format` gives, at the right of `width` columns. */
export function writeTimestamp(out: ByteBuffer, clock: Clock, ns: number, width: number): void {
  const [seconds, fractionNs] = clock.split(ns);
  if (seconds < 0) {
    out.text(clock.format(ns).padStart(width));
    return;
  }
  let length = "0.000000".length;
  for (let power = 10; power <= seconds; power *= 10) length++;
  out.spaces(Math.max(0, width - length));
  out.integer(seconds);
  out.byte(DOT);
  out.padded((fractionNs / 1000) | 0, 2);
}

/** Writes what `Clock.absoluteDigits` gives. After 104 days of uptime a double would round it. */
export function writeAbsoluteNs(out: ByteBuffer, clock: Clock, ns: number | null): void {
  if (ns === null) {
    out.encoded(NULL);
    return;
  }
  const [seconds, fractionNs] = clock.split(ns);
  if (seconds <= 0) {
    out.text(clock.absoluteDigits(ns));
  } else {
    out.integer(seconds);
    out.padded(fractionNs, 3);
  }
}

/** Writes a return register that holds no error, and says whether it was one. */
export function writeRegister(out: ByteBuffer, value: Value, before: Encoded): boolean {
  if (!(value instanceof RegisterValue) || value.errno !== null) return false;
  out.encoded(before);
  out.encoded(HEX);
  out.hex(value.high, value.low);
  return true;
}
