import { globMatcher } from "./glob.ts";

/** What a user types into a search box: a part of a name or, with `*` or `?`, a glob for all of it. Case does not count. */
export function searchMatcher(term: string): (text: string) => boolean {
  const lower = term.toLowerCase().slice(0, 200);
  const matches = /[*?]/.test(lower) ? globMatcher(lower) : (text: string) => text.includes(lower);
  // A glob for a function need not allow for its module.
  return (text) =>
    lower !== "" && (matches(text.toLowerCase()) || matches(text.toLowerCase().replace(/ \[[\w-]+\]$/, "")));
}
