import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { AS_SCRIPT, FOR_NODE } from "./bundles.ts";
import { manPage } from "./man-page.ts";

rmSync("dist", { recursive: true, force: true });

await build({
  ...FOR_NODE,
  packages: "external",
  entryPoints: ["src/index.ts"],
  outfile: "dist/index.js",
  format: "esm",
});
await build({ ...AS_SCRIPT, packages: "external", entryPoints: ["src/cli/main.ts"], outfile: "dist/cli.cjs" });
// It is started from its text, and so cannot look for packages.
await build({ ...AS_SCRIPT, entryPoints: ["src/parse/worker.ts"], outfile: "dist/worker.cjs" });

const SAVE_BYTECODE = `const { cache, script } = require("./bin/fgraph.js"); fs.writeFileSync(cache, script.createCachedData())`;
execFileSync(process.execPath, ["-e", SAVE_BYTECODE, "--", "fgraph", "--version"]);

writeFileSync("dist/fgraph.1", manPage());
copyFileSync("src/record/record.sh", "dist/record.sh");

await build({
  bundle: true,
  minify: true,
  entryPoints: ["src/output/page/script/main.ts"],
  outdir: "dist/page",
  target: "es2023",
});

execFileSync("tsc", ["-p", "tsconfig.build.json"], { stdio: "inherit" });
