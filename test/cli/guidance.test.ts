import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { flagsOf } from "../../src/base/option.ts";
import { COMMANDS } from "../../src/cli/commands.ts";
import { cli, sample, scratch, shell } from "../support/run.ts";

test("help is a command, with or without another", () => {
  expect(cli("help")).toEqual(cli("--help"));
  expect(cli("help why").stdout).toContain("Usage: fgraph why [options] [FUNCTION]");
});

test("the main help fits one screen, and has every command", () => {
  const rows = shell("stty cols 80; fgraph --help", { terminal: true }).stdout.trimEnd().split("\r\n");
  expect([rows.length < 24, rows.filter(({ length }) => length > 80)]).toEqual([true, []]);
  for (const name of Object.keys(COMMANDS)) expect(rows.join("\n")).toContain(`\n  ${name} `);
});

test("the man page has every command and option", () => {
  const page = readFileSync("dist/fgraph.1", "utf8").replaceAll("\\-", "-");
  for (const [name, { options }] of Object.entries(COMMANDS)) {
    expect(page).toContain(`.SS fgraph ${name} [options]`);
    for (const flag of flagsOf(options)) expect(page).toMatch(new RegExp(`^\\\\fB(?:-\\w, )*--${flag.name}\\b`, "m"));
  }
});

test.each(Object.keys(COMMANDS))("the help of %s has every option, says what each takes, and fits", (name) => {
  const { stdout } = shell(`stty cols 80; fgraph ${name} -h`, { terminal: true });
  for (const { name: option, kind } of flagsOf(COMMANDS[name].options))
    expect(stdout).toMatch(
      new RegExp(`--${option}${kind.placeholder !== null ? String.raw`(?: |\[=)(?:[A-Z]|\w+\|)` : ""}`),
    );
  expect(stdout.split("\r\n").filter(({ length }) => length > 80)).toEqual([]);
});

test.each([
  ["graph x", "did you mean `fgraph FILE`"],
  ["replay", "did you mean `fgraph FILE`"],
  ["reprot --top 3 x", "did you mean `fgraph report`?"],
  ["tree --fold x", "--fold is an option of fgraph show, fgraph record, not of fgraph tree"],
  ["-F report --top 3 x", "--top is an option of fgraph diff, fgraph report, not of fgraph show"],
  ["-k cpu x", "-k is an option of fgraph latency"],
  ["--fodl x", "unknown option: --fodl; did you mean --fold?"],
])("fgraph %s is told what was meant", (args, message) => {
  expect(cli(args)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("a file may have the name of another tool's command", () => {
  const folder = scratch();
  for (const name of ["graph", "help"]) {
    writeFileSync(`${folder}/${name}`, sample("mkdir.txt"));
    expect(shell(`cd ${folder}; fgraph ${name}`).stdout).toContain("do_mkdirat() <");
  }
});

test.each([40, 80, 100])(
  "report fits a terminal of %i columns, with the names and the figure that it is sorted by",
  (width) => {
    const line = `stty cols ${width}; fgraph report --no-pager --sort p95 samples/fsync-6.12.txt.gz 2>/dev/null`;
    const rows = shell(line, { terminal: true }).stdout.split("\r\n");
    expect(rows.filter(({ length }) => length > width)).toEqual([]);
    expect(rows[0]).toMatch(/p95 .* function$/);
    expect(rows[1]).toMatch(/ __x64_sys_fsync$/);
  },
);

test("report has all its columns in a pipe, however narrow the terminal", () => {
  const { stdout } = shell("stty cols 40; fgraph report samples/mkdir.txt | cat", { terminal: true });
  expect(stdout.replaceAll("\r", "")).toBe(cli("report samples/mkdir.txt").stdout);
});

test.each(["report", "tree"])("an empty %s says why", (name) => {
  expect(cli(`${name} test/cases/block-events-no-fields.txt`).stderr).toContain("events but no function calls");
  expect(cli(`${name} -F nope samples/mkdir.txt`).stderr).toBe("fgraph: -F nope matches no function in the trace\n");
});

test("several lines are called lines", () => {
  expect(cli("info test/cases/two-reports.txt").stdout).toContain("(line ");
  expect(cli("info samples/dmesg.txt").stdout).toMatch(/\(lines \d+, \d+/);
});

test("a recording that waited for one call does not ask for a larger buffer", () => {
  const input = "CPU:0 [LOST 900 EVENTS]\n 0)   1.000 us    |  f();\n";
  const [plain, flight] = ["", " 0)               |  /* fgraph_stop: us=1 ret=0 */\n"].map(
    (end) => cli("", { input: input + end }).stderr,
  );
  expect([plain, flight]).toEqual([
    expect.stringMatching(/900 events lost.*raise/),
    expect.stringMatching(/900 events lost.*came last/),
  ]);
});

test.each([
  "samples/fsync-6.12.txt.gz",
  "samples/hang.txt",
  "test/cases/released-0.3.0.txt",
  "test/puzzles/flocked.txt.gz",
])("the graph, the report and why say nothing on standard error of %s, but the tracer's share", (file) => {
  const [slowest] = JSON.parse(cli(`report --json --sort total --top 1 ${file}`).stdout).rows;
  const said = ["show", "report", `why ${slowest.name}`].map((command) => cli(`${command} ${file}`).stderr);
  expect(said.join("").replace(/^fgraph: at least \d+% of the measured time .*\n/gm, "")).toBe("");
});

test("open calls are left to info, and a loss is not", () => {
  const [shown, counted] = [cli("samples/lost-events.txt").stderr, cli("info samples/lost-events.txt").stdout];
  expect(shown).toMatch(/^fgraph: 6765 events lost .*\n$/);
  expect(counted).toMatch(/9 orphan returns.*4 calls left open/s);
});

test.each(["--ssh board", "-- true"])("record %s names the shell where this machine lacks it", (words) => {
  const { status, stderr } = cli(`record ${words}`, { env: { PATH: "/nonexistent" } });
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/^fgraph: recording needs the shell sh on this machine.*\n$/),
  ]);
});
