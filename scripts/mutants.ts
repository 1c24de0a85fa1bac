// mutants COUNT SEED FOLDER...: puts one-line faults into a copy of the project, one at a time, and counts those that
// fail a test.
import { execFileSync, spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import fc from "fast-check";

const FAULTS = [
  [" === ", " !== "],
  [" !== ", " === "],
  [" && ", " || "],
  [" || ", " && "],
  [" < ", " > "],
  [" > ", " < "],
  [" >= ", " < "],
  [" <= ", " > "],
  [" + ", " - "],
  [" - ", " + "],
  [" += ", " = "],
  ["Math.max(", "Math.min("],
  ["Math.min(", "Math.max("],
] as const;

const [count = "30", seed = "1", ...folders] = process.argv.slice(2);
const copy = mkdtempSync(join(tmpdir(), "fgraph-mutants-"));
for (const file of execFileSync("git", ["ls-files"], { encoding: "utf8" }).trimEnd().split("\n"))
  cpSync(file, join(copy, file));
symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
process.chdir(copy);

const files = folders.flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).flatMap((name) =>
    name.endsWith(".ts") ? join(folder, name) : [],
  ),
);
const places = files.sort().flatMap((file) =>
  readFileSync(file, "utf8")
    .split("\n")
    .flatMap((line, index) =>
      /^\s*(?:\/[/*]|\*|import )/.test(line)
        ? []
        : FAULTS.filter(([right]) => line.includes(right)).map((fault) => ({ file, index, fault })),
    ),
);
const size = { minLength: Number(count), maxLength: Number(count) };
const [chosen = []] = fc.sample(fc.shuffledSubarray(places, size), { seed: Number(seed), numRuns: 1, unbiased: true });

/** A fault can make a loop endless. */
const TIMEOUT_MS = { all: 900_000, some: 300_000 };

/** The types are not to catch a fault, so a build that fails only at its last step, which checks them, is good. */
const build = (): unknown => spawnSync("npx", ["tsx", "scripts/build.ts"]);

function runTests(folder: string): "pass" | "fail" | "time-out" {
  const flags = [
    "--bail=1",
    "--passWithNoTests",
    "--exclude=test/consumers/**",
    "--reporter=json",
    "--outputFile=results.json",
  ];
  rmSync("results.json", { force: true });
  const { status, error } = spawnSync("npx", ["vitest", "run", ...flags, folder], {
    timeout: folder === "test/" ? TIMEOUT_MS.all : TIMEOUT_MS.some,
    stdio: "ignore",
  });
  if (error !== undefined) return "time-out";
  if (status === 0) return "pass";
  // Only a test that has failed counts, and not a runner that has crashed or a test that has merely been slow.
  const results = existsSync("results.json") ? readFileSync("results.json", "utf8") : "";
  return results.includes('"status":"failed"') && !results.includes("Test timed out") ? "fail" : "time-out";
}

build();
if (runTests("test/") !== "pass") throw new Error(`the tests do not pass without a fault, in ${copy}`);

let caught = 0;
for (const { file, index, fault } of chosen) {
  const source = readFileSync(file, "utf8");
  const lines = source.split("\n");
  const faulty = lines[index]?.replace(fault[0], fault[1]) ?? "";
  writeFileSync(file, lines.with(index, faulty).join("\n"));
  build();
  let outcome: ReturnType<typeof runTests> = "pass";
  // The tests that are the likeliest to fail come first.
  for (const tests of ["test/output/digests", `test/${file.split("/")[1]}/`, "test/"])
    if (outcome === "pass") outcome = runTests(tests);
  if (outcome === "fail") caught++;
  console.log(
    `${{ fail: "caught", pass: "MISSED", "time-out": "NO VERDICT" }[outcome]} ${file}:${index + 1}: ${faulty.trim()}`,
  );
  writeFileSync(file, source);
}
console.log(`${caught} of ${chosen.length} faults fail a test`);
rmSync(copy, { recursive: true });
