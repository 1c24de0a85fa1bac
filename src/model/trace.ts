import { ERRNO_NAMES, hasOwnErrnos, isSameOnAllMachines } from "../kernel/errno.ts";
import { type Architecture, architectureOf, syscallNameOn } from "../kernel/syscalls.ts";
import { Clock } from "./clock.ts";
import { Diagnostics } from "./diagnostics.ts";
import type { SourceLines } from "./source-lines.ts";
import { type Fn, Symbols } from "./symbols.ts";

/** Each gives the same result as a plainer way, and can be turned off to show that, or to measure what it gains. */
export const FAST_PATHS = ["scanner", "fast-loop", "worker"] as const;

type FastPath = (typeof FAST_PATHS)[number];

/** What the reader of a trace.dat asks of the vmlinux that the user has named. */
export interface KernelBuild {
  btf(): Buffer | null;
  /** Throws if the trace is of another kernel. `addressOf` looks into the trace's own symbols. */
  checkAgainst(release: string | null, addressOf: (name: string) => bigint | null): void;
}

/** What the stages that read one trace have in common. */
export class Trace {
  readonly symbols: Symbols;
  readonly clock: Clock;
  readonly diagnostics = new Diagnostics();
  /** Decides the names of raw system call numbers. Null until the user or a trace.dat names it. */
  architecture: Architecture | null = null;
  /** As `uname -m` prints it, where a file has said so. */
  private machine: string | null = null;
  /** How many CPUs the records have named so far. */
  cpuCount = 0;
  /** With a filter on tasks, how many records may wait for the banner that names theirs. */
  awaitedNames: number | null = null;
  /** The recording that is being read has function_graph's calls. */
  hasGraph = false;
  keepsFlags = false;
  /** Sums need no arguments or return values, which saves reading the BTF too. */
  needsValues = true;
  /** Hits and times by function, from the tables of the function profiler. */
  readonly profile = new Map<Fn, { hits: number; ns: number | null }>();
  /** `--count` has been reached, so the reading can end. */
  hasEnough = false;
  /** With `--source`. */
  sources: SourceLines | null = null;
  /** With `--vmlinux`. */
  kernelBuild: KernelBuild | null = null;
  readonly fastPaths = new Set<FastPath>(FAST_PATHS);

  /** A second look at part of a trace shares its names and times, but keeps accounts of its own. */
  constructor(whole?: Trace) {
    this.symbols = whole?.symbols ?? new Symbols();
    this.machine = whole?.machine ?? null;
    this.clock = whole?.clock ?? new Clock();
  }

  /** Few views need each record's flags, so the fast paths drop them. */
  keepFlags(): void {
    this.keepsFlags = true;
    this.fastPaths.delete("scanner");
    this.fastPaths.delete("fast-loop");
  }

  /** What a file says of itself counts for more than `--arch`. */
  nameMachine(machine: string): void {
    const architecture = (this.machine ?? machine) === machine ? architectureOf(machine) : "other";
    if (this.machine === null && (this.architecture ?? architecture) !== architecture) {
      this.diagnostics.notice("archIgnored", machine);
    }
    this.machine ??= machine;
    this.architecture = architecture;
  }

  errnoName(errno: number): string | null {
    const isKnown = isSameOnAllMachines(errno) || !hasOwnErrnos(this.machine ?? "");
    return isKnown ? (ERRNO_NAMES.get(errno) ?? null) : null;
  }

  /** `EEXIST`, or `-17` where the name is not known. */
  errorName(errno: number): string {
    return this.errnoName(errno) ?? String(-errno);
  }

  /** Names the number in a raw_syscalls event. Text shows its architecture only in the names of functions. */
  syscallName(id: number): string {
    const architecture = this.architecture ?? this.symbols.architecture;
    if (architecture === null) this.diagnostics.notice("archAssumed");
    return syscallNameOn(architecture ?? "x86_64", id);
  }
}
