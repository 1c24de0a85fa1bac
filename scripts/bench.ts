// npm run bench -- [TEXT_TRACE] [TRACE.DAT...] [VMLINUX]: fgraph beside its peers. docs/performance.md has the method.
// Needs GNU time, and for the comparisons mawk and trace-cmd.
import { spawnSync } from "node:child_process";
import { createReadStream, createWriteStream, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { gunzipSync } from "node:zlib";
import { medianOf } from "../src/base/distribution.ts";
import { timeBrowsing } from "./bench-browse.ts";
import { timePage } from "./bench-page.ts";
import {
  busy,
  DAMAGES,
  KINDS,
  MANY_WAITS,
  oneCpuOfFour,
  SHAPES,
  UNDER_LATE_CALLER,
  wholeProgram,
  withPointers,
} from "./traces.ts";

const RUNS = 5;
const FGRAPH = [process.execPath, "bin/fgraph.js"];
const MAWK = ["mawk", '{ i = index($0, "|"); if (i) print substr($0, i + 3), substr($0, 6, i - 6) }'];
const COMMANDS = [
  "show",
  "show --order task",
  "show --order time",
  "show --brief",
  "show --slowest 10",
  "show --typical",
  "show --mail --max-lines 40",
  "show --width 72",
  "show --style kernel",
  "show --color=always --columns cpu,task",
  "stacks",
  "report",
  "tree",
  "html",
  "info",
  "latency syscalls",
  ...["jsonl", "folded", "chrome", "speedscope", "pprof"].map((format) => `export --format ${format}`),
];

const folder = mkdtempSync(join(tmpdir(), "fgraph-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const withPeak = (command: string[]): string[] => ["/usr/bin/time", "-f", "%M", "-o", join(folder, "peak"), ...command];
const peakMegabytes = (): number => Math.round(Number(readFileSync(join(folder, "peak"))) / 1024);

/** `shellLine` puts the command, which is "$@" there, into a pipe. */
function measure(command: string[], shellLine?: string): { seconds: number; megabytes: number } {
  const timed = withPeak(command);
  const [program = "", ...args] =
    shellLine === undefined ? timed : ["bash", "-c", `set -o pipefail; ${shellLine}`, "-", ...timed];
  const startMs = performance.now();
  if (spawnSync(program, args, { stdio: "ignore" }).status !== 0) throw new Error(`${command.join(" ")} failed`);
  return {
    seconds: (performance.now() - startMs) / 1000,
    megabytes: peakMegabytes(),
  };
}

/** The two take turns, so that a busy machine slows both. */
function compare(title: string, ours: string[], theirs: string[]): void {
  if (spawnSync("which", theirs.slice(0, 1)).status !== 0)
    return void console.log(`${title}: ${theirs[0]} is not installed`);
  const runs = Array.from(
    { length: RUNS },
    () => [measure([...FGRAPH, ...ours]).seconds, measure(theirs).seconds] as const,
  );
  const median = (pick: (run: (typeof runs)[number]) => number) => medianOf(runs.map(pick))?.toFixed(3);
  console.log(
    `${title}: ${median(([a]) => a)} s against ${median(([, b]) => b)} s, ratio ${median(([a, b]) => a / b)}`,
  );
}

async function generate(lines: Iterable<string> | AsyncIterable<string>, name = "shape.txt"): Promise<string> {
  await pipeline(lines, createWriteStream(join(folder, name)));
  return join(folder, name);
}

async function* linesOf(path: string, keeps: (typeof DAMAGES)[string]): AsyncGenerator<string> {
  const { size } = statSync(path);
  let [read, kept] = [0, ""];
  for await (const line of createInterface(createReadStream(path))) {
    read += line.length + 1;
    if (keeps(line, read / size)) kept += `${line}\n`;
    if (kept.length < 1e6) continue;
    yield kept;
    kept = "";
  }
  yield kept;
}

const sizeOf = (path: string): string => `${path} (${(statSync(path).size / 1e6).toFixed(0)} MB)`;
const dats = process.argv.slice(2).filter((path) => path.endsWith(".dat"));
const vmlinux = process.argv.slice(2).find((path) => basename(path).startsWith("vmlinux"));
const text =
  process.argv.slice(2).find((path) => !dats.includes(path) && path !== vmlinux) ??
  (await generate(busy(4, 5e6), "made-up.txt"));

console.log(
  `Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}; medians of ${RUNS} runs, output to /dev/null\n`,
);
compare("a small sample, and node -e 0", ["samples/mkdir.txt"], [process.execPath, "-e", "0"]);
compare(`the graph of ${sizeOf(text)}, and a line of mawk`, [text], [...MAWK, text]);
const withArguments = await generate(
  Array(2000).fill(gunzipSync(readFileSync("test/cases/close-waits-for-rcu.txt.gz")).toString()),
  "arguments.txt",
);
compare(
  `the graph of calls with arguments, ${sizeOf(withArguments)}, and a line of mawk`,
  [withArguments],
  [...MAWK, withArguments],
);
for (const dat of dats) {
  compare(`the graph of ${sizeOf(dat)}, and trace-cmd report`, [dat], ["trace-cmd", "report", "-i", dat]);
  compare(
    "its report, and trace-cmd report --profile",
    ["report", dat],
    ["trace-cmd", "report", "--profile", "-i", dat],
  );
}

const MAWK_OF_ANY = [
  "mawk",
  '{ i = index($0, "|"); if (!i) i = index($0, ": "); print substr($0, i + 2), substr($0, 1, i) }',
];
const inLibrary = (name: string): string[] => [
  process.execPath,
  "--input-type=module",
  "-e",
  `import { ${name} } from "fgraph"; for await (const _ of ${name}(process.argv.slice(1)));`,
];

/** Each way to read the files, as a multiple of the time of a line of mawk. A small input shows the time to start. */
function compareWays(title: string, large: string[], small: string[]): void {
  const mawkSeconds = measure([...MAWK_OF_ANY, ...large]).seconds;
  const ways = {
    show: FGRAPH,
    report: [...FGRAPH, "report"],
    renderGraph: inLibrary("renderGraph"),
    readCalls: inLibrary("readCalls"),
  };
  const figures = Object.entries(ways).map(([name, command]) => {
    const { seconds, megabytes } = measure([...command, ...large]);
    const smallSeconds = measure([...command, ...small]).seconds;
    return `${name} ${(seconds / mawkSeconds).toFixed(1)} (${megabytes} MB; small ${smallSeconds.toFixed(2)} s)`;
  });
  console.log(`${title}, where mawk takes ${mawkSeconds.toFixed(2)} s: ${figures.join(", ")}`);
}

console.log("\nEach kind of input, at 2 million lines and at a thousand, in times the mawk line:");
for (const [title, kind] of Object.entries(KINDS))
  compareWays(title, [await generate(kind(2e6))], [await generate(kind(1000), "small.txt")]);
const perCpu = (lines: number): Promise<string[]> =>
  Promise.all([0, 1, 2, 3].map((cpu) => generate(oneCpuOfFour(cpu, lines), `cpu${cpu}-${lines}.txt`)));
compareWays("a file for each CPU", await perCpu(2e6), await perCpu(1000));

const row = (title: string, { seconds, megabytes }: ReturnType<typeof measure>): void =>
  console.log(`${seconds.toFixed(1).padStart(6)} s ${String(megabytes).padStart(4)} MB  ${title}`);

console.log("\nEach command on the text, one run, with its peak resident memory:");
for (const command of COMMANDS) row(command, measure([...FGRAPH, ...command.split(" "), text]));
row("diff with itself", measure([...FGRAPH, "diff", text, text]));
row("show, into a reader that first waits 5 s", measure([...FGRAPH, text], '"$@" | (sleep 5; cat)'));

if (vmlinux !== undefined) row("show --source", measure([...FGRAPH, "--vmlinux", vmlinux, "--source", text]));
for (const [title, keeps] of Object.entries(DAMAGES)) {
  const damaged = await generate(linesOf(text, keeps));
  row(`show, of the text ${title} (${(statSync(damaged).size / 1e6).toFixed(0)} MB)`, measure([...FGRAPH, damaged]));
}

console.log("\nbrowse, up to its first screen:");
for (const path of [...dats, text]) {
  const timed = await timeBrowsing(withPeak([...FGRAPH, "browse", path]));
  if (typeof timed === "string") {
    console.log(`${sizeOf(path)}: ${timed}`);
    continue;
  }
  const { openSeconds, keyMs } = timed;
  const megabytes = peakMegabytes();
  const ratio = (openSeconds / measure([...FGRAPH, "report", path]).seconds).toFixed(2);
  const keys = `the slowest of ${keyMs.length} keys took ${Math.max(...keyMs).toFixed(0)} ms`;
  row(`${sizeOf(path)}: ${ratio} times report; ${keys}`, { seconds: openSeconds, megabytes });
}

console.log("\nThe page, in Chromium:");
const million = await generate(withPointers(1_000_000), "million.txt");
for (const path of [...dats, million]) {
  const page = join(folder, "page.html");
  const making = measure([...FGRAPH, "html", "-o", page, path]);
  row(`making that of ${sizeOf(path)}, which has ${(statSync(page).size / 1e6).toFixed(1)} MB`, making);
  console.log(await timePage(page));
}

console.log("\nThe graph of made-up traces, at two sizes:");
for (const [title, shape] of Object.entries(SHAPES)) {
  for (const lines of [1e6, 2e6])
    row(`${title}, ${lines / 1e6} million lines`, measure([...FGRAPH, await generate(shape(lines))]));
}

console.log("\nReturns under one late caller, from a pipe, at two sizes:");
for (const [title, shape] of Object.entries(UNDER_LATE_CALLER)) {
  for (const returns of [5e6, 10e6]) {
    const path = await generate(shape(returns));
    for (const command of ["show", "tree"])
      row(`${command}, ${title}, ${returns / 1e6} million`, measure([...FGRAPH, command], `cat ${path} | "$@"`));
  }
}

console.log("\nwhy, of one call with many waits, at two sizes:");
for (const [title, shape] of Object.entries(MANY_WAITS)) {
  for (const waits of [100_000, 200_000])
    row(`${title}, ${waits} times`, measure([...FGRAPH, "why", "f", await generate(shape(waits))]));
}
row("why, of a whole program with 2 million events", measure([...FGRAPH, "why", await generate(wholeProgram(2e6))]));
