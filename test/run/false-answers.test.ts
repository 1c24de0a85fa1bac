import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { diff, LimitError, latency, report, stacks, tree, why } from "../../src/index.ts";
import { event, kernelLayouts, kernelText, printKernel } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { calls, cli, graph, scratch, shell, stream } from "../support/run.ts";

const path = (name) => `test/cases/${name}`;
const callsIn = (name, options = {}) => calls(readFileSync(path(name)), options);
const callNamed = async (file, name) => (await callsIn(file)).find((call) => call.name === name);

describe("diff finds a regression", () => {
  test.each([
    ["among names that differ after a dot", "dotted-before.txt", "dotted-after.txt", "com.shop.Search.run"],
    ["in a softirq that the call runs itself", "connect-plain.txt.gz", "connect-syncookies.txt.gz", "cookie_v4_check"],
  ])("%s", async (_, before, after, name) => {
    const { rows, verdicts } = await diff(path(before), path(after), { failOver: 0.2 });
    expect(rows.map((row) => row.name)).toContain(name);
    expect(verdicts.some(({ regressed }) => regressed)).toBe(true);
  });

  test("and speaks of open calls only where they are among those compared", () => {
    const remarks = (flags) => cli(`diff ${flags} samples/hang.txt samples/hang.txt`).stderr;
    expect([remarks(""), remarks("-F get_timespec64")]).toEqual([expect.stringContaining("left open"), ""]);
  });

  test("and a closed pipe does not lose its status", () => {
    const line = `fgraph diff --fail-over 20% ${path("dotted-before.txt")} ${path("dotted-after.txt")} | true`;
    expect(shell(`${line}; echo \${PIPESTATUS[0]}`).stdout).toBe("3\n");
  });
});

describe("a cap", () => {
  const sameOrRefused = async (ask) => {
    const whole = await ask(undefined).catch(String);
    for (const maxHeld of [1, 3, 12])
      expect(
        await ask(maxHeld).catch((error) =>
          error instanceof LimitError ? whole : error instanceof TypeError ? error.stack : String(error),
        ),
      ).toEqual(whole);
  };

  test("leaves every table as it is, or refuses", () =>
    fc.assert(
      fc.asyncProperty(
        machines,
        kernelLayouts,
        fc.constantFrom(/^#/, /\{$/, /read/),
        fc.constantFrom({}, { slowest: 1 }, { typical: true }, { errors: [] }, { pid: [100] }, { when: "time>9us" }),
        async ({ records }, layout, dropped, filters) => {
          const all = printKernel(records, { ...layout, cpu: true, duration: true }).split("\n");
          const text = all.filter((line) => !dropped.test(line)).join("\n");
          for (const query of [report, tree, stacks])
            await sameOrRefused((maxHeld) => query(stream(text), { ...(query === stacks ? {} : filters), maxHeld }));
          await sameOrRefused((maxHeld) => diff(stream(text), stream(text), { ...filters, maxHeld }));
        },
      ),
      { numRuns: 40 },
    ));

  test("leaves latencies as they are, or refuses", () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.constantFrom("a", "b"), fc.nat(20)), { minLength: 2, size: "medium" }),
        (events) => {
          const text = events.map(([name, id], at) => event("t-1", 0, 900 * at, `${name}: id=${id}`)).join("");
          return sameOrRefused((maxHeld) => latency(stream(text), { event: ["a", "b"], key: "id", maxHeld }));
        },
      ),
    ));

  test("on siblings is gone", async () => {
    const text = kernelText(`sweep {\n${"  scrub 1\n".repeat(30_000)}} 50000\n`);
    const { rows } = await report(stream(text), { slowest: 1, sort: "name" });
    expect(rows).toMatchObject([{ count: 30_000 }, { selfNs: 20e6 }]);
  });
});

