import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { kernelText } from "../support/printers.ts";
import { cli, graph, lines, scratch } from "../support/run.ts";

const call = (name, ...children) =>
  children.length === 0 ? [`${name} 1`] : [`${name} {`, ...children.flat().map((line) => `  ${line}`), "} 90"];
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
