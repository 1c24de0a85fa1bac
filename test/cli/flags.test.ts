// Every flag of every command takes effect or is refused. The cases come from the tables of options, so a new flag fails
// here until it has a row in TRIALS.
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { TraceError, UsageError } from "../../src/base/errors.ts";
import { flagsOf } from "../../src/base/option.ts";
import { parseCommandLine } from "../../src/cli/command-line.ts";
import { COMMANDS } from "../../src/cli/commands.ts";
import { Invocation } from "../../src/cli/invocation.ts";
import { event, switched, timed, woke } from "../support/printers.ts";
import { cli, scratch } from "../support/run.ts";

/** One call of `top`, with all that a flag could act on. Each `turn` is longer, and every other fails. */
function callOf(task, cpu, turn, scale) {
  const [at, slept, result] = [turn * 100_000, 300 * scale * (turn + 1), turn % 2 === 1 ? "-2" : "0x0"];
  const [hasWork, interrupted] = [scale > 1 || turn === 5, turn === 5 ? 900 : 0];
  const other = task === "a-1" ? "b-2" : "a-1";
  const leaf = (offset, us, name) => timed(task, cpu, at + offset, `${us}|    ${name}();`).replace("_exit", "_entry");
  return [
    timed(task, cpu, at, `|  top(file=0xffff88810000100${turn % 2}, count=${turn}) {`),
    leaf(1, 1, "_raw_spin_lock"),
    leaf(3, 1, "again"),
    leaf(5, 1, "again"),
    ...Array.from({ length: turn % 3 === 2 ? 4 : 0 }, (_, n) => leaf(7 + n, 1, `${"long_".repeat(14)}${n}`)),
    ...(scale > 1 ? [leaf(11, 1, "added_one"), leaf(11, 1, "added_two")] : []),
    timed(task, cpu, at + 12, "|    __sysvec_tick() {"),
    timed(task, cpu, at + 13, `1|      ${scale > 1 ? "tack" : "tock"}();`).replace("_exit", "_entry"),
    timed(task, cpu, at + 15, "3|    }"),
    ...(hasWork ? [event(task, cpu, at + 16, "work_begin: id=2")] : []),
    timed(task, cpu, at + 20, `|    ${scale > 1 && turn > 0 ? "linger" : "wait"}() {`),
    timed(task, cpu, at + 21, "|      schedule() {"),
    switched(cpu, at + 22, task, "S", "idle-0"),
    woke(other, 1 - cpu, at + slept, task, cpu),
    switched(cpu, at + slept + 10, "idle-0", "R", task),
    timed(task, cpu, at + slept + 21, `${slept}|      }`),
    timed(task, cpu, at + slept + 22, `${slept + 2}|    } (ret=${result})`),
    ...(hasWork ? [event(task, cpu, at + slept + 23, "work_end: id=2")] : []),
    ...(interrupted > 0 ? [leaf(slept + 24, interrupted, "__sysvec_long")] : []),
    timed(task, cpu, at + slept + interrupted + 30, `${slept + interrupted + 30}|  } (ret=${result})`),
  ].join("");
}

const pairOf = (task, cpu, at, us, vec) =>
  event(task, cpu, at, `softirq_entry: vec=${vec} [action=V${vec}]`) +
  event(task, cpu, at + 1, `softirq_raise: vec=${vec} [action=V${vec}]`) +
  event(task, cpu, at + us, `softirq_exit: vec=${vec} [action=V${vec}]`);

const graphText = (scale) =>
  [
    "cpus=2\n",
    ...[0, 1, 2, 3, 4, 5].map((turn) => callOf(turn % 3 === 0 ? "b-2" : "a-1", Number(turn % 3 === 0), turn, scale)),
    timed("b-2", 1, 700_000, "|  __sysvec_tick() {"),
    timed("b-2", 1, 700_009, "9|  }"),
    timed("a-1", 0, 800_000, "|  other() {"),
    timed("a-1", 0, 800_010, "|    top() {"),
    timed("a-1", 0, 800_011, "|      __sysvec_tick() {"),
    timed("b-2", 1, 800_012, "|  other() {"),
    event("b-2", 1, 800_013, "work_begin: id=1"),
  ].join("");

const EVENTS = [
  pairOf("a-1", 0, 0, 5, 1),
  pairOf("b-2", 1, 100_000, 500, 2),
  pairOf("a-1", 0, 700_000, 50, 2),
  event("a-1", 0, 800_000, "softirq_entry: vec=1 [action=V1]"),
].join("");

/** The values to try for each flag. It must act with one of them. */
const TRIALS = {
  function: ["wait", "again", "other"],
  notrace: ["wait", "top"],
  hide: ["wait", "top"],
  caller: ["again"],
  depth: ["1"],
  "min-time": ["1ms", "1s"],
  range: ["0~150ms"],
  pid: ["2"],
  comm: ["b"],
  cpu: ["1"],
  slowest: ["1"],
  when: ["time>1ms", "time<1ms"],
  count: ["1"],
  "input-format": ["perf"],
  nest: ["work_begin,work_end"],
  style: ["braces", "kernel"],
  order: ["task"],
  columns: ["cpu"],
  unit: ["ns"],
  color: ["always"],
  "group-by": ["count"],
  width: ["20"],
  "max-lines": ["3"],
  sort: ["name", "flow", "time"],
  top: ["1"],
  by: ["task"],
  histogram: ["again"],
  callers: ["again"],
  at: ["100.1002"],
  "fail-over": ["1%"],
  format: ["speedscope"],
  event: ["softirq_raise"],
  key: ["vec"],
  than: ["10us"],
  interval: ["200ms"],
};

