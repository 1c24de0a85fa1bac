import type { Call } from "./call.ts";
import type { Fn } from "./symbols.ts";

export interface SourceLine {
  /** From the top of the kernel's tree where that is known, as in `fs/read_write.c`. */
  readonly file: string;
  readonly line: number;
  /** Where the file is on this machine, if it is. */
  readonly path: string | null;
}

export interface LineInFunction extends SourceLine {
  readonly name: string;
}

/** Finds functions in the source. Null is for what the debug information does not tell for sure. */
export interface SourceLines {
  definitionOf(fn: Fn | null): SourceLine | null;
  callSiteOf(call: Call): SourceLine | null;
  /** The caller's line, and then that of each function that was inlined there, down to the call site. */
  linesLeadingTo(call: Call): readonly LineInFunction[];
}

export const sourceOf = (call: Call, sources: SourceLines): SourceLine | null =>
  sources.callSiteOf(call) ?? sources.definitionOf(call.fn);

export const sourceText = ({ file, line }: SourceLine): string => `${file}:${line}`;
