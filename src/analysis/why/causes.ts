import type { Fn } from "../../model/symbols.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { heaviestPath } from "../tree/walks.ts";
import { type Figure, PathComparison, type PathTimes } from "./path-times.ts";

/** A part must have this much of a whole's extra time to be named in place of the whole. */
const MAIN_SHARE = 1 / 3;
/** Of all the extra time. */
const LEAST_SHARE = 0.03;
const MAX_CAUSES = 8;

export interface Cause {
  /**
   * `self`: the last function's own time. `spread`: all that is beneath it, where no part stands out.
   * `unusual`: a subtree that typical calls lack, from `path[top]` on. `interrupts`: all of them, by their main handler.
   */
  readonly kind: "self" | "spread" | "unusual" | "interrupts";
  readonly path: readonly (Fn | null)[];
  readonly top: number;
  readonly ns: number;
  /** Null where there is no other call. */
  readonly typicalNs: number | null;
  readonly extraNs: number;
  /** How many of all the calls have `path[top]`. */
  readonly seenIn: number;
  /** How often `path[top]` ran, in this call and in a typical one. */
  readonly calls: number | null;
  readonly typicalCalls: number | null;
  readonly isOffCpu: boolean;
  /** For each function of the path, the longest of its calls. */
  readonly longest: readonly (StoredCall | null)[];
}

const isHeavy = (child: PathTimes, { selfNs, weightNs }: PathTimes): boolean =>
  child.weightNs > Math.max(selfNs.own, MAIN_SHARE * weightNs);

/** Where the chosen call spent more time than a typical one, the most first. No time is in two causes. */
export function causesOf(chosen: StoredCall, otherCalls: readonly StoredCall[]): Cause[] {
  const comparison = new PathComparison(chosen, otherCalls);
  const { root, others, interruptNs, handlers } = comparison;
  const extraOf = (figure: Figure): number => figure.own - figure.typical(others);
  const timesOf = (figure: Figure) => ({
    ns: figure.own,
    typicalNs: others === 0 ? null : figure.typical(others),
    extraNs: extraOf(figure),
  });
  const causes: Cause[] = [];

  const add = (kind: Cause["kind"], trail: readonly PathTimes[], figure: Figure): void => {
    const top = trail.at(-1) as PathTimes;
    const whole = kind === "unusual" ? [...trail.slice(0, -1), ...heaviestPath(top, isHeavy)] : trail;
    causes.push({
      kind,
      path: whole.map(({ fn }) => fn),
      top: trail.length - 1,
      ...timesOf(figure),
      seenIn: top.seenIn + 1,
      calls: top.calls.own,
      typicalCalls: others === 0 ? null : top.calls.typical(others),
      isOffCpu: 2 * (whole.at(-1) as PathTimes).sleptNs > figure.own,
      longest: whole.map(({ longest }) => longest),
    });
  };
  const visit = (trail: readonly PathTimes[]): void => {
    const path = trail.at(-1) as PathTimes;
    const children = path.children();
    const parts = [path.selfNs, ...children.map(({ totalNs }) => totalNs)];
    if (path !== root && others > 0 && path.calls.typical(others) === 0) {
      add("unusual", trail, path.totalNs);
    } else if (path !== root && parts.every((part) => extraOf(part) < MAIN_SHARE * extraOf(path.totalNs))) {
      add("spread", trail, path.totalNs);
    } else {
      add("self", trail, path.selfNs);
      for (const child of children) visit([...trail, child]);
    }
  };
  visit([root]);

  const [handler] = [...handlers].sort((a, b) => b[1] - a[1]);
  if (handler !== undefined) {
    const place = { path: [root.fn, handler[0]], top: 1, longest: [], isOffCpu: false };
    causes.push({
      kind: "interrupts",
      ...place,
      ...timesOf(interruptNs),
      seenIn: comparison.interruptedOthers + 1,
      calls: null,
      typicalCalls: null,
    });
  }
  const allNs = causes.reduce((sum, { extraNs }) => sum + Math.max(0, extraNs), 0);
  return causes
    .sort((a, b) => b.extraNs - a.extraNs)
    .filter(({ extraNs }, index) => extraNs > 0 && (index === 0 || extraNs >= LEAST_SHARE * allNs))
    .slice(0, MAX_CAUSES);
}