test("a pause in a pipe draws no call twice, and does not change a saved graph", () => {
  const file = path("long-call.txt");
  const [paused, saved] = [`(head -5 ${file}; sleep 1.5; tail -n +6 ${file}) | fgraph`, `${scratch()}/graph`];
  expect(shell(`${paused} > ${saved} & ${paused}; wait`).stdout.match(/vfs_fsync_range\(/g)).toHaveLength(1);
  expect(readFileSync(saved, "utf8")).toBe(cli(file).stdout);
});

describe("names and times are true", () => {
  test("of a module that was unloaded", async () => {
    const names = (await callsIn("gone-module.dat")).map(({ name }) => name);
    expect(names.filter((name) => /^(?:crank|__this)/.test(name))).toEqual(["crank_turn"]);
  });

  test("of arm64's system calls", async () => {
    const { rows } = await latency(path("arm64-numbers.txt"), { preset: "syscalls" });
    expect(rows.map(({ name }) => name)).toContain("read");
  });

  test("of an interrupt that came after the end of the call that it stands in", async () => {
    expect(await callNamed("late-interrupt.txt", "plot_count")).toMatchObject({ durationNs: 83_600, irqNs: 0 });
  });

  test("of a leaf whose task was on another CPU meanwhile", async () => {
    expect(await callNamed("moved-inside-a-leaf.txt", "kiln_heat")).toMatchObject({ parent: "kiln_hop" });
  });

  test("in the order of the report", async () => {
    expect((await report(path("one-slow-step.txt"))).rows[0].name).toBe("step_call");
  });

  test("in the typical call, where the last is open", async () => {
    const options = { function: ["__sys_connect"], typical: true, depth: 1 };
    expect(await callsIn("typical-last-call-open.txt", options)).toMatchObject([{ name: "__sys_connect" }]);
  });

  test("in why, under a filter", async () => {
    const { call } = await why("samples/mkdir.txt", { function: ["do_mkdirat"], notrace: ["filename_create"] });
    expect(call.selfNs).toBe(39_069);
  });
});

test("a waker is not taken from another recording", async () => {
  const both = Buffer.concat(["boot-1.txt", "boot-2.txt"].map((name) => readFileSync(path(name))));
  const answer = JSON.stringify(await why(stream(both), { function: ["kiln_wait"] }));
  expect([answer.includes("stoker"), answer.includes("cooler")]).toEqual([true, false]);
});

test("-o spares a recording, and so does standard output the input", () => {
  const folder = scratch();
  for (const name of ["a.dat", "b.dat"]) copyFileSync("samples/thresh.dat", `${folder}/${name}`);
  writeFileSync(`${folder}/t.txt`, readFileSync("samples/mkdir.txt"));
  shell(`cd ${folder}; fgraph html -o *.dat; fgraph t.txt -o - >> t.txt`);
  expect(readFileSync(`${folder}/a.dat`).equals(readFileSync("samples/thresh.dat"))).toBe(true);
  expect(readFileSync(`${folder}/t.txt`, "utf8")).toBe(readFileSync("samples/mkdir.txt", "utf8"));
});

describe("files as people save them", () => {
  test.each([
    ["mail-encoded.txt", { name: "key_find", args: "ring=0xffff888104a2c000, id=7" }],
    ["bar-quote-task.txt", { name: "wire_wait", durationNs: 310_200, parent: "lamp_write", pid: 411 }],
    ["uboot-exit-depth.txt", { name: "panel_power", durationNs: 4_004_000, parent: "panel_bringup" }],
    ["branches-calls-only.txt", { name: "motor_off", parent: "hinge_move" }],
    ["folded-call.txt", { name: "slot_alloc.isra.7", parent: "crate_map", durationNs: null }],
  ])("%s", async (file, call) => {
    expect(await callNamed(file, call.name)).toMatchObject(call);
  });

  test("a tar file is named as one", () => expect(graph(readFileSync(path("mkdir.tar.gz")))).rejects.toThrow(/tar /));
});

test.each([
  ["bracket-name.txt", "", "500000us"],
  ["atrace-names.txt", "--at 4.001", "draw(a, b)"],
])("the command that why prints for %s draws its call", (file, flags, wanted) => {
  const { stdout } = shell(`eval "$(fgraph why '*' ${flags} ${path(file)} | sed -n 's/^To see it: //p')"`);
  expect(stdout).toContain(wanted);
});

test("a page names no folder of its maker", () => {
  const env = { FGRAPH_MODULES: "/home/someone/secret" };
  const { stdout } = cli(["html", `${process.cwd()}/samples/lost-events.txt`], { env });
  expect(["<html", "someone", process.cwd()].map((text) => stdout.includes(text))).toEqual([true, false, false]);
});
