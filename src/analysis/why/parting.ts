import sequences from "diff-sequences";
import type { Fn } from "../../model/symbols.ts";
import type { StoredCall } from "../store/stored-call.ts";

/** More of the good calls than this add time, and hardly any certainty. */
const MAX_SUCCESSES = 200;
const MAX_NAMED = 4;
/** A failing call that does this many more of the common calls after a difference had not left their path. */
const REJOINED_CALLS = 3;
/** Of the most that is left out in any one place. */
const WEIGHTY_SHARE = 0.25;
/** With this many good calls of its own task, those of other tasks only blur the comparison. */
const ENOUGH_OWN = 3;

export interface Parting {
  /** Down to the function in which they part. */
  readonly path: readonly (Fn | null)[];
  /** The last child in common. Undefined where they part at the first. */
  readonly after: Fn | null | undefined;
  /** What the failing call does next, and what all the others do. */
  readonly only: readonly (Fn | null)[];
  readonly instead: readonly (Fn | null)[];
}

type Names = readonly (Fn | null)[];

/** Interrupts and preemption fall where they will. */
const stepsOf = (call: StoredCall): StoredCall[] =>
  call.children().filter(({ inIrq, fn }) => inIrq === call.inIrq && !fn?.isPreemptionPoint);

const namesOf = (calls: readonly StoredCall[]): Names => calls.map(({ fn }) => fn);

/** For each of `a`, its place in `b` or -1, by a longest common subsequence. */
function align(a: Names, b: Names): number[] {
  const places = a.map(() => -1);
  sequences.default(
    a.length,
    b.length,
    (i, j) => a[i] === b[j],
    (length, i, j) => {
      for (let at = 0; at < length; at++) places[i + at] = j + at;
    },
  );
  return places;
}

function commonTo(all: readonly Names[]): Names {
  return all.reduce((common, names) => {
    const places = align(common, names);
    return common.filter((_, index) => places[index] !== -1);
  });
}

interface Difference {
  readonly parting: Parting;
  /** How many rows of a good call are left out here. With 0, the failing call only does something more. */
  readonly skipped: number;
  /** How many of the common calls the failing call has made by then. */
  readonly position: number;
}

/** Finds every place where a failing call differs from all the successful ones, in the order of calls. */
class Differences {
  readonly found: Difference[] = [];
  private position = 0;

  compare(failing: StoredCall, successes: readonly StoredCall[], above: Names): void {
    const path = [...above, failing.fn];
    const [steps, goodSteps] = [stepsOf(failing), successes.map(stepsOf)];
    const [names, goodNames] = [namesOf(steps), goodSteps.map(namesOf)];
    const [common, known, called] = [commonTo(goodNames), new Set(goodNames.flat()), new Set(names)];
    const goodPlaces = goodNames.map((good) => align(common, good));
    const goodCalls = (index: number): StoredCall[] =>
      goodSteps.map((good, at) => good[goodPlaces[at]?.[index] ?? 0] as StoredCall);
    // The first step of the failing call, and of the common ones, after the last that they share.
    let [next, nextCommon] = [0, 0];
    for (const [index, place] of [...align(common, names), steps.length].entries()) {
      if (place === -1) continue;
      // A loop that runs less often leaves nothing out.
      const missing = Array.from({ length: index - nextCommon }, (_, at) => nextCommon + at).filter(
        (at) => !called.has(common[at] ?? null),
      );
      // What most good calls do here too is no difference, but the difference can be inside it.
      for (; missing.length > 0 && next < place; next++) {
        const alike = goodSteps.flatMap((good) => good.find(({ fn }) => fn === names[next]) ?? []);
        if (2 * alike.length <= successes.length) break;
        this.compare(steps[next] as StoredCall, alike, path);
      }
      if (missing.length > 0 || names.slice(next, place).some((fn) => !known.has(fn))) {
        const [only, instead] = [names.slice(next, next + MAX_NAMED), common.slice(nextCommon, nextCommon + MAX_NAMED)];
        const skipped = missing.reduce((sum, at) => sum + Math.min(...goodCalls(at).map(({ size }) => size)), 0);
        this.found.push({ parting: { path, after: names[next - 1], only, instead }, skipped, position: this.position });
      }
      const step = steps[place];
      if (step === undefined) return;
      if (step.fn?.role !== "noise") this.position++;
      this.compare(step, goodCalls(index), path);
      [next, nextCommon] = [place + 1, index + 1];
    }
  }
}

/**
 * The first place, in the order of calls, where a failing call leaves what all the successful ones do, and stays away.
 * A cache that hits or misses makes a difference too, but after that the calls go on alike.
 */
export function partingOf(failing: StoredCall, allSuccesses: readonly StoredCall[]): Parting | null {
  const own = allSuccesses.filter(({ calls }) => calls === failing.calls);
  const successes = own.length >= ENOUGH_OWN ? own : allSuccesses;
  if (successes.length === 0) return null;
  const stride = Math.ceil(successes.length / MAX_SUCCESSES);
  const differences = new Differences();
  differences.compare(
    failing,
    successes.filter((_, index) => index % stride === 0),
    [],
  );
  const { found } = differences;
  const most = found.reduce((greatest, { skipped }) => Math.max(greatest, skipped), 0);
  let chosen = found.find(({ skipped }) => skipped >= WEIGHTY_SHARE * most);
  for (const earlier of found.slice(0, chosen && found.indexOf(chosen)).reverse()) {
    if ((chosen?.position ?? 0) - earlier.position <= (earlier.skipped > 0 ? REJOINED_CALLS : 0)) chosen = earlier;
  }
  return chosen?.parting ?? null;
}
