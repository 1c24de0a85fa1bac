// Writes build/fgraph: the Node that runs this, with the command and its assets inside. It needs a built dist/.
import { execFileSync, execSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { ASSETS } from "../src/base/assets.ts";
import { AS_SCRIPT } from "./bundles.ts";

/** Node looks for this mark to see whether it holds a program. */
const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";
const [main, config, blob] = ["build/fgraph.cjs", "build/sea.json", "build/sea.blob"];

rmSync("build", { recursive: true, force: true });
if (!readFileSync(process.execPath).includes(FUSE)) {
  console.error(
    `cannot make one file of ${process.execPath}, as it keeps Node.js in a shared library; run this with a Node.js from nodejs.org`,
  );
  process.exit(1);
}
mkdirSync("build");
await build({ ...AS_SCRIPT, entryPoints: ["src/cli/main.ts"], outfile: main });
const assets = Object.fromEntries(ASSETS.map((name) => [name, `dist/${name}`]));
writeFileSync(
  config,
  JSON.stringify({ main, output: blob, assets, useCodeCache: true, disableExperimentalSEAWarning: true }),
);
execFileSync(process.execPath, ["--experimental-sea-config", config]);
copyFileSync(process.execPath, "build/fgraph");
chmodSync("build/fgraph", 0o755);
execSync(`postject build/fgraph NODE_SEA_BLOB ${blob} --sentinel-fuse ${FUSE}`);
for (const file of [main, config, blob]) rmSync(file);
