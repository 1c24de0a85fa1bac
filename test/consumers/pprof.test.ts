import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { cli, json, scratch } from "../support/run.ts";

test("pprof reads the export, with the report's figures", () => {
  const path = `${scratch()}/fsync.pb.gz`;
  cli(`export --format pprof -o ${path} samples/fsync-6.12.txt.gz`);
  const top = (...flags) =>
    execFileSync("go", ["tool", "pprof", "-top", "-symbolize=none", ...flags, path], {
      encoding: "utf8",
      env: { ...process.env, CGO_ENABLED: "0" },
    });
  const [row] = json("report --json --top 1 samples/fsync-6.12.txt.gz").rows;
  expect(top("-unit=ns")).toContain("of 63785550ns total");
  expect(top("-unit=ns")).toMatch(new RegExp(`${row.selfNs}ns .* ${row.totalNs}ns .*% +${row.name}\n`));
  expect(top("-sample_index=calls", "-nodefraction=0")).toMatch(new RegExp(` ${row.count} .*% +${row.name}\n`));
});
