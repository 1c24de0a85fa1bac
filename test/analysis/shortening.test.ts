import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { assertBalanced } from "../support/balance.ts";
import { FULL_LAYOUT, kernelText, printKernel } from "../support/printers.ts";
import { machines, trueCalls } from "../support/random-trace.ts";
import { body, graph, lines } from "../support/run.ts";

const FSYNC = readFileSync("samples/fsync-6.12.txt.gz");

/** The calls that have a line, those that a line stands for, and those counted as omitted. */
function callsAccountedFor(text) {
  const shown = text.match(/^ *\w.*\(\) .*/gm) ?? [];
  const omitted = [...text.matchAll(/(\d+) calls? omitted/g)].reduce((sum, [, count]) => sum + Number(count), 0);
  return shown.reduce((sum, line) => sum + Number(/\/\* x(\d+)/.exec(line)?.[1] ?? 1), omitted);
}

test("--fold makes one of repeated siblings and sequences, with their count and total time", async () => {
  const text = kernelText(`top {\n${"  a 1\n".repeat(3)}${"  b {\n    c 1\n  } 2\n  d 3\n".repeat(2)}  b 2\n} 99\n`);
  expect(await graph(text, { fold: true })).toBe(lines`
    top() <
      a() 3us /* x3 */
      /* next 2 calls in turn, 2 times: 10us */
      b() < /* x2 */
        c() 2us /* x2 */
      > 4us
      d() 6us /* x2 */
      b() 2us
    > 99us
  `);
});

test("--fold keeps a call that failed apart from those that did not", async () => {
  const text = ["0x0", "0x1", "-5"].map((value) => ` 0)   1.000 us    |  f(); /* = ${value} */\n`).join("");
  expect(await graph(text, { fold: true })).toBe("f() 2us /* x2 */\nf() 1us = -5 EIO\n");
});

test("--fold stays right on a call too large to hold", async () => {
  const text = kernelText(
    `top {\n${Array.from({ length: 3000 }, (_, index) => `  f${index} 1\n`).join("")}${"  g 1\n".repeat(5000)}} 9999\n`,
  );
  const folded = await graph(text, { fold: true });
  assertBalanced(folded);
  expect(callsAccountedFor(folded)).toBe(8001);
  expect(folded).toContain("g() 5000us /* x5000 */");
});

test("--brief shrinks interrupts and counts noise, but shows a lock that was slow", async () => {
  const text = kernelText(
    "top {\n  work {\n    _raw_spin_lock {\n      preempt_count_add 1\n    } 2\n  } 5\n  irq_enter_rcu 1\n  __sysvec_x {\n    tick 2\n  } 4\n  irq_exit_rcu 1\n  mutex_lock 500\n  __rcu_read_lock 1\n} 999\n",
  );
  expect(await graph(text, { brief: true })).toBe(lines`
    top() <
      work() 5us /* 2 calls omitted, 2us */
      /* interrupt __sysvec_x: 4 calls, 6us */
      mutex_lock() 500us
    > 999us /* 1 call omitted, 1us */
  `);
});

test("--brief halves a real trace, and leaves its outermost time alone", async () => {
  const [whole, brief] = [await graph(FSYNC), await graph(FSYNC, { brief: true })];
  expect(brief.split("\n").length).toBeLessThan(whole.split("\n").length * 0.55);
  expect(brief.match(/^> \S+/gm)).toEqual(["> 63785.55us"]);
});

test.each([{ fold: true }, { maxLines: 3 }, { maxLines: 12 }, { fold: true, maxLines: 20 }])(
  "%o accounts for every call",
  (options) =>
    fc.assert(
      fc.asyncProperty(machines, async (machine) => {
        const text = await graph(printKernel(machine.records, FULL_LAYOUT), {
          ...options,
          order: options.maxLines ? "runs" : "task",
        });
        assertBalanced(text);
        expect(text.split("\n").length - 1).toBeLessThanOrEqual(options.maxLines ?? 1e9);
        expect(callsAccountedFor(text)).toBe(trueCalls(machine).length);
      }),
    ),
);

test("an excerpt for a mail keeps the most expensive paths, and the split of the time", async () => {
  const text = await graph(FSYNC, { maxLines: 40, width: 72, breakdown: true, function: ["__x64_sys_fsync"] });
  expect(text.trimEnd().split("\n").length).toBeLessThanOrEqual(40);
  expect(Math.max(...text.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(72);
  expect(text).toContain("jbd2_log_wait_commit");
  expect(text).toContain("> 63785.55us /* __x64_sys_fsync; run 66% off 16% irq 18% */");
});

test("--width cuts arguments before it cuts a name, a time or an error", async () => {
  const text = ` 0)   1.000 us    |  open(path=${"x".repeat(80)}); /* = -2 */\n`;
  expect(await graph(text, { width: 40 })).toBe("open(path=xxxxxxxxxx...) 1us = -2 ENOENT\n");
});

test("--group-by gathers calls by an argument's value", async () => {
  const text = ["a(file=0x1)", "b(file=0x2)", "c(n=3)", "d(n=1, file=0x1)"]
    .map((call) => ` 0)   1.000 us    |  ${call};\n`)
    .join("");
  expect((await graph(text, { groupBy: "file" })).replaceAll("------8<------", "--")).toBe(
    "-- file=0x1 --\na(file=0x1) 1us\nd(n=1, file=0x1) 1us\n-- file=0x2 --\nb(file=0x2) 1us\n",
  );
  expect(await body(text, { groupBy: "n" })).toBe("c(n=3) 1us\nd(n=1, file=0x1) 1us\n");
});
