import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cli, shell } from "../support/run.ts";
import { GRAPH, SETTINGS, standIn } from "../support/stand-in.ts";

const output = (line) => execFileSync("sh", ["-c", line], { encoding: "utf8" }).trim();

test.each([
  ["dash", null],
  ["busybox sh", "busybox --list"],
  ["mksh", "toybox"],
])("the script records and restores under %s, with the tools of %s", (interpreter, lister) => {
  const { root, env, settings, record } = standIn();
  mkdirSync(`${root}/tools`);
  const box = lister && output(`command -v ${lister.split(" ")[0]}`);
  for (const tool of lister ? output(lister).split(/\s+/) : []) symlinkSync(box, `${root}/tools/${tool}`);
  const command = ["sh", "-c", `cat ${root}/tracing/set_graph_function; exit 7`];
  writeFileSync(`${root}/trace.sh`, record(["--script", "-F", "do_mkdirat", "--", ...command]).stdout);
  const { status, stdout, stderr } = shell(`PATH=${root}/tools:$PATH ${interpreter} ${root}/trace.sh`, { env });
  expect([status, stderr, settings()]).toEqual([7, "do_mkdirat.*\ndo_mkdirat\n", SETTINGS]);
  expect(cli("", { input: stdout }).stdout).toBe(GRAPH);
});
