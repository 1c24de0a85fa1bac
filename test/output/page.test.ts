// What a page carries, read by the page's own code. test/consumers/page.test.ts has what takes a browser.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { callInfo } from "../../src/output/export/call-info.ts";
import { BlockReader, BlockWriter } from "../../src/output/page/block.ts";
import { callAnswer, mailExcerpt, taskAnswer } from "../../src/page/answers.ts";
import { CallTimes } from "../../src/page/call-times.ts";
import { unusualRow } from "../../src/page/opening.ts";
import { comparable, linesOf, packedOf, plainTextOf, unpacked } from "../support/packed-page.ts";
import { kernelText, switched, timed } from "../support/printers.ts";
import { cli, json, SAMPLES } from "../support/run.ts";
import { smallKernel } from "../support/small-kernel.ts";

const PUZZLES = ["flocked", "refreshed", "blocked"].map((name) => `test/puzzles/${name}.txt.gz`);
const WITH_ARGUMENTS = "test/cases/close-waits-for-rcu.txt.gz";
const FILES = [...SAMPLES.map((name) => `samples/${name}`), ...PUZZLES, WITH_ARGUMENTS];
const callsIn = (packed) =>
  Array.from({ length: packed.table.rows }, (_, row) => packed.storedAt(row)).filter(({ isNote }) => !isNote);

test("a column gives back numbers of any size and sign", () => {
  const numbers = [0, 1, -1, 63, 64, -64, -65, 0, 0, 2 ** 31, -(2 ** 31), 2 ** 32 + 1, 2 ** 51 + 77, 0];
  const block = new BlockWriter(["dense", "rare"]);
  for (const number of numbers) {
    block.columns.dense.put(number);
    block.columns.rare.putRare(number);
  }
  const { dense, rare } = new BlockReader(["dense", "rare"], Buffer.concat(block.end())).columns;
  expect([numbers.map(() => dense.take()), numbers.map(() => rare.takeRare())]).toEqual([numbers, numbers]);
});

test.each([...FILES, "-H *lock* -D 4 samples/mkdir.txt", "-F ext4_* -t 50us samples/fsync-6.12.txt.gz"])(
  "the page's graph of %s is the command's",
  (args) => expect(comparable(linesOf(packedOf(args)))).toEqual(comparable(cli(args).stdout.split("\n"))),
);

test.each([...FILES, "-F vfs_fsync_range samples/fsync-6.12.txt.gz"])(
  "the calls of %s have the figures of jsonl",
  (args) => {
    const packed = packedOf(args);
    const texts = (all) =>
      all.map(({ id, parentId, endNs, ...figures }) => JSON.stringify(Object.entries(figures).sort())).sort();
    const exported = cli(`export --format jsonl ${args}`)
      .stdout.split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const named = (call) => ({ ...call, comm: null, parent: call.depth === 0 ? null : call.parent });
    expect(texts(callsIn(packed).map((call) => named(callInfo(call.restore(), packed.trace))))).toEqual(
      texts(exported.map(named)),
    );
  },
);

test("net times, and the report, are the command's", () => {
  const file = "samples/fsync-6.12.txt.gz";
  const [packed, { rows }] = [packedOf(file), json(`report --json ${file}`)];
  const { columns, rows: shown } = packed.profile();
  const figure = (row, header) => row.values[columns.findIndex((column) => column.header === header)];
  expect(shown.map((row) => [row.name.split(" ")[0], figure(row, "total"), figure(row, "net-self")])).toEqual(
    rows.map(({ name, totalNs, netSelfNs }) => [name, totalNs, netSelfNs]),
  );
  const sumOf = (name, key) =>
    callsIn(packed).reduce((sum, call) => sum + (call.fn?.name === name ? call.restore()[key] : 0), 0);
  for (const { name, netSelfNs } of rows.slice(0, 20)) expect(sumOf(name, "netSelfNs")).toBe(netSelfNs);
  expect(sumOf("do_writepages", "netNs")).toBe(rows.find(({ name }) => name === "do_writepages").netNs);
});

const withoutCommand = (text) => text.replace(/\n\nTo (?:see|look)[^\n]*\n$/, "").split("\n");

test.each([
  ["test/puzzles/refreshed.txt.gz", "vmstat_refresh"],
  ["test/cases/module-load.txt.gz", "do_init_module"],
  ["samples/fsync-6.12.txt.gz", "__x64_sys_fsync"],
  ["test/puzzles/flocked.txt.gz", "__x64_sys_flock"],
])("the page of %s opens on the answer of why", (file, name) => {
  const packed = packedOf(`-F ${name} ${file}`);
  expect(callAnswer(packed, unusualRow(packed)).lines).toEqual(withoutCommand(cli(`why ${name} ${file}`).stdout));
});

