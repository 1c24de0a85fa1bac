import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { diff, latency, report, tree } from "../../src/index.ts";
import { calls, cli, stream } from "../support/run.ts";

const path = (name) => `test/cases/${name}.txt`;

test("recorded stacks count as callers, and get no time", async () => {
  const { rows } = await tree(path("func-stack"), { callers: "mark_buffer_dirty" });
  expect(rows.map(({ name }) => name)).toContain("ext4_da_write_end");
  expect(new Set(rows.map(({ totalNs }) => totalNs))).toEqual(new Set([null]));
});

test("the call chains of perf are folded with their inlined frames", () => {
  expect(cli(`export --format folded ${path("perf-stacks")}`).stdout).toMatch(
    /store_write;shelf_put;shelf_room;shelf_grow 2\n/,
  );
});

test("a trace without callers says how to record them", () => {
  expect(cli("tree --callers __x64_sys_mkdir samples/mkdir.txt").stderr).toContain("record -C");
});

test("the function profiler's tables are reported and compared", async () => {
  expect((await report(path("table-before"))).rows[0]).toMatchObject({ name: "tray_fill", count: 817, p50Ns: null });
  expect((await diff(path("table-before"), path("table-after"))).rows).toMatchObject([
    { change: "slower", name: "tray_fill" },
  ]);
});

test("the function trace of pstore is nested", async () => {
  const all = await calls(readFileSync(path("after-reset")));
  expect(all.find(({ name }) => name === "bus_write")).toMatchObject({ parent: "rail_drop", cpu: 0, durationNs: null });
});

test("a latency tracer gives its verdict, its gaps and its wakeups", async () => {
  expect(cli(path("latency-verdict")).stderr).toMatch(
    /437us, for kiln-controller-731 .* kiln_arm_relay to kiln_drop_relay/,
  );
  expect(cli(path("latency-gap")).stdout).toMatch(/lens_reg_read\(\) <\n +\/\* 412us until the next record/);
  expect(cli(`latency rundelay ${path("wakeup-lines")}`).stdout).toMatch(/64\dus +metro-tick/);
});

test("the flags column is shown, and times the stretches with interrupts off", async () => {
  const line = (us, flags, body) => `  1.000${us} |   0)  a-1  |  ${flags} | ${body}\n`;
  const input = [
    line(100, "...1.", "              |  f() {"),
    line(110, "d..1.", "  1.000 us    |    g();"),
    line(400, "d..1.", "  1.000 us    |    h();"),
    line(410, "...1.", "! 310.000 us  |  }"),
  ].join("");
  expect(cli("--columns flags", { input }).stdout).toMatch(/d\.\.1\..* g\(\)/);
  const [row] = (await latency(stream(input), { preset: "irqsoff" })).rows;
  expect([row.count, Math.round(row.maxNs / 50_000)]).toEqual([1, 6]);
});
