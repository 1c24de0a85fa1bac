import { execSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";
import { AS_SCRIPT, FOR_NODE } from "./bundles.ts";
import { lazyPackages } from "./lazy-packages.ts";
import { manPage } from "./man-page.ts";

rmSync("dist", { recursive: true, force: true });

await build({
  ...FOR_NODE,
  packages: "external",
  entryPoints: ["src/index.ts"],
  outfile: "dist/index.js",
  format: "esm",
});
await build({
  ...AS_SCRIPT,
  packages: "external",
  plugins: [...AS_SCRIPT.plugins, lazyPackages],
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/cli.js",
  banner: { js: "(function (require, __dirname) {" },
  footer: { js: "})" },
});
// It is started from its text, and so cannot look for packages.
await build({ ...AS_SCRIPT, entryPoints: ["src/parse/worker.ts"], outfile: "dist/worker.cjs" });

// For bin/fgraph.js. V8 takes bytecode only from a run with the same flags, so the flag is put back first.
setFlagsFromString("--no-lazy");
const command = new Script(readFileSync("dist/cli.js", "utf8"));
setFlagsFromString("--lazy");
writeFileSync(`dist/cli.js.${process.platform}-${process.arch}-${process.version}.cache`, command.createCachedData());

writeFileSync("dist/fgraph.1", manPage());
copyFileSync("src/record/record.sh", "dist/record.sh");

await build({
  bundle: true,
  minify: true,
  entryPoints: ["src/page/main.ts"],
  format: "esm",
  // The writer of the graph, which makes the excerpts for mail, works on a Buffer.
  inject: ["src/page/buffer.ts"],
  // Files that it shares with the command also have code for temporary files, which it does not use and so leaves out.
  plugins: [
    {
      name: "without-node",
      setup: ({ onResolve }) => onResolve({ filter: /^node:/ }, () => ({ external: true, sideEffects: false })),
    },
  ],
  outdir: "dist/page",
  target: "es2023",
});

// On Windows, only a shell finds a package's programs by their names.
execSync("tsc -p tsconfig.build.json", { stdio: "inherit" });
