import fc from "fast-check";
import { expect, test } from "vitest";
import { FULL_LAYOUT, kernelText, printKernel } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { body, calls, graph } from "../support/run.ts";

// The reference: each filter as a plain function from trees to trees.
const keep = (call, children) => ({ ...call, children });
const without = (test) => (trees) =>
  trees.filter((call) => !test(call)).map((call) => keep(call, without(test)(call.children)));
const only = (test) => (trees) => trees.flatMap((call) => (test(call) ? [call] : only(test)(call.children)));
const hiding = (test) => (trees) =>
  trees.flatMap((call) => (test(call) ? hiding(test)(call.children) : [keep(call, hiding(test)(call.children))]));
const pathsTo = (test) => (trees) =>
  trees
    .map((call) => keep(call, pathsTo(test)(call.children)))
    .filter((call) => test(call) || call.children.length > 0);
const levels = (count) => (trees) =>
  count === 0 ? [] : trees.map((call) => keep(call, levels(count - 1)(call.children)));
const errorPaths = (isWanted, above) => (trees) =>
  trees
    .map((call) => keep(call, errorPaths(isWanted, call)(call.children)))
    .filter((call) => call.children.length > 0 || (isWanted(call.retval) && (!above || above.retval === call.retval)));

const GLOBS = {
  read: /^read$/,
  lookup: /^lookup\./,
  sync: /^sync$/,
  "a*": /^a/,
  "*r*e*": /r.*e/,
  "?1": /^x1$/,
  "[rw]*": /^[rw]/,
};
const globs = fc.constantFrom(...Object.keys(GLOBS));
const matching = (glob) => (call) => GLOBS[glob].test(call.name);
const truncated = (ns) => ns - (ns % 1000);

// In the order in which they apply.
const FILTERS = {
  notrace: globs.map((glob) => [[glob], without(matching(glob))]),
  function: globs.map((glob) => [[glob], only(matching(glob))]),
  pid: fc.constantFrom(0, 100, 101).map((pid) => [[pid], hiding(({ task }) => task.pid !== pid)]),
  comm: fc
    .constantFrom("Web*", "a|b [3]")
    .map((glob) => [[glob], hiding(({ task }) => !task.comm.startsWith(glob.slice(0, 3)))]),
  cpu: fc.nat(2).map((cpu) => [[cpu], hiding((call) => call.cpu !== cpu)]),
  errors: fc.constantFrom(
    [[], errorPaths((retval) => retval < 0)],
    [["EEXIST"], errorPaths((retval) => retval === "-17")],
  ),
  range: fc.tuple(fc.nat(200), fc.nat(100)).map(([from, length]) => {
    const stamp = (us) => ({ timestamp: `812.${String(us).padStart(6, "0")}` });
    const overlaps = ({ startNs, durationNs }) =>
      truncated(startNs) <= 812e9 + (from + length) * 1000 && truncated(startNs) + durationNs >= 812e9 + from * 1000;
    return [{ from: stamp(from), to: stamp(from + length) }, pathsTo(overlaps)];
  }),
  minTimeNs: fc.nat(100_000).map((ns) => [ns, pathsTo(({ durationNs }) => durationNs >= ns)]),
  caller: globs.map((glob) => [[glob], pathsTo(matching(glob))]),
  hide: globs.map((glob) => [[glob], hiding(matching(glob))]),
  depth: fc.integer({ min: 1, max: 4 }).map((depth) => [depth, levels(depth)]),
};

const draw = (trees, indent = "") =>
  trees
    .map(({ label, durationNs, children }) =>
      children.length === 0
        ? `${indent}${label}() ${durationNs}ns\n`
        : `${indent}${label}() <\n${draw(children, `${indent}  `)}${indent}> ${durationNs}ns\n`,
    )
    .join("");

const drawn = async (machine, options) =>
  (await graph(printKernel(machine.records, FULL_LAYOUT), { ...options, order: "task", unit: "ns" }))
    .replace(/ (?:= |\/\* ).*/g, "")
    .split(/^-+8<.*\n/m)
    .filter(Boolean);

async function check(machine, chosen) {
  const options = Object.fromEntries(Object.entries(chosen).map(([name, [value]]) => [name, value]));
  const references = Object.keys(FILTERS).flatMap((name) => chosen[name]?.[1] ?? []);
  const expected = machine.tasks.map(({ roots }) => draw(references.reduce((trees, filter) => filter(trees), roots)));
  expect((await drawn(machine, options)).sort()).toEqual(expected.filter(Boolean).sort());
}

