import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { event, kernelText } from "../support/printers.ts";
import { cli, live, scratch, shell } from "../support/run.ts";

test("-o /dev/stdout appends where the shell does", () => {
  const file = `${scratch()}/log`;
  shell(`echo kept > ${file}; fgraph -o /dev/stdout samples/mkdir.txt >> ${file}`);
  expect(readFileSync(file, "utf8")).toMatch(/^kept\n.*mkdir/s);
});

test("a failing --strict leaves the old output", () => {
  const file = `${scratch()}/out`;
  writeFileSync(file, "old");
  expect(cli(`--strict -o ${file}`, { input: `${kernelText("f 1")}\nprose\n` }).status).toBe(1);
  expect(readFileSync(file, "utf8")).toBe("old");
});

test.each([
  ["a graph", `${kernelText(`early 1\n${" ".repeat(2100)}deep 1`)}\n`],
  [
    "probes",
    Array.from({ length: 1100 }, (_, n) => event("a-1", 0, n, `p: (${n ? `f${n}` : "early"}+0x0/0x9)`)).join(""),
  ],
])("the depth limit in %s names the file, and keeps what came before", (_, text) => {
  const file = `${scratch()}/deep.txt`;
  writeFileSync(file, text);
  for (const command of ["", "report"]) {
    const { status, stdout, stderr } = cli(`${command} ${file}`);
    expect([status, stdout.includes("early"), stderr]).toEqual([
      1,
      true,
      expect.stringMatching(/deep.txt: line \d+: calls nest deeper/),
    ]);
  }
});

test("a missing TMPDIR is named as the cause", () => {
  const { stderr } = cli("", { input: readFileSync("samples/thresh.dat"), env: { TMPDIR: "/no/such" } });
  expect(stderr).toMatch(/^fgraph: cannot write a temporary file in \/no\/such/);
});

test.each([
  ["SIGTERM", 143],
  ["SIGINT", 130],
])("%s ends a run that has hours of output to write", async (signal, status) => {
  const events = (name, from) =>
    Array.from({ length: 20_000 }, (_, n) =>
      event("a-1", 0, from + n, `${name}: call_site=f ptr=0x${(4096 + n).toString(16)}`),
    ).join("");
  const run = live("latency kmem --than 1ms --detail=sametask".split(" "));
  run.child.stdin.on("error", () => {}).end(events("kmalloc", 0) + events("kfree", 20_000));
  await vi.waitFor(() => expect(run.stdout).not.toBe(""), { timeout: 30_000 });
  const again = setInterval(() => run.child.kill(signal), 100);
  expect(await run.ended.finally(() => clearInterval(again))).toBe(status);
});

test("SIGTERM takes the pager too", () => {
  const folder = scratch();
  const PAGER = `echo $PPID > ${folder}/pid; sh -c 'trap "touch ${folder}/ended" EXIT; trap exit TERM; kill $(cat ${folder}/pid); sleep 30 & wait'; :`;
  shell(`fgraph samples/mkdir.txt; for n in $(seq 100); do [ -e ${folder}/ended ] || sleep 0.1; done`, {
    terminal: true,
    env: { PAGER },
  });
  expect(existsSync(`${folder}/ended`)).toBe(true);
});
