// No output changes by accident. Other tests say what is right. This one holds every view of every test input to a digest,
// as their texts would take megabytes. Where a digest differs, run its command before and after, and then `npm test -- -u`.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { firstState, press } from "../../src/output/browse/keys.ts";
import { screenOf } from "../../src/output/browse/screen.ts";
import { BrowseReader } from "../../src/run/browse-reader.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { dice } from "../support/mutate.ts";
import { plainTextOf } from "../support/packed-page.ts";
import { calls, FGRAPH, findings, graph, SAMPLES } from "../support/run.ts";

const digestOf = (output) => createHash("sha256").update(output).digest("hex").slice(0, 10);
const filesIn = (folder) =>
  readdirSync(folder).flatMap((name) => (/\.(txt|gz|dat)$/.test(name) ? `${folder}/${name}` : []));
const INPUTS = [...SAMPLES.map((name) => `samples/${name}`), ...filesIn("test/cases"), ...filesIn("test/puzzles")];

const ON_CALLS = ["fsync-6.12.txt.gz", "two-sleepers.txt", "thresh.dat", "lost-events.txt", "fprobes.txt", "hang.txt"];

const GRAPHS = [
  {},
  { style: "kernel", order: "time" },
  { style: "braces", columns: ["cpu", "task", "time"], unit: "auto", order: "task" },
  { width: 44, breakdown: true },
  { brief: true, wakers: true, events: true },
  { mail: true, maxLines: 25, fold: true },
  { mail: true, style: "kernel", breakdown: true, events: true },
  { style: "kernel", columns: ["task", "time"], width: 64, brief: true, noIrqs: true },
  { columns: ["flags"], width: 28, unit: "ms", wakers: true },
  { maxHeld: 7, nest: [["softirq_entry", "softirq_exit"]], unit: "ns", breakdown: true },
  { outline: true, maxLines: 20, width: 50 },
];

test("the graphs and calls of each input", async () => {
  const lines = [];
  for (const file of INPUTS) {
    const input = readFileSync(file);
    const views = [...GRAPHS.map((options) => () => graph(input, options)), () => calls(input), () => findings(input)];
    const digests = [];
    for (const view of views) digests.push(digestOf(JSON.stringify(await view().catch(({ message }) => message))));
    lines.push(`${digests.join(" ")} ${file}\n`);
  }
  await expect(lines.join("")).toMatchFileSnapshot("digests/graphs.txt");
});

const wrappedAt = (width) => (line) => line.replace(new RegExp(`(.{${width}})(?=.)`, "g"), "$1\n");

/** What can happen to each line of a text on its way to a reader. `roll` is a die. */
const MISHAPS = [
  (line, roll) => (roll(12) === 0 ? [] : line),
  (line, roll) => (roll(25) === 0 ? [`CPU:${roll(3)} [LOST ${1 + roll(4)} EVENTS]`, line] : roll(25) === 0 ? [] : line),
  (line, roll) => (roll(15) === 0 ? line.slice(0, roll(line.length + 1)) : line),
  (line, roll) => (roll(20) === 0 ? line.replace(/\| {2}(?= *[\w}])/, "|      ") : line),
  (line, roll) => (roll(9) === 0 ? `${line}   <--- here` : `> ${line}`),
  (line) => `2027-01-02 10:00:00.123 INFO board: ${line.replaceAll(" ".repeat(8), "\t")}`,
  (line) => line.replaceAll("<", "&lt;").replace(/ +/g, " "),
  (line) => line.replace(/(.{50,72}) (?=\S)/g, "$1\n"),
  wrappedAt(80),
  (line) => (line.endsWith("{") || line.startsWith("#") ? [] : line),
  (line) => line.replace(/^.*\|(?= {2})/, ""),
];

test("the graph and the account of each text, after each mishap", async () => {
  const lines = [];
  for (const file of INPUTS.filter((name) => !/\.dat$|\.tar/.test(name))) {
    const bytes = file.endsWith(".gz") ? gunzipSync(readFileSync(file)) : readFileSync(file);
    const clean = bytes.toString().split("\n").slice(0, 400);
    const roll = dice(1);
    const digests = [];
    for (const mishap of MISHAPS) {
      const seen = [];
      const options = { columns: ["cpu", "task", "time"], breakdown: true, onAccount: (account) => seen.push(account) };
      seen.push(await graph(clean.flatMap((line) => mishap(line, roll)).join("\n"), options).catch(String));
      digests.push(digestOf(JSON.stringify(seen)).slice(0, 6));
    }
    lines.push(`${digests.join(" ")} ${file}\n`);
  }
  await expect(lines.join("")).toMatchFileSnapshot("digests/mishaps.txt");
});

