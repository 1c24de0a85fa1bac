import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import type { Plugin } from "esbuild";

/** As in `export const HAS_DETAILS = HAS_ARGS | HAS_CALLER;`. */
const CONSTANT = /^(export )?const ([A-Z][A-Z\d_]*) = ([-+*|<()\w ]+);$/gm;
const NAME = /\b[A-Za-z_]\w*/g;

/** Turns each constant that is made of whole numbers, and of other such constants, into the import of its value. */
function importConstants(source: string): string {
  const values: Record<string, number> = {};
  return source.replace(CONSTANT, (line: string, exported: string | undefined, name: string, expression: string) => {
    if (!(expression.match(NAME) ?? []).every((used) => used in values)) return line;
    const value: unknown = runInNewContext(expression, values);
    // As text, a BigInt and -0 would become other numbers.
    if (typeof value !== "number" || Object.is(value, -0)) return line;
    values[name] = value;
    return `import { value as ${name} } from "number:${value}";${exported ? ` export { ${name} };` : ""}`;
  });
}

/**
 * In a bundle, a constant becomes a variable, which V8 loads and checks at each use. esbuild writes the value out
 * instead only at the top of a module without imports, so each number gets such a module.
 */
export const inlineConstants: Plugin = {
  name: "inline-constants",
  setup(build) {
    build.onResolve({ filter: /^number:/ }, ({ path }) => ({ path: path.replace("number:", ""), namespace: "number" }));
    build.onLoad({ filter: /./, namespace: "number" }, ({ path }) => ({ contents: `export const value = ${path};` }));
    build.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: importConstants(readFileSync(path, "utf8")),
      loader: "ts",
    }));
  },
};
