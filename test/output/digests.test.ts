// No output changes by accident. Other tests say what is right. This one holds every view of every test input to a digest,
// as their texts would take megabytes. Where a digest differs, run its command before and after, and then `npm test -- -u`.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { calls, FGRAPH, findings, graph, SAMPLES } from "../support/run.ts";

const digestOf = (output) => createHash("sha256").update(output).digest("hex").slice(0, 10);
const filesIn = (folder) =>
  readdirSync(folder).flatMap((name) => (/\.(txt|gz|dat)$/.test(name) ? `${folder}/${name}` : []));
const INPUTS = [...SAMPLES.map((name) => `samples/${name}`), ...filesIn("test/cases"), ...filesIn("test/puzzles")];

const GRAPHS = [
  {},
  { style: "kernel", order: "time" },
  { style: "braces", columns: ["cpu", "task", "time"], unit: "auto", order: "task" },
  { width: 44, breakdown: true },
  { brief: true, wakers: true, events: true },
  { mail: true, maxLines: 25, fold: true },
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

const ON_CALLS = ["fsync-6.12.txt.gz", "two-sleepers.txt", "thresh.dat", "lost-events.txt", "fprobes.txt", "hang.txt"];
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
  ...filesIn("test/puzzles").map((file) => `why * -D 99 ${file}`),
  "why --errors do_mkdirat samples/mkdir.txt",
  "why --errors __sys_sendto test/puzzles/hungup.txt.gz",
  "--group-by file samples/fprobes.txt",
];

const run = (command) =>
  new Promise((resolve) => {
    const options = { encoding: "buffer", maxBuffer: 1 << 28, env: { PATH: process.env.PATH } };
    execFile(FGRAPH[0], [FGRAPH[1], ...command.split(/ +/)], options, (_, stdout, stderr) => {
      // The packed bytes of a profile differ between releases of zlib, and an export names its own version.
      const text = (command.includes("pprof") ? gunzipSync(stdout) : stdout).toString("latin1");
      resolve(`${digestOf(text.replace(/fgraph[ @]\d+\.\d+\.\d+/g, ""))} ${digestOf(stderr)} ${command}\n`);
    });
  });

test("the output of each command", async () => {
  const lines = [];
  for (let at = 0; at < COMMANDS.length; at += 2)
    lines.push(...(await Promise.all(COMMANDS.slice(at, at + 2).map(run))));
  await expect(lines.join("")).toMatchFileSnapshot("digests/commands.txt");
});
