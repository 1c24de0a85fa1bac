import { PathTree } from "../../analysis/tree/path-tree.ts";
import { weigh } from "../../analysis/tree/weights.ts";
import { fnName } from "../../model/symbols.ts";
import { printable } from "../printable.ts";
import type { CreateExporter } from "./exporter.ts";

/** `a;b;c 1200`: each call path with its self time in nanoseconds, as flamegraph.pl and inferno read it. */
export const folded: CreateExporter = ({ diagnostics }) => {
  const tree = new PathTree("weights");
  function* rest(): Generator<string> {
    if (!tree.hasDurations && tree.root.children().length > 0) diagnostics.notice("weighedByCalls");
    const path: string[] = [];
    for (const { node, depth, self } of weigh(tree)) {
      path.length = depth;
      path.push(printable(fnName(node.fn)).replaceAll(";", ":"));
      if (self > 0) yield `${path.join(";")} ${self}\n`;
    }
  }
  return { sink: tree, rest };
};
