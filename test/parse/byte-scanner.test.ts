import fc from "fast-check";
import { expect, test } from "vitest";
import { Arena } from "../../src/base/arena.ts";
import { textInterner } from "../../src/base/byte-interner.ts";
import { HAS_RETVAL, IN_IRQ } from "../../src/model/record-batch.ts";
import { passAsRecords } from "../../src/model/record-sink.ts";
import { Trace } from "../../src/model/trace.ts";
import { byteScanner } from "../../src/parse/text/scan/byte-scanner.ts";
import { newKnownNames } from "../../src/parse/text/scan/name-numbers.ts";
import { ScanMemory } from "../../src/parse/text/scan/scan-memory.ts";
import { TextTraceDecoder } from "../../src/parse/text/text-decoder.ts";
import { kernelLayouts, printKernel, printTraceCmd, traceCmdLayouts } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { calls, sample, TEXT_SAMPLES } from "../support/run.ts";

function decode(text, chunkSize, scans) {
  const trace = new Trace();
  trace.clock.toNs(0, 0);
  const records = [];
  const record = ({ fn, impliedFn, caller, retval, args, event, flags: _onlyOnRequest, ...rest }) =>
    records.push(
      JSON.stringify(
        [
          rest,
          fn?.label,
          impliedFn?.label,
          caller?.label,
          retval?.text,
          retval?.errno,
          args?.text,
          event?.name,
          event?.text,
        ],
        (_, value) => (typeof value === "bigint" ? String(value) : value),
      ),
    );
  const rows = (batch, from, to) => passAsRecords(batch, from, to, trace.symbols, { record });
  const decoder = new TextTraceDecoder(trace, { format: "auto", usesScanner: scans }, null, { record, rows });
  const bytes = Buffer.from(text);
  try {
    for (let at = 0; at < bytes.length; at += chunkSize) decoder.push(bytes.subarray(at, at + chunkSize));
    decoder.end();
  } catch (error) {
    return error.message;
  }
  const { lines, headerLines } = trace.diagnostics;
  return { records, findings: trace.diagnostics.findings(), lines, headerLines };
}

const joined = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((parts) => parts.join(""));
const taskNames = joined(
  ["cat", "ö", "任", "|", " ", "-1", "[3]", ":", "=>", "<", ">", "&lt;", "/*", "}", "\u00a0"],
  4,
);
const eventNames = fc.constantFrom(
  "sched_switch: ",
  "sys_exit_read: ",
  "print: ",
  "kernel_stack: ",
  "a.b:  ",
  "x:",
  "",
);
const eventTexts = joined(
  [
    "a=1",
    " ",
    "ö",
    "|",
    "b",
    "(f+0x0/0x9)",
    " <-- ",
    " <- ",
    "<-",
    "~",
    "<br>",
    " // ",
    "&amp;",
    ">",
    "\u2190",
    "*/",
    ";",
  ],
  5,
);
const RULE = ` ${"-".repeat(42)}\n`;

/** A task switch, an event and a call in each layout. */
const switches = fc
  .tuple(fc.nat(2), fc.array(fc.tuple(taskNames, taskNames, eventNames, eventTexts), { minLength: 1, maxLength: 4 }))
  .map(([layout, steps]) => {
    const columns = (name, event) =>
      [
        " 1)               |  ",
        `  812.000104 |   1)  ${name}-41  |               |  `,
        `${" ".repeat(Math.max(0, 16 - Buffer.byteLength(name)))}${name}-41    [001]   812.000104: ${event ? "" : "funcgraph_entry:      |  "}`,
      ][layout];
    const lines = steps.flatMap(([from, to, name, text]) => [
      layout < 2 ? `${RULE} 1)  ${from}-40  =>  ${to}-41  \n${RULE}\n` : "",
      `${columns(to, true)}${layout < 2 ? `/* ${name}${text} */` : name + text}\n`,
      `${columns(to, false)}f();\n`,
    ]);
    return `${columns("sh")}g() {\n${columns("sh")}  h();\n${lines.join("")}`;
  });

