import { StoredCall } from "../../analysis/store/stored-call.ts";
import { accountOfCall } from "../../analysis/why/call-account.ts";
import { FOR_WAITS } from "../../model/notices.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import { wakerText } from "../why/wait-phrases.ts";
import { alongHeaviest, fold, nextMatch, unfold } from "./folding.ts";
import { nameOfItem } from "./row-text.ts";
import { type Item, type LoadedTrace, moveTo, pageOf, type Size, type State, type View } from "./state.ts";
import {
  callGraphView,
  callsView,
  helpView,
  REPORT_SORTS,
  reportView,
  treeView,
  wholeGraphView,
  whyView,
} from "./views.ts";

type Action = (state: State, loaded: LoadedTrace) => State;

const TAB_ORDER = ["report", "tree", "calls", "graph"] as const;

const itemOf = ({ view }: State): Item | undefined => view.call ?? view.rows[view.cursor]?.item;

function fnOf(state: State, { trace }: LoadedTrace): Fn | null {
  const item = itemOf(state);
  if (item === undefined || typeof item === "string") return null;
  return "fn" in item ? item.fn : (trace.symbols.find(item) ?? null);
}

/** The call under the cursor, or the slowest of the function there. */
function callOf(state: State, loaded: LoadedTrace): StoredCall | null {
  const [item, fn] = [itemOf(state), fnOf(state, loaded)];
  if (item instanceof StoredCall) return item.isNote ? (item.ancestors().at(-1) ?? null) : item;
  const calls = fn === null ? [] : loaded.store.callsOf((other) => other === fn);
  return calls.length === 0 ? null : calls.reduce((a, b) => ((b.durationNs ?? -1) > (a.durationNs ?? -1) ? b : a));
}

const change =
  (how: (view: View, state: State) => View): Action =>
  (state) => ({ ...state, view: how(state.view, state) });
const moveBy = (rows: (state: State) => number): Action =>
  change((view, state) => ({ ...view, cursor: view.cursor + rows(state) }));
const open = (state: State, view: View, message = ""): State => ({
  ...state,
  view,
  behind: [...state.behind, state.view],
  message,
});
const say = (state: State, message: string): State => ({ ...state, message });

const withCall =
  (act: (state: State, call: StoredCall, loaded: LoadedTrace) => State): Action =>
  (state, loaded) => {
    const call = callOf(state, loaded);
    return call === null ? say(state, "There is no call here.") : act(state, call, loaded);
  };

const goIn: Action = (state, loaded) => {
  const [item, fn] = [itemOf(state), fnOf(state, loaded)];
  if (state.view.kind !== "graph" && item instanceof StoredCall) return open(state, callGraphView(loaded, item));
  return fn === null ? state : open(state, callsView(loaded, fn));
};

const goBack: Action = (state) => ({
  ...state,
  view: state.behind.at(-1) ?? state.view,
  behind: state.behind.slice(0, -1),
});

const nextView: Action = (state, loaded) => {
  const { view, behind } = state;
  const left = { ...state.left, [(behind[0] ?? view).kind]: behind[0] ?? view };
  const fn = fnOf(state, loaded);
  let kind = TAB_ORDER[((TAB_ORDER as readonly string[]).indexOf(view.kind) + 1) % TAB_ORDER.length] ?? "report";
  if (kind === "calls" && fn !== null) return { ...state, left, behind: [], view: callsView(loaded, fn) };
  if (kind === "calls") kind = "graph";
  return {
    ...state,
    left,
    behind: [],
    view: left[kind] ?? { report: reportView, tree: treeView, graph: wholeGraphView }[kind](loaded),
  };
};

const nextSort: Action = (state, loaded) => {
  const { kind, sort } = state.view;
  const fn = fnOf(state, loaded);
  if (kind === "calls" && fn !== null)
    return { ...state, view: callsView(loaded, fn, sort === "duration" ? "start" : "duration") };
  if (kind !== "report") return say(state, "This view has only one order.");
  return {
    ...state,
    view: reportView(
      loaded,
      REPORT_SORTS[((REPORT_SORTS as readonly unknown[]).indexOf(sort) + 1) % REPORT_SORTS.length],
    ),
  };
};

const search: Action = (state) => {
  const { view, term } = state;
  if (term === "") return say(state, "Press / to search.");
  const found = nextMatch(view, term, (item) => nameOfItem(item, view.kind));
  return found === null
    ? say(state, `Nothing here matches ${term}.`)
    : { ...state, view: found, message: `/${term}, n for the next` };
};

