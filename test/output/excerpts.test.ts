import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FULL_LAYOUT, kernelText, printKernel, withTask } from "../support/printers.ts";
import { byTask, machines, trueCalls } from "../support/random-trace.ts";
import { body, calls, cli, findings, graph, lines, SAMPLES, sample, scratch } from "../support/run.ts";

const FSYNC = readFileSync("samples/fsync-6.12.txt.gz");
const STYLES = [
  { style: "angles" },
  { style: "braces" },
  { style: "kernel" },
  { mail: true },
  { mail: true, style: "kernel" },
];

const linesOf = (text) => (text === "" ? [] : text.slice(0, -1).split("\n"));
const textOf = (machine) => printKernel(machine.records, FULL_LAYOUT);
const slowestOf = (items) => items.reduce((a, b) => (b.durationNs > a.durationNs ? b : a));

/** The first task's first tree alone, in which only `failing` decides what fails. */
function oneTree(machine, failing) {
  const root = machine.tasks[0].roots[0];
  const rootOf = (call) => (call.parent ? rootOf(call.parent) : call);
  const records = machine.records.filter(({ call }) => rootOf(call) === root);
  for (const { call } of records) call.retval = "0x0";
  const errorPath = [];
  for (let call = root; failing && call; call = call.children.at(-1))
    errorPath.push(Object.assign(call, { retval: "-17" }));
  return { root, errorPath, text: printKernel(records, FULL_LAYOUT) };
}

describe.each(STYLES)("%o", (look) => {
  test("--max-lines and --width are never exceeded", () =>
    fc.assert(
      fc.asyncProperty(
        machines,
        fc.record(
          {
            maxLines: fc.integer({ min: 2, max: 40 }),
            width: fc.integer({ min: 20, max: 90 }),
            breakdown: fc.boolean(),
            fold: fc.boolean(),
            columns: fc.subarray(["time", "cpu", "task"]),
            order: fc.constantFrom("runs", "task"),
          },
          { requiredKeys: [] },
        ),
        async (machine, options) => {
          const drawn = linesOf(await graph(textOf(machine), { ...look, ...options }));
          expect(drawn.length).toBeGreaterThan(0);
          expect(drawn.length).toBeLessThanOrEqual(options.maxLines ?? Number.POSITIVE_INFINITY);
          const width = options.width ?? (look.mail ? 72 : Number.POSITIVE_INFINITY);
          expect(drawn.filter(({ length }) => length > width)).toEqual([]);
        },
      ),
    ));

  test("an error's value is the last thing to go, and its path comes before any other call", () =>
    fc.assert(
      fc.asyncProperty(
        machines,
        fc.integer({ min: 2, max: 20 }),
        fc.integer({ min: 20, max: 80 }),
        async (machine, maxLines, width) => {
          const { text, errorPath } = oneTree(machine, true);
          expect(linesOf(await graph(text, { ...look, maxLines, width })).at(-1)).toContain("= -17");
          const kept = await calls(await graph(text, { ...look, maxLines }));
          const failed = kept.filter(({ retval }) => retval === "-17");
          expect(failed.length).toBe(Math.min(kept.length, errorPath.length));
        },
      ),
    ));

  test("the heaviest path comes before any other call", () =>
    fc.assert(
      fc.asyncProperty(machines, fc.integer({ min: 2, max: 20 }), async (machine, maxLines) => {
        const { text, root } = oneTree(machine, false);
        const heaviest = [];
        for (let call = root; call?.durationNs >= root.durationNs / 10; ) {
          heaviest.push(`${call.depth} ${call.name} ${call.durationNs}`);
          call = call.children.length > 0 ? slowestOf(call.children) : null;
        }
        const read = await calls(await graph(text, { ...look, maxLines }));
        const kept = read.map((call) => `${call.depth} ${call.name} ${call.durationNs}`);
        expect(kept.length).toBeGreaterThan(0);
        expect(kept).toEqual(expect.arrayContaining(heaviest.slice(0, kept.length)));
      }),
    ));

  const PASTES = [
    (text) => text,
    (text) => text.replace(/^(?=.)/gm, "> "),
    (text) => text.replace(/^(?=.)/gm, "> > "),
    (text) => `It is slow here:\n\n${text.replace(/^(?=.)/gm, "    ")}\nSigned-off-by: A <a@example.org>\n`,
    (text) => text.replaceAll("\n", "\r\n"),
    (text) => text.replace(/(?<=\dus|\(\);|\*\/)$/gm, "   <---- here"),
  ];

  test("the graph reads back to the same names, depths and durations", () =>
    fc.assert(
      fc.asyncProperty(
        machines,
        fc.constantFrom(...PASTES),
        fc.record(
          { width: fc.integer({ min: 72, max: 90 }), columns: fc.subarray(["time", "cpu"]), breakdown: fc.boolean() },
          { requiredKeys: [] },
        ),
        async (machine, paste, options) => {
          const drawn = await graph(textOf(machine), {
            ...look,
            ...options,
            ...(options.columns?.includes("time") && { width: 200 }),
          });
          expect(byTask(await calls(paste(drawn)))).toEqual(byTask(trueCalls(machine)));
        },
      ),
    ));

  test.each(SAMPLES)("%s reads back", async (name) => {
    const input = readFileSync(`samples/${name}`);
    const facts = (all) => all.map((call) => `${call.pid} ${call.depth} ${call.name} ${call.durationNs}`).sort();
    const original = await calls(input);
    if (original.length > 0 && !(look.mail && original.length > 3000))
      expect(facts(await calls(await graph(input, { ...look, ...(look.mail && { width: 200 }) })))).toEqual(
        facts(original),
      );
    else expect(await graph(input, { ...look, maxLines: 9 })).toMatch(/^(.*\n){0,9}$/);
  });
});