const KEYS = "down down up pagedown pageup end home right right left . return return escape tab n s w W y e ? j".split(
  " ",
);

test("the screens of browse, along a random walk", async () => {
  const lines = [];
  for (const file of [...ON_CALLS.map((name) => `samples/${name}`), ...filesIn("test/puzzles")]) {
    const reader = new BrowseReader({});
    for await (const _ of readInputs([file], reader.stored.trace, reader.pipeline, {}));
    const [loaded, roll, screens] = [reader.loaded("trace"), dice(2), []];
    for (const size of [
      { columns: 120, lines: 30 },
      { columns: 50, lines: 9 },
    ]) {
      let state = firstState(loaded, size);
      for (let step = 0; step < 150; step++) {
        const keys = roll(20) === 0 ? ["/", ..."lock", "backspace", "return"] : [KEYS[roll(KEYS.length)]];
        state = keys.reduce((before, key) => press(before, key, loaded), state);
        screens.push(screenOf(state, loaded, size.lines > 9), state.request?.kind, state.request?.text);
      }
    }
    reader.stored.close();
    lines.push(`${digestOf(JSON.stringify(screens))} ${file}\n`);
  }
  await expect(lines.join("")).toMatchFileSnapshot("digests/screens.txt");
});

const COMMANDS = [
  ...[
    ...["jsonl", "chrome", "speedscope", "folded", "pprof"].map((format) => `export --format ${format}`),
    "report",
    "tree --sort flow",
    "stacks",
    "info",
    "why *",
    "--color=always --breakdown",
    "--outline",
    "html",
  ].flatMap((command) => ON_CALLS.map((name) => `${command} samples/${name}`)),
  ...[
    "export --format chrome",
    "latency rundelay --detail --histogram",
    "latency syscalls --than 1ms --unpaired --by task",
    "latency softirq --interval 20ms --csv",
    "latency syscalls --heatmap /dev/stdout",
  ].map((command) => `${command} samples/events.txt.gz`),
  ...["", "--outline", "--fail-over 1%", "--csv"].map(
    (flags) => `diff ${flags} samples/fsync-6.1.txt.gz samples/fsync-6.12.txt.gz`,
  ),
  ...[
    "report --histogram schedule",
    "report --by task --csv",
    "tree --brief --max-lines 30",
    "tree --callers schedule",
  ].map((command) => `${command} samples/fsync-6.12.txt.gz`),
  ...["why * -D 99", "why * --json", "why * --mail", "why", "html", "export --format chrome"].flatMap((command) =>
    filesIn("test/puzzles").map((file) => `${command} ${file}`),
  ),
  ...filesIn("test/cases")
    .filter((file) => /why|grace|sleep|wait|worker|rt-|hung|io-max|holder|neighbour|reader|slow|fred|timer/.test(file))
    .map((file) => `why * ${file}`),
  ...[
    "export --format jsonl",
    "export --format speedscope",
    "export --format chrome",
    "--color=always --width 90 --wakers",
    "report --sort net --top 9 --unit ns",
    "stacks --csv",
  ].flatMap((command) =>
    ["fargs.txt.gz", "released.dat", "atrace-slices.txt"].map((name) => `${command} test/cases/${name}`),
  ),
  "why --errors do_mkdirat samples/mkdir.txt",
  "why --errors __sys_sendto test/puzzles/hungup.txt.gz",
  "--group-by file samples/fprobes.txt",
];

const run = (command) =>
  new Promise((resolve) => {
    const options = { encoding: "buffer", maxBuffer: 1 << 28, env: { PATH: process.env.PATH } };
    execFile(FGRAPH[0], [FGRAPH[1], ...command.split(/ +/)], options, (_, stdout, stderr) => {
      // The packed bytes of a profile differ between releases of zlib, and an export names its own version.
      const printed = (command.includes("pprof") ? gunzipSync(stdout) : stdout).toString("latin1");
      const text = command.startsWith("html") ? plainTextOf(printed) : printed;
      resolve(`${digestOf(text.replace(/fgraph[ @]\d+\.\d+\.\d+/g, ""))} ${digestOf(stderr)} ${command}\n`);
    });
  });

test("the output of each command", async () => {
  const lines = [];
  for (let at = 0; at < COMMANDS.length; at += 2)
    lines.push(...(await Promise.all(COMMANDS.slice(at, at + 2).map(run))));
  await expect(lines.join("")).toMatchFileSnapshot("digests/commands.txt");
});