test("a recording of events alone has the account of its program, and the path of that", () => {
  const { lines, path } = taskAnswer(packedOf(PUZZLES[2]), null);
  expect(lines).toEqual(withoutCommand(cli(`why ${PUZZLES[2]}`).stdout));
  const longest = path.steps.toSorted((a, b) => b.toNs - b.fromNs - a.toNs + a.fromNs)[0];
  expect([path.pid, longest]).toMatchObject([560, { fromPid: 560, pid: 606, inferred: false }]);
});

test("the lock that an open call holds is known in the page", () => {
  const waits = (task, cpu, at) =>
    ["|  ioctl() {", "1|    mutex_lock();", "|    mutex_lock() {", "|      __mutex_lock() {", "|        schedule() {"]
      .map((text, index) => timed(task, cpu, at + (index > 1 ? 100 : 0) + 2 * index, text).replace("_exit", "_entry"))
      .join("") + switched(cpu, at + 120, task, "D", "swapper-0");
  const packed = packedOf("", waits("a-1", 0, 0) + waits("b-2", 1, 20) + switched(2, 1e6, "c-3", "S", "swapper-0"));
  expect(callAnswer(packed, unusualRow(packed)).lines[1]).toMatch(/that b-2 probably held.*a deadlock/);
});

test("the page opens on the call that is furthest above its function's usual time", () => {
  const packed = packedOf("", kernelText(`${"nap 900\nread 5\n".repeat(6)}read 70\nnap 910\nschedule 5000\n`));
  expect(packed.storedAt(unusualRow(packed)).durationNs).toBe(70_000);
});

test("a failed call also says where it parts from the others", () => {
  const packed = packedOf("samples/mkdir.txt");
  expect(callAnswer(packed, 0).lines.join("\n")).toContain(
    "The error came up through __x64_sys_mkdir > do_mkdirat > filename_create",
  );
});

test.each([
  ["samples/fsync-6.12.txt.gz", "jbd2_complete_transaction"],
  [WITH_ARGUMENTS, null],
])("an excerpt from the page of %s is that of --mail", (file, name) => {
  const packed = packedOf(file);
  const call = callsIn(packed).find(({ fn }) => name === null || fn?.name === name);
  const wanted = cli(`--mail --max-lines 40 --count 1 -F ${call.fn.name} ${file}`).stdout;
  expect([wanted.length > 200, mailExcerpt(packed, packed.rowOf(call))]).toEqual([true, wanted]);
});

const HIDEABLE = kernelText(
  "a {\n  _raw_spin_lock 1\n  b {\n    c 20\n  } 30\n  _raw_spin_lock 200\n  irq_enter_rcu 2\n} 300\n",
);

test.each([
  [{ depth: 2 }, "a _raw_spin_lock b _raw_spin_lock irq_enter_rcu >"],
  [{ minNs: 25_000 }, "a b _raw_spin_lock >"],
  [{ noise: true, minNs: 0 }, "a b c > _raw_spin_lock irq_enter_rcu >"],
  [{ irqs: true }, "a _raw_spin_lock b c > _raw_spin_lock >"],
  [{ onlyTask: 1 }, ""],
])("the graph hides by %j", (hiding, wanted) => {
  const lines = linesOf(packedOf("", HIDEABLE), hiding).filter((line) => !line.startsWith("switch"));
  expect(lines.map((line) => /[\w>]+/.exec(line)[0]).join(" ")).toBe(wanted);
});

test("without timestamps, calls are laid end to end", () => {
  const { isEndToEnd, from, to } = new CallTimes(packedOf("", kernelText("a {\n  b 1\n  c 2\n} 5\nd 7\n")));
  expect([isEndToEnd, [...from], [...to]]).toEqual([true, [0, 0, 1000, 5000], [5000, 1000, 3000, 12_000]]);
});

/** Leaves with arguments that do not deflate: 100 characters of hex each. */
function noisy(count, lineOf) {
  let state = 1;
  const hex = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state.toString(16);
  };
  return Array.from({ length: count }, (_, index) => lineOf(index, Array.from({ length: 100 }, hex).join(""))).join("");
}

