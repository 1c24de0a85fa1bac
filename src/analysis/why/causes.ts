import type { Fn } from "../../model/symbols.ts";
import { heaviestPath } from "../tree/walks.ts";
import type { Figure, PathComparison, PathTimes } from "./path-times.ts";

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
  /** Without the tracer's cost, as far as that is known. Causes are ranked by it. */
  readonly netExtraNs: number;
  /** How many of all the calls have `path[top]`. */
  readonly seenIn: number;
  /** How often `path[top]` ran, in this call and in a typical one. */
  readonly calls: number | null;
  readonly typicalCalls: number | null;
  readonly isOffCpu: boolean;
  /** The time of the last function of the path. */
  readonly lastNs: number;
}

const isHeavy = (child: PathTimes, { netSelfNs, weightNs }: PathTimes): boolean =>
  child.weightNs > Math.max(netSelfNs.own, MAIN_SHARE * weightNs);

/** Where the chosen call spent more time than a typical one, the most first. No time is in two causes. */
export function causesOf(comparison: PathComparison): Cause[] {
  const { root, others, interruptNs, handlers } = comparison;
  const extraOf = (figure: Figure): number => figure.own - figure.typical(others);
  const timesOf = (figure: Figure) => ({
    ns: figure.own,
    typicalNs: others === 0 ? null : figure.typical(others),
    extraNs: extraOf(figure),
  });
  const causes: Cause[] = [];

  const add = (kind: Cause["kind"], trail: readonly PathTimes[]): void => {
    const top = trail.at(-1) as PathTimes;
    const [figure, net] = kind === "self" ? [top.selfNs, top.netSelfNs] : [top.totalNs, top.netNs];
    const whole = kind === "unusual" ? [...trail.slice(0, -1), ...heaviestPath(top, isHeavy)] : trail;
    causes.push({
      kind,
      path: whole.map(({ fn }) => fn),
      top: trail.length - 1,
      ...timesOf(figure),
      netExtraNs: extraOf(net),
      seenIn: top.seenIn + 1,
      calls: top.calls.own,
      typicalCalls: others === 0 ? null : top.calls.typical(others),
      isOffCpu: 2 * (whole.at(-1) as PathTimes).sleptNs > figure.own,
      lastNs: kind === "unusual" ? (whole.at(-1) as PathTimes).totalNs.own : figure.own,
    });
  };
  const visit = (trail: readonly PathTimes[]): void => {
    const path = trail.at(-1) as PathTimes;
    const children = path.children();
    const parts = [path.netSelfNs, ...children.map(({ netNs }) => netNs)];
    if (path !== root && others > 0 && path.calls.typical(others) === 0) {
      add("unusual", trail);
    } else if (
      (path !== root || children.length === 0) &&
      parts.every((part) => extraOf(part) < MAIN_SHARE * extraOf(path.netNs))
    ) {
      add("spread", trail);
    } else {
      add("self", trail);
      for (const child of children) visit([...trail, child]);
    }
  };
  visit([root]);

  const [handler] = [...handlers].sort((a, b) => b[1].ns - a[1].ns);
  if (interruptNs.own > 0) {
    const place = {
      path: [root.fn, handler?.[0] ?? null],
      top: 1,
      lastNs: handler?.[1].ns ?? interruptNs.own,
      isOffCpu: false,
    };
    causes.push({
      kind: "interrupts",
      ...place,
      ...timesOf(interruptNs),
      netExtraNs:
        extraOf(interruptNs) - (comparison.interruptOverhead.own - comparison.interruptOverhead.typical(others)),
      seenIn: comparison.interruptedOthers + 1,
      calls: null,
      typicalCalls: null,
    });
  }
  const allNs = causes.reduce((sum, { netExtraNs }) => sum + Math.max(0, netExtraNs), 0);
  return causes
    .sort((a, b) => b.netExtraNs - a.netExtraNs)
    .filter(({ extraNs, netExtraNs }, index) => extraNs > 0 && (index === 0 || netExtraNs >= LEAST_SHARE * allNs))
    .slice(0, MAX_CAUSES);
}
