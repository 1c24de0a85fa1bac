import { randomBytes } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { writeDat } from "../support/dat-writer.ts";
import { cli, scratch, shell } from "../support/run.ts";

const one = gunzipSync(readFileSync("samples/fsync-6.12.txt.gz"));
const text = Buffer.concat(Array(Math.ceil(12e6 / one.length)).fill(one));

/** Random bytes do not shrink, so that the packed pages are enough for a worker. */
function largeDat() {
  const records = Array.from({ length: 30_000 }, (_, index) => ({
    cpu: index % 2,
    pid: 1 + (index % 2),
    comm: "a",
    timeNs: 5e9 + index * 1000,
    name: index & 2 ? "funcgraph_exit" : "funcgraph_entry",
    fields: { func: `f${(index >> 2) % 50}`, calltime: 0, rettime: index },
    tail: () => [randomBytes(170)],
  }));
  return writeDat([records], { compression: "zlib" });
}

/** Its lines have timestamps and all lengths, so that some of each stand across the ends of chunks. The last is cut. */
function raggedText() {
  const lengths = [10, 3000, 4090, 9000, 20, 70_000, 50, 300_000];
  const lines = Array.from({ length: 250 }, (_, index) => {
    const columns = `  ${812 + index}.000104 |   1)    cat-4021    |`;
    const call = `${columns}   0.250 us    |  f${index}();\n`;
    // From any of its spaces on, it could be a line of its own.
    const note = `note: ${" ".repeat(lengths[index % 8] + index)}1)   1.000 us    |  quoted(); /* = 0x0`;
    return `${call.repeat(20)}${columns}               |  /* ${note} */\n${call}`;
  });
  return Buffer.from(lines.join("").slice(0, -9));
}

/** Each CPU's file has its own length and pace, so that they are read in no fixed turn. */
const filePerCpu = (cpus) =>
  Array.from({ length: cpus }, (_, cpu) => {
    const line = (index) =>
      `  ${(812 + (index * (cpu + 1)) / 1e5).toFixed(6)} |   ${cpu})    cat-${4021 + cpu}    |   0.250 us    |  f${index % 999}();\n`;
    return Buffer.from(Array.from({ length: (120_000 + 9000 * cpu) / cpus }, (_, index) => line(index)).join(""));
  });

function writeFiles(texts) {
  const folder = scratch();
  for (const [index, bytes] of texts.entries()) writeFileSync(`${folder}/trace${index}`, bytes);
  return texts.map((_, index) => `${folder}/trace${index}`);
}

function bothWays(bytes) {
  const files = writeFiles([bytes].flat());
  const shared = cli(["--columns", "time", ...files], { env: { NODE_DEBUG: "fgraph" } });
  const alone = cli(["--columns", "time", ...files], { env: { FGRAPH_WITHOUT: "worker" } });
  expect(shared.stderr).toMatch(/the worker did \d+ of [1-9]/);
  expect(shared.stderr).not.toContain("the worker failed");
  expect(alone.stdout.length).toBeGreaterThan(50_000);
  expect(shared.stdout === alone.stdout).toBe(true);
  expect(shared.stderr.replace(/^FGRAPH .*\n/gm, "")).toBe(alone.stderr);
  return shared.status;
}

test.each([
  ["text", () => text, 0],
  ["text with long lines", raggedText, 0],
  ["the same, packed", () => gzipSync(raggedText(), { level: 1 }), 0],
  ["text that is packed and cut short", () => gzipSync(text, { level: 1 }).subarray(0, -3000), 1],
  ["a file for each of 3 CPUs", () => filePerCpu(3), 0],
  ["a file for each of 20 CPUs", () => filePerCpu(20), 0],
  ["a trace.dat", largeDat, 0],
  ["a damaged trace.dat", () => largeDat().fill(7, 2_000_000, 2_000_040), 1],
])("%s reads the same with the worker as without", (_, bytes, status) => {
  expect(bothWays(bytes())).toBe(status);
});

