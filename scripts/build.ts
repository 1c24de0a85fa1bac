import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync } from "node:fs";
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
  supported: { "dynamic-import": false },
  define: { "import.meta.dirname": "__dirname" },
});

copyFileSync("src/record/record.sh", "dist/record.sh");

// The page carries its libraries with it, and so must name them and their licences.
const page = { bundle: true, minify: true, outdir: "dist/page", target: "es2023" };
const { metafile } = await build({
  ...page,
  entryPoints: ["src/output/page/script/main.ts"],
  write: false,
  metafile: true,
});
const libraries = new Set(Object.keys(metafile.inputs).flatMap((path) => /^node_modules\/[^/]+/.exec(path) ?? []));
const credits = [...libraries].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const copyright = /^Copyright.*\d.*$/m.exec(readFileSync(`${folder}/LICENSE`, "utf8"))?.[0] ?? "";
  return `${name} ${version} (${license}) ${copyright}`;
});
await build({
  ...page,
  entryPoints: ["src/output/page/script/main.ts"],
  banner: { js: `/*! Includes:\n${credits.join("\n")}\n*/` },
});

execFileSync("tsc", ["-p", "tsconfig.build.json"], { stdio: "inherit" });
