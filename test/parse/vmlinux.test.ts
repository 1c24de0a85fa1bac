import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeBtf, writeDat } from "../support/dat-writer.ts";
import { BTF, datWithArguments } from "../support/described-dat.ts";
import { kernelText } from "../support/printers.ts";
import { body, calls, cli, graph, lines, scratch, shell } from "../support/run.ts";
import { smallKernel } from "../support/small-kernel.ts";

const READ = kernelText("vfs_read {\n  verify 1\n  helper 2\n} 9\n");
const hex = (number) => `0x${number.toString(16)}`;

/** A PATH that has only these programs. */
function pathWith(...programs) {
  const folder = scratch();
  for (const program of programs) symlinkSync(shell(`command -v ${program}`).stdout.trim(), join(folder, program));
  return folder;
}

describe.each(["addr2line", "llvm-addr2line"])("with %s", (program) => {
  test.skipIf(shell(`command -v ${program}`).status !== 0 && program !== "addr2line")(
    "a call has the line that called it where the trace says so, and else that of its function",
    () => {
      const { vmlinux, returns } = smallKernel();
      const input = lines`
      0)               |  vfs_read() {
      0)   1.000 us    |    verify(); /* <-vfs_read+${hex(returns[0])}/0x40 */
      0)   1.000 us    |    verify(); /* <-vfs_read+${hex(returns[1])}/0x40 */
      0)   1.000 us    |    verify(); /* <-vfs_read+0x4000/0x5000 */
      0)   2.000 us    |    helper();
      0)   9.000 us    |  }
    `;
      const options = { input, env: { PATH: pathWith(program, "mkfifo") } };
      expect(cli(`--vmlinux ${vmlinux} --source`, options)).toEqual({
        status: 0,
        stdout: lines`
        vfs_read() < /* fs/read.c:6 */
          verify() 1us /* fs/read.c:8 */
          verify() 1us /* fs/read.c:4 */
          verify() 1us /* fs/read.c:2 */
          helper() 2us
        > 9us
      `,
        stderr: "fgraph: a name that several static functions share gets no source line\n",
      });
      const first = JSON.parse(
        cli(`export --format jsonl --vmlinux ${vmlinux} --source`, options).stdout.split("\n")[0],
      );
      expect(first).toMatchObject({ name: "verify", source: "fs/read.c:2", callSite: "fs/read.c:8" });
    },
  );
});

test("a tail call is not given the line that called the function before it", async () => {
  const { vmlinux, returns } = smallKernel();
  const from = `/* <-vfs_read+${hex(returns[0])}/0x40 */`;
  const input = ` 0)    |  verify() { ${from}\n 0)   1.000 us    |    do_exit(); ${from}\n 0)   2.000 us    |  }\n`;
  const read = await calls(input, { vmlinux, source: true });
  expect(read.map(({ name, callSite }) => [name, callSite])).toEqual([
    ["do_exit", null],
    ["verify", "fs/read.c:8"],
  ]);
});

test("jsonl and the library agree, and have the new fields only when asked", async () => {
  const { vmlinux } = smallKernel();
  const { stdout } = cli(`export --format jsonl --vmlinux ${vmlinux} --source`, { input: READ });
  expect(stdout.trimEnd().split("\n").map(JSON.parse)).toEqual(await calls(READ, { vmlinux, source: true }));
  expect(await calls(READ, { vmlinux })).toEqual(await calls(READ));
});

test.each(["angles", "kernel"])("a graph with lines reads back, in the style %s", async (style) => {
  const drawn = await graph(READ, { vmlinux: smallKernel().vmlinux, source: true, style });
  expect(drawn).toContain("/* fs/read.c:2 */");
  expect(await body(drawn)).toBe(await body(READ));
});

test("a module's functions are found in their own sections, also where the trace does not name the module", async () => {
  const { vmlinux, tree } = smallKernel();
  const input = " 0)   1.000 us    |  disk_init [my_disk]();\n 0)   1.000 us    |  disk_read();\n";
  expect(await graph(input, { vmlinux, modules: tree, source: true })).toBe(
    "disk_init [my_disk]() 1us /* drivers/my-disk.c:2 */\ndisk_read() 1us /* drivers/my-disk.c:1 */\n",
  );
  expect(cli(`--vmlinux ${vmlinux} --source`, { input }).stderr).toContain("source lines in my_disk, name the folder");
});

