import { formatDuration, plural } from "../../../base/duration.ts";
import type { FlameNode } from "../page-data.ts";
import { button, element, svgElement } from "./dom.ts";
import { choose, chosen, data, isSearched, onChange, textOf } from "./page.ts";

const ROW_PIXELS = 18;
const LEAST_PIXELS = 0.5;
const LETTER_PIXELS = 7;
const HINT = "Click a frame to zoom in and open its function. Arrow keys move, Enter zooms, Esc zooms out.";

interface FlameBox {
  readonly id: number;
  readonly node: FlameNode;
  readonly parent: FlameBox | null;
  readonly depth: number;
  children: FlameBox[];
}

const frames: FlameBox[] = [];

function index(node: FlameNode, parent: FlameBox | null): FlameBox {
  const frame: FlameBox = { id: frames.length, node, parent, depth: (parent?.depth ?? -1) + 1, children: [] };
  frames.push(frame);
  frame.children = node.children.map((child) => index(child, frame));
  return frame;
}

const root = index(data.flame, null);
let [zoomed, isAwake, isNet, focused] = [root, false, false, root];

const weights: number[] = [];
const weightOf = ({ id }: FlameBox): number => weights[id] ?? 0;

function weigh(): void {
  for (const { id, node, children } of frames.toReversed()) {
    const measured = Math.max(0, node.value - (isAwake ? node.slept : 0));
    // An estimate must not make a frame narrower than its children, or too narrow to zoom into.
    const least = children.reduce((sum, child) => sum + weightOf(child), 0) || Math.min(1, measured);
    weights[id] = isNet ? Math.max(least, measured - (node.overhead ?? 0)) : measured;
  }
}

const percent = (weight: number): string => `${((100 * weight) / (weightOf(zoomed) || 1)).toFixed(1)}%`;
const hasName = (frame: FlameBox): boolean => frame !== root && isSearched(frame.node.name);
const isMatch = (frame: FlameBox): boolean => hasName(frame) || (frame.node.errors ?? []).some(isSearched);

function describe(frame: FlameBox): string {
  const { name, calls, isLeast, hasMore, errors = [] } = frame.node;
  const weight = weightOf(frame);
  const time =
    isLeast && weight === 0
      ? "time unknown"
      : `${isLeast ? "at least " : ""}${isNet ? "~" : ""}${formatDuration(weight)}`;
  const parts = [
    data.flameUnit === "ns" ? time : `${plural(weight, "call")} in all`,
    frame.depth >= zoomed.depth && `${percent(weight)} of what is shown`,
    frame !== root && (calls === 0 ? "seen only as a caller" : `called ${plural(calls, "time")}`),
    errors.length > 0 && `returned ${errors.map(textOf).join(", ")}`,
    hasMore && "lighter calls beneath it are left out",
  ];
  return `${textOf(name)}: ${parts.filter(Boolean).join(", ")}`;
}

function colorOf(frame: FlameBox): string {
  if (isMatch(frame)) return "#c792ff";
  if (frame.node.errors) return "#ff6b6b";
  const hash = [...textOf(frame.node.name)].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1009, 7);
  return frame.depth < zoomed.depth ? "#d5d0c8" : `hsl(${26 + (hash % 26)} 85% ${66 + (hash % 11)}%)`;
}

const details = element("p", { className: "hint", id: "details" }, HINT);
const canvas = element("div", { id: "flame" });
const awake = element("input", {
  id: "awake",
  type: "checkbox",
  onchange: () => choose({ awake: awake.checked ? "1" : "" }),
});
const net = element("input", {
  id: "net",
  type: "checkbox",
  onchange: () => choose({ measured: net.checked ? "" : "1" }),
});
const drawn = new Map<FlameBox, SVGElement>();

const zoomTo = (frame: FlameBox): void => {
  focused = frame;
  choose({ zoom: frame === root ? "" : String(frame.id), function: frame === root ? "" : textOf(frame.node.name) });
  // The panel has just opened over the lower half.
  drawn.get(frame)?.scrollIntoView({ block: "nearest" });
};

function focusOn(frame: FlameBox | null | undefined): void {
  if (!frame || !drawn.has(frame)) return;
  drawn.get(focused)?.setAttribute("tabindex", "-1");
  focused = frame;
  drawn.get(frame)?.setAttribute("tabindex", "0");
  drawn.get(frame)?.focus();
  drawn.get(frame)?.scrollIntoView({ block: "nearest" });
}