test("git mailinfo --scissors keeps the prose around a --mail excerpt, and would not around the default look", () => {
  const folder = scratch();
  const marker = kernelText("f {\n} 9").replace("\n", "\n 0)               |    /* -- >8 ---------------- */\n");
  const messageOf = (args, input) => {
    const excerpt = cli(args, { input }).stdout;
    const mail = `From: A <a@example.org>\nSubject: [PATCH] fs: fix it\n\nProse above.\n\n${excerpt}\nProse below.\n---\n f | 1 +\n`;
    const { status } = spawnSync("git", ["mailinfo", "--scissors", "message", "patch"], { cwd: folder, input: mail });
    expect(status).toBe(0);
    return { excerpt, message: readFileSync(join(folder, "message"), "utf8") };
  };
  for (const input of [FSYNC, sample("mkdir.txt"), marker]) {
    for (const style of ["", "--style kernel"]) {
      const { excerpt, message } = messageOf(`--mail --max-lines 60 ${style}`, input);
      expect(message).toBe(`Prose above.\n\n${excerpt}\nProse below.\n`);
    }
  }
  expect(messageOf("--max-lines 60", sample("mkdir.txt")).message).not.toContain("Prose above");
});

test("--mail puts a chain of wrappers on one line", async () => {
  const text = kernelText("a {\n  b {\n    c 1\n    d {\n      e 2\n    } 3\n  } 5\n} 6");
  expect(await graph(text, { mail: true })).toBe(lines`
    a() { b() {
      c() 1us
      d() { e() 2us } 3us
    } 5us } 6us
  `);
});

test("the kernel's style keeps the error of a short excerpt, and invents no switch", async () => {
  expect(await graph(sample("mkdir.txt"), { style: "kernel", maxLines: 5, width: 72 })).toBe(
    [
      "# task mkdir-75 on cpu 3",
      " 3)               |  __x64_sys_mkdir() {",
      " 3) ! 404.213 us  |    do_mkdirat(); /* = -17; 55 omitted */",
      " 3) ! 486.616 us  |  } /* __x64_sys_mkdir = -17; 2 omitted */\n",
    ].join("\n"),
  );
});

test("comments give way before names and indentation, and a narrow breakdown has only percentages", async () => {
  const text = await body(FSYNC, { function: ["__x64_sys_fsync"], maxLines: 25, width: 72, breakdown: true });
  expect(text).not.toMatch(/\.\.\.|\[\d+\] |running/);
  expect(text).toContain(`${"  ".repeat(11)}ext4_ext_map_blocks [ext4]() 15646.61us`);
});

test("a call whose interrupts are omitted still says what they took", async () => {
  const tick = "  __sysvec_apic_timer_interrupt {\n    hrtimer_interrupt 30\n  } 40\n";
  const text = kernelText(`spin {\n${tick}${tick}${tick}} 900`);
  expect(await graph(text, { brief: true, maxLines: 2 })).toBe(
    "spin() 900us /* 6 calls omitted, 120us, 120us of it in interrupts */\n",
  );
});

