import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CallStore } from "../../src/analysis/store/call-store.ts";
import { PAGE_ROWS } from "../../src/analysis/store/pages.ts";
import { Pager } from "../../src/base/pager.ts";
import { why } from "../../src/index.ts";
import { CallConsumer } from "../../src/model/call-sink.ts";
import { Trace } from "../../src/model/trace.ts";
import { callInfo } from "../../src/output/export/call-info.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { callsInCase } from "../support/cases.ts";
import { kernelText, switched, timed } from "../support/printers.ts";
import { body, calls, cli, json, live, sample, scratch, stream } from "../support/run.ts";

const call = (us, result = "0x0") => `${kernelText(`f {\n  g 1\n} ${us}`)} /* f = ${result} */\n`;
const FLOCKED = "test/puzzles/flocked.txt.gz";

test.each([
  ["time>20ms", ["30000us = 0x0", "40000us = -5 EIO"]],
  ["time>20ms && ret==-EIO", ["40000us = -5 EIO"]],
  ["ret<0 && cpu==0", ["9us = 0xfffffffb EIO", "40000us = -5 EIO"]],
  ["pid!=3", []],
])("--when %s keeps whole calls", async (when, ends) => {
  const text = call(5) + call(30_000) + call(9, "0xfffffffb") + call(40_000, "-5");
  expect(await body(text, { when })).toBe(ends.map((end) => `f() <\n  g() 1us\n> ${end}\n`).join(""));
});

test("--when reads arguments, and says when no call has a field", () => {
  const input = " 0)   1.000 us    |  f(fd=3);\n 0)   2.000 us    |  f(fd=4);\n";
  expect(cli(["--when", "fd==4"], { input }).stdout).toBe("f(fd=4) 2us\n");
  expect(cli(["--when", "size>1"], { input }).stderr).toContain(
    'no call has "size"; it knows time, ret, pid, cpu, comm, fd',
  );
  expect(cli(["--when", "time>20"], { input }).status).toBe(2);
});

test("--count ends a run whose input stays open", async () => {
  const run = live(["-F", "f", "--when", "time>20ms", "--count", "1"]);
  run.child.stdin.write(call(5) + call(30_000) + call(50_000));
  expect([await run.ended, run.stdout]).toEqual([0, "f() <\n  g() 1us\n> 30000us = 0x0\n"]);
});

test("--typical keeps the call of median duration, also where it cannot keep all", async () => {
  const text = Array.from({ length: 301 }, (_, index) => call(10 + ((index * 37) % 301))).join("");
  expect(await body(text, { typical: true })).toBe("f() <\n  g() 1us\n> 160us = 0x0\n");
  const near = (await calls(text, { typical: true, maxHeld: 50 })).at(-1).durationNs;
  expect(Math.abs(near - 160_000)).toBeLessThan(10_000);
});

test.each([
  ["-t 50ms", "schedule"],
  ["-t 50ms -D 1", "__x64_sys_flock"],
])("--wakers with %s explains the sleep at %s", (flags, name) => {
  expect(cli(`--wakers --unit auto --comm mailer ${flags} ${FLOCKED}`).stdout).toMatch(
    new RegExp(`${name}\\(\\) 82.*/\\* asleep 81.7ms, runnable 108us, woken by archiver-162 in __x64_sys_flock`),
  );
});

test("--wakers says what to record", () => {
  expect(cli("--wakers samples/mkdir.txt").stderr).toContain("record the events sched_switch");
});

test("stacks --at gives where each task was then", () => {
  const { rows } = json(`stacks --json --at 15.3 ${FLOCKED}`);
  const innermost = Object.fromEntries(rows.map(({ comm, name }) => [comm, name]));
  expect(innermost).toEqual({ mailer: "schedule", archive: "schedule" });
  expect(rows.find(({ name }) => name === "__x64_sys_flock").openNs).toBe(15_300_000_000 - 15_287_251_000);
});

test("tree --sort flow has children in their usual order, with their shares", () => {
  const input = kernelText(
    `${"f {\n  first 1\n  last 50\n} 60\n".repeat(3)}f {\n  first 1\n  rare 9\n  last 50\n} 70\n`,
  );
  expect(json("tree --sort flow --json", input).rows.map(({ name, share }) => `${name} ${share}`)).toEqual([
    "f null",
    "first 1",
    "rare 0.25",
    "last 1",
  ]);
});

