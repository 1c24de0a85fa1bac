import { type ByteInterner, firstBytes, mixHash, textInterner } from "../../../base/byte-interner.ts";
import { errnoInRegister, MAX_ERRNO } from "../../../kernel/errno.ts";
import { ENTRY, EXIT, HAS_ARGS, HAS_CALLER, HAS_RETVAL, LEAF, NONE } from "../../../model/record-batch.ts";
import { NO_ADDRESS } from "../bodies/code-places.ts";
import { isPlainEventName } from "../bodies/event-body.ts";
import { isName } from "../bodies/graph-body.ts";
import { depthAfterColumn } from "../columns/cells.ts";
import type { ByteCursor } from "./bytes.ts";
import { Byte, byteClass, firstMarkedByte, wordOf, zeroBytes } from "./bytes.ts";
import type { KnownNames, NameNumbers } from "./name-numbers.ts";
import { COMMENT, EVENT, FUNCTION, IS_PLAIN, RETURN_2008, type ScanMemory } from "./scan-memory.ts";

const MAX_NAME_BYTES = 256;
const MAX_BODY_BYTES = 4096;

const RETURN_ADDRESS = /^[\w.$]+(?:\+0x[\da-f]{1,7}\/0x[\da-f]+)?(?: \[[\w-]+\])?$/;

/** Marks the first of a word's bytes that is "(" or a newline. */
function nameStops(word: number): number {
  return zeroBytes(word ^ 0x28282828) | zeroBytes(word ^ 0x0a0a0a0a);
}

/** Marks the first of a word's bytes that is not printable ASCII, or is the "&" of an entity. */
function commentStops(word: number): number {
  return (((word - 0x20202020) | 0 | ((word + 0x01010101) | 0) | word) & 0x80808080) | zeroBytes(word ^ 0x26262626);
}

/** Whether one of a word's bytes cannot stand in arguments, or is a "~". */
function mayEndArguments(word: number): boolean {
  const isOutside = ((word - 0x20202020) | 0 | ((word + 0x05050505) | 0) | word) & 0x80808080;
  return (isOutside | zeroBytes(word ^ 0x26262626) | zeroBytes(word ^ 0x2a2a2a2a) | zeroBytes(word ^ 0x3b3b3b3b)) !== 0;
}

