// All that the reader has chosen lives in the address, so that a link, a reload and Back show the same.

export const CHOICES = [
  "view",
  "search",
  // The selection is one of these three.
  "call",
  "task",
  "function",
  // Of the graph
  "depth",
  "min",
  "irqs",
  "noise",
  "only",
  // Of the timeline, the flame graph and the report
  "range",
  "frame",
  "awake",
  "measured",
  "sort",
] as const;

export type Choice = (typeof CHOICES)[number];

/** Browsers refuse to change the address many times a second. */
const SETTLE_MS = 150;
/** Changes of one kind that follow each other this closely are one step for the Back button. */
const GESTURE_MS = 1500;

const inAddress = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

let choices = inAddress();
let gesture = { name: "", endsMs: 0 };
let timer: ReturnType<typeof setTimeout> | undefined;
const listeners: (() => void)[] = [];

export const chosen = (choice: Choice): string => choices.get(choice) ?? "";

/** Null where the address has no whole number below `limit` for it. */
export function chosenIndex(choice: Choice, limit: number): number | null {
  return /^\d+$/.test(chosen(choice)) && Number(chosen(choice)) < limit ? Number(chosen(choice)) : null;
}

export const isAddressEmpty = (): boolean => choices.size === 0;

/** Calls `listener` on the next update, and then on each one that has changed any of these choices. */
export function watch(watched: readonly Choice[], listener: () => void): void {
  let before: string | null = null;
  listeners.push(() => {
    const now = JSON.stringify(watched.map(chosen));
    if (now === before) return;
    before = now;
    listener();
  });
}

export function update(): void {
  for (const listener of listeners) listener();
}

function settle(): void {
  if (timer !== undefined) history.replaceState(null, "", `#${choices}`);
  clearTimeout(timer);
  timer = undefined;
}

/** `as` names a gesture, such as typing or zooming. `"start"` is no step at all. */
export function choose(changes: Partial<Record<Choice, string | number>>, as = ""): void {
  const goesOn = as === "start" || (as !== "" && as === gesture.name && performance.now() < gesture.endsMs);
  const next = new URLSearchParams(choices);
  for (const [choice, value] of Object.entries(changes)) {
    if (value === "") next.delete(choice);
    else next.set(choice, String(value));
  }
  if (String(next) === String(choices)) return;
  if (!goesOn) settle();
  choices = next;
  gesture = { name: as, endsMs: performance.now() + GESTURE_MS };
  if (goesOn) timer ??= setTimeout(settle, SETTLE_MS);
  else history.pushState(null, "", `#${choices}`);
  update();
}

addEventListener("popstate", () => {
  clearTimeout(timer);
  [timer, choices, gesture] = [undefined, inAddress(), { name: "", endsMs: 0 }];
  update();
});