test("past 12 MB the shortest calls are left out, and the report still counts them", { timeout: 60_000 }, () => {
  const { stdout, stderr } = cli("html", {
    input: noisy(30_000, (index, text) => ` 0) ${1 + (index % 90)}.000 us  |  f(key=${text});\n`),
  });
  const [packed, leastUs] = [unpacked(stdout), Number(/leaves out the calls below (\d+)us/.exec(stderr)[1])];
  const wanted = Array.from({ length: 30_000 }, (_, index) => 1000 * (1 + (index % 90))).filter(
    (ns) => ns >= 1000 * leastUs,
  );
  expect(stdout.length).toBeGreaterThan(10e6);
  expect(stdout.length).toBeLessThanOrEqual(12e6);
  expect([...packed.table.durationNs]).toEqual(wanted);
  expect([packed.head.notices.join(), packed.profile().rows[0].values[0]]).toEqual([
    expect.stringContaining(`below ${leastUs}us`),
    30_000,
  ]);
  expect(callAnswer(packed, 0).lines[0]).toMatch(/^f took \d+us\.$/);
});

test("where rows have no duration, a page that is full has the first ones", { timeout: 60_000 }, () => {
  const input = noisy(
    30_000,
    (index, text) => `  a-1 [000] ..... 1.${String(index).padStart(6, "0")}: ping: n=${index} key=${text}\n`,
  );
  const { stdout, stderr } = cli("html", { input });
  const packed = unpacked(stdout);
  expect([stdout.length > 10e6, stdout.length <= 12e6]).toEqual([true, true]);
  expect(stderr).toContain(`only the first ${packed.table.rows} calls and events`);
  expect(packed.table.textAt("text", packed.table.rows - 1)).toMatch(new RegExp(`^n=${packed.table.rows - 1} `));
});

test("the flame graph keeps its heaviest paths, and its whole width", () => {
  const input = kernelText(
    Array.from({ length: 32_000 }, (_, index) => `f${index} ${index < 2000 ? 1 : 2}\n`).join(""),
  );
  const packed = packedOf("", input);
  expect([packed.table.rows, packed.profile().restValue]).toEqual([32_000, 2_000_000]);
  expect(packed.head.notices.join()).toContain("the flame graph leaves out 2000 of 32000 call paths");
});

test("a page names no folder of its maker, and has no text of events that a filter has left out", () => {
  const env = { FGRAPH_MODULES: "/home/someone/secret" };
  const { head } = unpacked(cli(["html", `${process.cwd()}/samples/lost-events.txt`], { env }).stdout);
  expect(["lost-events.txt", "someone", process.cwd()].map((text) => JSON.stringify(head).includes(text))).toEqual([
    true,
    false,
    false,
  ]);
  const input = "a-1 [000] ..... 1.000001: open: name=mine\nb-2 [000] ..... 1.000002: open: name=theirs\n";
  expect(["mine", "theirs"].map((text) => plainTextOf(cli("html -p 1", { input }).stdout).includes(text))).toEqual([
    true,
    false,
  ]);
});

test("--source has the lines from the caller through its inlined functions, and without it there are none", () => {
  const { vmlinux, tree, returns } = smallKernel();
  const input = ` 0)   |  vfs_read() {\n 0) 1.000 us |    verify(); /* <-vfs_read+0x${returns[1].toString(16)}/0x99 */\n 0) 3.000 us |  }\n`;
  const html = cli(`html --vmlinux ${vmlinux} --source`, { input }).stdout;
  const packed = unpacked(html);
  const { sites, files } = packed.sources();
  const place = (name, line) => ({ name, file: "fs/read.c", line });
  expect(sites[packed.table.site[1]]).toEqual({
    leading: [place("vfs_read", 9), place("checked", 4)],
    definition: place("verify", 2),
  });
  expect(files["fs/read.c"][9]).toBe(readFileSync(`${tree}/fs/read.c`, "utf8").split("\n")[8]);
  expect([
    plainTextOf(html).includes(tree),
    plainTextOf(cli(`html --vmlinux ${vmlinux}`, { input }).stdout).includes("read.c"),
  ]).toEqual([false, false]);
});

test.each([
  ["--source-url https://example.org/{file}", "--source"],
  ["--vmlinux x --source --source-url javascript://x/{file}", "is not a link"],
  ["--vmlinux x --source --source-url https://example.org/", "with {file}"],
])("html %s is refused", (args, words) => {
  expect(cli(`html ${args} samples/mkdir.txt`)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});

test("arguments keep their quotes, backslashes and letters, from rows and from objects", () => {
  const texts = ['path="a\\b"', "name=größe", "n=1", 'path="a\\b"'];
  const input = kernelText(`top {\n${texts.map((_, index) => `  f${index} 1\n`).join("")}} 9\n`)
    .replace(/f(\d)\(\)/g, (_, index) => `f(${texts[index]})`)
    .repeat(3000);
  const { table } = unpacked(cli("html", { input }).stdout);
  const shown = Array.from({ length: table.rows }, (_, row) => table.textAt("text", row));
  expect(shown).toEqual(
    Array(3000)
      .fill([null, ...texts])
      .flat(),
  );
});
