import type { Sample } from "../events/handoff-events.ts";
import { type Part, part, type SomeFacts } from "./part.ts";
import { type Path, pathKey } from "./paths.ts";
import { sampledPart } from "./sampled-places.ts";

/** How many of the parts last found are compared directly, which saves building a key. */
const RECENT_PARTS = 8;

const areIdentical = (a: SomeFacts, b: SomeFacts): boolean =>
  a.kind === b.kind &&
  a.state === b.state &&
  a.pid === b.pid &&
  a.comm === b.comm &&
  a.path === b.path &&
  a.what === b.what &&
  a.until === b.until &&
  a.inferred === b.inferred;

/** A part of an account while stretches are still being added to it. */
export class Tally {
  private ns = 0;
  private count = 0;
  private queuedNs: number | null = null;
  private readonly inner = new Map<string, Tally>();
  /** The parts that were found last. Comparing facts with theirs is far quicker than making a key. */
  private readonly recent: Tally[] = [];
  /** How many ticks found the task in each path. */
  private readonly ticks = new Map<Path, number>();

  constructor(private readonly facts: SomeFacts) {}

  /** Adds a stretch to the part beneath this one that has the same facts, and gives that part. */
  add(facts: SomeFacts, ns: number, queuedNs: number | null = null): Tally {
    const tally = this.recentWith(facts) ?? this.find(facts);
    tally.ns += ns;
    tally.count++;
    if (queuedNs !== null) tally.queuedNs = (tally.queuedNs ?? 0) + queuedNs;
    return tally;
  }

  addSamples(samples: readonly Sample[]): void {
    for (const { path } of samples) this.ticks.set(path, (this.ticks.get(path) ?? 0) + 1);
  }

  parts(): Part[] {
    return [...this.inner.values()].map((tally) => tally.finish());
  }

  private recentWith(facts: SomeFacts): Tally | null {
    for (const tally of this.recent) if (areIdentical(tally.facts, facts)) return tally;
    return null;
  }

  private find(facts: SomeFacts): Tally {
    const { kind, state, pid, comm, path, what, until, inferred = false } = facts;
    const key = `${kind} ${state} ${pid ?? ""} ${comm ?? ""} ${what ?? ""} ${until ?? ""} ${inferred} ${path ? pathKey(path) : ""}`;
    const tally = this.inner.get(key) ?? new Tally(facts);
    this.inner.set(key, tally);
    if (this.recent.push(tally) > RECENT_PARTS) this.recent.shift();
    return tally;
  }

  private finish(): Part {
    const { facts, ns, count, queuedNs } = this;
    if (this.ticks.size > 0) return sampledPart(part(ns, { ...facts, count }), this.ticks);
    const [only, ...others] = this.parts();
    // A wait for a CPU is split by who had it, which is no split if that was one task throughout.
    if (facts.kind === "cpu" && only?.kind === "cpu" && only.ns === ns && others.length === 0)
      return { ...only, count, inferred: only.inferred || facts.inferred === true };
    return part(ns, { ...facts, count, queuedNs, parts: only === undefined ? [] : [only, ...others] });
  }
}
