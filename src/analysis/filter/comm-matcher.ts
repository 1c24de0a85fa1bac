import { globMatcher } from "../../base/glob.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";

/** The task column and the banners of function_graph keep this many letters of a name. */
const KEPT_LETTERS = 7;

/** For `--comm`. A whole name also matches what function_graph's text has left of it. */
export function commMatcher(glob: string, diagnostics: Diagnostics): (comm: string) => boolean {
  const matches = globMatcher(glob);
  const start = glob.slice(0, KEPT_LETTERS);
  return (comm) => {
    if (matches(comm)) return true;
    if (comm !== start || start.length < KEPT_LETTERS || !diagnostics.formats.has("graph")) return false;
    diagnostics.notice("commCut", glob, start);
    return true;
  };
}
