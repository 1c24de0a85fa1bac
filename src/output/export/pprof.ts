import { gzipSync } from "node:zlib";
import { Location, Function as PprofFunction, Profile, Sample, StringTable, ValueType } from "pprof-format";
import { PathTree } from "../../analysis/tree/path-tree.ts";
import { weigh } from "../../analysis/tree/weights.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import { printable } from "../printable.ts";
import type { CreateExporter } from "./exporter.ts";

/** One sample for each call path, with its number of calls and its self time. */
export const pprof: CreateExporter = ({ diagnostics }) => {
  const tree = new PathTree("weights");
  function* rest(): Generator<Uint8Array> {
    if (!tree.hasDurations && tree.root.children().length > 0) diagnostics.notice("weighedByCalls");
    const stringTable = new StringTable();
    const valueType = (type: string, unit: string): ValueType =>
      new ValueType({ type: stringTable.dedup(type), unit: stringTable.dedup(unit) });
    const ids = new Map<Fn | null, number>();
    const sample: Sample[] = [];
    const path: number[] = [];
    for (const { node, depth, self } of weigh(tree)) {
      if (!ids.has(node.fn)) ids.set(node.fn, ids.size + 1);
      path.length = depth;
      path.push(ids.get(node.fn) ?? 0);
      const calls = node.count + node.unmeasured;
      sample.push(new Sample({ locationId: path.toReversed(), value: tree.hasDurations ? [calls, self] : [calls] }));
    }
    const profile = new Profile({
      sampleType: [valueType("calls", "count"), ...(tree.hasDurations ? [valueType("time", "nanoseconds")] : [])],
      sample,
      location: [...ids.values()].map((id) => new Location({ id, line: [{ functionId: id }] })),
      function: [...ids].map(([fn, id]) => {
        const name = stringTable.dedup(printable(fnName(fn)));
        return new PprofFunction({ id, name, filename: stringTable.dedup(fn?.module ?? "") });
      }),
      stringTable,
    });
    yield gzipSync(profile.encode());
  }
  return { sink: tree, rest };
};
