import { distance } from "fastest-levenshtein";

const MAX_SUGGESTIONS = 4;

/** The names that `pattern` may have been meant for. */
export function nearNames(pattern: string, names: Iterable<string>): string[] {
  const wanted = pattern.replace(/[*?]/g, "").toLowerCase();
  const near = [...new Set(names)]
    .map((name) => ({ name, lower: name.toLowerCase(), edits: distance(wanted, name.toLowerCase()) }))
    // function_graph cuts task names to seven letters, so the pattern can also be longer than the name.
    .filter(
      ({ lower, edits }) =>
        edits <= 1 + wanted.length / 4 || lower.includes(wanted) || (lower.length > 4 && wanted.startsWith(lower)),
    )
    .sort((a, b) => a.edits - b.edits || a.name.localeCompare(b.name));
  return near.slice(0, MAX_SUGGESTIONS).map(({ name }) => name);
}

/** The end of a message that suggests these names, or nothing where there are none. */
export const didYouMean = (near: readonly string[]): string =>
  near.length === 0 ? "" : `; did you mean ${near.join(", ")}?`;
