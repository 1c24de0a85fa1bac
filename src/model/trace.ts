import { Clock } from "./clock.ts";
import { Ledger } from "./ledger.ts";
import { Symbols } from "./symbols.ts";

export const ARCHITECTURES = ["x86_64", "arm64"] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

/** What the stages that read one trace have in common. */
export class Trace {
  readonly symbols: Symbols;
  readonly clock: Clock;
  readonly ledger = new Ledger();
  /** Decides the names of raw system call numbers. Null until the user or a trace.dat names it. */
  architecture: Architecture | null = null;
  /** How many CPUs the records have named so far. */
  cpuCount = 0;

  /** A second look at part of a trace shares its names and times, but keeps accounts of its own. */
  constructor(whole?: Trace) {
    this.symbols = whole?.symbols ?? new Symbols();
    this.clock = whole?.clock ?? new Clock();
  }
}