const toWaker = withCall((state, call, loaded) => {
  const { waitEvidence, store } = loaded;
  const { schedule } = waitEvidence.of(call.calls.task);
  const waits = accountOfCall(call, [], waitEvidence.of(call.calls.task)).waits.longest;
  const waker = waits.find(({ wokenBy }) => wokenBy.length > 0)?.wokenBy[0];
  if (waker === undefined) {
    if (waits.length === 0 && call.restore().offCpuNs === 0) return say(state, "This call did not sleep.");
    if (waits[0]?.wasPreempted) return say(state, "This call was preempted, so nothing woke it.");
    return say(
      state,
      schedule.lack === null ? "The trace does not show its wakeup." : `To see wakers, ${FOR_WAITS[schedule.lack]}.`,
    );
  }
  const place = waker.pid === null ? null : store.at(waker.pid, waker.timeNs);
  const message = `It was ${wakerText(waker)}`;
  return place === null
    ? say(state, `${message}, which is not among the calls here.`)
    : open(state, callGraphView(loaded, place), `${message}.`);
});

const ACTIONS: ReadonlyArray<readonly [keys: string, Action]> = [
  ["down j", moveBy(() => 1)],
  ["up k", moveBy(() => -1)],
  ["pagedown space", moveBy(({ view, size }) => pageOf(view, size))],
  ["pageup b", moveBy(({ view, size }) => -pageOf(view, size))],
  ["home g", moveBy(({ view }) => -view.rows.length)],
  ["end G", moveBy(({ view }) => view.rows.length)],
  ["right l", change((view) => (view.rows[view.cursor]?.isOpen ? { ...view, cursor: view.cursor + 1 } : unfold(view)))],
  ["left h", change(fold)],
  [".", change(alongHeaviest)],
  ["return", goIn],
  ["escape backspace", goBack],
  ["tab", nextView],
  ["/", (state) => ({ ...state, term: "", isTyping: true })],
  ["n", search],
  ["s", nextSort],
  [
    "w",
    withCall((state, call, loaded) =>
      state.view.kind === "why" ? state : open(state, whyView(loaded, call, state.size)),
    ),
  ],
  ["W", toWaker],
  [
    "y",
    withCall((state, call) => ({
      ...state,
      callsToPrint: [...state.callsToPrint.filter((one) => !one.equals(call)), call],
      message: `${fnName(call.fn)} will be printed on leaving.`,
    })),
  ],
  [
    "e",
    (state, loaded) => {
      const [item, fn] = [itemOf(state), fnOf(state, loaded)];
      return fn === null
        ? say(state, "There is no function here.")
        : { ...state, request: { kind: "edit", fn, call: item instanceof StoredCall ? item : null } };
    },
  ],
  [
    "?",
    (state, loaded) => (state.view.kind === "help" ? goBack(state, loaded) : open(state, helpView(loaded, state.size))),
  ],
  ["q", (state) => ({ ...state, request: { kind: "quit" } })],
];

function type(state: State, key: string, loaded: LoadedTrace): State {
  if (key === "return") return search({ ...state, isTyping: false }, loaded);
  if (key === "escape") return { ...state, isTyping: false };
  if (key === "backspace") return { ...state, term: state.term.slice(0, -1) };
  const letter = key === "space" ? " " : key;
  return [...letter].length === 1 ? { ...state, term: state.term + letter } : state;
}

export function firstState(loaded: LoadedTrace, size: Size): State {
  const { diagnostics } = loaded.trace;
  const message = diagnostics.damaged
    ? "The trace is damaged; ? says how."
    : loaded.reportRows.length === 0
      ? "There are no calls; ? may say why."
      : "";
  return {
    view: reportView(loaded),
    behind: [],
    left: {},
    size,
    term: "",
    isTyping: false,
    message,
    callsToPrint: [],
    request: null,
  };
}

export const resized = (state: State, size: Size): State => ({
  ...state,
  size,
  view: moveTo(state.view, state.view.cursor, size),
});

/** The state after a key. `key` is a character, or the name of another key. */
export function press(before: State, key: string, loaded: LoadedTrace): State {
  const state: State = { ...before, message: "", request: null };
  const action = ACTIONS.find(([keys]) => keys.split(" ").includes(key))?.[1];
  const after = state.isTyping ? type(state, key, loaded) : (action?.(state, loaded) ?? state);
  const { view, size } = after;
  // A jump puts its target in the middle, so that what is around it shows.
  const isJump =
    Math.abs(view.cursor - view.top - pageOf(view, size) / 2) > pageOf(view, size) / 2 + 1 &&
    !/^(?:page|space|b$)/.test(key);
  return resized(
    isJump ? { ...after, view: { ...view, top: Math.max(0, view.cursor - (pageOf(view, size) >> 1)) } } : after,
    size,
  );
}
