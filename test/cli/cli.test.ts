import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { COMMANDS } from "../../src/cli/commands.ts";
import { renderGraph } from "../../src/index.ts";
import { kernelText } from "../support/printers.ts";
import { cli, live, sample, scratch, shell } from "../support/run.ts";

const WAIT = { timeout: 60_000 };
const LINE = " 0)  dd-7  |   1.000 us    |  f();";

test.each([
  ["missing.txt", 1, "missing.txt: no such file or directory"],
  ["samples", 1, "samples is a directory, not a file"],
  ["package.json", 1, "package.json is not a trace"],
  ["--bogus samples/mkdir.txt", 2, "unknown option: --bogus"],
  ["-t 5 samples/mkdir.txt", 2, '--min-time: "5" is not a time'],
  ["--style fancy samples/mkdir.txt", 2, "not one of angles, braces, kernel"],
  ["--errors=EWHAT samples/mkdir.txt", 2, "no error name"],
  ["export samples/mkdir.txt", 2, "export needs --format"],
  ["diff samples/mkdir.txt", 2, "diff needs two traces"],
  ["samples/mkdir.txt -o /no/such/folder/x", 1, "cannot write /no/such/folder/x"],
])("fgraph %s ends with status %i and one line", (args, status, message) => {
  const result = cli(args);
  expect(result).toMatchObject({ status, stdout: "" });
  expect(result.stderr).toMatch(/^fgraph: .*\n$/);
  expect(result.stderr).toContain(message);
});

test("damage is summed up on standard error, and fails only under --strict", () => {
  const input = kernelText("a 1\njunk\nb 1\n");
  expect(cli("", { input })).toEqual({
    status: 0,
    stdout: "a() 1us\nb() 1us\n",
    stderr: "fgraph: 1 line not understood (line 2): skipped as prose, damage, or the rest of a wrapped line\n",
  });
  expect(cli("--strict", { input }).status).toBe(1);
  expect(cli("--strict samples/hang.txt").status).toBe(0);
});

test("a flag has a default from the environment, which the command line beats", () => {
  const options = { input: kernelText("a {\n  b 1\n} 2\n"), env: { FGRAPH_STYLE: "braces", FGRAPH_MIN_TIME: "1ns" } };
  expect(cli("", options).stdout).toContain("a() {");
  expect(cli("--style angles", options).stdout).toContain("a() <");
  expect(cli("report", options).status).toBe(0);
});

test("--errors without a value does not take the file for one", () => {
  expect(cli("--errors samples/mkdir.txt").stdout).toContain("filename_create() 354.568us = -17 EEXIST");
});

