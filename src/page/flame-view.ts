import { formatDuration, plural } from "../base/duration.ts";
import { printable } from "../output/printable.ts";
import { choose, chosen, chosenIndex } from "./address.ts";
import { checkbox } from "./controls.ts";
import { button, controlRow, element, hashOf, hint, linePixels, onKeys } from "./dom.ts";
import type { FlamePath } from "./flame-tree.ts";
import { flamePaths } from "./flame-tree.ts";
import { packed } from "./loaded.ts";
import { isSearched } from "./search.ts";
import type { View } from "./selection.ts";
import { NO_SELECTION, selectedLabel } from "./selection.ts";

const LEAST_PIXELS = 1.5;
const LETTER_PIXELS = 7;
const HINT = "Click a frame to zoom in and open its function. Arrow keys move, Enter zooms, Esc zooms out.";

const details = element("p", { className: "hint details", id: "details", ariaLive: "polite" }, HINT);
const picture = element("div", {
  id: "flame",
  className: "scroller",
  tabIndex: 0,
  role: "group",
  ariaLabel: "The flame graph",
});
const [awake, net] = [checkbox("awake", "Time off the CPU", true), checkbox("measured", "The tracer's cost")];
const drawn = new Map<FlamePath, HTMLElement>();
let [weights, weighedFor] = [new Float64Array(0), ""];
let focused: FlamePath | undefined;

const root = (): FlamePath => flamePaths()[0] as FlamePath;
const zoomed = (): FlamePath => flamePaths()[chosenIndex("frame", flamePaths().length) ?? 0] as FlamePath;
const isNet = (): boolean => chosen("measured") === "" && root().overheadNs !== null;
const weightOf = ({ id }: FlamePath): number => weights[id] ?? 0;
const childrenWeight = ({ children }: FlamePath): number => children.reduce((sum, child) => sum + weightOf(child), 0);

function weigh(): void {
  const [isAwake, isEstimate] = [chosen("awake") !== "", isNet()];
  if (weighedFor === `${isAwake} ${isEstimate}`) return;
  [weights, weighedFor] = [new Float64Array(flamePaths().length), `${isAwake} ${isEstimate}`];
  for (const path of flamePaths().toReversed()) {
    const measured = Math.max(0, path.value - (isAwake ? path.sleptNs : 0));
    // An estimate must not make a frame narrower than its children, or too narrow to zoom into.
    const least = childrenWeight(path) || Math.min(1, measured);
    weights[path.id] = isEstimate ? Math.max(least, measured - (path.overheadNs ?? 0)) : measured;
    path.children.sort((a, b) => weightOf(b) - weightOf(a));
  }
}

const percent = (weight: number): string => `${((100 * weight) / (weightOf(zoomed()) || 1)).toFixed(1)}%`;
const hasName = ({ parent, name }: FlamePath): boolean => parent !== null && isSearched(name);
const isMatch = (path: FlamePath): boolean => hasName(path) || (path.errors ?? []).some(isSearched);

function describe(path: FlamePath): string {
  const [{ name, calls, isLeast, hasMore, errors = [] }, weight] = [path, weightOf(path)];
  // With returns alone, the short calls were never recorded.
  const atLeast = packed.hasOnlyReturns ? "at least " : "";
  const time =
    isLeast && weight === 0
      ? "time unknown"
      : `${isLeast ? "at least " : atLeast}${isNet() ? "~" : ""}${formatDuration(weight)}`;
  const parts = [
    packed.profile().flameUnit === "ns" ? time : `${plural(weight, "call")} in all`,
    path.depth >= zoomed().depth && `${percent(weight)} of what is shown`,
    path.parent !== null && (calls === 0 ? "seen only as a caller" : `called ${atLeast}${plural(calls, "time")}`),
    errors.length > 0 && `returned ${errors.join(", ")}`,
    hasMore && "lighter calls beneath it are left out",
  ];
  return printable(`${name}: ${parts.filter(Boolean).join(", ")}`);
}

function colourOf(path: FlamePath): string {
  if (isMatch(path)) return "var(--match)";
  if (path.errors) return "var(--failed)";
  const hash = hashOf(path.name);
  return path.depth < zoomed().depth ? "#d5d0c8" : `hsl(${26 + (hash % 26)} 85% ${66 + (hash % 11)}%)`;
}

