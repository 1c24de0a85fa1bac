// A subtree that waits in the queue is its rows, as words in a page. It needs no object, in memory or in the file.

import { endianness } from "node:os";
import { Arena, bufferOf } from "../base/arena.ts";
import {
  HAS_ARGS,
  HAS_CALLER,
  HAS_RETVAL,
  LEAF,
  NONE,
  printedIn,
  RecordBatch,
  type RowArguments,
  timeIn,
} from "../model/record-batch.ts";
import type { Subtree } from "../model/subtree.ts";
import type { Task } from "../model/task.ts";
import type { Slots } from "./call-slots.ts";

/** Adjacent rows of one task, from `first` to `last`, that are one call and all beneath it. */
export type TreeRows = Pick<Subtree, "batch" | "task" | "first" | "last" | "calls">;

/** A larger tree waits as an object for its outermost call, and a tree for each child. */
export const MAX_TREE_ROWS = 256;
export const MAX_TREE_WORDS = 3072;

// A tree begins with the line of its first row, as a double, and then has these words.
const ROWS = 2;
const CALLS = 3;
const CPU = 4;
const COMM = 5;
const ARGUMENT_FORM = 6;
const TREE_WORDS = 8;

// A row begins with its time, as a double, and then has these words. Whatever else it has follows in pairs of words.
const KIND_AND_FLAGS = 2;
const FN = 3;
const DEPTH = 4;
const DURATION_NS = 5;
const ROW_WORDS = 6;

/** The words of arguments, with their length before them. `unit` is 4 where the length counts bytes. */
const argumentWords = (length: number, unit: number): number => (2 + Math.ceil(length / unit)) & ~1;

const unitOf = (args: RowArguments | null): number => (args?.kind === "printed" ? 4 : 1);

/** How many words a tree takes, or Infinity where it is too large to wait whole. */
export function wordsOf({ batch, first, last }: TreeRows): number {
  if (last - first >= MAX_TREE_ROWS) return Number.POSITIVE_INFINITY;
  const { kind, flags, detailStart, detailEnd } = batch;
  const unit = unitOf(batch.args);
  let words = TREE_WORDS;
  for (let row = first; row <= last; row++) {
    const bits = flags[row] as number;
    words += ROW_WORDS + (kind[row] === LEAF ? 2 : 0) + (bits & HAS_RETVAL ? 2 : 0) + (bits & HAS_CALLER ? 2 : 0);
    if (bits & HAS_ARGS) words += argumentWords((detailEnd[row] as number) - (detailStart[row] as number), unit);
  }
  return words;
}

/** Keeps all that a reader has told the rows of a tree. Their pairs are worked out anew. */
export class RowSlots {
  /** A tree is read into the first rows. The others leave room to give a tree of returns its entries. */
  readonly batch = Arena.allocate((arena) => new RecordBatch(3 * MAX_TREE_ROWS, arena));
  private readonly details = new Int32Array(MAX_TREE_WORDS);
  /** How to read `details`, for each kind of arguments that has been met. */
  private readonly forms: RowArguments[] = [];

  /** `start` is an even index into the words. */
  write({ words, doubles }: Slots, start: number, { batch, first, last, calls }: TreeRows): void {
    const { kind, flags, fn, depth, durationNs, timeNs, leafEndNs, args } = batch;
    doubles[start >> 1] = batch.firstLine === null ? Number.NaN : batch.lineOf(first);
    words[start + ROWS] = last - first + 1;
    words[start + CALLS] = calls;
    words[start + CPU] = batch.cpu[first] as number;
    words[start + COMM] = batch.comm[first] as number;
    words[start + ARGUMENT_FORM] = args === null ? NONE : this.formOf(args);
    let at = start + TREE_WORDS;
    for (let row = first; row <= last; row++) {
      const bits = flags[row] as number;
      doubles[at >> 1] = timeNs[row] as number;
      words[at + KIND_AND_FLAGS] = (bits << 2) | (kind[row] as number);
      words[at + FN] = fn[row] as number;
      words[at + DEPTH] = depth[row] as number;
      words[at + DURATION_NS] = durationNs[row] as number;
      at += ROW_WORDS;
      if (kind[row] === LEAF) {
        doubles[at >> 1] = leafEndNs[row] as number;
        at += 2;
      }
      if (bits & HAS_RETVAL) {
        words[at++] = batch.retvalHigh[row] as number;
        words[at++] = batch.retvalLow[row] as number;
      }
      if (bits & HAS_CALLER) {
        words[at++] = batch.caller[row] as number;
        words[at++] = batch.callerOffset[row] as number;
      }
      if (bits & HAS_ARGS) at = writeArguments(words, at, batch, row);
    }
  }

