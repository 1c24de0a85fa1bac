import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { kernelText } from "../support/printers.ts";
import { cli, graph, lines, scratch } from "../support/run.ts";

const call = (name, ...children) =>
  children.length === 0 ? [`${name} 1`] : [`${name} {`, ...children.flat().map((line) => `  ${line}`), "} 90"];
const repeat = (count, lines) => Array(count).fill(lines).flat();
const text = (...calls) => kernelText(`${calls.flat().join("\n")}\n`);

test("an outline merges all calls, and leaves out times, locks and interrupts", async () => {
  const save = (...more) =>
    call(
      "save",
      call("_raw_spin_lock"),
      call("wrap", call("put", call("a"), call("b"))),
      call("__sysvec_tick", call("tock")),
      ...more,
    );
  expect(await graph(text(save(), save(), save(call("grow")), save()), { outline: true })).toMatchInlineSnapshot(`
    "save
      wrap > put
        a
        b
      grow  in 1 of 4
    "
  `);
});

function changes(before, after) {
  const folder = scratch();
  for (const [name, calls] of Object.entries({ before, after })) writeFileSync(`${folder}/${name}`, text(calls));
  return cli(`diff --outline ${folder}/before ${folder}/after`).stdout;
}

test("diff --outline says what came, went and was renamed, in the order of calls", () => {
  const before = call("top", call("stays"), call("obsolete"), call("write_page", call("a")));
  const after = call("top", call("stays"), call("write_pages", call("a"), call("b")), call("fresh"));
  expect(changes(before, after)).toBe(lines`
      top
    -   obsolete
    ~   write_page is now write_pages
    +     b
    +   fresh
  `);
  expect(changes(before, before)).toBe("no differences\n");
});

test("--no-args leaves arguments out, and --mail only the pointers", async () => {
  const input = " 0)   1.000 us    |  f(file=0xffff888100001000, count=2);\n";
  const shown = (options) => graph(input, options).then((drawn) => /f\((.*)\)/.exec(drawn)[1]);
  expect(await shown({ noArgs: true })).toBe("");
  expect(await shown({ mail: true })).toMatch(/^(?!.*ffff).*count=2$/);
  expect(await shown({ mail: true, args: true })).toBe("file=0xffff888100001000, count=2");
});

test.each([
  [
    "a new wrapper",
    call("top", call("alpha"), call("omega")),
    call("top", call("bundle", call("alpha"), call("omega"), call("extra"))),
    "  top\n+   bundle\n+     extra\n",
  ],
  [
    "a wrapper that went",
    call("top", call("bundle", call("alpha", call("old_one")))),
    call("top", call("alpha", call("fresh"))),
    "  top\n-   bundle\n    alpha\n-     old_one\n+     fresh\n",
  ],
  [
    "a new name that only its calls give away",
    call("top", call("xxxxx", call("one"), call("two"))),
    call("top", call("yyyyy", call("one"), call("two"))),
    "  top\n~   xxxxx is now yyyyy\n",
  ],
  [
    "what few calls do",
    call("top", call("stays")),
    [...call("top", call("stays"), call("rare")), ...call("top", call("stays"))],
    "the usual steps are the same; 1 step on one side only may be chance: rare\n",
  ],
  [
    "a change under a second caller",
    call("top", call("first", call("shared", call("a"))), call("second", call("shared", call("a")))),
    call("top", call("first", call("shared", call("a"))), call("second", call("shared", call("a"), call("zzz")))),
    "  top > second > shared\n+   zzz\n",
  ],
  [
    "the same change under two callers",
    call("top", call("first", call("shared", call("a"))), call("second", call("shared", call("a")))),
    call(
      "top",
      call("first", call("shared", call("a"), call("zzz"))),
      call("second", call("shared", call("a"), call("zzz"))),
    ),
    "  top > first > shared\n+   zzz\n",
  ],
  [
    "a path that some of many calls take",
    repeat(20, call("top", call("stays"))),
    [...repeat(12, call("top", call("stays"), call("disk"))), ...repeat(8, call("top", call("stays")))],
    "  top\n+   disk  in 12 of 20, was in 0 of 20\n",
  ],
  [
    "a path that has become rare",
    repeat(20, call("top", call("stays"), call("fast"))),
    [...repeat(3, call("top", call("stays"), call("fast"))), ...repeat(17, call("top", call("stays")))],
    "  top\n-   fast  in 3 of 20, was in 20 of 20\n",
  ],
  [
    "another order",
    call("top", call("one"), call("two"), call("three")),
    call("top", call("two"), call("three"), call("one")),
    "  top\n~   one has moved here\n",
  ],
])("diff --outline with %s", (_, before, after, wanted) => {
  expect(changes(before, after)).toBe(wanted);
});

test("a function that runs in an interrupt has an outline if it is asked for, or if there is nothing else", async () => {
  const tick = call("__sysvec_tick", call("handler", call("a"), call("b")));
  expect(await graph(text(call("top", tick)), { outline: true, function: ["handler"] })).toBe("handler\n  a\n  b\n");
  expect(await graph(text(tick), { outline: true })).toContain("handler");
  expect(await graph(text(tick, call("top")), { outline: true })).toBe("top\n");
});

test("a preemption leaves no step behind, even where the scheduler's own call is not traced", async () => {
  const preempted = ["rcu_note_context_switch", "pick_task_fair", "finish_task_switch"].map((name) => call(name));
  expect(await graph(text(call("top", call("a"), ...preempted, call("b"))), { outline: true })).toBe("top\n  a\n  b\n");
});

test("every usual step of a call comes before the insides of any", async () => {
  const bulk = call("bulk", ...Array.from({ length: 30 }, (_, index) => call(`detail${index}`, call(`inner${index}`))));
  expect(await graph(text(call("top", bulk, call("start_thread"))), { outline: true, maxLines: 5 })).toMatch(
    /\n {2}start_thread\n$/,
  );
});
