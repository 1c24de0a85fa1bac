// mutants COUNT SEED FOLDER...: puts one-line faults into a copy of the project, one at a time, and counts those that
// fail a test.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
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
const fails = (...words: string[]): boolean => spawnSync("npx", words, { timeout: 600_000 }).status !== 0;
const failTests = (folder: string): boolean =>
  fails("vitest", "run", "--bail=1", "--testTimeout=30000", "--exclude=test/consumers/**", folder);

let caught = 0;
for (const { file, index, fault } of chosen) {
  const source = readFileSync(file, "utf8");
  const lines = source.split("\n");
  const faulty = lines[index]?.replace(fault[0], fault[1]) ?? "";
  writeFileSync(file, lines.with(index, faulty).join("\n"));
  // The types are not to catch it, so a build that fails only at its last step still counts.
  fails("tsx", "scripts/build.ts");
  // The tests of its own stage are the likeliest to fail.
  const isCaught = failTests(`test/${file.split("/")[1]}`) || failTests("test");
  if (isCaught) caught++;
  console.log(`${isCaught ? "caught" : "MISSED"} ${file}:${index + 1}: ${faulty.trim()}`);
  writeFileSync(file, source);
}
console.log(`${caught} of ${chosen.length} faults fail a test`);
rmSync(copy, { recursive: true });
