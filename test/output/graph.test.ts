import { describe, expect, test } from "vitest";
import { banner, kernelText } from "../support/printers.ts";
import { body, graph, lines } from "../support/run.ts";

const SEPARATOR = "------8<------ switch to task dd-178 on cpu 3 ------8<------\n";
const EXAMPLE = lines`
  func1() <
    func2() <
      func3() 1us
    > 5us
    func4() 5us
  > 12us
`;
const ENTRIES = lines`
  3)    dd-178     |               |  func1() {
  3)    dd-178     |               |    func2() {
  3)    dd-178     |   1.000 us    |      func3();
  3)    dd-178     |   5.000 us    |    }
  3)    dd-178     |               |    func4() {
  3)    dd-178     |   5.000 us    |    }
  3)    dd-178     | + 12.000 us   |  }
`;

describe("the example of the design", () => {
  test("from entries and returns", async () => expect(await graph(ENTRIES)).toBe(SEPARATOR + EXAMPLE));

  test("from tracing_thresh", async () => {
    const returns = lines`
      3)    dd-178     |   1.000 us    |      } /* func3 */
      3)    dd-178     |   5.000 us    |    } /* func2 */
      3)    dd-178     |   5.000 us    |    } /* func4 */
      3)    dd-178     | + 12.000 us   |  } /* func1 */
    `;
    expect(await graph(returns)).toBe(SEPARATOR + EXAMPLE);
  });

  test("from the 2008 tracer, which has no task but names the caller", async () => {
    const returns = lines`
      func2+0x10/0x40 -> func3 (1000 ns)
      func1+0x10/0x80 -> func2 (5000 ns) (Overruns: 0)
      func1+0x30/0x80 -> func4 (5000 ns)
      main+0x8/0x20 -> func1 (12000 ns)
    `;
    expect(await graph(returns)).toBe(`/* in main */\n${EXAMPLE}`);
  });
});

test("braces", async () => {
  expect(await body(ENTRIES, { style: "braces" })).toBe(EXAMPLE.replaceAll("<", "{").replaceAll(">", "}"));
});

test("the kernel style is the kernel's text", async () => {
  const text = kernelText("f {\n  g 0.25\n  h 1234.567\n} 12345.67\n")
    .replace("! 1234.567", "# 1234.567")
    .replace("! 12345.670 us |", "* 12345.67 us |");
  expect((await graph(text, { style: "kernel" })).replace(/^#.*\n/gm, "")).toBe(text);
});

test.each([
  ["us", "0.25us 12.48us 3594274us"],
  ["ns", "250ns 12480ns 3594274000ns"],
  ["ms", "0.00025ms 0.01248ms 3594.274ms"],
  ["auto", "250ns 12.5us 3.59s"],
])("--unit %s", async (unit, expected) => {
  const text = await graph(" 0) 0.250 us |  a();\n 0) + 12.480 us |  b();\n 0) $ 3594274 us |  c();\n", { unit });
  expect(text.match(/\S+$/gm).join(" ")).toBe(expected);
});

test("columns, arguments and errors", async () => {
  const text = "  812.000104 |   1)    cat-4021    |   0.250 us    |  f(n=3); /* ret=0xffffffea */\n";
  expect(await body(text, { columns: ["cpu", "task", "time"] })).toBe(
    "  1 cat-4021                812.000104 | f(n=3) 0.25us = 0xffffffea EINVAL\n",
  );
});

const SLEEPER =
  kernelText("a {\n  b {\n    c {\n      schedule {\n        x 1\n") +
  banner(0, "dd-1", "sh-2") +
  kernelText("y 2\n") +
  banner(1, "<idle>-0", "dd-1") +
  kernelText("      } 50 schedule\n    } 51 c\n  } 52 b\n} 53 a\n", 1);

test("a run that resumes says where, and its closes carry their names", async () => {
  expect(await graph(SLEEPER)).toBe(lines`
    ------8<------ switch to task dd-1 on cpu 0 ------8<------
    a() <
      b() <
        c() <
          schedule() <
            x() 1us
    ------8<------ switch to task sh-2 on cpu 0 ------8<------
    y() 2us
    ------8<------ switch to task dd-1 on cpu 1 ------8<------
    /* in a > ... > schedule */
          > 50us /* schedule */
        > 51us /* c */
      > 52us /* b */
    > 53us /* a */
  `);
});

test("--order task prints each task in one piece, also once it has spilled to disk", async () => {
  expect((await graph(SLEEPER, { order: "task" })).match(/task \S+/g)).toEqual(["task dd-1", "task sh-2"]);
  const name = "f".repeat(200);
  const turns = Array.from({ length: 50_000 }, (_, turn) => ` 0) t-${1 + (turn % 2)} | ${turn}.000 us |  ${name}();\n`);
  const times = (await graph(turns.join(""), { order: "task" })).match(/\d+(?=us)/g).map(Number);
  expect(times).toEqual(turns.map((_, index) => (index < 25_000 ? 2 * index : 2 * (index - 25_000) + 1)));
});

test("a close far from its open carries its name", async () => {
  expect(await graph(kernelText(`f {\n${"  g 1\n".repeat(30)}} 99\n`))).toMatch(/\n> 99us \/\* f \*\/\n$/);
});

test("a comment stands at its true depth, with all its lines", async () => {
  const text =
    " 0)               |  f() {\n 0)               |  /* one } /* x */ f() {\ntwo */\n 0)   2.000 us    |  }\n";
  expect(await graph(text)).toBe("f() <\n  /* one } /* x */ f() { */\n  /* two */\n> 2us\n");
});

test("control characters in traced text stay text", async () => {
  const text = await graph(" 0)  a\x07b-1  |     |  /* \x9b2J\u202e\x08 */\n");
  expect(text).toBe("------8<------ switch to task a\\x07b-1 on cpu 0 ------8<------\n/* \\x9b2J\\u202e\\x08 */\n");
});