/** These act on something else than the result of such a trace, and each has a test of its own. */
const ELSEWHERE =
  "output no-pager no-color strict max-held arch vmlinux source source-url modules base new heatmap for ssh adb".split(
    " ",
  );

/** Each way to run a command that has code of its own. */
const MODES = [
  "show",
  "show --outline",
  "show --mail",
  "show --max-lines=40",
  "report",
  "report --histogram=*",
  "report --json",
  "tree",
  "tree --callers=*",
  "diff",
  "diff --outline",
  "stacks",
  "why top",
  "info",
  "latency softirq",
  "latency softirq --csv",
  "export --format=jsonl",
  "export --format=folded",
  "export --format=chrome",
];

async function outcomeOf(words, folder) {
  try {
    const { command, operands, options: given } = await parseCommandLine(words);
    const split = command.split?.(operands, given, []) ?? { files: [operands] };
    const options = { ...given, ...split.options, output: `${folder}/${randomUUID()}` };
    const invocation = await Invocation.start(split.files, options, false);
    await command.show(invocation, options);
    await invocation.close();
    return `${invocation.status} ${readFileSync(options.output, "utf8")}`;
  } catch (error) {
    if (error instanceof UsageError || error instanceof TraceError) return `refused: ${error.message}`;
    throw error;
  }
}

// Each invocation listens for signals, and for the exit.
process.setMaxListeners(0);

function filesFor(name, folder) {
  const texts = name === "latency" ? [EVENTS] : name === "diff" ? [graphText(1), graphText(9)] : [graphText(1)];
  for (const [index, text] of texts.entries()) writeFileSync(`${folder}/${index}.txt`, text);
  return texts.map((_, index) => `${folder}/${index}.txt`);
}

const spellingsOf = ({ name, kind }) =>
  kind.placeholder === null || (kind.bare && !TRIALS[name])
    ? [`--${name}`]
    : TRIALS[name].map((value) => `--${name}=${value}`);

test.each(MODES)("%s ignores no flag", async (mode) => {
  const [folder, [name]] = [scratch(), mode.split(" ")];
  const words = [...mode.split(" "), ...filesFor(name, folder)];
  expect(await outcomeOf(words, folder)).toMatch(/^0 ./s);
  const ignored = [];
  for (const flag of flagsOf(COMMANDS[name].options)) {
    if (ELSEWHERE.includes(flag.name) || mode.includes(`--${flag.name}`)) continue;
    // Some views leave interrupts out by themselves, unless -F asks for one.
    const base = flag.key === "noIrqs" && name !== "why" ? [...words, "-F", "__sysvec_tick"] : words;
    const outcomes = new Set([await outcomeOf(base, folder)]);
    for (const word of spellingsOf(flag)) outcomes.add(await outcomeOf([...base, word], folder));
    if (outcomes.size === 1) ignored.push(flag.name);
  }
  expect(ignored).toEqual([]);
});

describe.each(Object.entries(COMMANDS))("%s", (name, { options }) => {
  const pairs = flagsOf(options).flatMap((flag) =>
    (flag.excludes ?? []).flatMap((rule) => {
      const [key, value] = rule.split("=");
      const other = flagsOf(options).find((one) => one.key === key);
      const wordOf = (one) =>
        one.kind.placeholder === null ? `--${one.name}` : `--${one.name}=${TRIALS[one.name]?.[0] ?? "1"}`;
      return other === undefined ? [] : [[wordOf(flag), value ? `--${other.name}=${value}` : wordOf(other)]];
    }),
  );

  test.skipIf(pairs.length === 0)("refuses the pairs of flags that its table excludes", async () => {
    for (const pair of pairs)
      await expect(parseCommandLine([name, ...pair]), pair.join(" ")).rejects.toThrow(/does not go with/);
  });
});

test("every option that a table names in a rule exists", () => {
  const rows = Object.values(COMMANDS).flatMap(({ options }) => Object.entries(options));
  const named = rows.flatMap(([, { excludes = [], needs = [] }]) => [excludes, needs].flat());
  expect(named.filter((rule) => !rows.some(([key]) => key === rule.split("=")[0]))).toEqual([]);
});

test("a default from the environment gives way to a flag that it does not go with", () => {
  const env = { FGRAPH_STYLE: "kernel", FGRAPH_UNIT: "ms" };
  expect(cli("--outline samples/mkdir.txt", { env })).toEqual(cli("--outline samples/mkdir.txt"));
});

test("a default for --top leaves no row out of JSON that is itself a default", () => {
  const env = { FGRAPH_JSON: "1", FGRAPH_TOP: "1" };
  expect(cli("report samples/mkdir.txt", { env })).toEqual(cli("report --json samples/mkdir.txt"));
});

test("a pattern with a backward range matches nothing", () => {
  expect(cli("-F [9z-a-0] samples/mkdir.txt").stderr).toContain("matches no function");
});

test("--input-format profile reads no events", () => {
  expect(cli("info --input-format profile samples/kprobes.txt").status).toBe(1);
});
