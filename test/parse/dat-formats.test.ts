import { expect, test } from "vitest";
import { graphRecords, writeDat } from "../support/dat-writer.ts";
import { BTF, datWithArguments, datWithEvent, PRINT_FORMATS } from "../support/described-dat.ts";
import { body, calls, cli } from "../support/run.ts";

test.each(PRINT_FORMATS)("an event reads as its print format says: %s", async (format, text) => {
  expect(await body(datWithEvent(format))).toBe(`/* probe: ${text} */\n`);
});

test.each([
  '"%s", jiffies_to_text(REC->state)',
  '"%d", ({ int x = REC->delta; x; })',
  '"%d %d", REC->delta',
  '"%d", REC->none',
])("the fields stand in for a format that is beyond the reader: %s", async (format) => {
  expect(await body(datWithEvent(format))).toMatch(/^\/\* probe: state=2 flags=0x45 delta=-3 .* path=abc \*\/\n$/);
});

test("each event is printed from its own fields, also where some are those of the one before", async () => {
  const events = ["1 1 ab", "1 2 ab", "2 2 ac", "1 1 ab"].map((values, index) => {
    const [a, b, name] = values.split(" ");
    const fields = { a: Number(a), b: Number(b), name: 0x30014 };
    return { cpu: 0, pid: 1, comm: "a", timeNs: 9e11 + index, name: "probe", fields, tail: () => [`${name}\0`] };
  });
  const probe = [
    ["int", "a", 4],
    ["int", "b", 4],
    ["__data_loc char[]", "name", 4],
  ];
  const printFormats = { probe: '"%d %d %s", REC->a, REC->a + REC->b, __get_str(name)' };
  expect(await body(writeDat([events], { formats: { probe }, printFormats }))).toBe(
    ["1 2 ab", "1 3 ab", "2 4 ac", "1 2 ab"].map((text) => `/* probe: ${text} */\n`).join(""),
  );
});

test("a filter takes a field by its number or by its printed name", () => {
  const input = datWithEvent(PRINT_FORMATS[0][0]);
  const starts = (filter) =>
    cli(["latency", "-e", `probe/${filter}/`, "--cycle", "--unpaired"], { input }).stdout.includes("unpaired");
  expect(["state&2", "state==D", "state==2", "state&1"].map(starts)).toEqual([true, true, true, false]);
});

test("BTF gives arguments their names and number, and a void function no result", async () => {
  expect(await body(datWithArguments())).toBe(
    "set_state(file=0xf00, state=1 [BUSY]) 1us\nread_some(fd=-1, count=0x10) 1us = 0x5\n",
  );
});

test("damaged BTF leaves the registers, and says so", () => {
  const { stdout, stderr } = cli("", { input: datWithArguments(BTF.subarray(0, 60)) });
  expect(stdout).toContain("set_state(arg1=0xf00, arg2=0x1, arg3=0x7, arg4=0x7, arg5=0x7, arg6=0x7) 1us = 0x5");
  expect(stderr).toContain("BTF is damaged");
});

const oneCall = (func) =>
  graphRecords(
    [false, true].map((isExit) => ({
      isExit,
      call: { label: func, depth: 0, startNs: 5e9 },
      task: { pid: 7, comm: "a" },
      cpu: 0,
      timeNs: 5e9 + (isExit ? 1001 : 0),
    })),
  );

test("a persistent buffer's functions are named from where the kernel was in its boot", async () => {
  // The writer puts _text at ffffffff81000000, and the next function 0x100 behind it.
  const names = [...oneCall("_text"), ...oneCall("moved").map((record) => ({ ...record, cpu: 1, pid: 8 }))];
  const dat = writeDat([names, oneCall(0xffffffffa6000104n)], {
    options: [[24, "side1:ffffffffa6000000\t[kernel]\n\0"]],
  });
  expect((await calls(dat)).filter(({ name }) => name === "moved")).toHaveLength(2);
});

test("a guest's times are moved onto its host's clock", async () => {
  const shift = Buffer.alloc(44);
  shift.writeUInt32LE(1, 12);
  shift.writeUInt32LE(1, 16);
  shift.writeBigInt64LE(2_000_000_000n, 28);
  shift.writeBigInt64LE(1n, 36);
  expect(await calls(writeDat([oneCall("f")], { options: [[12, shift]] }))).toMatchObject([
    { startNs: 7e9, durationNs: 1001 },
  ]);
});

test("a wall clock's times are exported so that a double holds them", () => {
  const input = writeDat([oneCall("f")], { options: [[1, "0x6634567890000\0"]] });
  const { stdout, stderr } = cli("export --format chrome", { input });
  const [{ ts, dur }] = JSON.parse(stdout).traceEvents;
  expect(Math.round((ts + dur) * 1000) - Math.round(ts * 1000)).toBe(1001);
  expect(stderr).toContain("times count from 1797");
});

test.each([
  ["riscv64", "sys_clock_getres"],
  ["loongarch64", "sys_clock_getres"],
  ["s390x", "syscall_114"],
  ["x86_64", "sys_setregid"],
])("a file from %s names system call 114 as %s", async (machine, name) => {
  const record = (name) => ({ cpu: 0, pid: 1, comm: "a", timeNs: 5e9, name, fields: { id: 114 } });
  const formats = { sys_enter: [["long", "id", 8]], sys_exit: [["long", "id", 8]] };
  const dat = writeDat([[record("sys_enter"), record("sys_exit")]], {
    formats,
    options: [[5, `Linux host 6.12 ${machine}\0`]],
  });
  expect(await calls(dat)).toMatchObject([{ name }]);
});

test("an assembler's local label is no function, and an entry far inside another has no name", async () => {
  const dat = writeDat([[...oneCall("real"), ...oneCall(".L12").map((record) => ({ ...record, cpu: 1, pid: 8 }))]]);
  expect((await calls(dat)).map(({ name }) => name)).toEqual(["real", "0xffffffff81000104"]);
});

test.each([6, 7])("a second file behind one of version %d is reported", (version) => {
  const dat = writeDat([oneCall("f")], { version });
  const { status, stdout, stderr } = cli("", { input: Buffer.concat([dat, dat]) });
  expect([status, stdout]).toEqual([1, expect.stringContaining("f() 1.001us")]);
  expect(stderr).toContain("followed by a second trace.dat");
});

test("a zeroed tail is reported", () => {
  const dat = writeDat([oneCall("f")], { version: 6 });
  expect(cli("", { input: dat.fill(0, dat.length - 256) }).stderr).toContain("all zeros");
});

test("a printed value may take several conversions", () => {
  const input = datWithEvent('"dev=%d,%d other=1", REC->state, REC->flags');
  const { stdout } = cli(["latency", "-e", "probe/key=dev/", "--cycle", "--unpaired", "--json"], { input });
  expect(JSON.parse(stdout).unpaired[0].key).toBe("2,69");
});