function drawFrame(frame: FlameBox, x: number, width: number): void {
  const name = textOf(frame.node.name);
  const whole = frame.node.hasMore ? `${name} +` : name;
  const letters = Math.floor((width - 6) / LETTER_PIXELS);
  const label = letters < 3 ? "" : whole.length > letters ? `${name.slice(0, letters - 1)}\u2026` : whole;
  const group = svgElement(
    "g",
    {
      class: "frame",
      name,
      role: "button",
      tabindex: -1,
      "aria-label": describe(frame),
      transform: `translate(${x},${frame.depth * ROW_PIXELS})`,
    },
    svgElement("title", {}, describe(frame)),
    svgElement("rect", { width, height: ROW_PIXELS - 1, fill: colorOf(frame) }),
    svgElement("text", { x: 3, y: 13 }, label),
  );
  group.onclick = () => zoomTo(frame);
  group.onmouseenter = group.onfocus = () => details.replaceChildren(describe(frame));
  drawn.set(frame, group);
}

function drawTree(frame: FlameBox, x: number, width: number): void {
  drawFrame(frame, x, width);
  const scale =
    width /
    Math.max(
      1,
      weightOf(frame),
      frame.children.reduce((sum, child) => sum + weightOf(child), 0),
    );
  let at = x;
  for (const child of frame.children.sort((a, b) => weightOf(b) - weightOf(a))) {
    if (weightOf(child) * scale >= LEAST_PIXELS) drawTree(child, at, weightOf(child) * scale);
    at += weightOf(child) * scale;
  }
}

function draw(): void {
  const hadFocus = canvas.contains(document.activeElement);
  const width = canvas.clientWidth;
  zoomed = frames[Number(chosen("zoom"))] ?? root;
  awake.checked = isAwake = chosen("awake") !== "";
  net.checked = isNet = chosen("measured") === "" && data.flame.overhead !== undefined;
  weigh();
  drawn.clear();
  for (let above = zoomed.parent; above !== null; above = above.parent) drawFrame(above, 0, width);
  drawTree(zoomed, 0, width);
  const deepest = [...drawn.keys()].reduce((most, { depth }) => Math.max(most, depth), 0);
  canvas.replaceChildren(svgElement("svg", { width, height: (deepest + 1) * ROW_PIXELS }, ...drawn.values()));
  if (!drawn.has(focused)) focused = zoomed;
  drawn.get(focused)?.setAttribute("tabindex", "0");
  details.replaceChildren(zoomed === root ? HINT : describe(zoomed));
  if (hadFocus) focusOn(focused);
}

canvas.addEventListener("keydown", (event) => {
  const row = [...drawn.keys()].filter(({ depth }) => depth === focused.depth);
  const actions: Record<string, () => void> = {
    ArrowUp: () => focusOn(focused.parent),
    ArrowDown: () => focusOn(focused.children.find((child) => drawn.has(child))),
    ArrowLeft: () => focusOn(row[row.indexOf(focused) - 1]),
    ArrowRight: () => focusOn(row[row.indexOf(focused) + 1]),
    Enter: () => zoomTo(focused),
    " ": () => zoomTo(focused),
    Escape: () => zoomTo(zoomed.parent ?? root),
  };
  if (actions[event.key] === undefined) return;
  event.preventDefault();
  event.stopPropagation();
  actions[event.key]?.();
});
addEventListener("resize", draw);
onChange(draw);

const matches = (): FlameBox[] => frames.filter(isMatch).sort((a, b) => weightOf(b) - weightOf(a));

/** Zooms to the next match, or the one before. The heaviest comes first. */
export function goToMatch(step: 1 | -1): void {
  const all = matches();
  const match = all.indexOf(zoomed);
  const next = all.at(match < 0 ? Math.min(step, 0) : (match + step) % all.length);
  if (next === undefined) return;
  zoomTo(next);
  drawn.get(next)?.scrollIntoView({ block: "center" });
}

/** Frames with errors also hold other calls, so only names have a share of the time. */
export function foundInFlame(): string {
  const all = matches();
  const named = (frame: FlameBox): number =>
    hasName(frame) ? weightOf(frame) : frame.children.reduce((sum, child) => sum + named(child), 0);
  const isInMatch = (frame: FlameBox | null): boolean => frame !== null && (hasName(frame) || isInMatch(frame.parent));
  const place = all.includes(zoomed)
    ? `frame ${all.indexOf(zoomed) + 1} of ${all.length}`
    : plural(all.length, "frame");
  return all.some(hasName)
    ? `${percent(isInMatch(zoomed) ? weightOf(zoomed) : named(zoomed))} of what is shown, ${place}`
    : place;
}

export const flameSection = element(
  "section",
  {},
  element(
    "h2",
    {},
    "Flame graph",
    button("Reset zoom", () => zoomTo(root)),
    element("label", { className: "hint", hidden: data.flame.slept === 0 }, awake, " leave out time off the CPU"),
    element(
      "label",
      { className: "hint", hidden: data.flame.overhead === undefined },
      net,
      " leave out the tracer's cost, as estimated",
    ),
  ),
  details,
  canvas,
);