test("tree --brief and --max-lines keep the heaviest paths, and say what they leave out", () => {
  const lines = (flags) => cli(`tree ${flags} samples/fsync-6.12.txt.gz`).stdout.trimEnd().split("\n");
  expect(lines("--max-lines 12")).toHaveLength(12);
  expect(lines("--max-lines 12").join("\n")).toMatch(/ext4_sync_file \[ext4\] \(\+\d+ more\)/);
  expect(lines("--brief").length).toBeLessThan(0.6 * lines("").length);
  expect(lines("--brief").join()).toContain("native_queued_spin_lock_slowpath");
});

test("latency's filters judge the task that waited, and whole pairs", () => {
  const rows = (flags) => json(`latency rundelay --json ${flags} test/puzzles/starved.txt.gz`).rows;
  expect(rows("--comm metronome")).toEqual(rows("").filter(({ task }) => task.startsWith("metronome")));
  expect(rows("-p 156 --cpu 1 -r 14.05~14.06")).toMatchObject([{ count: 1, task: "metronome-156" }]);
  expect(rows("-p 156 --cpu 7")).toEqual([]);
});

test("the Perfetto export has all of the scheduler's events, whatever the filters", () => {
  const { systemTraceEvents } = json(`export --format chrome -F no_such ${FLOCKED}`);
  expect(systemTraceEvents).toMatch(
    /^archive\w*-162 \[001\] \.{4} 15\.\d{9}: sched_waking: comm=mailer pid=161 prio=120 target_cpu=000$/m,
  );
});

async function stored(path, pager = new Pager()) {
  const trace = new Trace();
  const store = new CallStore(trace, pager);
  for await (const _ of readInputs([path], trace, callPipeline(trace, {}, store), {}));
  return { trace, store };
}

test.each(["mkdir.txt", "lost-events.txt", "fprobes.txt", "thresh.txt"])(
  "the store gives back the calls of %s",
  async (name) => {
    const { trace, store } = await stored(`samples/${name}`);
    const [sink, replayed] = [new CallConsumer(), []];
    sink.leave = (one) => void replayed.push(JSON.stringify(callInfo(one, trace)));
    for (const root of store.roots()) root.replay(sink);
    expect(replayed.sort()).toEqual(
      (await calls(sample(name))).map(({ id, parentId, ...one }) => JSON.stringify(one)).sort(),
    );
  },
);

test("calls come back whole from the store's temporary file", async () => {
  const [inMemory, filed] = await Promise.all(
    [new Pager(), new Pager(0)].map(async (pager) => {
      const path = `${scratch()}/trace`;
      writeFileSync(path, Buffer.concat(Array(8).fill(readFileSync("samples/fsync-6.12.txt.gz"))));
      const { trace, store } = await stored(path, pager);
      const [sink, replayed] = [new CallConsumer(), []];
      sink.leave = (one) => void replayed.push(JSON.stringify(callInfo(one, trace)));
      sink.note = ({ content }) => void replayed.push(content.event?.text);
      for (const root of store.roots().reverse()) root.replay(sink);
      return replayed;
    }),
  );
  expect(inMemory.length).toBeGreaterThan(2 * PAGE_ROWS);
  expect(filed.join() === inMemory.join()).toBe(true);
});

test("the store keeps rows apart beyond its first block", async () => {
  const input = kernelText(Array.from({ length: 70_000 }, (_, n) => `f ${n === 69_000 ? 9 : 1}\n`).join(""));
  expect((await why(stream(input), { function: ["f"] })).call.durationNs).toBe(9000);
});

test("the store keeps unknown what the trace cannot tell of a leaf", async () => {
  const input = `${switched(0, 0, "b-2", "S", "a-1")}${timed("a-1", 0, 1, "|  0xffffffff81000010() {")}${timed("a-1", 0, 3, "2|  }")}`;
  const { store } = await stored(stream(input));
  expect(store.callsOf((fn) => fn !== null)[0].restore()).toMatchObject({ offCpuNs: 0, irqNs: null });
});

test("times are true in the typical call, where the last is open", async () => {
  const options = { function: ["__sys_connect"], typical: true, depth: 1 };
  expect(await callsInCase("typical-last-call-open.txt", options)).toMatchObject([{ name: "__sys_connect" }]);
});
