import { lazy } from "../base/lazy.ts";
import type { RarePathFacts } from "../output/page/page-data.ts";
import { packed } from "./loaded.ts";

/** A call path of the flame graph. */
export interface FlamePath extends RarePathFacts {
  readonly id: number;
  readonly name: string;
  readonly parent: FlamePath | null;
  readonly depth: number;
  readonly children: FlamePath[];
  value: number;
  calls: number;
  overheadNs: number | null;
  /** With that of all paths beneath it. */
  sleptNs: number;
}

/** All paths, parents first. The first one stands for the whole trace. */
export const flamePaths = lazy((): FlamePath[] => {
  const { paths, names, restValue } = packed.profile();
  const root: FlamePath = {
    id: 0,
    name: "all",
    parent: null,
    depth: 0,
    children: [],
    value: restValue,
    calls: 0,
    overheadNs: null,
    sleptNs: 0,
  };
  const [all, above] = [[root], [root]];
  for (const [depth, name, value, calls, overheadNs, rare] of paths) {
    const parent = above[depth] as FlamePath;
    const path = {
      id: all.length,
      name: names[name] ?? "?",
      parent,
      depth: depth + 1,
      children: [],
      value,
      calls,
      overheadNs,
      sleptNs: 0,
      ...rare,
    };
    above[depth + 1] = path;
    parent.children.push(path);
    all.push(path);
  }
  for (const { parent, sleptNs } of all.toReversed()) if (parent !== null) parent.sleptNs += sleptNs;
  for (const { value, overheadNs, isLeast } of root.children) {
    root.value += value;
    if (overheadNs !== null) root.overheadNs = (root.overheadNs ?? 0) + overheadNs;
    if (isLeast) root.isLeast = 1;
  }
  return all;
});