test.each(Object.keys(FILTERS))("%s agrees with the reference", (name) =>
  fc.assert(fc.asyncProperty(machines, fc.record({ [name]: FILTERS[name] }), check), { numRuns: 60 }),
);

test("filters combine", () => {
  const some = fc.subarray(Object.keys(FILTERS), { minLength: 2, maxLength: 3 });
  return fc.assert(
    fc.asyncProperty(
      machines,
      some.chain((names) => fc.record(Object.fromEntries(names.map((name) => [name, FILTERS[name]])))),
      check,
    ),
  );
});

test("--no-irqs agrees with the reference", () =>
  fc.assert(
    fc.asyncProperty(machines, async (machine) => {
      for (const { call } of machine.records) if (call.name === "write") call.name = call.label = "do_IRQ";
      const expected = machine.tasks.map(({ roots }) => draw(without(({ name }) => name === "do_IRQ")(roots)));
      expect((await drawn(machine, { noIrqs: true })).sort()).toEqual(expected.filter(Boolean).sort());
    }),
  ));

test("--slowest agrees with the reference", () =>
  fc.assert(
    fc.asyncProperty(machines, globs, async (machine, glob) => {
      const times = only(matching(glob))(machine.tasks.flatMap(({ roots }) => roots)).map(
        ({ durationNs }) => `${durationNs}ns`,
      );
      const text = await graph(printKernel(machine.records, FULL_LAYOUT), { function: [glob], slowest: 3, unit: "ns" });
      expect(text.match(/(?<=^(?:>|\w.*\(\)) )\d+ns/gm) ?? []).toEqual(
        times.sort((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10)).slice(0, 3),
      );
    }),
  ));

test("filters choose calls, but change neither their depth nor their times", async () => {
  expect(await calls(kernelText("a {\n  b {\n    c 1\n  } 5\n} 9\n"), { function: ["b"], depth: 1 })).toMatchObject([
    { name: "b", depth: 1, parent: "a", selfNs: 4000 },
  ]);
});

test("--errors keeps a long loop of failures in order", async () => {
  const failure = (index) =>
    ` 0) |    f${index}() {\n 0) 1.000 us |      g(); /* = -2 */\n 0) 2.000 us |    } /* f${index} = -2 */\n`;
  const text = ` 0) |  loop() {\n${Array.from({ length: 2500 }, (_, index) => failure(index)).join("")} 0) 9999.000 us |  } /* loop = 0x0 */\n`;
  const output = await body(text.replaceAll(") |", ")    |"), { errors: [] });
  expect(output.match(/(?<=^ {2}f)\d+/gm).map(Number)).toEqual(Array.from({ length: 2500 }, (_, index) => index));
  expect(output).toMatch(/^loop\(\) <\n.*\n> 9999us = 0x0 \/\* loop \*\/\n$/s);
});

test.each([
  [{ function: ["vfs_wirte"] }, "-F vfs_wirte matches no function in the trace; did you mean vfs_write?"],
  [{ comm: ["Web Cot"] }, "--comm Web Cot matches no task in the trace; did you mean Web Con?"],
  [{ pid: [9] }, "--pid matches no call in the trace; it has 7"],
  [
    { errors: [] },
    "--errors matches nothing, as the trace has no return values; record with funcgraph-retval, or the event raw_syscalls:sys_exit",
  ],
  [
    { range: { to: { elapsedNs: 5 } } },
    "--range matches nothing, as the trace has no timestamps; record with funcgraph-abstime",
  ],
  [{ minTimeNs: 1e9 }, "no call matches the filters"],
  [{ groupBy: "file" }, 'no call has an argument "file"; record with funcgraph-args, or with probes that fetch it'],
])("%o says that it matches nothing", async (options, notice) => {
  const notices = [];
  await graph(" 0)  Web Con-7  |   1.000 us    |  vfs_write();\n", {
    ...options,
    onAccount: (account) => notices.push(...account.notices),
  });
  expect(notices).toEqual([notice]);
});

test("--min-time keeps a call of exactly that time", async () => {
  expect(await body(kernelText("a 4.999\nb 5\nc 5.001\n"), { minTimeNs: 5000 })).toBe("b() 5us\nc() 5.001us\n");
});
