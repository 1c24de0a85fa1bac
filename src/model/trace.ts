import { Clock } from "./clock.ts";
import { Diagnostics } from "./diagnostics.ts";
import { Machine } from "./machine.ts";
import type { SourceLines } from "./source-lines.ts";
import { type Fn, Symbols } from "./symbols.ts";

/** What has been found out about the trace that is being read. Options go to each stage by themselves. */
export class Trace {
  readonly symbols: Symbols;
  readonly clock: Clock;
  readonly machine: Machine;
  readonly diagnostics = new Diagnostics();
  /** How many CPUs the records have named so far. */
  cpuCount = 0;
  /** The recording that is being read has function_graph's calls. */
  hasGraph = false;
  /** Hits and times by function, from the tables of the function profiler. */
  readonly profile = new Map<Fn, { hits: number; ns: number | null }>();
  /** Where its functions are in the source. Null without `--source`. */
  sources: SourceLines | null = null;

  /** A second look at part of the trace `whole` shares its names and times, but has diagnostics of its own. */
  constructor(whole?: Trace) {
    this.symbols = whole?.symbols ?? new Symbols();
    this.clock = whole?.clock ?? new Clock();
    this.machine = whole?.machine ?? new Machine(this.symbols, this.diagnostics);
  }
}
