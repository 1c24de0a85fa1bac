import type { Explanation } from "../../analysis/why/explanation.ts";
import { isLockWait } from "../../kernel/roles.ts";
import { type SourceLine, type SourceLines, sourceText } from "../../model/source-lines.ts";
import type { Fn } from "../../model/symbols.ts";
import { linked } from "../graph/comments.ts";
import type { Palette } from "../graph/style.ts";
import { printable } from "../printable.ts";
import { sleeperIn } from "./wait-phrases.ts";

const CAUSES_WITH_LINES = 3;

type Path = readonly (Fn | null)[];

/** The place in a path that someone would open: who asked for the lock or the sleep, or else the innermost call. */
function decidingFunction(path: Path): Fn | null | undefined {
  const lock = path.findIndex((fn) => fn !== null && isLockWait(fn.baseName));
  return lock > 0 ? path[lock - 1] : sleeperIn(path);
}

/** The functions that the answer turns on, with their lines. */
export function whySources({ call, causes, failure }: Explanation, sources: SourceLines): [string, SourceLine][] {
  const deciding =
    failure === null
      ? causes.slice(0, CAUSES_WITH_LINES).map(({ path }) => decidingFunction(path))
      : [failure.parting?.path.at(-1), ...(failure.parting?.only ?? []), failure.errorPath.at(-1)];
  return [...new Set([call.fn, ...deciding])].flatMap((fn) => {
    const line = sources.definitionOf(fn ?? null);
    return fn && line ? [[fn.name, line] as [string, SourceLine]] : [];
  });
}

export function sourceParagraph(found: readonly [string, SourceLine][], palette: Palette | null): string[] {
  const width = Math.max(...found.map(([name]) => name.length));
  const lines = found.map(
    ([name, source]) =>
      `  ${printable(name.padEnd(width))}  ${linked({ text: printable(sourceText(source)), source }, palette)}`,
  );
  return lines.length === 0 ? [] : ["In the source:", ...lines];
}
