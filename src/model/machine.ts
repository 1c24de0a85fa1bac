import { ERRNO_NAMES, hasOwnErrnos, isSameOnAllMachines } from "../kernel/errno.ts";
import type { Architecture } from "../kernel/syscalls.ts";
import { architectureOf, syscallNameOn } from "../kernel/syscalls.ts";
import type { Diagnostics } from "./diagnostics.ts";
import type { Symbols } from "./symbols.ts";

/** The kind of machine that was traced, which decides the names of errors and of system call numbers. */
export class Machine {
  /** Null until the user or a trace.dat names it. */
  architecture: Architecture | null = null;
  /** The name of the kernel's variable at an address, such as `queue_lock [gizmo]`. A trace.dat has the table for it. */
  variableAt: (address: bigint) => string | null = () => null;
  /** As `uname -m` prints it, where a file has said so. */
  name: string | null = null;

  constructor(
    private readonly symbols: Symbols,
    private readonly diagnostics: Diagnostics,
  ) {}

  /** What a file says of itself counts for more than `--arch`. */
  identify(machine: string): void {
    const architecture = (this.name ?? machine) === machine ? architectureOf(machine) : "other";
    if (this.name === null && (this.architecture ?? architecture) !== architecture) {
      this.diagnostics.notice("archIgnored", machine);
    }
    this.name ??= machine;
    this.architecture = architecture;
  }

  errnoName(errno: number): string | null {
    const isKnown = isSameOnAllMachines(errno) || !hasOwnErrnos(this.name ?? "");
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