test("of several files, the one that has become shorter is named", () => {
  const files = writeFiles(filePerCpu(3));
  const program = `import { truncateSync } from "node:fs"; import { readCalls } from "./dist/index.js";
    const files = ${JSON.stringify(files)}; let calls = 0;
    try { for await (const _ of readCalls(files)) if (++calls === 1) truncateSync(files[2], 9); }
    catch (error) { console.log(error.message); }`;
  expect(shell(`node --input-type=module -e '${program}'`).stdout).toContain(`${files[2]}: it became shorter`);
});

test("a large file on standard input is read from where it stands", () => {
  const file = `${scratch()}/trace`;
  writeFileSync(file, Buffer.concat([Buffer.from(" 0)   1.000 us    |  skipped();\n"), text]));
  const count = (first) => shell(`{ ${first}; fgraph report; } < ${file} | grep -c skipped`).stdout;
  expect([count("true"), count("read -r line")]).toEqual(["1\n", "0\n"]);
});

test("a worker that is started early does the work, and keeps no command from ending that has none for it", () => {
  const file = `${scratch()}/trace`;
  writeFileSync(file, Buffer.concat([text, text, text]));
  const env = { NODE_DEBUG: "fgraph,worker" };
  const used = cli(["info", file], { env });
  expect(used.stderr.match(/create new worker/g)).toHaveLength(1);
  expect(used.stderr).toMatch(/the worker did [1-9]/);
  const unused = cli(["--no-such-flag", file], { env });
  expect([unused.status, unused.stderr]).toEqual([2, expect.stringContaining("create new worker")]);
});

test("the command takes the bytecode that the build has saved", () => {
  const watch = `const { Script } = vm; vm.Script = function (...given) { const script = new Script(...given); console.log(script.cachedDataRejected); return script; }`;
  expect(shell(`node -e '${watch}; require("./bin/fgraph.js")' -- fgraph --version`).stdout).toMatch(/^false\n\d/);
});

test("the library finds the worker, and leaves no thread that keeps a program alive", () => {
  const file = `${scratch()}/trace`;
  writeFileSync(file, text);
  const program = `import { readCalls } from "./dist/index.js"; for await (const _ of readCalls("${file}")); await readCalls("${file}").next();`;
  const { status, stderr } = shell(`node --input-type=module -e '${program}'`, { env: { NODE_DEBUG: "fgraph" } });
  expect([status, stderr]).toEqual([0, expect.stringMatching(/^[^\n]*the worker did \d+ of [1-9]\d* jobs\n$/)]);
});

/** Compares the graph with that of a copy of the command whose worker begins with `code`. Gives what both have said. */
function withWorkerThatRuns(code, bytes) {
  const folder = scratch();
  for (const part of ["bin", "dist"]) cpSync(part, `${folder}/${part}`, { recursive: true });
  writeFileSync(`${folder}/dist/worker.cjs`, `${code};${readFileSync("dist/worker.cjs", "utf8")}`);
  writeFileSync(`${folder}/trace`, bytes);
  const { stdout, stderr } = shell(
    `node ${folder}/bin/fgraph.js ${folder}/trace | cksum; fgraph ${folder}/trace | cksum`,
    {
      env: { NODE_DEBUG: "fgraph", NODE_PATH: "node_modules" },
    },
  );
  expect(stdout).toMatch(/^(\d+ \d{5,}\n)\1$/);
  return stderr;
}

test.each([
  ["text", () => text],
  ["a trace.dat", largeDat],
])("%s reads the same where the worker does not start", (_, bytes) => {
  expect(withWorkerThatRuns("throw new Error('broken')", bytes())).toContain("the worker did 0 of");
});

test("text reads the same where the main thread helps a slow worker", () => {
  const rest = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100)";
  const said = withWorkerThatRuns(
    `{ const { notify } = Atomics; Atomics.notify = (...to) => (notify(...to), ${rest}); }`,
    text,
  );
  const [, byWorker, jobs] = /the worker did (\d+) of (\d+)/.exec(said);
  expect(Number(byWorker)).toBeLessThan(Number(jobs));
});
