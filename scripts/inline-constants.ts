import { readFileSync } from "node:fs";
import type { Plugin } from "esbuild";

/** As in `export const HAS_DETAILS = HAS_ARGS | HAS_CALLER;`. */
const CONSTANT = /^(export )?const ([A-Z][A-Z\d_]*) = ([-+*|<()\w ]+);$/gm;
const NAME = /\b[A-Za-z_]\w*/g;

/** Takes out the constants that are made of numbers and of each other. What is left imports them from `from`. */
export function splitConstants(source: string, from: string): { rest: string; constants: string } {
  const names: string[] = [];
  let constants = "";
  const rest = source.replace(CONSTANT, (line: string, exported: string | undefined, name: string, value: string) => {
    if (!(value.match(NAME) ?? []).every((used) => names.includes(used))) return line;
    names.push(name);
    constants += `export const ${name} = ${value};\n`;
    return `import { ${name} } from ${JSON.stringify(from)};${exported ? ` export { ${name} };` : ""}`;
  });
  return { rest, constants };
}

/**
 * In a bundle, a constant becomes a variable, which V8 loads and checks at each use. esbuild writes the value out
 * instead only for a module without imports, so each file's numbers are moved into such a module.
 */
export const inlineConstants: Plugin = {
  name: "inline-constants",
  setup(build) {
    const split = (path: string) => splitConstants(readFileSync(path, "utf8"), `constants:${path}`);
    build.onResolve({ filter: /^constants:/ }, ({ importer }) => ({ path: importer, suffix: "?constants" }));
    build.onLoad({ filter: /\.ts$/ }, ({ path, suffix }) => ({
      contents: split(path)[suffix === "" ? "rest" : "constants"],
      loader: "ts",
    }));
  },
};
