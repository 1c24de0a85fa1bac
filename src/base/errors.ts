// The errors that any folder may throw. Like all of base/, this knows nothing of traces.

/** A failure that the user can act on. Its message is one line that names the cause. */
export class TraceError extends Error {
  override name = "TraceError";
}

/** An option, or a combination of options, that makes no sense. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** The work needs more than a stated limit allows, and a part of it would be of no use. */
export class LimitError extends Error {
  override name = "LimitError";
}

/** The kernel could not be traced. */
export class RecordError extends Error {
  override name = "RecordError";

  constructor(
    message: string,
    /** What the command exits with. */ readonly status = 1,
  ) {
    super(message);
  }
}

/** The result could not be written, so there is no use in finishing it. */
export class OutputError extends Error {
  override name = "OutputError";
}

/** "no such file or directory" from Node's "ENOENT: no such file or directory, open 'x'". Null for any other error. */
export function describeSystemError(error: unknown): string | null {
  if (!(error instanceof Error && "syscall" in error && "code" in error)) return null;
  if (error.code === "EISDIR") return "is a directory, not a file";
  return /^\w+: ([^,]+),/.exec(error.message)?.[1] ?? error.message;
}
