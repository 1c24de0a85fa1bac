import flamegraph, { type Frame } from "d3-flame-graph";
import { select } from "d3-selection";
import type { FlameNode, PageData } from "../export/page-data.ts";
import { formatDuration, plural } from "../model/duration.ts";
import { element, type View } from "./dom.ts";

const HINT = "Click a frame to zoom in, and a frame above it to zoom out.";

function warmColor(name: string): string {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1009, 7);
  return `hsl(${14 + (hash % 36)} 85% ${66 + (hash % 11)}%)`;
}

export function flameView({ flame, flameUnit }: PageData, width: () => number): View {
  const percent = (value: number): string => `${((100 * value) / (flame.value || 1)).toFixed(1)}%`;
  const describe = ({ data }: Frame<FlameNode>): string => {
    const time = flameUnit === "ns" ? `${formatDuration(data.value)}, ` : "";
    return `${data.name}: ${time}${percent(data.value)}, ${plural(data.calls, "call")}`;
  };
  const details = element("p", { className: "hint" }, HINT);
  const canvas = element("div", { id: "flame" });
  let found = 0;
  const chart = flamegraph<FlameNode>()
    .width(width())
    .cellHeight(18)
    .minFrameSize(1)
    .transitionDuration(0)
    .inverted(true)
    .sort(false)
    .label(describe)
    .onHover((frame) => details.replaceChildren(describe(frame)))
    .setColorMapper(({ data, highlight }) => (highlight ? "#c792ff" : warmColor(data.name)))
    .setSearchMatch(({ data }, term) => data !== flame && data.name.toLowerCase().includes(term))
    .setSearchHandler((_, sum) => {
      found = sum;
    });
  select(canvas).datum(flame).call(chart);
  addEventListener("resize", () => {
    select(canvas).select("svg").attr("width", width());
    chart.width(width()).update();
  });

  const reset = element("button", { onclick: () => chart.resetZoom() }, "Reset zoom");
  return {
    section: element("section", {}, element("h2", {}, "Flame graph", reset), details, canvas),
    search(term) {
      if (term === "") chart.clear();
      else chart.search(term);
      return `${percent(found)} of the flame graph`;
    },
  };
}
