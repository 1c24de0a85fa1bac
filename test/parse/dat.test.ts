import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Layout } from "../../src/parse/dat/layout.ts";
import { PageMerger } from "../../src/parse/dat/page-merger.ts";
import { WITH_RETVAL, writeDat } from "../support/dat-writer.ts";
import { body, calls, cli, findings } from "../support/run.ts";

const at = (timeNs, name, fields, more = {}) => ({ cpu: 0, pid: 7, comm: "cat", timeNs, name, fields, ...more });
const call = (func, startNs, endNs, more = {}) => [
  at(startNs, "funcgraph_entry", { func }, more),
  at(endNs, "funcgraph_exit", { func, calltime: startNs, rettime: endNs }, { ...more, lost: 0 }),
];
const MANY = Array.from({ length: 40 }, (_, index) => call("f", 1000 * index + 1, 1000 * index + 500)).flat();

describe.each([
  { littleEndian: true, longSize: 8, version: 7, compression: "zlib" },
  { littleEndian: false, longSize: 8, version: 6 },
  { littleEndian: false, longSize: 4, version: 7 },
  { littleEndian: true, longSize: 4, version: 6 },
])("%o", (kind) => {
  test("events are decoded into their fields, messages formatted and stacks named", async () => {
    const records = [
      at(
        1,
        "demo",
        { comm: "a b", delta: -5, ptr: 0xc0ffee, path: (5 << 16) | (24 + kind.longSize) },
        { tail: () => ["/tmp\0"] },
      ),
      at(
        2,
        "bprint",
        { ip: "f", fmt: 0x1234 },
        {
          tail: ({ int, address, longSize }) => [
            int(4, -3),
            int(longSize, address("g [m]")),
            "ab\0\0",
            int(8, 2 ** 40),
          ],
        },
      ),
      at(
        3,
        "kernel_stack",
        { size: 2 },
        { tail: ({ int, address, longSize }) => ["f", "g [m]"].map((name) => int(longSize, address(name))) },
      ),
    ];
    expect(await body(writeDat([records], kind))).toBe(
      "/* demo: comm=a b delta=-5 ptr=0xc0ffee path=/tmp */\n/* f: n=-3 at g [m] of ab  |0x10000000000 */\n/* stack: f <- g [m] */\n",
    );
  });

  test("long pauses, long calls and lost events", async () => {
    const file = writeDat([[...call("slow", 1e9, 9e9 + 1), ...call("next", 10e9, 10e9 + 5, { lost: 57 })]], kind);
    expect(await body(file)).toBe("slow() 8000000.001us\n/* 57 events lost on cpu 0 */\nnext() 0.005us\n");
    expect((await calls(file))[0]).toMatchObject({ startNs: 1e9, endNs: 9e9 + 1, comm: "cat" });
    expect(await findings(file)).toEqual({ lostEvents: 57 });
  });

  test.each([
    ["a hard interrupt", 0x08, 20],
    ["a softirq", 0x10, 20],
    ["an NMI", 0x40, 20],
    ["no more than that interrupts are off", 0x01, 0],
  ])("the flags of a record can say %s", async (_, flags, irqNs) => {
    const [entry, exit] = call("outer", 10, 90);
    const inner = call("handler", 20, 40, { flags }).map((one) => ({ ...one, fields: { ...one.fields, depth: 1 } }));
    expect((await calls(writeDat([[entry, ...inner, exit]], kind))).at(-1)).toMatchObject({ name: "outer", irqNs });
  });

  test("return values are spelled as function_graph spells them, for leaves and for closes", async () => {
    const values = [0, 0x400, -17, 0xffffffea, -4096, 0x7fffffff];
    const records = values.flatMap((retval, index) => {
      const [entry, exit] = call("f", 1e5 * index + 1, 1e5 * index + (index % 2 ? 100 : 50_000));
      return [entry, { ...exit, fields: { ...exit.fields, retval } }];
    });
    const file = writeDat([records], { ...kind, formats: WITH_RETVAL });
    const lowestPage = kind.longSize === 8 ? "0xfffffffffffff000" : "0xfffff000";
    expect((await calls(file)).map(({ retval }) => retval)).toEqual([
      "0x0",
      "0x400",
      "-17",
      "-22",
      lowestPage,
      "0x7fffffff",
    ]);
    expect(await body(file, { errors: [] })).toBe("f() 49.999us = -17 EEXIST\nf() 0.099us = -22 EINVAL\n");
  });

  test("instances are merged by time, and do not share a stack", async () => {
    const read = await calls(writeDat([call("top", 10, 40_000), call("side", 20, 30)], kind));
    expect(read.map(({ name, state }) => `${name} ${state}`)).toEqual(["side complete", "top complete"]);
  });
});

test("an offset moves the times, and a clock that counts gives none", async () => {
  expect((await calls(writeDat([call("f", 10, 40)], { options: [[7, "0x100\0"]] })))[0].startNs).toBe(266);
  expect((await calls(writeDat([call("f", 10, 40)], { clock: "counter" })))[0]).toMatchObject({
    startNs: null,
    durationNs: 30,
  });
});