const places = fc.constantFrom(
  "f",
  "g.isra.0",
  "h+0x1c/0x90",
  "i [ext4]",
  "j+0x4/0x8 [xfs]",
  "0",
  "0x0",
  "0xffff8881",
  "[k]",
);
const linesOf = (line) =>
  fc.array(fc.tuple(places, places), { minLength: 2, maxLength: 9 }).map((pairs) => pairs.map(line).join(""));
const COLUMNS = "             cat-4021    [001] d..1.   812.000104:";
const otherTracers = fc.oneof(
  linesOf(([a, b]) => `${COLUMNS} ${a} <-${b}\n`),
  linesOf(([a, b]) => `${COLUMNS} in: (${a}) n=1\n${COLUMNS} out: (${b} <- ${a}) arg1=0\n`),
  linesOf(([a, b], index) => `${a} -> ${b} (${10 ** index} ns)\n`),
);

const cleanTexts = fc.oneof(
  switches,
  otherTracers,
  fc
    .tuple(machines, kernelLayouts)
    .map(([{ records }, layout]) => printKernel(records, { ...layout, cpu: true, duration: true })),
  fc.tuple(machines, traceCmdLayouts).map(([{ records }, layout]) => printTraceCmd(records, layout)),
  fc.constantFrom(...TEXT_SAMPLES.map((name) => sample(name).slice(0, 20_000))),
);
/** Each gives what stands before the line of that number. */
const PREFIXES = [
  () => "",
  (line) => `[${(999.99 + line / 1000).toFixed(6).padStart(12)}] `,
  (line) => `[  412.503817][ T${line % 3}] `,
  (line) => (line % 7 === 0 ? "> > " : "> "),
  (line) => `Jan  2 13:17:${10 + (line % 50)} host kernel: `,
  (line) => `${line}:`,
  () => "|",
];
const texts = fc.oneof(
  cleanTexts,
  fc.tuple(cleanTexts, fc.constantFrom(...PREFIXES)).map(([text, prefix]) =>
    text
      .split(/(?<=\n)/)
      .map((line, number) => prefix(number) + line)
      .join(""),
  ),
);
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ..." \t\r\n|()-.:;{}0/*=<>#\0é")), {
  maxLength: 30,
});

test("the scanner and the general parser give the same records, also for damaged lines and in any chunks", () =>
  fc.assert(
    fc.property(texts, edits, fc.constantFrom(200, 1000, 1 << 16), (clean, changes, chunkSize) => {
      const text = changes.reduce(
        (all, [at, cut, insert]) => all.slice(0, at % all.length) + insert + all.slice((at % all.length) + cut),
        clean,
      );
      expect(decode(text, chunkSize, true)).toEqual(decode(text, 1 << 16, false));
    }),
  ));

test("they agree on switches, events and prefixes, whatever is in the names and the texts", () =>
  fc.assert(
    fc.property(fc.oneof(switches, otherTracers, texts), (text) => {
      expect(decode(text, 1 << 16, true)).toEqual(decode(text, 1 << 16, false));
    }),
  ));

test("a line whose time runs into its text is declined, as it may be the rest of the line before", () => {
  const rows = (gap) => scan(`             cat-4021  [001]   812.000115:${gap}sched_waking: pid=1`).rows;
  expect([rows(" "), rows(":")]).toEqual([1, 0]);
});

test.each(["größe", "a|b [3]", "<idle>", "Web Content"])("the scanner takes the lines of a task called %s", (name) => {
  const banner = `${RULE} 1)  ${name}-40  =>  ${name}-41  \n${RULE}`;
  expect(scan(`${banner}\n 1)  ${name}-41  |   1.000 us    |  f();`).rows).toBe(2);
});

