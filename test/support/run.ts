import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { readCalls, renderGraph } from "../../src/index.ts";

export const sample = (name) => readFileSync(`samples/${name}`, "utf8");
export const SAMPLES = readdirSync("samples").filter((name) => /\.(txt|gz|dat)$/.test(name));
export const TEXT_SAMPLES = SAMPLES.filter((name) => name.endsWith(".txt"));

/** Takes the indentation of the source off a template. */
export function lines(strings, ...values) {
  const text = String.raw({ raw: strings }, ...values).replace(/^\n| +$/g, "");
  const indent = Math.min(...text.match(/^ *(?=\S)/gm).map((spaces) => spaces.length));
  return text.replace(new RegExp(`^ {${indent}}`, "gm"), "");
}

/** `sizes` are the lengths of the chunks, used in turn. */
export async function* stream(input, sizes = [1 << 30]) {
  const bytes = Buffer.from(input);
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const size = sizes[turn % sizes.length];
    yield bytes.subarray(at, at + size);
    at += size;
  }
}

const sources = (input, sizes) =>
  Array.isArray(input) ? input.map((one) => stream(one, sizes)) : stream(input, sizes);

async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export const calls = (input, { chunks, ...options } = {}) => collect(readCalls(sources(input, chunks), options));
export const graph = async (input, { chunks, ...options } = {}) =>
  (await collect(renderGraph(sources(input, chunks), options))).join("");
export const body = async (input, options) => (await graph(input, options)).replace(/^-+8<.*\n/gm, "");

/** The counts of what was unclean, by kind. */
export async function findings(input, options = {}) {
  let found: object | undefined;
  const onAccount = (account) => {
    found = Object.fromEntries(account.findings.map(({ kind, count }) => [kind, count]));
  };
  await calls(input, { ...options, onAccount });
  return found;
}

const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(FGRAPH_|NO_COLOR$|PAGER$)/.test(name)),
);
export const FGRAPH = [process.execPath, join(process.cwd(), "bin/fgraph.js")];

export function cli(args, { input = "", env = {}, encoding = "utf8" } = {}) {
  const words = typeof args === "string" ? args.split(" ").filter(Boolean) : args;
  const options = { input, env: { ...cleanEnv, ...env }, encoding, maxBuffer: 1 << 28 };
  const { status, stdout, stderr } = spawnSync(FGRAPH[0], [FGRAPH[1], ...words], options);
  return { status, stdout, stderr };
}

export const json = (args, input = "") => JSON.parse(cli(args, { input }).stdout);

/** Runs a shell line in which `fgraph` is the command under test. With `terminal`, all three streams are one. */
export function shell(line, { terminal = false, env = {} } = {}) {
  const script = `fgraph() { "${FGRAPH.join('" "')}" "$@"; }; ${line}`;
  const [program, ...args] = terminal ? ["script", "-qec", script, "/dev/null"] : ["bash", "-c", script];
  return spawnSync(program, args, {
    encoding: "utf8",
    env: { ...cleanEnv, SHELL: "/bin/bash", TERM: "xterm", ...env },
  });
}

/** A run whose input stays open. */
export function live(args) {
  const child = spawn(FGRAPH[0], [FGRAPH[1], ...args], { env: cleanEnv });
  // Node drops its handlers on the way out, so a late signal kills it. A shell shows the same status for that.
  const ended = new Promise((resolve) =>
    child.on("close", (status, signal) => resolve(status ?? 128 + constants.signals[signal])),
  );
  const run = { child, stdout: "", ended };
  child.stdout.on("data", (data) => {
    run.stdout += data;
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return run;
}

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "fgraph-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}
