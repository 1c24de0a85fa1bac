import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { callInCase, casePath, readCase } from "../support/cases.ts";
import { graph, sample } from "../support/run.ts";

describe("pastes", () => {
  test.each(["tabs-kprobes", "html-kprobes"])("%s reads as the clean file", async (name) => {
    expect(await graph(readCase(name))).toBe(await graph(sample("kprobes.txt")));
  });

  test.each(["+", "+ * ", "// ", "Dec 25 10:00:00 host run.sh[812]: "])(
    "the prefix %j is taken off",
    async (prefix) => {
      const text = gunzipSync(readCase("probes-boot.txt.gz")).toString();
      for (const clean of [text, sample("mkdir.txt")])
        expect(await graph(clean.replace(/^(?=.)/gm, prefix))).toBe(await graph(clean));
    },
  );
});

describe("files as people save them", () => {
  test.each([
    ["mail-encoded.txt", { name: "key_find", args: "ring=0xffff888104a2c000, id=7" }],
    ["bar-quote-task.txt", { name: "wire_wait", durationNs: 310_200, parent: "lamp_write", pid: 411 }],
    ["uboot-exit-depth.txt", { name: "panel_power", durationNs: 4_004_000, parent: "panel_bringup" }],
    ["branches-calls-only.txt", { name: "motor_off", parent: "hinge_move" }],
    ["folded-call.txt", { name: "slot_alloc.isra.7", parent: "crate_map", durationNs: null }],
  ])("%s", async (file, call) => {
    expect(await callInCase(file, call.name)).toMatchObject(call);
  });

  test("a tar file is named as one", () =>
    expect(graph(readFileSync(casePath("mkdir.tar.gz")))).rejects.toThrow(/tar /));
});
