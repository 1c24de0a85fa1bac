import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { diff } from "../../src/index.ts";
import { casePath, caseRows } from "../support/cases.ts";
import { kernelText } from "../support/printers.ts";
import { cli, json, scratch, shell } from "../support/run.ts";

/** A file of `count` calls of `top`, each with the children that `childrenOf` gives as `[name, microseconds]`. */
function run(count, childrenOf) {
  const call = (_, index) => {
    const children = childrenOf(index);
    const lines = children.map(([name, us, inner]) =>
      inner ? `  ${name} {\n    ${inner} 1\n  } ${us}` : `  ${name} ${us}`,
    );
    return `top {\n${lines.join("\n")}\n} ${children.reduce((sum, [, us]) => sum + us, 1)}\n`;
  };
  const file = `${scratch()}/run`;
  writeFileSync(file, kernelText(Array.from({ length: count }, call).join("")));
  return file;
}

const changes = (a, b) =>
  json(`diff --json ${a} ${b}`).rows.map(({ change, name, deltaNs }) => `${change} ${name} ${deltaNs}`);
const steady = (us, count = 40) => run(count, (index) => [["work", us + (index % 3)]]);

test("one outlier is no change", () => {
  expect(
    changes(
      steady(10),
      run(40, (index) => [["work", index === 7 ? 900 : 10 + (index % 3)]]),
    ),
  ).toEqual([]);
});

test("a slow tail is one", () => {
  expect(
    changes(
      steady(10, 200),
      run(200, (index) => [["work", index % 5 === 0 ? 112 : 11]]),
    ),
  ).toEqual([expect.stringMatching(/^slower work 200\d{4}$/)]);
});

test("a function that runs more often is not faster", () => {
  const [a, b] = [run(40, (index) => [["work", index ? 10 : 900]]), run(40, () => Array(3).fill(["work", 10]))];
  expect(changes(a, b)).toEqual(["more often work 800000"]);
});

test("preemption is left out, with its time", () => {
  const [a, b] = [2, 500].map((us) =>
    run(40, (index) => [
      ["work", 10],
      ["__cond_resched", index ? us : 2, us > 2 && index ? "finish_task_switch" : "rcu_all_qs"],
    ]),
  );
  expect(json(`diff --json --fail-over 20% ${a} ${b}`).verdicts).toMatchObject([{ name: "top", regressed: false }]);
  expect(changes(a, b).filter((change) => !change.startsWith("less often"))).toEqual([]);
});

test("effects are on one scale, whatever the lengths of the recordings", () => {
  const before = (count) =>
    run(count, () => [
      ["work", 10],
      ["old", 5],
    ]);
  const after = run(20, () => [["work", 20]]);
  expect(changes(before(200), after)).toEqual(["slower work 200000", "vanished old -100000"]);
  expect(changes(before(10), after)).toEqual(changes(before(200), after));
});

test.each([
  [[100, 104, 98], [130, 135, 128], 3],
  [[100, 104, 98], [110, 115, 112], 0],
  [[100, 160, 98], [130, 135, 128], 0],
  [[130, 135, 128], [100, 104, 98], 0],
])("--fail-over from %j to %j exits with %d", (base, changed, status) => {
  const flags = [...base.map((us) => `--base ${steady(us)}`), ...changed.map((us) => `--new ${steady(us)}`)];
  expect(cli(`diff --fail-over 20% ${flags.join(" ")}`).status).toBe(status);
});

test("--fail-over does not pass when it has nothing to judge", () => {
  expect(cli(`diff --fail-over 20% -F none ${steady(1)} ${steady(9)}`).status).toBe(1);
});

test.each([
  ["a median that rose by a fifth", [100], [120], []],
  ["a median that rose by a third", [100], [133], ["slower"]],
  ["spreads that overlap", [100, 100, 100, 200, 200], [100, 100, 150, 200, 200], []],
])("%s", (_, before, after, kinds) => {
  const [a, b] = [before, after].map((times) => run(40, (index) => [["work", times[index % times.length]]]));
  expect(changes(a, b).map((change) => change.split(" ")[0])).toEqual(kinds);
});

test("what is slower in only some runs is no change", () => {
  const flags = `--base ${steady(100)} --base ${steady(300, 5)} --new ${steady(200)} --new ${steady(200)}`;
  expect(json(`diff --json ${flags}`).rows).toEqual([]);
});

test("diff names the caller under which the time changed", () => {
  expect(caseRows("diff", "diff-a", "diff-b")[0]).toMatchObject({
    change: "slower",
    name: "schedule",
    caller: "wait_journal",
  });
});

describe("diff finds a regression", () => {
  test.each([
    ["among names that differ after a dot", "dotted-before.txt", "dotted-after.txt", "com.shop.Search.run"],
    ["in a softirq that the call runs itself", "connect-plain.txt.gz", "connect-syncookies.txt.gz", "cookie_v4_check"],
  ])("%s", async (_, before, after, name) => {
    const { rows, verdicts } = await diff(casePath(before), casePath(after), { failOver: 0.2 });
    expect(rows.map((row) => row.name)).toContain(name);
    expect(verdicts.some(({ regressed }) => regressed)).toBe(true);
  });

  test("and speaks of open calls only where they are among those compared", () => {
    const remarks = (flags) => cli(`diff ${flags} samples/hang.txt samples/hang.txt`).stderr;
    expect([remarks("-F do_nanosleep"), remarks("-F get_timespec64")]).toEqual([
      expect.stringContaining("did not return"),
      "",
    ]);
  });

  test("and a closed pipe does not lose its status", () => {
    const line = `fgraph diff --fail-over 20% ${casePath("dotted-before.txt")} ${casePath("dotted-after.txt")} | true`;
    expect(shell(`${line}; echo \${PIPESTATUS[0]}`).stdout).toBe("3\n");
  });
});
