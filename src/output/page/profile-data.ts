import type { ReportRow } from "../../analysis/profile/report.ts";
import { Report } from "../../analysis/profile/report.ts";
import { TaggedTree } from "../../analysis/tree/path-tree.ts";
import { type Weighed, weigh } from "../../analysis/tree/weights.ts";
import { ObjectTable } from "../../base/packer.ts";
import { labelOf } from "../../model/symbols.ts";
import { Tee } from "../../model/tee.ts";
import type { Trace } from "../../model/trace.ts";
import { DEFAULT_SORT, FIGURE_MEANINGS, markOf, presentFigures, rowLabel, sortReport } from "../table/report-table.ts";
import { DeflatedBlocks } from "./deflated.ts";
import type { PagePath, PageProfile, RarePathFacts } from "./page-data.ts";

const MAX_PATHS = 30_000;
const MAX_ROWS = 10_000;

function rareFactsOf(path: [...PagePath]): RarePathFacts {
  path[5] ??= {};
  return path[5];
}

/** Adds calls up for the page's flame graph and its report. */
export class PageProfiler {
  private readonly report = new Report();
  private readonly tree = new TaggedTree("weights");
  readonly sink = new Tee(this.report, this.tree);

  constructor(private readonly trace: Trace) {}

  /** The profile as a block of at most `room` bytes. It gives way from its lightest paths and rows. */
  async pack(room: number): Promise<DeflatedBlocks> {
    const [{ diagnostics }, { tree }] = [this.trace, this];
    const rows = sortReport(this.report.rows(), DEFAULT_SORT);
    const weighed = [...weigh(tree)];
    const totals = new Float64Array(weighed.map(({ total }) => total)).sort().reverse();
    if (rows.length > 0 && !tree.hasDurations) diagnostics.notice("weighedByCalls");
    this.report.share.remark(diagnostics, null);
    for (let share = 1; ; share /= 2) {
      const flame = this.flame(weighed, totals.subarray(0, Math.ceil(share * MAX_PATHS)));
      const table = this.table(rows.slice(0, Math.ceil(share * MAX_ROWS)));
      const profile: PageProfile = { flameUnit: tree.hasDurations ? "ns" : "calls", ...flame, ...table };
      const blocks = new DeflatedBlocks();
      await blocks.addInBackground([Buffer.from(JSON.stringify(profile))]);
      if (blocks.bytes > room) continue;
      if (flame.paths.length < totals.length)
        diagnostics.notice("pagePathsCut", totals.length - flame.paths.length, totals.length);
      if (table.rows.length < rows.length) diagnostics.notice("pageRowsCut", rows.length - table.rows.length);
      return blocks;
    }
  }

  /** The paths that have these totals, which are the greatest. */
  private flame(weighed: readonly Weighed[], totals: Float64Array): Pick<PageProfile, "names" | "paths" | "restValue"> {
    const [{ tree }, names, least] = [this, new ObjectTable(), totals.at(-1) ?? 0];
    let tiesLeft = totals.filter((total) => total === least).length;
    let restValue = 0;
    const paths: [...PagePath][] = [];
    /** The paths above the current one that are in the page, by depth. */
    const above: [...PagePath][] = [];
    for (const { node, depth, total } of weighed) {
      while (above.length > depth) above.pop();
      const isKept = above.length === depth && (total > least || (total === least && tiesLeft-- > 0));
      if (isKept) {
        const overheadNs = node.hasNet ? node.weightNs - node.netNs : null;
        above.push([depth, names.numberOf(labelOf(node.fn)), total, node.calls, overheadNs]);
        paths.push(above[depth] as [...PagePath]);
      }
      const path = above.at(-1);
      if (path === undefined) {
        restValue += depth === 0 ? total : 0;
        continue;
      }
      const errnos = isKept && tree.errnos.get(node);
      if (!isKept) rareFactsOf(path).hasMore = 1;
      else if (tree.hasDurations && (node.unmeasured > 0 || node.calls === 0)) rareFactsOf(path).isLeast = 1;
      if (errnos) rareFactsOf(path).errors = this.namesOf(errnos);
      if (node.sleptNs > 0) rareFactsOf(path).sleptNs = (path[5]?.sleptNs ?? 0) + node.sleptNs;
    }
    return { names: names.objects as string[], paths, restValue };
  }

  private table(rows: readonly ReportRow[]): Pick<PageProfile, "columns" | "rows" | "sortedBy"> {
    const figures = presentFigures(rows);
    const errnos = new Map<string, Set<number>>();
    for (const [{ fn }, ofPath] of this.tree.errnos)
      errnos.set(labelOf(fn), new Set([...(errnos.get(labelOf(fn)) ?? []), ...ofPath]));
    return {
      columns: figures.map(([header, key]) => ({
        header,
        meaning: FIGURE_MEANINGS[header] ?? "",
        isTime: key.endsWith("Ns"),
      })),
      rows: rows.map((row) => ({
        name: rowLabel(row),
        // A function that never returns has been called all the same.
        values: figures.map(([, key]) => (key === "count" ? row.count || row.unmeasured : row[key])),
        marks: figures.map(([, key]) => markOf(row, key)),
        errors: this.namesOf(errnos.get(rowLabel(row)) ?? []),
      })),
      sortedBy: figures.findLast(([header]) => header === DEFAULT_SORT || header === "self-cpu")?.[0] ?? "count",
    };
  }

  private namesOf(errnos: Iterable<number>): string[] {
    return Array.from(errnos, (errno) => this.trace.machine.errorName(errno));
  }
}
