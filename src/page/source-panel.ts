import type { PagePlace, PageSources } from "../output/page/page-data.ts";
import { LINES_AROUND } from "../output/page/page-data.ts";
import { printable } from "../output/printable.ts";
import { element, hint } from "./dom.ts";
import { packed, table } from "./loaded.ts";

function placeBlock({ name, file, line }: PagePlace, role: string, { files, url }: PageSources): HTMLElement {
  const text = printable(`${file}:${line}`);
  const path = file.split("/").map(encodeURIComponent).join("/");
  const href = url?.replaceAll("{file}", () => path).replaceAll("{line}", String(line));
  const place = href === undefined ? text : element("a", { href, target: "_blank", rel: "noreferrer" }, text);
  const near = Array.from({ length: 2 * LINES_AROUND + 1 }, (_, index) => line - LINES_AROUND + index).flatMap(
    (number) => {
      const code = Object.hasOwn(files, file) ? files[file]?.[number] : undefined;
      if (code === undefined) return [];
      const shown = `${String(number).padStart(5)}  ${code.split("\t").map(printable).join("\t")}`;
      return element("div", { className: number === line ? "selected" : "" }, shown);
    },
  );
  return element(
    "div",
    { className: "source" },
    element("p", {}, printable(`${role} ${name}, `), place),
    element("pre", { hidden: near.length === 0 }, ...near),
  );
}

/** The lines that lead from the caller to a call, and those where its function begins. */
export function sourcePanel(row: number): HTMLElement[] {
  const sources = packed.sources();
  const site = sources?.sites[table.site[row] as number];
  if (!sources || site === undefined) return [];
  const blocks = [
    ...site.leading.map((place, index) =>
      placeBlock(place, index === 0 ? "Called in" : "through the inlined", sources),
    ),
    ...(site.definition === null ? [] : [placeBlock(site.definition, "The start of", sources)]),
  ];
  return [
    element("h3", {}, "Source"),
    ...(blocks.length === 0 ? [hint("The debug information does not tell where it is.")] : blocks),
  ];
}
