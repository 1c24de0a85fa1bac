import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

const node = {
  bundle: true,
  packages: "external",
  platform: "node",
  target: "node20",
  // V8 is far quicker with constants written out than with variables that hold them.
  minifySyntax: true,
} as const;
await build({ ...node, entryPoints: ["src/index.ts"], outfile: "dist/index.js", format: "esm" });
// One CommonJS file starts sooner than ES modules do. What it imports dynamically is still run only when it is needed.
await build({
  ...node,
  entryPoints: { cli: "src/cli/main.ts", worker: "src/parse/worker.ts" },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  format: "cjs",
  // Parsing it is a good part of the time for a small trace. Set PROFILE to keep the names.
  minify: process.env.PROFILE === undefined,
  supported: { "dynamic-import": false },
  define: { "import.meta.dirname": "__dirname" },
});

copyFileSync("src/record/record.sh", "dist/record.sh");

await build({
  bundle: true,
  minify: true,
  entryPoints: ["src/output/page/script/main.ts"],
  outdir: "dist/page",
  target: "es2023",
});

execFileSync("tsc", ["-p", "tsconfig.build.json"], { stdio: "inherit" });
