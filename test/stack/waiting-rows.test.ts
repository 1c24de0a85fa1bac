import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Report } from "../../src/analysis/profile/report.ts";
import { CallStore } from "../../src/analysis/store/call-store.ts";
import { Pager } from "../../src/base/pager.ts";
import { Tee } from "../../src/model/tee.ts";
import { Trace } from "../../src/model/trace.ts";
import { ByteBuffer } from "../../src/output/byte-buffer.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { graphPipeline } from "../../src/run/graph-pipeline.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { writeDat } from "../support/dat-writer.ts";
import { BTF } from "../support/described-dat.ts";
import { banner, kernelText, withTask } from "../support/printers.ts";
import { calls, stream } from "../support/run.ts";

/** The graph, the report and the stored arguments, or the refusal. */
async function views(input, options, without, chunk = 1 << 16) {
  const read = async (pipeline) => {
    const trace = new Trace();
    for await (const _ of readInputs([stream(input, [chunk])], trace, pipeline(trace), { without }));
    return trace.diagnostics.findings();
  };
  const [out, report, stores] = [new ByteBuffer(), new Report(), []];
  const findings = await read((trace) => graphPipeline(trace, options, out)).catch(String);
  const refusal = await read((trace) => {
    stores.push(new CallStore(trace, new Pager()));
    return callPipeline(trace, options, new Tee(stores[0], report), { needsCost: true });
  }).catch(String);
  if (typeof refusal === "string") return { graph: out.contents().toString(), findings, refusal };
  const stored = stores[0]
    .callsOf((fn) => fn !== null)
    .map((call) => call.calls.callAt(call.row, null))
    .map(({ args, selfNs, children, irqNs, startNs }) => [args?.text, selfNs, children, irqNs, startNs].join());
  const rows = report.rows().sort((a, b) => a.name.localeCompare(b.name));
  return { graph: out.contents().toString(), findings, refusal, rows, stored };
}

const PLAIN = ["scanner", "fast-loop"];
const recorded = ["samples/fsync-6.12.txt.gz", "test/cases/close-waits-for-rcu.txt.gz"].map((path) =>
  gunzipSync(readFileSync(path)).toString().split("\n"),
);

test("a trace that starts in the middle of calls reads the same as rows and as objects", () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...recorded),
      fc.nat(),
      fc.constantFrom({}, { maxHeld: 60 }, { depth: 9 }, { breakdown: true }),
      fc.constantFrom(9000, 1 << 16),
      async (lines, start, options, chunk) => {
        const text = `${lines
          .slice(start % (lines.length - 700))
          .slice(0, 700)
          .join("\n")}\n`;
        expect(await views(text, options, [], chunk)).toEqual(await views(text, options, PLAIN));
      },
    ),
    { numRuns: 25 },
  ));

const returnsAlone = recorded.map((lines) =>
  lines.flatMap((line) => {
    const [, start, leaf] = /^(.*\| +)([\w.]+)(?: \[\w+\])?\(.*\);/.exec(line) ?? [];
    if (leaf !== undefined) return `${start}} /* ${leaf} */`;
    return /\) \{/.test(line) ? [] : line.replace(/\}$/, "} /* outer */");
  }),
);

test("a trace of returns alone reads the same as rows and as objects, whichever lines it lacks", () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...returnsAlone),
      fc.nat(),
      fc.array(fc.nat(699), { maxLength: 12 }),
      fc.constantFrom({}, { maxHeld: 60 }, { order: "time", columns: ["time", "task"] }, { breakdown: true }),
      fc.constantFrom(9000, 1 << 16),
      async (lines, start, lacking, options, chunk) => {
        const kept = lines.slice(start % (lines.length - 700)).slice(0, 700);
        const text = `${kept.filter((_, index) => !lacking.includes(index)).join("\n")}\n`;
        expect(await views(text, options, [], chunk)).toEqual(await views(text, options, PLAIN));
      },
    ),
    { numRuns: 40 },
  ));

test("a return that is shorter than the calls before it takes only those that fit, from rows too", async () => {
  const tree = (us) => `    } 4 early\n    } 4 late\n  } ${us} b\n} 20 a\n`;
  const found = await calls(withTask(kernelText(tree(9).repeat(200) + tree(5) + tree(9).repeat(30))));
  const orphans = found.filter(({ name, parent }) => name === "early" && parent !== "b");
  expect([found.length, orphans.length]).toEqual([924, 1]);
});

