import { NumberValue, stringValue, type Value } from "../../../model/value.ts";
import { formatSyscallNumber } from "../../kernel-names.ts";

// fd: 3          with the verbose option, const char * buf: 0x29ffcc0
const HEAD = /(?:[\w *]{1,80}[ *])?(\w+): ([\w|-]+)/y;
// (31:0a) or, from trace-cmd, ({0x31,0xa})
const BUFFER = / \((?:((?:[\da-f]{2}:?)*)(?:, \.\.\.)?|\{[\dxa-f,]*\})\)/y;
const MAX_ARGUMENTS = 6;
/** How many quotes in a string are tried as its end. */
const MAX_QUOTES = 4;

type Argument = readonly [name: string, number: string, userData: string];

/**
 * New kernels add what a pointer points to, and escape nothing, so a string can look like more arguments:
 *
 *     fd: 1, buf: 0x29ffcc0 (61:22:2c:20:62:3a:20:31) "a", b: 1", count: 8
 *
 * The length of a buffer is known from its bytes. A path ends at the first quote after which the rest makes sense.
 */
function argumentsFrom(text: string, start: number, left: number): Argument[] | null {
  HEAD.lastIndex = start;
  const [, name, number] = (left > 0 && HEAD.exec(text)) || [];
  if (name === undefined || number === undefined) return null;
  const afterNumber = HEAD.lastIndex;
  BUFFER.lastIndex = afterNumber;
  const buffer = BUFFER.exec(text);
  const at = buffer === null ? afterNumber : BUFFER.lastIndex;
  const ends = text.startsWith(' "', at) ? stringEnds(text, at + 2, buffer?.[1]) : [at];
  for (const end of ends) {
    const rest = end === text.length ? [] : text.startsWith(", ", end) ? argumentsFrom(text, end + 2, left - 1) : null;
    if (rest !== null) return [[name, number, text.slice(afterNumber, end)], ...rest];
  }
  return null;
}

function stringEnds(text: string, start: number, bytes: string | undefined): number[] {
  const from = start + (bytes ? (bytes.length + 1) / 3 : 0);
  const quotes = [...text.slice(from).matchAll(/"(?:\.\.\.)?(?=, |$)/g)];
  return quotes.slice(0, MAX_QUOTES).map((quote) => from + quote.index + quote[0].length);
}

/** Splits `fd: 3, buf: 7ffc1000`. Null where it is no list of arguments. */
export function splitSyscallArguments(text: string): Map<string, Value> | null {
  const list = argumentsFrom(text, 0, MAX_ARGUMENTS);
  if (list === null) return null;
  // Before 6.18 all were in hex without 0x. Since then such a number is one digit or, for openat, decimal or octal.
  const isBareHex = list.every(([, number, userData]) => /^[\da-f]{1,16}$/.test(number) && userData === "");
  const valueIn = ([, number, userData]: Argument): Value => {
    const hex = isBareHex ? number : /^0x([\da-f]{1,16})$/.exec(number)?.[1];
    if (hex !== undefined) return new NumberValue(BigInt(`0x${hex}`), (value) => formatSyscallNumber(value) + userData);
    if (!/^\d{1,20}$/.test(number)) return stringValue(number + userData);
    return new NumberValue(BigInt(number.replace(/^0(?=[0-7]+$)/, "0o")), () => number + userData);
  };
  return new Map(list.map((argument) => [argument[0], valueIn(argument)]));
}
