import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { assertBalanced } from "../support/balance.ts";
import { calls, graph, sample, TEXT_SAMPLES } from "../support/run.ts";

const eachLine = (change) => (text) => text.replace(/^.*\n/gm, (line) => `${change(line.slice(0, -1))}\n`);
const MAIL = "Hi,\n\nthis is in\n\n\tfoo();\n}\n\nand the trace - see below - is:\n\n";

const WRAPPINGS = {
  "CRLF line ends": (text) => text.replaceAll("\n", "\r\n"),
  "CR line ends": (text) => text.replaceAll("\n", "\r"),
  "a byte order mark": (text) => `\ufeff${text}`,
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "no final newline": (text) => text.trimEnd(),
  "gzip compression": gzipSync,
  "a mail quote": (text) => `${MAIL}${eachLine((line) => `> > ${line}`.trimEnd())(text)}\nThanks\n`,
  "a Markdown indent": (text) => `${MAIL}${eachLine((line) => `    ${line}`)(text)}\nThanks\n`,
  "a Markdown fence": (text) => `${MAIL}\`\`\`text\n${text}\`\`\`\n`,
  "dmesg prefixes": eachLine((line) => `[  210.306914] ${line}`),
  "dmesg -T prefixes": eachLine((line) => `[Fri Dec 25 10:00:00 2026] ${line}`),
  "serial log prefixes": eachLine((line) => `<0>[  210.306914][  T123] ${line}\r`),
  "journal prefixes": eachLine((line) => `Dec 25 10:00:00 box kernel: ${line}`),
  "syslog prefixes": eachLine((line) => `2026-12-25T10:00:00.123456+01:00 box kernel: [  210.306914] ${line}`),
  "colour codes": eachLine((line) => `\x1b[32m${line}\x1b[0m`),
  "no-break spaces": (text) => text.replaceAll("  ", "\u00a0 "),
  "trimmed lines": eachLine((line) => line.trim()),
};

describe.each(TEXT_SAMPLES)("%s", (name) => {
  const text = sample(name);

  test("draws its expected graph", async () => {
    await expect(await graph(text)).toMatchFileSnapshot(`../../samples/expected/${name}`);
  });

  test("draws the same however it is cut into chunks", async () => {
    expect(await graph(text, { chunks: [1, 7, 61] })).toBe(await graph(text));
  });

  test("is balanced wherever it starts or stops", async () => {
    for (
      let at = text.indexOf("\n", text.search(/^[^#]/m)) + 600;
      at < text.length - 600;
      at += Math.ceil(text.length / 12)
    ) {
      const header = "# tracer: function_graph\n";
      assertBalanced(await graph(header + text.slice(0, at), { order: "task" }));
      assertBalanced(await graph(header + text.slice(at), { order: "task" }));
    }
  });

  const wrappings = Object.entries(WRAPPINGS).filter(([how]) => name !== "dmesg.txt" || !/prefixes/.test(how));
  test.each(wrappings)("gives the same calls with %s", async (_, wrap) => {
    expect(await calls(wrap(text))).toEqual(await calls(text));
  });
});

const essence = (list) => list.map(({ name, pid, depth, parent, state }) => ({ name, pid, depth, parent, state }));

test("a zstd trace.dat gives the same calls as the kernel's text of it", async () => {
  const [binary, text] = [await calls(readFileSync("samples/thresh.dat")), await calls(sample("thresh.txt"))];
  expect(binary).toHaveLength(227);
  expect(essence(binary)).toEqual(essence(text));
  expect(binary[0]).toMatchObject({ name: "vfs_write", durationNs: 22263, comm: "sh", state: "no-entry" });
});

test.each(["mkdir", "kprobes"])("trace-cmd's text of %s gives the same calls as the kernel's", async (name) => {
  expect(essence(await calls(sample(`${name}-trace-cmd.txt`)))).toEqual(essence(await calls(sample(`${name}.txt`))));
});

test.each(["kprobes.txt", "kretprobes.txt", "fprobes.txt"])("%s nests its probes", async (name) => {
  const read = await calls(sample(name));
  const parents = (child) => [...new Set(read.filter((call) => call.name === child).map(({ parent }) => parent))];
  expect(parents("vfs_write")).toEqual(["ksys_write"]);
  expect(parents("ext4_da_write_begin")).toEqual(["generic_perform_write"]);
  expect(parents("ext4_sync_file")).toEqual(["vfs_fsync_range"]);
});
