import flamegraph, { type Frame } from "d3-flame-graph";
import { select } from "d3-selection";
import { formatDuration, plural } from "../../../base/duration.ts";
import type { FlameNode, PageData } from "../page-data.ts";
import { element, type View } from "./dom.ts";

const HINT = "Click a frame to zoom in, and a frame above it to zoom out.";

function warmColor(name: string): string {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1009, 7);
  return `hsl(${14 + (hash % 36)} 85% ${66 + (hash % 11)}%)`;
}

function withoutSleep(node: FlameNode): FlameNode {
  const children = node.children.map(withoutSleep).sort((a, b) => b.value - a.value);
  return { ...node, value: Math.max(0, node.value - node.slept), children };
}

export function flameView({ flame, flameUnit }: PageData, width: () => number): View {
  let shown = flame;
  let searched = "";
  const percent = (value: number): string => `${((100 * value) / (shown.value || 1)).toFixed(1)}%`;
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
    .setSearchMatch(({ data }, term) => data !== shown && data.name.toLowerCase().includes(term))
    .setSearchHandler((_, sum) => {
      found = sum;
    });
  select(canvas).datum(flame).call(chart);
  addEventListener("resize", () => {
    select(canvas).select("svg").attr("width", width());
    chart.width(width()).update();
  });

  const reset = element("button", { onclick: () => chart.resetZoom() }, "Reset zoom");
  const awake = element("input", { id: "awake", type: "checkbox" });
  awake.addEventListener("change", () => {
    shown = awake.checked ? withoutSleep(flame) : flame;
    canvas.replaceChildren();
    select(canvas).datum(shown).call(chart);
    if (searched !== "") chart.search(searched);
  });
  const toggle = element(
    "label",
    { className: "hint", hidden: flame.slept === 0 },
    awake,
    " leave out time off the CPU",
  );
  return {
    section: element("section", {}, element("h2", {}, "Flame graph", reset, toggle), details, canvas),
    search(term) {
      searched = term;
      if (term === "") chart.clear();
      else chart.search(term);
      return `${percent(found)} of the flame graph`;
    },
  };
}
