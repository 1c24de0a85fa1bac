import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { readCalls, report } from "../../dist/index.js";
import { kernelText } from "../support/printers.ts";
import { cli, FGRAPH, live, sample, scratch, shell } from "../support/run.ts";

/** Long enough for a second thread. */
function longTrace() {
  const file = `${scratch()}/long.txt`;
  writeFileSync(file, kernelText("f {\n  g 1\n} 3\n").repeat(120_000));
  return file;
}

test.each([
  ["SIGTERM", 143],
  ["SIGHUP", 129],
])("%s on a live input gives the result so far", async (signal, status) => {
  const run = live(["report", "--json"]);
  // More than a pipe holds, so the write ends only once fgraph is reading.
  await new Promise((resolve) => run.child.stdin.write(kernelText("f 1\n").repeat(50_000), resolve));
  run.child.kill(signal);
  expect(await run.ended).toBe(status);
  expect(JSON.parse(run.stdout).rows).toMatchObject([{ name: "f" }]);
});

test("SIGTERM ends a run that waits for the reader of a FIFO", () => {
  const fifo = `${scratch()}/fifo`;
  const { stdout } = shell(`mkfifo ${fifo}; timeout -k 60 2 ${FGRAPH.join(" ")} -o ${fifo} samples/mkdir.txt; echo $?`);
  expect(stdout).toBe("124\n");
});

describe("a file that ends in damage gives its answer, and then the error", () => {
  function cutFile() {
    const file = `${scratch()}/cut.gz`;
    writeFileSync(file, gzipSync(sample("mkdir.txt").repeat(3)).subarray(0, -20));
    return file;
  }

  test.each([
    ["why __x64_sys_mkdir FILE", /^__x64_sys_mkdir /],
    ["diff samples/mkdir.txt FILE", /\S/],
    ["html -o - FILE", /^<!doctype html>/i],
  ])("%s", (command, answer) => {
    const { status, stdout, stderr } = cli(command.replace("FILE", cutFile()));
    expect([status, stdout, stderr]).toEqual([
      1,
      expect.stringMatching(answer),
      expect.stringContaining("cut or corrupt"),
    ]);
  });

  test("-o keeps the older file, and names the one that has the part", () => {
    const file = `${scratch()}/out.txt`;
    writeFileSync(file, "old");
    const { stderr } = cli(`report -o ${file} ${cutFile()}`);
    expect(readFileSync(file, "utf8")).toBe("old");
    expect(readFileSync(/up to there is in (\S+)/.exec(stderr)[1], "utf8")).toContain("__x64_sys_mkdir");
  });
});

test("a file that shrinks while it is read is an error", async () => {
  const file = `${scratch()}/trace.txt`;
  writeFileSync(file, kernelText("f 1\n").repeat(100_000));
  async function readAll() {
    for await (const { id } of readCalls(file)) if (id === 1) truncateSync(file, 100);
  }
  await expect(readAll()).rejects.toThrow("became shorter while it was read");
});

test("an aborted call leaves no file open and no thread running", async () => {
  const file = longTrace();
  const count = () => ["fd", "task"].map((folder) => readdirSync(`/proc/self/${folder}`).length);
  await report(file);
  await setTimeout(200);
  const before = count();
  for (const delayMs of [0, 0, 1, 2, 5, 20]) {
    const controller = new AbortController();
    const asked = report(file, { signal: controller.signal }).catch(() => {});
    if (delayMs > 0) await setTimeout(delayMs);
    controller.abort();
    await asked;
  }
  await vi.waitFor(() => expect(count().every((now, index) => now <= before[index])).toBe(true), { timeout: 30_000 });
});

test("a limit on the address space leaves out the second thread", () => {
  // Node.js alone reserves from 0.7 to 1.4 GB, by its version. What is added is too little for a thread.
  const ofNode = shell(`node -p 'fs.readFileSync("/proc/self/status", "utf8")'`).stdout;
  const limitKb = Number(/VmPeak:\s*(\d+)/.exec(ofNode)[1]) + 700_000;
  const { status, stdout } = shell(`ulimit -v ${limitKb}; fgraph report --json ${longTrace()}`);
  expect([status, JSON.parse(stdout).rows.map(({ count }) => count)]).toEqual([0, [120_000, 120_000]]);
});

test("no room for the calls that wait is one clear line", () => {
  const file = `${scratch()}/returns.txt`;
  writeFileSync(file, kernelText("  } 1 child\n").repeat(300_000));
  const { status, stderr } = shell(`trap '' XFSZ; ulimit -f 100; fgraph report ${file}`);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^fgraph: cannot write a temporary file in .*\n$/)]);
});
