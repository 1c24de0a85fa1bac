// The main file of run/, which wires the stages and drives them. A query answers one question about a trace, such as
// `report` or `why`, in the same way for the library and for the command.

import type { Backlog } from "../base/backlog.ts";
import { checkOptions, type OptionTable, type Values } from "../base/option.ts";
import type { Input } from "../input/byte-source.ts";
import type { Notice } from "../model/notices.ts";
import type { Trace } from "../model/trace.ts";
import type { ByteBuffer } from "../output/byte-buffer.ts";
import type { Palette } from "../output/graph/style.ts";
import { accountOf } from "../output/input-account.ts";
import type { INPUT_OPTIONS } from "./options.ts";
import type { Pipeline } from "./read-inputs.ts";
import { readInputs } from "./read-inputs.ts";
import { holdSources, type Sources } from "./sources.ts";

/** What the help says of a command, and how its command line is taken apart. */
export interface Usage<Table extends OptionTable = OptionTable> {
  readonly operands: string;
  readonly summary: string;
  readonly options: Table;
  readonly examples: ReadonlyArray<readonly [command: string, meaning: string]>;
  /**
   * For operands that are more than the files of one trace: the options among them, and the groups of files.
   * `afterDashes` are the last of the operands, which stood after `--`.
   */
  split?(operands: readonly string[], options: Values<Table>, afterDashes: readonly string[]): Operands<Table>;
}

interface Operands<Table extends OptionTable> {
  readonly options?: Values<Table>;
  readonly files: readonly (readonly string[])[];
}

export interface Reading {
  /** The inputs to read, in place of the reader's first group. */
  readonly inputs?: readonly Input[];
  readonly backlog?: Backlog;
}

/** Where a query gets its traces: from the library's caller, or from the command line. */
export interface Reader {
  /** The files of one trace or, for a comparison, of each of two. */
  readonly inputs: readonly (readonly Input[])[];
  read(trace: Trace, pipeline: Pipeline, reading?: Reading): Promise<void>;
}

/** What a query has when it runs as a command. */
export interface Screen extends Reader {
  /** The names of the inputs as they were typed. */
  readonly files: readonly (readonly string[])[];
  readonly title: string;
  /** The buffer for what is written while the trace is still being read. */
  readonly out: ByteBuffer;
  /** The terminal's columns, or null where the output is for no terminal. */
  readonly width: number | null;
  /** Nothing is to be said on standard error, as the output itself says what was not clean. */
  isQuiet: boolean;
  /** The exit status if nothing goes wrong. */
  status: number;
  write(pieces: Iterable<string>): Promise<void>;
  warn(message: string): void;
  notice(...notice: Notice): void;
  palette(): Promise<Palette | null>;
  /** Claims a further file at once, and gives the function that fills it. */
  fileWriter(path: string): (text: string) => Promise<void>;
}

export interface Query<Table extends OptionTable = OptionTable, Result = unknown> extends Usage<Table> {
  /** Gives plain data: exactly what `--json` prints. */
  answer(reader: Reader, options: Values<Table>): Promise<Result>;
  /** Answers as a command, with the answer in words or in the format that the options ask for. */
  show(screen: Screen, options: Values<Table>): Promise<void>;
}

/** Puts a question for the library's caller. */
export async function ask<Table extends typeof INPUT_OPTIONS, Result>(
  query: Query<Table, Result>,
  groups: readonly Sources[],
  given: object,
): Promise<Result> {
  const held = groups.map(holdSources);
  const options = checkOptions(query.options, given);
  const common: Values<typeof INPUT_OPTIONS> = options;
  const all = held.map((inputs) => inputs());
  const traces: Trace[] = [];
  const read: Reader["read"] = async (trace, pipeline, { inputs = all[0] ?? [], backlog } = {}) => {
    traces.push(trace);
    for await (const _ of readInputs(inputs, trace, pipeline, common)) Array.from(backlog?.work() ?? []);
  };
  try {
    return await query.answer({ inputs: all, read }, options);
  } finally {
    for (const { diagnostics } of traces) common.onAccount?.(accountOf(diagnostics));
  }
}