/** Reads what follows a line's columns into its row. Each function gives the offset after what it has read, or -1. */
export function bodyScanner(memory: ScanMemory, cursor: ByteCursor, names: NameNumbers, known: KnownNames) {
  const { text, view, word: eventName, word: callee } = memory;
  const { kind, flags, depth, fn, caller, retvalHigh, retvalLow, detailStart, detailEnd, durationNs } = memory.batch;
  const { number, skipSpaces, digits, lineEnd } = cursor;
  const { functions: knownFunctions } = known;
  const internerOf = (isValid: (name: string) => boolean): ByteInterner<number> =>
    textInterner((name) => (isValid(name) ? names.numberOf(name) : NONE));
  const functions = internerOf(isName);
  const places = internerOf((place) => RETURN_ADDRESS.test(place) && !NO_ADDRESS.test(place));
  const events = internerOf(isPlainEventName);

  const commentStart = wordOf(" /* ");
  const commentEnd = wordOf(" */\0");
  const retEquals = wordOf("ret=");
  /** What trace-cmd 3.4 prints for a call whose arguments were not recorded. */
  const noArguments = wordOf("...)");
  const [calledBy, returnsTo, nanoseconds] = [wordOf(" <-\0"), wordOf(" -> "), wordOf(" ns)")];
  const hexDigits = Int8Array.from({ length: 256 }, (_, byte) => "0123456789abcdef".indexOf(String.fromCharCode(byte)));
  /** By byte: it is printable, and no sign of a paste's doing or of a line's structure. */
  const isArgument = byteClass(/(?![&|;{}*])[ -~]/);
  const isMark = byteClass(/[<|/}~]/);
  const isInWord = byteClass(/\w/);
  const isInEventName = byteClass(/[\w.]/);

  /** `sched_switch: prev_comm=cat`, from `start` up to `end`. All of it that is not a name is left to be read as text. */
  const nameAndText = (row: number, start: number, end: number): void => {
    let colon = start;
    while (isInEventName[text[colon] as number] === 1) colon++;
    const hasName = text[colon] === Byte.Colon && text[colon + 1] === Byte.Space && text[end - 1] !== Byte.Space;
    const name = hasName && colon + 2 < end && colon - start <= MAX_NAME_BYTES ? events.get(view, start, colon) : NONE;
    eventName[row] = name;
    if (name === NONE) return;
    detailStart[row] = kind[row] === EVENT ? skipSpaces(colon + 2) : colon + 2;
    detailEnd[row] = end;
  };

  /** An event, or a comment with its marks. */
  const rest = (row: number, rowKind: number, start: number): number => {
    let newline = start;
    let stops = commentStops(view.getInt32(newline, true));
    for (; stops === 0; stops = commentStops(view.getInt32(newline, true))) newline += 4;
    newline += firstMarkedByte(stops);
    if (lineEnd(newline) >= 0) (flags[row] as number) |= IS_PLAIN;
    while (text[newline] !== Byte.Newline) newline++;
    const end = text[newline - 1] === Byte.Return ? newline - 1 : newline;
    if (end - start > MAX_BODY_BYTES) return -1;
    kind[row] = rowKind;
    detailStart[row] = start;
    detailEnd[row] = end;
    eventName[row] = NONE;
    if (rowKind === EVENT) nameAndText(row, skipSpaces(start), end);
    else if ((view.getInt32(end - 3, true) & 0xffffff) === commentEnd) nameAndText(row, start + 3, end - 3);
    return newline + 1;
  };

  /** `file=0xffff8881, count=2)` */
  const callArguments = (row: number, start: number): number => {
    let at = start;
    while (!mayEndArguments(view.getInt32(at, true))) at += 4;
    while (isArgument[text[at] as number] === 1) at++;
    const end = text[at] === Byte.Semicolon ? at : at - 1;
    if (view.getInt32(start, true) !== noArguments || end !== start + 4) (flags[row] as number) |= HAS_ARGS;
    detailStart[row] = start;
    detailEnd[row] = end - 1;
    return text[end - 1] === Byte.CloseParen && end - start < MAX_BODY_BYTES ? end : -1;
  };

  /** Reads a return value, but only one that a RegisterValue prints in the same way. */
  const retval = (row: number, start: number): number => {
    let high = 0;
    let low = 0;
    let at = start + 2;
    if (text[start] === Byte.Minus) {
      at = digits(start + 1);
      const errno = number[0] as number;
      if (text[start + 1] === Byte.Zero || errno < 1 || errno > MAX_ERRNO) return -1;
      high = -1;
      low = -errno;
    } else {
      if (text[start] !== Byte.Zero || text[start + 1] !== Byte.LetterX) return -1;
      for (let digit = hexDigits[text[at] as number] as number; digit >= 0; ) {
        high = (high << 4) | (low >>> 28);
        low = (low << 4) | digit;
        digit = hexDigits[text[++at] as number] as number;
      }
      const count = at - start - 2;
      if (count < 1 || count > 16 || (count > 1 && text[start + 2] === Byte.Zero)) return -1;
      if (low < 0 && errnoInRegister(high >>> 0, low >>> 0) !== null) return -1;
    }
    (flags[row] as number) |= HAS_RETVAL;
    retvalHigh[row] = high;
    retvalLow[row] = low;
    return at;
  };

  /** A name or a place in a comment, with its module. */
  const spacedName = (start: number): number => {
    let at = start;
    for (;;) {
      // It marks the bytes below "!", and those past ASCII that no name has.
      const word = view.getInt32(at, true);
      const stops = ((word - 0x21212121) | 0 | word) & 0x80808080;
      at += firstMarkedByte(stops);
      if (stops === 0) continue;
      if (text[at] !== Byte.Space || text[at + 1] !== Byte.OpenBracket) return at;
      at++;
    }
  };

  /** Reads a comment. Each part is optional: a close's name, `<-g+0x1c/0x90`, and `= 0x0` or `ret=0x0`. */
  const comment = (row: number, start: number): number => {
    let at = start;
    const isClose = kind[row] === EXIT;
    const hasPlace = !isClose && text[at] === Byte.Less && text[at + 1] === Byte.Minus;
    if (hasPlace || (isClose && text[at] !== Byte.Equals && view.getInt32(at, true) !== retEquals)) {
      const from = hasPlace ? at + 2 : at;
      at = spacedName(from);
      if (at - from > MAX_NAME_BYTES || text[at] !== Byte.Space) return -1;
      const name = hasPlace ? places.get(view, from, at) : functions.get(view, from, at);
      if (name === NONE) return -1;
      if (hasPlace) {
        caller[row] = name;
        (flags[row] as number) |= HAS_CALLER;
        names.isResolved = false;
      } else {
        fn[row] = names.idIn(knownFunctions, name);
      }
      if (text[++at] === Byte.Star && text[at + 1] === Byte.Slash) return at + 2;
    }
    const hasEquals = text[at] === Byte.Equals && text[at + 1] === Byte.Space;
    at = hasEquals || view.getInt32(at, true) === retEquals ? retval(row, at + (hasEquals ? 2 : 4)) : -1;
    return at >= 0 && (view.getInt32(at, true) & 0xffffff) === commentEnd ? at + 3 : -1;
  };

  /** What follows the brace or the semicolon, if anything does: a comment, or trace-cmd's ` (ret=0x0)`. */
  const remarks = (row: number, start: number): number => {
    let at = view.getInt32(start, true) === commentStart ? comment(row, start + 4) : start;
    if (at < 0) return -1;
    if (text[at] === Byte.Space && text[at + 1] === Byte.OpenParen && view.getInt32(at + 2, true) === retEquals) {
      at = retval(row, at + 6);
      if (at < 0 || text[at++] !== Byte.CloseParen) return -1;
    }
    return lineEnd(at);
  };

  /** `vfs_read(count=2) {`, or the same with a semicolon. */
  const call = (row: number, start: number): number => {
    let at = start;
    let hash = 0;
    let word = view.getInt32(at, true);
    let stops = nameStops(word);
    while (stops === 0) {
      hash = mixHash(hash, word);
      at += 4;
      word = view.getInt32(at, true);
      stops = nameStops(word);
    }
    const lastBytes = firstMarkedByte(stops);
    at += lastBytes;
    if (text[at] !== Byte.OpenParen || at - start > MAX_NAME_BYTES) return -1;
    const name = functions.getHashed(view, start, at, mixHash(hash, firstBytes(word, lastBytes)));
    at = text[at + 1] === Byte.CloseParen ? at + 2 : callArguments(row, at + 1);
    if (name === NONE || at < 0) return -1;
    fn[row] = names.idIn(knownFunctions, name);
    const isLeaf = text[at] === Byte.Semicolon;
    kind[row] = isLeaf ? LEAF : ENTRY;
    if (isLeaf) return at + 1;
    return text[at] === Byte.Space && text[at + 1] === Byte.OpenBrace ? at + 2 : -1;
  };

  /** All that follows the last bar of a line of function_graph. */
  const graphBody = (row: number, afterBar: number): number => {
    const start = skipSpaces(afterBar);
    if (start === afterBar || (start - afterBar) & 1) return -1;
    depth[row] = depthAfterColumn(start - afterBar);
    let at = start + 1;
    if (text[start] === Byte.CloseBrace) {
      kind[row] = EXIT;
      fn[row] = NONE;
    } else if (text[start] === Byte.Slash) {
      return view.getInt32(start - 1, true) === commentStart ? rest(row, COMMENT, start) : -1;
    } else {
      at = call(row, start);
      if (at < 0) return -1;
    }
    return text[at] === Byte.Newline ? at + 1 : remarks(row, at);
  };

  const placeIn = (start: number, end: number): number =>
    end > start && end - start <= MAX_NAME_BYTES ? places.get(view, start, end) : NONE;

  /** `vfs_read <-ksys_read` */
  const functionBody = (row: number, start: number): number => {
    const arrow = spacedName(start);
    if ((view.getInt32(arrow, true) & 0xffffff) !== calledBy) return -1;
    const end = spacedName(arrow + 3);
    kind[row] = FUNCTION;
    callee[row] = placeIn(start, arrow);
    caller[row] = placeIn(arrow + 3, end);
    return callee[row] === NONE || caller[row] === NONE ? -1 : lineEnd(end);
  };

  /** Whether an event's text has what could be a call's columns, a tag, or somebody's note: `| f() {`, `<br>`, `<--`, `//`. */
  const mayBeAnnotated = (start: number, end: number): boolean => {
    for (let at = start; at < end; at++) {
      const byte = text[at] as number;
      if (isMark[byte] === 0) continue;
      const next = text[at + 1] as number;
      if (byte === Byte.Less) {
        const isProbesArrow = text[at + 2] === Byte.Space && text[at - 1] === Byte.Space && text[at - 2] !== Byte.Space;
        if (next !== Byte.Minus || !(isProbesArrow || isInWord[text[at + 2] as number] === 1)) return true;
      } else if (byte === Byte.Slash ? next === Byte.Slash : byte !== Byte.Bar || isInWord[next] === 0) {
        return true;
      }
    }
    return text[end - 1] === Byte.Greater;
  };

  /** All that follows the time in the columns of events, from the space after that on. */
  const eventBody = (row: number, start: number): number => {
    const next = functionBody(row, start + 1);
    if (next >= 0) return next;
    const end = rest(row, EVENT, start);
    return end < 0 || mayBeAnnotated(detailStart[row] as number, detailEnd[row] as number) ? -1 : end;
  };

  /** `vfs_read+0x10/0x80 -> rw_verify_area (250 ns)` */
  const returnLine = (row: number, start: number): number => {
    const arrow = spacedName(start);
    if (view.getInt32(arrow, true) !== returnsTo) return -1;
    const nameEnd = spacedName(arrow + 4);
    if (text[nameEnd] !== Byte.Space || text[nameEnd + 1] !== Byte.OpenParen) return -1;
    const end = digits(nameEnd + 2);
    if (end === nameEnd + 2 || view.getInt32(end, true) !== nanoseconds) return -1;
    kind[row] = RETURN_2008;
    flags[row] = 0;
    durationNs[row] = number[0] as number;
    caller[row] = placeIn(start, arrow);
    callee[row] = placeIn(arrow + 4, nameEnd);
    return callee[row] === NONE || caller[row] === NONE ? -1 : lineEnd(end + 4);
  };

  return { graphBody, eventBody, returnLine };
}
