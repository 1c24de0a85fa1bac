/** A failure that the user can act on. Its message is one line that names the cause. */
export class TraceError extends Error {
  override name = "TraceError";
}

/** An option, or a combination of options, that makes no sense. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** The result could not be written, so there is no use in finishing it. */
export class OutputError extends Error {
  override name = "OutputError";
}

export const MAX_LINE_LENGTH = 1 << 20;
export const MAX_DEPTH = 1024;
/** Linux supports at most 8,192 CPUs, so a larger number is damage. */
export const MAX_CPUS = 8192;
export const DEFAULT_MAX_HELD = 100_000;

export function tooDeep(line: number): TraceError {
  const where = line > 0 ? `line ${line}: ` : "";
  return new TraceError(`${where}calls nest deeper than the limit of ${MAX_DEPTH} levels`);
}

/** "no such file or directory" from Node's "ENOENT: no such file or directory, open 'x'". Null for any other error. */
export function describeSystemError(error: unknown): string | null {
  if (!(error instanceof Error && "syscall" in error && "code" in error)) return null;
  if (error.code === "EISDIR") return "is a directory, not a file";
  return /^\w+: ([^,]+),/.exec(error.message)?.[1] ?? error.message;
}
