import { expect, test } from "vitest";
import { optionsToWords } from "../../src/base/option.ts";
import * as fgraph from "../../src/index.ts";
import { SHOW_OPTIONS } from "../../src/run/options.ts";
import { kernelText } from "../support/printers.ts";
import { calls, cli, graph, json, sample } from "../support/run.ts";

const [OLD, NEW, EVENTS] = ["fsync-6.1", "fsync-6.12", "events"].map((name) => `samples/${name}.txt.gz`);
const FLOCKED = "test/puzzles/flocked.txt.gz";

test.each([
  [`report --by task --no-irqs ${NEW}`, () => fgraph.report(NEW, { by: "task", noIrqs: true })],
  [`report --histogram do_fsync ${NEW}`, () => fgraph.report(NEW, { histogram: "do_fsync" })],
  [`tree --sort flow -D 3 ${NEW}`, () => fgraph.tree(NEW, { sort: "flow", depth: 3 })],
  [`why __x64_sys_flock ${FLOCKED}`, () => fgraph.why(FLOCKED, { function: ["__x64_sys_flock"] })],
  [`diff --fail-over 20% ${OLD} ${NEW}`, () => fgraph.diff(OLD, NEW, { failOver: 0.2 })],
  ["stacks samples/hang.txt", () => fgraph.stacks("samples/hang.txt")],
  ["info samples/thresh.dat", () => fgraph.info("samples/thresh.dat")],
  [
    `latency rundelay --detail --unpaired ${EVENTS}`,
    () => fgraph.latency(EVENTS, { preset: "rundelay", detail: [], unpaired: true }),
  ],
])("the library returns what %s prints as JSON", async (words, ask) => {
  expect(await ask()).toStrictEqual(json(`${words} --json`));
});

test("latency gives a table for each interval", async () => {
  const printed = cli(`latency softirq --interval 50ms --json ${EVENTS}`).stdout.trimEnd().split("\n");
  expect(printed.length).toBeGreaterThan(1);
  expect(await fgraph.latency(EVENTS, { preset: "softirq", intervalNs: 50e6 })).toEqual(
    printed.map((line) => JSON.parse(line)),
  );
});

test("a query's notices reach onAccount, with their kinds", async () => {
  const kinds = [];
  await fgraph.tree(NEW, { callers: "nothing_so", onAccount: ({ noticeKinds }) => kinds.push(...noticeKinds) });
  expect(kinds).toEqual(["noSuchFunction"]);
});

test("a call names its parent's id, unless the parent is hidden", async () => {
  const ids = async (options) =>
    (await calls(kernelText("a {\n  b {\n    c 1\n  } 2\n} 3\n"), options)).map(
      ({ id, parentId }) => `${id}<${parentId}`,
    );
  expect([await ids({}), await ids({ hide: ["b"] })]).toEqual([
    ["3<2", "2<1", "1<null"],
    ["2<null", "1<null"],
  ]);
});

test("options that are spelled as flags mean the same", async () => {
  const options = {
    function: ["do_mkdirat"],
    minTimeNs: 12_345,
    errors: [],
    cpu: [0, 3],
    fold: true,
    columns: ["cpu"],
  };
  const { stdout } = cli([...optionsToWords(SHOW_OPTIONS, options), "samples/mkdir.txt"]);
  expect(stdout).toContain("EEXIST");
  expect(stdout).toBe(await graph(sample("mkdir.txt"), options));
});

test("the value of a flag is not taken for the command", () => {
  expect(cli("-F report --help").stdout).toBe(cli("--help").stdout);
});

test("a default from the environment neither stops another command nor cuts JSON", () => {
  const env = { FGRAPH_SORT: "total", FGRAPH_TOP: "1" };
  expect(cli("tree samples/mkdir.txt", { env }).status).toBe(0);
  expect(cli("report samples/mkdir.txt", { env }).stdout.split("\n")).toHaveLength(3);
  expect(JSON.parse(cli("report --json samples/mkdir.txt", { env }).stdout).rows).toHaveLength(44);
});
