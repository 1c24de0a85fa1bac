import { Report } from "../analysis/profile/report.ts";
import type { StoredCall } from "../analysis/store/stored-call.ts";
import { PathTree } from "../analysis/tree/path-tree.ts";
import { Tee } from "../model/tee.ts";
import type { LoadedTrace } from "../output/browse/state.ts";
import { ByteBuffer } from "../output/byte-buffer.ts";
import type { CallOptions } from "./call-pipeline.ts";
import { createGraph } from "./create-graph.ts";
import type { Pipeline } from "./read-inputs.ts";
import { StoredTrace } from "./stored-trace.ts";

/** Reads a trace for `fgraph browse`: the store, with the report and the tree that the other commands make. */
export class BrowseReader {
  readonly stored = new StoredTrace();
  readonly pipeline: Pipeline;
  private readonly report = new Report();
  private readonly tree = new PathTree("sums");

  constructor(options: CallOptions) {
    this.pipeline = this.stored.pipeline(options, new Tee(this.stored.store, new Tee(this.report, this.tree)));
  }

  loaded(title: string): LoadedTrace {
    return { ...this.stored, title, reportRows: this.report.rows(), tree: this.tree.root };
  }

  /** The graph of one call, as `fgraph` draws it. */
  graphOf(call: StoredCall): string {
    const out = new ByteBuffer();
    const { sink } = createGraph(this.stored.trace, {}, out);
    call.replay(sink);
    sink.finish();
    return out.contents().toString();
  }
}