test("what an excerpt omitted is not read back as self time", async () => {
  const excerpt = await graph(sample("mkdir.txt"), { mail: true, maxLines: 6 });
  const whole = await calls(sample("mkdir.txt"));
  for (const { name, selfNs } of await calls(excerpt))
    expect([null, whole.find((call) => call.name === name).selfNs]).toContain(selfNs);
  expect(await findings(excerpt)).toEqual({});
});

test("a folded line is not read back as one slow call", async () => {
  const read = await calls(await graph(kernelText("f {\n  g 1\n  g 2\n} 5"), { fold: true }));
  expect(read.map(({ name, durationNs }) => [name, durationNs])).toEqual([
    ["g", null],
    ["f", 5000],
  ]);
});

test("C in a mail is not taken for a graph", async () => {
  await expect(calls("static int f(void)\n{\n\tif (g()) {\n\t\th(1);\n\t}\n}\n")).rejects.toThrow("not a");
});

test("in a brief excerpt, a long interrupt counts for more than a short call or a message", async () => {
  const calls = Array.from({ length: 8 }, (_, index) => `  step${index} 2\n`).join("");
  const text = kernelText(`f {\n${calls}  __common_interrupt 50\n  work 900\n} 999\n`).replace(
    /\n/,
    "\n 0)               |    /* hello */\n",
  );
  const drawn = await graph(text, { brief: true, maxLines: 7 });
  expect([/interrupt __common_interrupt/, /hello/].map((line) => line.test(drawn))).toEqual([true, false]);
});

const WITH_ARGUMENTS = readFileSync("test/cases/close-waits-for-rcu.txt.gz");

test.each([60, 80, 100])(
  "--width %d cuts the arguments of a line first, and no further than it must",
  async (width) => {
    const [whole, fitted] = await Promise.all([{}, { width }].map((look) => body(WITH_ARGUMENTS, look)));
    const callsIn = (text) =>
      linesOf(text).flatMap((line) => (/^ *\/\*/.test(line) ? [] : line.replace(/^( *>.*) \/\*.*/, "$1")));
    const expected = callsIn(whole).map((line) => {
      const [, start, args, end] = /^([^(]*\()(.*)(\) (?:<|[\d.]+us).*)$/.exec(line) ?? [];
      const kept = args?.length - (line.length - width) - 3;
      return line.length <= width ? line : kept >= 0 ? `${start}${args.slice(0, kept)}...${end}` : expect.any(String);
    });
    expect(expected.filter((line) => String(line).includes("...)")).length).toBeGreaterThan(20);
    expect(callsIn(fitted)).toEqual(expected);
  },
);

test("a letter beyond ASCII takes one column of --width", async () => {
  const text = ` 0)   1.000 us    |  f(name=${"ö".repeat(40)});\n`;
  expect(await body(text, { width: 30 })).toBe(`f(name=${"ö".repeat(15)}...) 1us\n`);
});

test.each(SAMPLES)("the kernel's style of %s is the same with a width that every line fits", async (name) => {
  const look = { style: "kernel", columns: ["task", "time"] };
  const input = readFileSync(`samples/${name}`);
  expect(await graph(input, look)).toBe(await graph(input, { ...look, width: 100_000 }));
});

test("an excerpt of a long trace counts every call that it drops, and keeps a short one that failed late", async () => {
  const tree = (us, result) =>
    kernelText(`f {\n  g ${us / 2}\n} ${us}\n`)
      .replace("();", `(); /* = ${result} */`)
      .replace("}", `} /* f = ${result} */`);
  const text = [
    tree(900, 0),
    ...Array.from({ length: 6000 }, (_, n) => tree(2 + 2 * (n % 40), "0x0")),
    tree(2, -17),
    tree(2, "0x0"),
  ];
  const excerpt = await body(withTask(text.join("")), { maxLines: 12 });
  const omitted = [...excerpt.matchAll(/(\d+) calls? omitted/g)].reduce((sum, [, count]) => sum + Number(count), 0);
  expect(omitted + excerpt.match(/[fg]\(\)/g).length).toBe(2 * text.length);
  expect(excerpt).toContain("g() 1us = -17 EEXIST");
});
