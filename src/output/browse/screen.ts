import { printable } from "../printable.ts";
import { folds } from "./folding.ts";
import { GRAPH_HEADER, rowText, TREE_HEADER } from "./row-text.ts";
import { headingOf, type LoadedTrace, pageOf, type State, type View } from "./state.ts";

const KEYS: Record<View["kind"], string> = {
  report: "Enter calls  / search  w why  W waker  s sort  Tab view  ? help  q quit",
  tree: "right unfold  . heaviest  Enter calls  / search  Tab view  ? help  q quit",
  calls: "Enter graph  w why  W waker  s sort  y print  Esc back  ? help  q quit",
  graph: "right unfold  . heaviest  w why  W waker  / search  Esc back  ? help  q quit",
  why: "W waker  Enter graph  y print  Esc back  ? help  q quit",
  help: "Esc back  q quit",
};
const TONES = { plain: "", error: "31", interrupt: "35", comment: "2" } as const;
const [REVERSE, BOLD] = ["7", "1"];
/** Deep rows lose indentation at the left, so that this much of the name under the cursor stays in view. */
const LEAST_NAME_COLUMNS = 44;

/** The lines of the screen. Without colour, the cursor and the bars are still in reverse video. */
export function screenOf(
  { view, size, term, isTyping, message }: State,
  { title, trace }: LoadedTrace,
  hasColor: boolean,
): string[] {
  const { columns } = size;
  const line = (text: string, ...styles: string[]): string => {
    const fitted = [...printable(text)].slice(0, columns).join("");
    const codes = styles.filter(Boolean).join(";");
    return codes === "" ? fitted : `\x1b[${codes}m${styles.includes(REVERSE) ? fitted.padEnd(columns) : fitted}\x1b[0m`;
  };
  const page = pageOf(view, size);
  const isText = view.kind === "why" || view.kind === "help";
  const isOutline = view.kind === "tree" || view.kind === "graph";
  const room = columns - (view.kind === "tree" ? TREE_HEADER : GRAPH_HEADER).indexOf("function") - LEAST_NAME_COLUMNS;
  const shift = Math.max(0, (view.rows[view.cursor]?.level ?? 0) - Math.max(2, room >> 1));
  const rows = view.rows.slice(view.top, view.top + page).map((row, index) => {
    const { figures, name, tone } = rowText(row, view, trace);
    const mark = row.isOpen ? "- " : folds(view, row.item) ? "+ " : "  ";
    const indent = isOutline ? (row.level < shift ? "< " : `${"  ".repeat(row.level - shift)}${mark}`) : "";
    return line(
      figures + indent + name,
      hasColor ? TONES[tone] : "",
      !isText && view.top + index === view.cursor ? REVERSE : "",
    );
  });
  const place =
    view.rows.length === 0
      ? ""
      : ` ${isText ? Math.min(view.rows.length, view.top + page) : view.cursor + 1}/${view.rows.length}`;
  const named = `${view.kind}: ${view.title} | ${title}`.slice(0, Math.max(0, columns - place.length));
  return [
    line(named.padEnd(columns - place.length) + place, REVERSE),
    ...headingOf(view, size).map((text, index, { length }) => line(text, index === length - 1 ? BOLD : "")),
    ...rows,
    ...Array<string>(page - rows.length).fill(""),
    line(isTyping ? `/${term}` : message),
    line(isTyping ? "Enter search  Esc cancel" : KEYS[view.kind], REVERSE),
  ].slice(0, size.lines);
}