test("why gives the lines of the functions that its answer turns on", () => {
  const { vmlinux } = smallKernel();
  const input = kernelText(`${"vfs_read {\n  verify 1\n} 2\n".repeat(4)}vfs_read {\n  verify 900\n} 901\n`);
  expect(cli(`why vfs_read --vmlinux ${vmlinux} --source`, { input }).stdout).toContain(
    "In the source:\n  vfs_read  fs/read.c:6\n  verify    fs/read.c:2\n",
  );
  expect(JSON.parse(cli(`why vfs_read --json --vmlinux ${vmlinux} --source`, { input }).stdout).sources).toEqual({
    vfs_read: "fs/read.c:6",
    verify: "fs/read.c:2",
  });
});

test("a terminal gets links to the tree that --source names, and a pipe or Linux's console none", () => {
  const { vmlinux, tree } = smallKernel();
  const moved = join(scratch(), "my tree");
  cpSync(tree, moved, { recursive: true });
  writeFileSync(join(tree, "trace"), READ);
  const line = `fgraph --no-pager --vmlinux ${vmlinux} --source '${moved}' ${tree}/trace`;
  expect(shell(line, { terminal: true }).stdout).toContain(
    `\x1b]8;;file://${moved.replace(" ", "%20")}/fs/read.c#6\x1b\\fs/read.c:6\x1b]8;;\x1b\\`,
  );
  for (const { stdout } of [shell(`${line} --color`), shell(line, { terminal: true, env: { TERM: "linux" } })])
    expect([stdout.includes("fs/read.c:6"), stdout.includes("]8;")]).toEqual([true, false]);
});

