import type { InputFormat } from "../model/formats.ts";

/** What the reader of a trace.dat asks of the vmlinux that the user has named. */
export interface KernelBuild {
  btf(): Buffer | null;
  /** Throws if the trace is of another kernel. `addressOf` looks into the trace's own symbols. */
  checkAgainst(release: string | null, addressOf: (name: string) => bigint | null): void;
}

/** How an input is to be read. */
export interface ReaderSettings {
  readonly format: InputFormat;
  /** How many inputs are read together. The records of several are merged. */
  readonly inputs: number;
  /** How many chunks of text a read takes from the second thread. */
  readonly jobsPerRead: number;
  /** Without this, arguments and return values may be left out, which saves reading the BTF too. */
  readonly needsValues: boolean;
  readonly usesScanner: boolean;
  readonly usesWorker: boolean;
  /** Null without `--vmlinux`. */
  readonly kernelBuild: KernelBuild | null;
}