test("it can be gzipped", async () => {
  expect(await calls(gzipSync(writeDat([MANY])))).toHaveLength(40);
});

test("a cut file prints what it has, and then one line", () => {
  const file = writeDat([MANY], { version: 6 });
  const { status, stdout, stderr } = cli("", { input: file.subarray(0, file.length - 700) });
  expect(stdout.match(/f\(\) 0.499us/g).length).toBeGreaterThan(20);
  expect(stderr).toMatch(/^fgraph: standard input is a trace.dat that is cut short .*records of CPU 0.*\n$/);
  expect(status).toBe(1);
});

test("a cut that takes the table of CPUs of version 7 leaves the records before it", () => {
  const file = readFileSync("samples/thresh.dat");
  const whole = cli("export --format jsonl", { input: file }).stdout.split("\n");
  const { status, stdout, stderr } = cli("export --format jsonl", { input: file.subarray(0, file.length - 3000) });
  const essence = (line) => line.replace(/"parent".*"endNs"|"selfNs".*/g, "");
  const read = stdout.trim().split("\n");
  expect(read.length).toBeGreaterThan(50);
  expect(read.length).toBeLessThan(227);
  expect(whole.map(essence)).toEqual(expect.arrayContaining(read.map(essence)));
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^fgraph: .* cut short .*\n$/)]);
});

test("a file cut anywhere is refused with its cause", async () => {
  for (const file of [
    writeDat([MANY], { version: 6 }),
    writeDat([MANY], { compression: "zlib" }),
    readFileSync("samples/thresh.dat"),
  ]) {
    for (let length = 12; length < file.length * 0.99; length += Math.ceil(file.length / 40)) {
      await expect(calls(file.subarray(0, length))).rejects.toThrow(/cut short/);
    }
  }
});

test("sizes that lie are refused before anything is allocated", async () => {
  const file = writeDat([MANY], { version: 6 });
  file.writeBigUInt64LE(2n ** 60n, file.indexOf("header_page") + 12);
  await expect(calls(file)).rejects.toThrow("lies about its sizes");
  const packed = writeDat([MANY], { compression: "zlib" });
  packed.writeUInt32LE(0xfffffff0, packed.indexOf(Buffer.from([0x78, 0x9c])) - 4);
  await expect(calls(packed)).rejects.toThrow("claims 4294967280 bytes");
});

test("an unknown version or compression says what to do", async () => {
  await expect(calls(writeDat([MANY], { version: 8 }))).rejects.toThrow(
    'version "8", not 6 or 7; run `trace-cmd report',
  );
  await expect(calls(writeDat([MANY], { compression: "lz9" }))).rejects.toThrow("trace-cmd convert");
});

test.each([" vfs_read", "", "> 5us"])("a symbol that damage has made %j leaves the call its address", async (func) => {
  expect(await body(writeDat([call(func, 1000, 3000)]))).toMatch(/^0x[\da-f]+\(\) 2us\n$/);
});

test("thousands of functions keep their own names", async () => {
  const names = Array.from({ length: 3000 }, (_, index) => `f${index}`);
  const records = [...names, ...names].flatMap((func, index) =>
    ["funcgraph_entry", "funcgraph_exit"].map((name) => ({
      cpu: 0,
      pid: 1,
      comm: "a",
      timeNs: 5e9 + index,
      name,
      fields: { func },
    })),
  );
  expect((await calls(writeDat([records]))).map(({ name }) => name)).toEqual([...names, ...names]);
});

test("files that begin in different seconds are on one clock", async () => {
  const file = (cpu, timeNs) =>
    writeDat([
      ["funcgraph_entry", "funcgraph_exit"].map((name, index) => ({
        cpu,
        pid: 1 + cpu,
        comm: "a",
        timeNs: timeNs + 500 * index,
        name,
        fields: { func: "f", rettime: 500 },
      })),
    ]);
  expect(await calls([file(0, 5.9e9), file(1, 6.1e9)])).toMatchObject([
    { startNs: 5.9e9, endNs: 5.9e9 + 500 },
    { startNs: 6.1e9, endNs: 6.1e9 + 500 },
  ]);
});

test("a disk that fails under the pages is named as the cause", async () => {
  const records = Array.from({ length: 12_000 }, (_, index) => ({
    cpu: 0,
    pid: 1,
    comm: "a",
    timeNs: 5e9 + index,
    name: "funcgraph_exit",
    fields: { func: "f" },
  }));
  const file = writeDat([records]);
  let isFailing = false;
  const read = (at, length) => {
    if (isFailing) throw Object.assign(new Error("EIO: i/o error, read"), { code: "EIO", errno: -5, syscall: "read" });
    return file.subarray(at, at + length);
  };
  const style = { littleEndian: true, longSize: 8, needsValues: true };
  const merger = new PageMerger(await Layout.read({ size: file.length, read }), style, []);
  const rows = merger.fill(0);
  expect([rows.end, rows.failure]).toEqual([8192, null]);
  isFailing = true;
  expect(merger.fill(0)).toMatchObject({ isLast: true, failure: "i/o error" });
});
