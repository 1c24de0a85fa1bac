import { TraceError } from "../base/errors.ts";

export const MAX_LINE_LENGTH = 1 << 20;
export const MAX_DEPTH = 1024;
/** Linux supports at most 8,192 CPUs, so a larger number is damage. */
export const MAX_CPUS = 8192;
export const DEFAULT_MAX_HELD = 100_000;

export function tooDeep(line: number): TraceError {
  const where = line > 0 ? `line ${line}: ` : "";
  return new TraceError(`${where}calls nest deeper than the limit of ${MAX_DEPTH} levels`);
}
