import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { kernelText } from "../support/printers.ts";
import { body, calls, cli, findings, graph, lines, sample, scratch } from "../support/run.ts";
import { smallKernel } from "../support/small-kernel.ts";

const two = (number) => String(number % 60).padStart(2, "0");

describe.each(["mkdir.txt", "lost-events.txt", "kprobes.txt", "two-sleepers.txt"])("%s behind a logger", (name) => {
  test.each([
    ["ts", (n) => `Jan 02 13:17:${two(n)} `],
    ["ts -s", (n) => `00:00:${two(n)}.${100000 + n} `],
    ["grabserial", (n) => `[${(n * 0.37).toFixed(6)} 0.000${100 + (n % 900)}] `],
    ["logcat", (n) => `01-02 13:17:${two(n)}.123  ${String(n * 37).padStart(4)}  1234 I tracer  : `],
    ["docker compose", () => "board-1  | "],
    ["/dev/kmsg", (n) => `6,${n},${n * 1000},-;`],
    ["dmesg -x", (n) => `kern  :info  : [${String(n).padStart(5)}.000100] `],
    ["dmesg --time-format iso", (n) => `2027-01-02T13:17:${two(n)},123456+00:00 `],
  ])("%s", async (_, prefix) => {
    let line = 0;
    const logged = sample(name).replace(/^(?=.)/gm, () => prefix(line++));
    expect(await graph(logged)).toBe(await graph(sample(name)));
    expect(await findings(logged)).toEqual(await findings(sample(name)));
  });
});

describe.each(["xz", "zstd", "bzip2"])("%s", (program) => {
  const packed = (name) => execFileSync(program, ["-c", `samples/${name}`]);

  test.each(["mkdir.txt", "thresh.dat"])("unpacks %s", (name) => {
    expect(cli("", { input: packed(name) })).toEqual(cli(`samples/${name}`));
  });

  test("is named where it is not installed", () => {
    const { status, stderr } = cli("", { input: packed("mkdir.txt"), env: { PATH: scratch() } });
    expect([status, stderr]).toEqual([1, expect.stringContaining(`is compressed with ${program}; run`)]);
  });

  test("a cut file is an error", () => {
    const { status, stderr } = cli("", { input: packed("mkdir.txt").subarray(0, -9) });
    expect([status, stderr]).toEqual([1, expect.stringContaining(`is a cut or corrupt ${program} file`)]);
  });
});

test("a prompt after a gzip stream costs none of its calls", () => {
  const input = Buffer.concat([gzipSync(sample("mkdir.txt")), Buffer.from("root@board:~# exit\r\n")]);
  const { status, stdout, stderr } = cli("", { input });
  expect([status, stdout]).toEqual([0, cli("samples/mkdir.txt").stdout]);
  expect(stderr).toContain("something else follows the gzip stream");
});

test("the first and last lines of perf-tools are no damage", async () => {
  const text = `Tracing "f"... Ctrl-C to end.\n${kernelText("f 1")}\n^C\nEnding tracing...\n`;
  expect(await findings(text)).toEqual({});
});

describe("lines that were shifted by hand", () => {
  test("follow their braces", async () => {
    const shifted = kernelText("outer {\n  a 1\n        marked {\n          b 1\n        } 2\n  c 1\n} 9\n");
    expect(await body(shifted)).toBe(lines`
      outer() <
        a() 1us
        marked() <
          b() 1us
        > 2us
        c() 1us
      > 9us
    `);
    expect(await findings(shifted)).toEqual({});
  });

  test("stay where they are if the times do not fit the braces", async () => {
    const read = await calls(kernelText("outer {\n      deep 50\n} 9\n"));
    expect(read.find(({ name }) => name === "deep").depth).toBe(3);
  });
});

describe("Perfetto", () => {
  test("prints its times as decimals", async () => {
    const text = lines`
      a-4 (-----) [000] .... 5.001246: funcgraph_entry: depth=0 func=f
      a-4 (-----) [000] .... 5.001250: funcgraph_exit: calltime=5001246000 depth=0 func=f overrun=0 rettime=5001250215
    `;
    expect(await calls(text)).toMatchObject([{ name: "f", durationNs: 4215 }]);
  });

  test("its protobuf is named, with the way to make text of it", () => {
    const packet = Buffer.concat([Buffer.from([0x0a, 40]), Buffer.alloc(40, 1)]);
    expect(cli("", { input: Buffer.concat([packet, packet, packet]) }).stderr).toMatch(/Perfetto.*traceconv systrace/);
  });
});

describe("bare addresses", () => {
  const traceOf = (addresses) =>
    kernelText(Object.values(addresses).reduce((text, address) => `${text}0x${address.toString(16)} 1\n`, ""));

  test("say how to get names", () => {
    const { stderr } = cli("", { input: traceOf([0xffffffff81000010n, 0xffffffff81000200n]) });
    expect(stderr).toMatch(/bare addresses.*--vmlinux.*System\.map/);
  });

  test.each([
    ["a System.map", (list) => list],
    ["a copy of kallsyms", (list) => `${list}ffffffffc0a01000 t disk_read\t[my_disk]\n`],
  ])("are named from %s", async (_, save) => {
    const { addresses, run, tree } = smallKernel();
    writeFileSync(`${tree}/list`, save(run("nm", "-n", "vmlinux")));
    const read = await calls(traceOf(addresses), { vmlinux: `${tree}/list` });
    expect(read.map(({ name }) => name)).toEqual(Object.keys(addresses));
  });

  test("a kallsyms that was copied without root is refused", () => {
    const list = `${scratch()}/kallsyms`;
    writeFileSync(list, "0000000000000000 T vfs_read\n");
    expect(cli(`--vmlinux ${list} samples/mkdir.txt`).stderr).toContain(
      "has no addresses; copy /proc/kallsyms as root",
    );
  });
});