test("calls that wait for their caller's return keep their own registers", async () => {
  const at = (timeNs, name, fields, tail?) => ({
    cpu: 0,
    pid: 1,
    comm: "a",
    timeNs: 9e11 + timeNs,
    name,
    fields,
    tail,
  });
  const call = (timeNs, func, depth, count, inside = []) => [
    at(timeNs, "funcgraph_entry", { func, depth }, ({ int }) => [3, count, 7].map((value) => int(8, value))),
    ...inside,
    at(timeNs + 900 - 100 * depth, "funcgraph_exit", { func, depth, calltime: 0, rettime: 900 - 100 * depth }),
  ];
  const leaves = (timeNs) => Array.from({ length: 30 }, (_, n) => call(timeNs + 1000 * n, "read_some", 2, timeNs + n));
  const middle = (timeNs) => [
    at(timeNs, "funcgraph_entry", { func: "middle", depth: 1 }),
    ...leaves(timeNs + 1000).flat(),
    at(timeNs + 40_000, "funcgraph_exit", { func: "middle", depth: 1, calltime: 0, rettime: 40_000 }),
    at(timeNs + 41_000, "kernel_stack", {}),
  ];
  const first = [
    ...call(0, "middle", 0, 0, call(100, "middle", 1, 0, call(200, "read_some", 2, 0))),
    at(2000, "kernel_stack", {}),
  ];
  const funcgraph_entry = [
    ["int", "depth", 8],
    ["unsigned long", "func", 8],
    ["unsigned long", "args[]", 0],
  ];
  const last = at(900_000, "funcgraph_exit", { func: "top", depth: 0, calltime: 0, rettime: 800_000 });
  const dat = writeDat([[...first, ...middle(0x20000), ...middle(0x40000), last]], {
    formats: { funcgraph_entry },
    btf: BTF,
  });
  const fast = await views(dat, {}, []);
  expect(fast.graph).toMatch(/^top\(\) <.*\n {2}middle\(\) <\n {4}read_some\(fd=3, count=0x203e8\) 0.7us\n/m);
  expect(fast).toEqual(await views(dat, {}, PLAIN));
});

const line = (us, cpu, task, duration, body) =>
  `${(10 + us / 1e6).toFixed(6).padStart(12)} |   ${cpu})    ${task}     | ${(duration && `${duration}.000 us`).padStart(13)} |  ${body}\n`;

test.each([
  [40, "    kiln_hop() <\n"],
  [1990, "    kiln_hop() <\n"],
  [2100, "    kiln_hop() 5000us\n"],
])("a leaf waits for its task's next line through %i of another task's, within a limit", async (others, drawn) => {
  const text = [
    line(0, 1, "fan-7", "", "spin() {"),
    line(0, 1, "fan-7", 1, "  turn(n=0);"),
    line(0, 0, "kiln-41", "", "kiln_cycle() {"),
    line(10, 0, "kiln-41", 5000, "  kiln_hop();"),
    ...Array.from({ length: others }, (_, n) => line(20 + n, 1, "fan-7", 1, `  turn(n=${n});`)),
    line(3000, 1, "fan-7", 3000, "}"),
    line(3001, 1, "kiln-41", 1000, "    kiln_heat();"),
    line(5020, 0, "kiln-41", 5020, "}"),
  ].join("");
  const fast = await views(text, {}, [], 5000);
  expect(fast.graph).toContain(drawn.slice(2));
  expect(fast).toEqual(await views(text, {}, PLAIN));
});

test("two tasks that start inside calls, and take turns of any length, read the same as rows and as objects", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 30, max: 90 })), {
        minLength: 14,
        maxLength: 20,
      }),
      fc.oneof(fc.constant(undefined), fc.integer({ min: 100, max: 400 })),
      fc.constantFrom("runs", "time"),
      async (turns, maxHeld, order) => {
        const cycle = (n) => [
          ["", "  step() {"],
          ...Array.from({ length: 3 }, () => [
            ["", `    part(n=${n}) {`],
            [1, `      bit(n=${n});`],
            [2 + (n % 3), "    }"],
          ]).flat(),
          [20, "  }"],
        ];
        const left = [0, 1].map(() => Array.from({ length: 90 }, (_, n) => cycle(n)).flat());
        const own = (cpu, [us, body]) => line(0, cpu, `job-${5 + cpu}`, us, body);
        const body = turns.flatMap((length, turn) =>
          left[turn % 2].splice(0, length).map((step) => own(turn % 2, step)),
        );
        const ends = [0, 1].flatMap((cpu) =>
          [...left[cpu].slice(0, left[cpu].length % 11), [9000, "} /* top */"]].map((step) => own(cpu, step)),
        );
        const warmUp = [0, 1].flatMap((cpu) => [["", "top() {"], ...cycle(0), [30, "}"]].map((step) => own(cpu, step)));
        const text = [...warmUp, ...body, ...ends].join("");
        expect(await views(text, { maxHeld, order }, [], 6000)).toEqual(await views(text, { maxHeld, order }, PLAIN));
      },
    ),
    { numRuns: 40 },
  ));

