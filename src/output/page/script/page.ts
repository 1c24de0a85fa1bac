import { searchMatcher } from "../../../base/glob.ts";
import type { PageData, Text } from "../page-data.ts";

export const data: PageData = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const textOf = (text: Text): string => data.texts[text] ?? "";

/** What the reader has chosen. It lives in the address, so that a link or a reload shows the same. */
export type Choice = "search" | "zoom" | "awake" | "measured" | "function" | "sort";

export const chosen = (choice: Choice): string => new URLSearchParams(location.hash.slice(1)).get(choice) ?? "";

const listeners: (() => void)[] = [];

export function onChange(listener: () => void): void {
  listeners.push(listener);
}

export function update(): void {
  for (const listener of listeners) listener();
}

/** Each letter of a search is no step for the Back button. */
export function choose(changes: Partial<Record<Choice, string>>): void {
  const all = new URLSearchParams(location.hash.slice(1));
  for (const [choice, value] of Object.entries(changes)) {
    if (value === "") all.delete(choice);
    else all.set(choice, value);
  }
  history[changes.search === undefined ? "pushState" : "replaceState"](null, "", `#${all}`);
  update();
}

let search = { term: "", matches: data.texts.map(() => false) };

export function isSearched(text: Text): boolean {
  return search.matches[text] === true;
}

onChange(() => {
  const term = chosen("search").trim();
  if (term !== search.term) search = { term, matches: data.texts.map(searchMatcher(term)) };
});
addEventListener("popstate", update);
