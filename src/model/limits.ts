import { LimitError, TraceError } from "../base/errors.ts";

export const MAX_LINE_LENGTH = 1 << 20;
export const MAX_DEPTH = 1024;
/** Linux supports at most 8,192 CPUs, so a larger number is damage. */
export const MAX_CPUS = 8192;
/** The events and starts that `latency` and `--wakers` hold in memory. `--max-held` changes it. */
export const DEFAULT_MAX_HELD = 1_000_000;
/** The events and stacks that `why` and `browse` keep to explain waits. */
export const MAX_STORED_EVENTS = 4_000_000;
/** The rows of `tree --callers`, which can be the square of the depth. */
export const MAX_CALLER_PATHS = 200_000;

export const tooManyHeld = (what: string, maxHeld: number): LimitError =>
  new LimitError(`more than ${maxHeld.toLocaleString("en")} ${what}; raise --max-held`);

export function tooDeep(line: number): TraceError {
  const where = line > 0 ? `line ${line}: ` : "";
  return new TraceError(`${where}calls nest deeper than the limit of ${MAX_DEPTH} levels`);
}