test.each(Object.keys(COMMANDS))("the help of %s has examples", (name) => {
  expect(cli(`${name} --help`).stdout).toMatch(/Examples:\n {2}# \w.*\n.*fgraph/);
});

test("completion gives a script, and the script's request gives flags", () => {
  expect(cli("completion", { env: { SHELL: "/bin/bash" } })).toEqual({
    status: 0,
    stdout: expect.stringContaining("complete -o"),
    stderr: "",
  });
  expect(cli("--get-yargs-completions fgraph report --his", { env: { SHELL: "/bin/bash" } }).stdout).toContain(
    "--histogram",
  );
});

describe("pipes", () => {
  test("a live pipe shows its calls, open ones too, without waiting for its end", async () => {
    const run = live([]);
    run.child.stdin.write(kernelText("a {\n  b 1\n"));
    await vi.waitFor(() => expect(run.stdout).toBe("a() <\n  b() 1us\n"), WAIT);
    run.child.stdin.end(kernelText("} 5\n"));
    expect(await run.ended).toBe(0);
    expect(run.stdout).toBe("a() <\n  b() 1us\n> 5us /* a */\n");
  });

  test("Ctrl-C prints what is held, and the table", async () => {
    const run = live(["report", "--json"]);
    // More than a pipe holds, so that the write ends only once fgraph is reading.
    await new Promise((resolve) => run.child.stdin.write(`${LINE}\n`.repeat(30_000), resolve));
    run.child.kill("SIGINT");
    expect(await run.ended).toBe(0);
    expect(JSON.parse(run.stdout).rows).toMatchObject([{ name: "f", maxNs: 1000 }]);
  });

  test("| head ends an endless input quietly", () => {
    const { stdout, stderr } = shell(`yes '${LINE}' | fgraph | head -2; echo \${PIPESTATUS[1]}`);
    expect(stdout.split("\n").slice(1)).toEqual(["f() 1us", "0", ""]);
    expect(stderr).toBe("");
  });

  test("a reader that takes nothing holds the input back", async () => {
    let chunks = 0;
    async function* endless() {
      for (; ; chunks++) yield `${LINE}\n`.repeat(100);
    }
    const pieces = renderGraph(endless());
    await pieces.next();
    await new Promise((resolve) => setTimeout(resolve, 50));
    expect(chunks).toBeLessThan(500);
    await pieces.return();
  });
});

describe("-o", () => {
  test("writes the file, and leaves a good one alone on failure", () => {
    const folder = scratch();
    cli(`samples/mkdir.txt -o ${folder}/out`);
    expect(readFileSync(`${folder}/out`, "utf8")).toBe(sample("expected/mkdir.txt"));
    expect(cli(`package.json -o ${folder}/out`).status).toBe(1);
    const { status, stderr } = shell(`ulimit -f 1; trap '' XFSZ; fgraph samples/fsync-6.12.txt.gz -o ${folder}/out`);
    expect([status, stderr]).toEqual([1, `fgraph: cannot write ${folder}/out: file too large\n`]);
    expect(readFileSync(`${folder}/out`, "utf8")).toBe(sample("expected/mkdir.txt"));
    expect(readdirSync(folder)).toEqual(["out"]);
  });

  test("never overwrites an input, by whatever name", () => {
    const path = `${scratch()}/trace`;
    writeFileSync(path, LINE);
    for (const line of [`ln -s ${path} ${path}2; fgraph ${path} -o ${path}2`, `fgraph -o ${path} < ${path}`]) {
      expect(shell(line)).toMatchObject({ status: 1, stderr: expect.stringContaining("which is an input") });
    }
    expect(readFileSync(path, "utf8")).toBe(LINE);
  });

  test.runIf(existsSync("/dev/full"))("a full disk is reported", () => {
    for (const line of ["fgraph samples/mkdir.txt -o /dev/full", "fgraph samples/mkdir.txt > /dev/full"]) {
      expect(shell(line)).toMatchObject({ status: 1, stderr: expect.stringContaining("no space left on device") });
    }
  });
});

// util-linux's script(1) provides the terminal.
describe.runIf(process.platform === "linux")("on a terminal", () => {
  const terminal = (line, env = {}) => shell(line, { terminal: true, env }).stdout;
  const RED = "\x1b[31m= -17 EEXIST";

  test("without a file, it shows how to start the tracer", () => {
    expect(terminal("fgraph")).toContain("fgraph record -F");
  });

  test("there is colour, unless NO_COLOR or a flag says otherwise", () => {
    expect(terminal("fgraph --no-pager samples/mkdir.txt")).toContain(RED);
    expect(terminal("fgraph --no-pager samples/mkdir.txt", { NO_COLOR: "1" })).not.toContain("\x1b");
    expect(cli("--color samples/mkdir.txt").stdout).toContain(RED);
  });

  test("a saved file goes through the pager, and a pipe does not", () => {
    const env = { PAGER: "sed s/^/paged:/" };
    expect(terminal("fgraph samples/mkdir.txt", env)).toMatch(/^paged:/);
    expect(terminal("cat samples/mkdir.txt | fgraph", env)).not.toContain("paged:");
  });
});

test("-o spares a recording, and so does standard output the input", () => {
  const folder = scratch();
  for (const name of ["a.dat", "b.dat"]) copyFileSync("samples/thresh.dat", `${folder}/${name}`);
  writeFileSync(`${folder}/t.txt`, readFileSync("samples/mkdir.txt"));
  shell(`cd ${folder}; fgraph html -o *.dat; fgraph t.txt -o - >> t.txt`);
  expect(readFileSync(`${folder}/a.dat`).equals(readFileSync("samples/thresh.dat"))).toBe(true);
  expect(readFileSync(`${folder}/t.txt`, "utf8")).toBe(readFileSync("samples/mkdir.txt", "utf8"));
});
