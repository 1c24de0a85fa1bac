import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { filtersGoBy } from "../../src/analysis/filter/apply-filters.ts";
import { renderGraph } from "../../src/index.ts";
import { CallConsumer } from "../../src/model/call-sink.ts";
import { Trace } from "../../src/model/trace.ts";
import { TextTraceDecoder } from "../../src/parse/text/text-decoder.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { BannerTasks } from "../../src/stack/banner-tasks.ts";
import { casePath } from "../support/cases.ts";
import { DEFAULT_LAYOUT, event, FULL_LAYOUT, kernelText, printKernel, withTask } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { cli, live, sample, scratch, shell } from "../support/run.ts";

/** The calls that pass the filters, with a pause after each of the lines in `pauses`. */
function keptCalls(text, filters, pauses = new Set()) {
  const [trace, sink, kept] = [new Trace(), new CallConsumer(), []];
  sink.leave = ({ fn, durationNs, entry }) => void (entry !== "inferred" && kept.push(`${fn?.name} ${durationNs}`));
  const pipeline = callPipeline(trace, filters, sink, { order: "runs" });
  const records = new BannerTasks(trace, pipeline.awaitedNames ?? null, pipeline.pager, pipeline.records);
  const decoder = new TextTraceDecoder(trace, { format: "auto", usesScanner: true }, null, records);
  for (const [index, line] of text.split(/(?<=\n)/).entries()) {
    decoder.push(Buffer.from(line));
    if (pauses.has(index)) {
      const pause = { filters: filtersGoBy(filters) };
      decoder.flush(pause);
      records.flush(pause);
    }
  }
  decoder.end();
  records.finish();
  return kept.sort();
}

const FILTERS = [
  { minTimeNs: 20_000 },
  { function: ["read", "do_fsync", "vfs_*"] },
  { notrace: ["write", "ksys_*"] },
  { caller: ["a", "ext4_*"] },
  { hide: ["read"], depth: 2 },
  { pid: [100, 101] },
  { errors: [] },
  { slowest: 2, function: ["*"] },
];

const returnsOnly = (machine) =>
  printKernel(
    machine.records.filter(({ isExit }) => isExit),
    FULL_LAYOUT,
  );
const traces = fc.oneof(
  machines.map((machine) => printKernel(machine.records, { ...DEFAULT_LAYOUT, retval: true })),
  machines.map((machine) => printKernel(machine.records.slice(3), FULL_LAYOUT)),
  machines.map(returnsOnly),
  fc.constantFrom(...["kprobes.txt", "kretprobes.txt", "fprobes.txt"].map(sample)),
  fc.constantFrom(
    ...["live-probe", "live-thresh", "missed-kretprobe"].map((name) => readFileSync(`test/cases/${name}.txt`, "utf8")),
  ),
);

test("with pauses anywhere, every filter keeps the same calls with the same durations", () => {
  fc.assert(
    fc.property(
      traces,
      fc.constantFrom(...FILTERS),
      fc.array(fc.nat(), { minLength: 1, maxLength: 30 }),
      (text, filters, places) => {
        const pauses = new Set(places.map((place) => place % text.split("\n").length));
        const [paused, whole] = [keptCalls(text, filters, pauses), keptCalls(text, filters)];
        // Which of two calls of the same length is the slower one is open.
        if (filters.slowest) expect(paused.length > 0).toBe(whole.length > 0);
        else expect(paused).toEqual(whole);
      },
    ),
  );
});

test("a probed call keeps its duration however long the pause", () => {
  const text = readFileSync("test/cases/live-probe.txt", "utf8");
  expect(keptCalls(text, { minTimeNs: 5e8 }, new Set([4]))).toEqual(keptCalls(text, { minTimeNs: 5e8 }));
});

test("one task's unfinished call does not hold back another's slow one", async () => {
  const run = live(["-t", "1ms"]);
  const of = (task, text) => `${kernelText(text).replace(/^ 0\) /gm, ` 0) ${task} | `)}\n`;
  run.child.stdin.write(of("a-1", "    deep 1") + of("b-2", "slow {\n  g 1\n} 2000"));
  await vi.waitFor(() => expect(run.stdout).toContain("slow() 2000us"), { timeout: 20_000 });
});

test("a quiet pipe does not cost a probed call its duration", async () => {
  const run = live([]);
  run.child.stdin.write(event("a-1", 0, 0, "p: (f+0x0/0x9)") + event("a-1", 0, 1, "q: (g+0x0/0x9)"));
  await vi.waitFor(() => expect(run.stdout).toContain("f() <"), { timeout: 20_000 });
  run.child.stdin.end(event("a-1", 0, 3, "r: (f+0x4/0x9 <- g)") + event("a-1", 0, 7, "s: (m+0x4/0x9 <- f)"));
  await run.ended;
  expect(run.stdout).toMatch(/g\(\) 2us.*> 7us/s);
});

test("a pause in a pipe draws no call twice, and does not change a saved graph", () => {
  const file = casePath("long-call.txt");
  const [paused, saved] = [`(head -5 ${file}; sleep 1.5; tail -n +6 ${file}) | fgraph`, `${scratch()}/graph`];
  expect(shell(`${paused} > ${saved} & ${paused}; wait`).stdout.match(/vfs_fsync_range\(/g)).toHaveLength(1);
  expect(readFileSync(saved, "utf8")).toBe(cli(file).stdout);
});

test("lines that come while the graph's reader is busy with a pause's are not lost", async () => {
  const texts = ["top {\n  first 1\n", "  second 1\n} 9\nthird 1\n"].map((text) => withTask(kernelText(text)));
  let [goOn, graph] = [null, ""];
  const isTaken = new Promise((resolve) => {
    goOn = resolve;
  });
  async function* source() {
    yield texts[0];
    await isTaken;
    yield texts[1].repeat(300);
  }
  for await (const piece of renderGraph(source())) {
    graph += piece;
    goOn();
    await setTimeout(20);
  }
  expect([graph.match(/first/g).length, graph.match(/second/g).length]).toEqual([1, 300]);
});