describe("what goes wrong gets one line", () => {
  const failure = (args, options = {}) => {
    const { status, stdout, stderr } = cli(args, { input: READ, ...options });
    expect([stdout, stderr.split("\n").length]).toEqual(["", 2]);
    return `${status} ${stderr}`;
  };

  test("no addr2line, no debug information, no ELF file, and no vmlinux", () => {
    const { vmlinux, tree } = smallKernel();
    expect(failure(`--vmlinux ${vmlinux} --source`, { env: { PATH: pathWith() } })).toMatch(/^1 .*needs addr2line/);
    expect(failure(`--vmlinux ${smallKernel([]).vmlinux} --source`)).toMatch(/^1 .*has no debug information/);
    expect(failure("--vmlinux README.md")).toMatch(/^1 .*not an ELF file; name the uncompressed/);
    expect(failure("--vmlinux nowhere")).toMatch(/^1 fgraph: nowhere: no such file/);
    expect(failure(`--vmlinux ${vmlinux} --source=nowhere`)).toMatch(/^1 .*nowhere is not a folder/);
    expect(failure("--source")).toMatch(/^2 .*--source needs --vmlinux/);
    writeFileSync(join(tree, "cut"), readFileSync(vmlinux).subarray(0, 3000));
    expect(failure(`--vmlinux ${tree}/cut`)).toMatch(/^1 .*cut is cut short/);
  });

  test("an addr2line that dies", () => {
    const folder = pathWith("mkfifo");
    writeFileSync(join(folder, "addr2line"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    const args = `--vmlinux ${smallKernel().vmlinux} --source`;
    expect(cli(args, { input: kernelText("vfs_read 1\n"), env: { PATH: folder } })).toEqual({
      status: 0,
      stdout: "vfs_read() 1us\n",
      stderr: expect.stringMatching(/^fgraph: addr2line could not read .*\n$/),
    });
  });

  test("a trace.dat of another kernel", () => {
    expect(failure(`--vmlinux ${smallKernel().vmlinux} samples/thresh.dat`)).toMatch(
      /^1 .*a trace of Linux 6\.12\.122, but .* is Linux 6\.9\.0-small/,
    );
  });

  test("a trace.dat of another build of the same release", () => {
    const call = (func, timeNs) => ({ cpu: 0, pid: 1, timeNs, name: "funcgraph_entry", fields: { func } });
    const input = writeDat([[call("vfs_read", 1), call("do_exit", 2)]]);
    expect(failure(`--vmlinux ${smallKernel().vmlinux}`, { input })).toMatch(/^1 .*another build/);
  });

  test("text of another kernel", () => {
    const { status, stderr } = cli(`--vmlinux ${smallKernel().vmlinux} --source samples/mkdir.txt`);
    expect([status, stderr]).toEqual([0, expect.stringMatching(/^fgraph: vmlinux lacks 44 of .*does not match.*\n$/)]);
  });
});

describe("a trace that has only addresses", () => {
  const traceOf = (names, addresses, shift) =>
    names.map((name) => ` 0)   1.000 us    |  ${hex(addresses[name] + shift)}();\n`).join("");
  const NAMES = ["vfs_read", "verify", "do_exit", "start_kernel"];

  test.each([0n, 4n, 0xffffffff9a200000n, 0xffffffff9a200004n])(
    "is named when the kernel was moved by %s",
    async (shift) => {
      const { vmlinux, addresses } = smallKernel();
      const read = await calls(traceOf(NAMES, addresses, shift).repeat(2), { vmlinux });
      expect(read.map(({ name }) => name)).toEqual([...NAMES, ...NAMES]);
    },
  );

  test("stays as it is where too few addresses show the base, or they fit no function", () => {
    const { vmlinux, addresses } = smallKernel();
    for (const input of [traceOf(["verify"], addresses, 0x1a200000n), traceOf(NAMES, addresses, 0x1a200801n)]) {
      const { stdout, stderr } = cli(`--vmlinux ${vmlinux}`, { input });
      expect([stdout, stderr]).toEqual([cli("", { input }).stdout, expect.stringContaining("addresses stay unnamed")]);
    }
  });
});

describe("the BTF of a vmlinux", () => {
  function withBtf(btf) {
    const { tree, run, vmlinux } = smallKernel();
    writeFileSync(join(tree, "btf"), btf);
    run("objcopy", "--add-section", ".BTF=btf", "vmlinux");
    rmSync(join(tree, "btf"));
    return vmlinux;
  }

  test("names the arguments in a trace.dat that has none", async () => {
    expect(await graph(datWithArguments(null), { vmlinux: withBtf(BTF) })).toBe(await graph(datWithArguments()));
    expect(await graph(datWithArguments(null))).not.toContain("fd=");
  });

  test("takes the value off a void function in text", async () => {
    const vmlinux = withBtf(
      writeBtf([
        ["do_exit", "void", {}],
        ["verify", "int", {}],
      ]),
    );
    const input = " 0)   1.000 us    |  do_exit(); /* = -17 */\n 0)   1.000 us    |  verify(); /* = -2 */\n";
    const hexadecimal = input.replace(/-\d+/g, "0x5");
    expect(await graph(input + hexadecimal, { vmlinux })).toBe(
      "do_exit() 1us\nverify() 1us = -2 ENOENT\ndo_exit() 1us\nverify() 1us = 0x5\n",
    );
  });
});

test("a call that ends its line is not given the next one", async () => {
  const { vmlinux, lastReturn } = smallKernel();
  const input = ` 0)   1.000 us    |  verify(); /* <-vfs_sync+${hex(lastReturn)}/0x40 */\n`;
  expect((await calls(input, { vmlinux, source: true }))[0].callSite).toBe("fs/read.c:12");
});

test("the kernel's style has links too, but not on a line that is cut to the width", () => {
  const { vmlinux, tree } = smallKernel();
  writeFileSync(join(tree, "trace"), READ);
  const line = `fgraph --no-pager --style kernel --vmlinux ${vmlinux} --source ${tree} ${tree}/trace`;
  const link = `\x1b]8;;file://${tree}/fs/read.c#6\x1b\\fs/read.c:6\x1b]8;;\x1b\\`;
  expect(shell(line, { terminal: true }).stdout).toContain(link);
  expect(shell(`${line} --width 20`, { terminal: true }).stdout).not.toContain("]8;");
});