test.each([
  [`${COLUMNS} vfs_read <-ksys_read`, 1],
  [`${COLUMNS} out: (ksys_read+0x6d/0xf0 <- vfs_read) arg1=0x10`, 1],
  [`${COLUMNS} out: ret=0  <- here`, 0],
  ["ksys_read+0x10/0x80 -> vfs_read (5000 ns)", 1],
  ["[  999.999999]  1)   1.000 us    |  f();\n[ 1000.000000]  1)   1.000 us    |  g();", 2],
  ["[  412.503817]  1)   1.000 us    |  f();\n[  412.50381:]  1)   1.000 us    |  g();", 1],
  [`${RULE} 1)  a-40  =>  b-41  \n${RULE}`.replace(/^/gm, "> "), 1],
])("the scanner makes of %j %d rows", (text, rows) => expect(scan(text).rows).toBe(rows));

function scan(text) {
  const memory = Arena.allocate((arena) => new ScanMemory(4096, 1, arena));
  const chunk = { from: 0, to: memory.text.write(`${text}\n`), startsLine: true };
  const { endRow } = byteScanner(
    memory,
    { kernel: true, traceCmd: true, returns2008: true },
    newKnownNames(),
  )(chunk, 0);
  return { batch: memory.batch, rows: endRow };
}

test.each(["two-sleepers.txt", "thresh.txt", "mkdir.txt", "mkdir-trace-cmd.txt"])(
  "the scanner takes every call of %s",
  (name) => {
    const callLines = sample(name)
      .match(/^.*\| {2,}[\w}].*$/gm)
      .filter((line) => !/0xf+[\da-f]{3}\b/.test(line));
    expect(callLines.length).toBeGreaterThan(50);
    expect(callLines.filter((line) => scan(line).rows === 0)).toEqual([]);
  },
);

test.each([
  "f(p=0xffff8881, s=(STRUCT)[0x1:0x2]); /* <-g+0x1c/0x90 [ext4] ret=0xffff888100000000 */",
  "} /* f [ext4] = -17 */",
  "} /* ret=0x0 */",
  "f(); (ret=0x10)",
])("the scanner takes the return value of %s", (body) => {
  const { rows, batch } = scan(` 0)   1.000 us    |  ${body}`);
  expect([rows, batch.flags[0] & HAS_RETVAL]).toEqual([1, HAS_RETVAL]);
});

test("the interner keeps thousands of names apart as it grows", () => {
  const interner = textInterner((text) => ({ text }));
  const get = (name) => interner.get(new DataView(new TextEncoder().encode(`${name}....`).buffer), 0, name.length);
  const names = Array.from({ length: 20_000 }, (_, index) => `f${"_".repeat(index % 9)}${index}`);
  const first = names.map(get);
  expect(first.map(({ text }) => text)).toEqual(names);
  expect(names.every((name, index) => get(name) === first[index])).toBe(true);
});

test("a latency tracer's made-up call is no call, in a layout that the scanner knows too", async () => {
  const line = (us, name) => `  812.000104 |   1)    cat-4021    |  d..1. |   ${us} us    |  ${name}();\n`;
  const text = `# tracer: irqsoff\n${line("0.000", "_raw_spin_lock_irq")}${line("0.250", "work")}${line("0.500", "more")}`;
  expect((await calls(text)).map(({ name }) => name)).toEqual(["work", "more"]);
});

test.each([..."&|;{}*\té"])("the scanner declines arguments with %j, wherever it stands", (mark) => {
  const taken = (text) => scan(` 0)   1.000 us    |  f(${text});`).rows;
  const places = [0, 1, 2, 3, 4, 5].map((at) => taken(`a=${"1".repeat(at)}${mark}23456789`));
  expect([taken("a=1~23456789"), places]).toEqual([1, [0, 0, 0, 0, 0, 0]]);
});

test("a line whose columns differ from the last in one letter has its own", () => {
  const line = (task, flags) => ` 0)   ${task}   |  ${flags} |   1.000 us    |  f();`;
  const { batch } = scan([line("cat-41", "d..1."), line("cat-41", "d.h1."), line("cat-42", "d.h1.")].join("\n"));
  expect([0, 1, 2].map((row) => [batch.pid[row], batch.flags[row] & IN_IRQ])).toEqual([
    [41, 0],
    [41, IN_IRQ],
    [42, IN_IRQ],
  ]);
});