const spinning = (us, count, task = "fan-7") =>
  Array.from({ length: count }, (_, n) => line(us + n, 1, task, 1, "  turn();"));

test("calls count towards the cap behind another task's, although their subtree had begun before", async () => {
  const spin = (inside) => [
    line(0, 1, "fan-7", "", "top() {"),
    line(0, 1, "fan-7", 1, "  turn();"),
    line(0, 1, "fan-7", "", "  spin() {"),
    ...inside,
    ...Array(40).fill(line(0, 1, "fan-7", 1, "    turn();")),
    line(0, 1, "fan-7", 50, "  }"),
  ];
  const end = line(0, 1, "fan-7", 60, "}");
  const text = [
    line(0, 0, "kiln-41", 1, "stoke();"),
    ...Array(4)
      .fill([...spin([]), end])
      .flat(),
    ...spin([line(0, 0, "kiln-41", 1, "  heat();")]),
    line(0, 0, "kiln-41", 9, "} /* cycle */"),
    end,
    ...spinning(0, 3),
  ].join("");
  const fast = await views(text, { maxHeld: 30 }, [], 8000);
  expect(fast.findings.map(({ kind }) => kind)).toContain("flushed");
  expect(fast).toEqual(await views(text, { maxHeld: 30 }, PLAIN));
});

test.each([
  [
    "a displaced call is given up when its function is entered again",
    ["  stir() {", "  tick();1", "  stir() {", "  }2", "  } /* stir */9"],
  ],
  [
    "a handler between an interrupt's brackets is in the interrupt",
    ["  irq_enter_rcu();1", "  stir() {", "    tick();1", "  }2", "  irq_exit_rcu();1"],
  ],
])("%s, as rows too", async (_, inside) => {
  const top = (bodies) =>
    ["top() {", ...bodies, "}50"].map((body) => line(0, 0, "kiln-41", /\d*$/.exec(body)[0], body.replace(/\d+$/, "")));
  const usual = top(["  stir() {", "    tick();1", "  }2"]);
  const text = [...Array(30).fill(usual).flat(), ...top(inside), ...usual].join("");
  expect(await views(text, {}, [], 8000)).toEqual(await views(text, {}, PLAIN));
});

test("the line that shows a leaf to have children can be among many of its task's", async () => {
  const text = [
    line(0, 1, "fan-7", "", "spin() {"),
    ...spinning(0, 1),
    line(1, 0, "kiln-41", "", "kiln_cycle() {"),
    line(10, 0, "kiln-41", 5000, "  kiln_hop();"),
    ...spinning(20, 30),
    ...Array.from({ length: 30 }, (_, n) => line(100 + n, 1, "kiln-41", 1, "    kiln_heat();")),
    line(5020, 0, "kiln-41", 5020, "}"),
  ].join("");
  expect((await views(text, {}, [])).rows.find(({ name }) => name === "kiln_hop").selfNs).toBe(4_970_000);
});

test.each([
  ["an event of that task and time, and so is false", "pump-8", "/* tick: n=1 */", "fan"],
  ["more calls", "pump-8", "    turn();", "pump"],
])("a banner comes before an entry and %s", async (_, task, next, owner) => {
  const text = [
    line(0, 1, "fan-7", "", "spin() {"),
    ...spinning(0, 1),
    banner(1, "fan-7", task),
    line(20, 1, task, "", "  lift() {"),
    ...Array.from({ length: 30 }, () =>
      next.includes("/*") ? line(20, 0, task, "", next) : line(20, 1, task, 1, next),
    ),
  ].join("");
  expect((await calls(text)).find(({ name }) => name === "lift").comm).toBe(owner);
});
