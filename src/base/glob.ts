import { UsageError } from "./errors.ts";

const MAX_GLOB_LENGTH = 1024;

/** A range that runs backwards matches nothing, and a dash outside a range matches itself. */
function rangeSource(_: string, first?: string, last?: string): string {
  if (first === undefined || last === undefined) return "\\-";
  return first <= last ? [first, last].map((end) => end.replace("-", "\\-")).join("-") : "";
}

/** Makes a test for a pattern with `*`, `?` and `[a-z]`. `*` also matches the `/` that task names have. */
export function globMatcher(glob: string): (text: string) => boolean {
  if (glob.length > MAX_GLOB_LENGTH) throw new UsageError(`a pattern is longer than ${MAX_GLOB_LENGTH} characters`);
  // A bracket after a space is a module, as in "ext4_* [ext4]", or part of a task's name.
  const source = glob.replace(/(?<! )\[(!?)([\w-]+)\]|[\\^$.|+(){}[\]?]/g, (token, not: string, set?: string) => {
    if (set !== undefined) return `[${not ? "^" : ""}${set.replace(/(.)-(.)|-/g, rangeSource)}]`;
    return token === "?" ? "." : `\\${token}`;
  });
  // Each piece between stars is found once, from the left. One expression with all the stars could backtrack for long.
  const parts = source.split("*");
  const pieces = parts.map(
    (part, index) => new RegExp(`${index === 0 ? "^" : ""}${part}${index === parts.length - 1 ? "$" : ""}`, "gs"),
  );
  return (text) => {
    let at = 0;
    return pieces.every((piece) => {
      piece.lastIndex = at;
      const found = piece.test(text);
      at = piece.lastIndex;
      return found;
    });
  };
}

/** What a user types into a search box: a part of a name or, with `*` or `?`, a glob for all of it. Case does not count. */
export function searchMatcher(term: string): (text: string) => boolean {
  const lower = term.toLowerCase().slice(0, 200);
  const matches = /[*?]/.test(lower) ? globMatcher(lower) : (text: string) => text.includes(lower);
  // A glob for a function need not allow for its module.
  return (text) =>
    lower !== "" && (matches(text.toLowerCase()) || matches(text.toLowerCase().replace(/ \[[\w-]+\]$/, "")));
}