function zoomTo(path: FlamePath): void {
  focused = path;
  choose({ frame: path.id || "", ...NO_SELECTION, function: path.parent === null ? "" : path.name });
}

function focusOn(path: FlamePath | null | undefined): void {
  if (!path || !drawn.has(path)) return;
  if (focused) drawn.get(focused)?.classList.remove("focused");
  focused = path;
  drawn.get(path)?.classList.add("focused");
  drawn.get(path)?.scrollIntoView({ block: "nearest" });
  details.textContent = describe(path);
}

function draw(): void {
  const [top, label, pixels] = [zoomed(), selectedLabel(), linePixels()];
  const drawFrame = (path: FlamePath, x: number, width: number): void => {
    const text = width < 3 * LETTER_PIXELS ? "" : printable(path.hasMore ? `${path.name} +` : path.name);
    const frame = element("div", { className: path.name === label ? "frame selected" : "frame" }, text);
    frame.dataset.id = String(path.id);
    frame.style.cssText = `left:${x}px;top:${path.depth * pixels}px;width:${width}px;background:${colourOf(path)}`;
    drawn.set(path, frame);
  };
  const drawTree = (path: FlamePath, x: number, width: number): void => {
    const scale = width / Math.max(1, weightOf(path), childrenWeight(path));
    let at = x;
    drawFrame(path, x, width);
    for (const child of path.children) {
      if (weightOf(child) * scale < LEAST_PIXELS) break;
      drawTree(child, at, weightOf(child) * scale);
      at += weightOf(child) * scale;
    }
  };
  awake.hidden = root().sleptNs === 0;
  net.hidden = root().overheadNs === null;
  weigh();
  drawn.clear();
  for (let above = top.parent; above !== null; above = above.parent) drawFrame(above, 0, picture.clientWidth);
  drawTree(top, 0, picture.clientWidth);
  picture.replaceChildren(...(root().children.length === 0 ? [hint("There is no call to show.")] : drawn.values()));
  focusOn(focused && drawn.has(focused) ? focused : top);
  if (top === root()) details.textContent = HINT;
}

const pathAt = ({ target }: Event): FlamePath | undefined => flamePaths()[Number((target as HTMLElement).dataset.id)];
picture.onclick = (event) => zoomTo(pathAt(event) ?? zoomed());
picture.onmouseover = (event) => {
  const path = pathAt(event);
  if (path !== undefined) details.textContent = describe(path);
};

function focusBeside(step: 1 | -1): void {
  const level = [...drawn.keys()].filter(({ depth }) => depth === focused?.depth);
  focusOn(level[level.indexOf(focused as FlamePath) + step]);
}

onKeys(picture, {
  ArrowUp: () => focusOn(focused?.parent),
  ArrowDown: () => focusOn(focused?.children[0]),
  ArrowLeft: () => focusBeside(-1),
  ArrowRight: () => focusBeside(1),
  Enter: () => zoomTo(focused ?? root()),
  Escape: () => zoomTo(zoomed().parent ?? root()),
});

const matches = (): FlamePath[] =>
  flamePaths()
    .filter(isMatch)
    .sort((a, b) => weightOf(b) - weightOf(a));

/** Frames with errors also hold other calls, so only names have a share of the time. */
function found(): string {
  const [all, top] = [matches(), zoomed()];
  const named = (path: FlamePath): number =>
    hasName(path) ? weightOf(path) : path.children.reduce((sum, child) => sum + named(child), 0);
  const isInMatch = (path: FlamePath | null): boolean => path !== null && (hasName(path) || isInMatch(path.parent));
  const place = all.includes(top) ? `frame ${all.indexOf(top) + 1} of ${all.length}` : plural(all.length, "frame");
  return all.some(hasName)
    ? `${percent(isInMatch(top) ? weightOf(top) : named(top))} of what is shown, ${place}`
    : place;
}

export const flameView: View = {
  title: "Flame graph",
  element: element(
    "section",
    {},
    controlRow(
      button("All", () => zoomTo(root())),
      awake,
      net,
    ),
    picture,
    details,
  ),
  draw,
  /** The heaviest match comes first. */
  step(direction) {
    const all = matches();
    const index = all.indexOf(zoomed());
    const next = all.at(index < 0 ? Math.min(direction, 0) : (index + direction) % all.length);
    if (next !== undefined) zoomTo(next);
  },
  found,
};