  /** The rows are valid until the next tree is read. */
  read({ words, doubles }: Slots, start: number, task: Task): TreeRows {
    const { batch, details } = this;
    const { kind, flags, cpu, comm, fn, depth, durationNs, timeNs, leafEndNs } = batch;
    const rows = words[start + ROWS] as number;
    const form = words[start + ARGUMENT_FORM] as number;
    batch.firstLine = timeIn(doubles, start >> 1);
    batch.args = form === NONE ? null : (this.forms[form] as RowArguments);
    const unit = unitOf(batch.args);
    let at = start + TREE_WORDS;
    let detail = 0;
    for (let row = 0; row < rows; row++) {
      const bits = (words[at + KIND_AND_FLAGS] as number) >> 2;
      timeNs[row] = doubles[at >> 1] as number;
      kind[row] = (words[at + KIND_AND_FLAGS] as number) & 3;
      flags[row] = bits;
      cpu[row] = words[start + CPU] as number;
      comm[row] = words[start + COMM] as number;
      fn[row] = words[at + FN] as number;
      depth[row] = words[at + DEPTH] as number;
      durationNs[row] = words[at + DURATION_NS] as number;
      at += ROW_WORDS;
      if (kind[row] === LEAF) {
        leafEndNs[row] = doubles[at >> 1] as number;
        at += 2;
      }
      if (bits & HAS_RETVAL) {
        batch.retvalHigh[row] = words[at++] as number;
        batch.retvalLow[row] = words[at++] as number;
      }
      if (bits & HAS_CALLER) {
        batch.caller[row] = words[at++] as number;
        batch.callerOffset[row] = words[at++] as number;
      }
      if (bits & HAS_ARGS) {
        const length = words[at] as number;
        const end = at + argumentWords(length, unit);
        batch.detailStart[row] = unit * detail;
        batch.detailEnd[row] = unit * detail + length;
        for (at++; at < end; at++) details[detail++] = words[at] as number;
      }
    }
    return { batch, task, first: 0, last: rows - 1, calls: words[start + CALLS] as number };
  }

  private formOf(args: RowArguments): number {
    const { forms, details } = this;
    for (let index = 0; index < forms.length; index++)
      if (readerOf(forms[index] as RowArguments) === readerOf(args)) return index;
    return (
      forms.push(args.kind === "saved" ? { ...args, halves: details } : printedIn(bufferOf(details), args.read)) - 1
    );
  }
}

const readerOf = (args: RowArguments): unknown => (args.kind === "saved" ? args.signatures : args.read);

const IS_LITTLE_ENDIAN = endianness() === "LE";

function writeArguments(words: Int32Array, start: number, batch: RecordBatch, row: number): number {
  const args = batch.args as RowArguments;
  const from = batch.detailStart[row] as number;
  const to = batch.detailEnd[row] as number;
  let at = start;
  words[at++] = to - from;
  if (args.kind === "saved") for (let half = from; half < to; half++) words[at++] = args.halves[half] as number;
  else for (let byte = from; byte < to; byte += 4) words[at++] = args.text.getInt32(byte, IS_LITTLE_ENDIAN);
  return start + argumentWords(to - from, unitOf(args));
}
