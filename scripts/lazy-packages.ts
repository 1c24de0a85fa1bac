import type { Plugin } from "esbuild";

/** The packages that few runs need, with the functions that fgraph calls of them. The first is itself a function. */
const FUNCTIONS: Readonly<Record<string, readonly string[]>> = {
  "wrap-ansi": [],
  "diff-sequences": ["default"],
  "fastest-levenshtein": ["distance"],
  libqp: ["decode"],
};

const standInFor = (name: string): string =>
  [
    `const load = () => require("${name}");`,
    "module.exports = (...args) => load()(...args);",
    ...(FUNCTIONS[name] ?? []).map((fn) => `module.exports.${fn} = (...args) => load().${fn}(...args);`),
  ].join("\n");

/** Loads each of those when it is first called. Together they take a twentieth of the time for a small trace. */
export const lazyPackages: Plugin = {
  name: "lazy-packages",
  setup(build) {
    const filter = new RegExp(`^(?:${Object.keys(FUNCTIONS).join("|")})$`);
    build.onResolve({ filter }, ({ path, namespace }) =>
      namespace === "lazy" ? { path, external: true } : { path, namespace: "lazy" },
    );
    build.onLoad({ filter, namespace: "lazy" }, ({ path }) => ({ contents: standInFor(path) }));
  },
};
