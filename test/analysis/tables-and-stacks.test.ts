import { describe, expect, test } from "vitest";
import { diff, report, stacks, tree } from "../../src/index.ts";
import { event, kernelText, switched, timed, woke } from "../support/printers.ts";
import { cli, graph, stream } from "../support/run.ts";

const TABLE = `  Function    Hit    Time            Avg             s^2
  --------    ---    ----            ---             ---
  vfs_read   1000    5000.000 us     5.000 us        1.100 us
`;

describe("the function profiler's tables", () => {
  test("are compared by the average run of each side", async () => {
    expect((await diff([stream(TABLE), stream(TABLE)], stream(TABLE))).rows).toEqual([]);
  });

  test("have no tasks, no paths, and cannot be added to a trace", async () => {
    await expect(report(stream(TABLE), { by: "task" })).rejects.toThrow("leave out --by");
    await expect(diff(stream(TABLE), stream(TABLE), { outline: true })).rejects.toThrow("have no paths");
    await expect(report([stream(TABLE), stream(kernelText("f 1\n"))])).rejects.toThrow("one or the other");
  });
});

const stackOf = (at, ...frames) =>
  event("a-1", 0, at, "kmalloc: bytes_req=8") +
  event("a-1", 0, at, `<stack trace>\n => ${frames.reverse().join("\n => ")}`);
const STACKS = stackOf(1, "entry", "put", "grow", "alloc") + stackOf(2, "entry", "refill", "alloc");

test.each([
  ["-F put", "put;grow;alloc 1\n"],
  ["-N refill", "entry 1\nentry;put;grow;alloc 1\n"],
  ["-H grow", "entry;put;alloc 1\nentry;refill;alloc 1\n"],
  ["-D 2", "entry;put 1\nentry;refill 1\n"],
  ["-C grow", "entry;put;grow 1\n"],
])("%s applies to recorded stacks as to calls", (filter, folded) => {
  const { stdout, stderr } = cli(`export --format folded ${filter}`, { input: STACKS });
  expect(stdout).toBe(folded);
  expect(stderr).not.toContain("match");
});

test("the callers from stacks follow the filters too", async () => {
  const { rows } = await tree(stream(STACKS), { callers: "alloc", notrace: ["put"] });
  expect(rows.map(({ name }) => name)).toEqual(["alloc", "refill", "entry"]);
});

test("a task that was stuck before the recording has been so for at least its length", async () => {
  const mark = (at) => event("sh-9", 0, at, "tracing_mark_write: task_stack: pid=7 frames=down,open comm=db");
  expect(cli("stacks", { input: mark(0) + mark(5000) }).stdout).toContain("since before 100.000000, for at least 5ms");
  expect((await stacks(stream(mark(0)))).rows[0]).toMatchObject({ isOlder: true });
});

test("an excerpt keeps the waker, and gives up the insides of the scheduler first", async () => {
  const leaf = (at, us, text) => timed("a-1", 0, at, `${us}|${text}`).replace("_exit", "_entry");
  const text = [
    timed("a-1", 0, 0, "|  a_caller_with_a_long_name() {"),
    leaf(1, 1, "    prepare();"),
    timed("a-1", 0, 3, "|    schedule() {"),
    leaf(4, 50, "      pick_next_task();"),
    leaf(55, 9, "      put_prev_task();"),
    switched(0, 70, "a-1", "S", "idle-0"),
    woke("a_long_name-2", 1, 9000, "a-1"),
    switched(0, 9010, "idle-0", "R", "a-1"),
    timed("a-1", 0, 9013, "9010|    }"),
    timed("a-1", 0, 9020, "9020|  }"),
  ].join("");
  const excerpt = await graph(text, { mail: true, wakers: true, maxLines: 6, width: 64 });
  expect(excerpt).toMatch(/prepare.*a_long_name-2/s);
  expect(excerpt).not.toContain("pick_next_task");
});
