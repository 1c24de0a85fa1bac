import assert from "node:assert";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { chainRules } from "../../src/analysis/events/pairing-rules.ts";
import { TimedEvent } from "../../src/analysis/events/timed-event.ts";
import { LimitError, readCalls, renderGraph, TraceError, UsageError } from "../../src/index.ts";
import { TraceRecord } from "../../src/model/record.ts";
import { TextEvent } from "../../src/parse/text/bodies/event-fields.ts";
import { assertBalanced } from "./balance.ts";

export const readSample = (name) =>
  name.endsWith(".gz")
    ? gunzipSync(readFileSync(`samples/${name}`)).subarray(0, 40_000)
    : readFileSync(`samples/${name}`);

/** Gives `roll(sides)`, a small seeded generator of whole numbers below `sides`. */
export function dice(seed) {
  let state = seed;
  return (sides) => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 4) % sides;
  };
}

const TOKENS = [
  "\n",
  "  ",
  "|",
  "}",
  " {",
  "();",
  "/* ",
  " */",
  "=>",
  " <- ",
  "-",
  "0",
  "99999999999999999999",
  "\0",
  "\x1b[",
  "> ",
  "&&",
  "(",
  '"',
  "/",
  "%",
  " ? ",
  " << ",
  "REC->",
  "&lt;",
  "\t",
  "\nCPU:1 [LOST 3 EVENTS]\n",
  "\nCPU:99999 [LOST EVENTS]\n",
  "\n# tracer: nop\n",
];

export function mutate(bytes, other, roll, keepsLength) {
  let result = Buffer.from(bytes);
  for (let left = 1 + roll(keepsLength ? 4 : 12); left > 0 && result.length > 8; left--) {
    const at = roll(result.length - 4);
    const lineAt = (text, near) => text.lastIndexOf(10, near) + 1;
    const splice = (start, length, insert) =>
      Buffer.concat([result.subarray(0, start), Buffer.from(insert), result.subarray(start + length)]);
    const from = lineAt(other, roll(other.length));
    const changes = [
      () => splice(at, 1, [roll(256)]),
      () =>
        splice(
          at,
          4,
          [
            [255, 255, 255, 255],
            [0, 0, 0, 0],
            [255, 255, 255, 127],
            [0, 0, 0, 128],
          ][roll(4)],
        ),
      () => splice(at, roll(300), ""),
      () => splice(at, 0, TOKENS[roll(TOKENS.length)]),
      () => splice(at, 0, TOKENS[roll(TOKENS.length)].repeat(roll(3000))),
      () => splice(lineAt(result, at), lineAt(result, at + roll(600)) - lineAt(result, at), ""),
      () => splice(lineAt(result, at), 0, other.subarray(from, lineAt(other, from + roll(1500)))),
    ];
    result = changes[roll(keepsLength ? 2 : changes.length)]();
  }
  return result;
}

export const VIEWS = [
  {},
  { maxHeld: 3 },
  { brief: true, breakdown: true },
  { fold: true, minTimeNs: 2000 },
  { errors: [], hide: ["*lock*"] },
  { slowest: 2, depth: 5 },
  {
    maxHeld: 20,
    nest: [
      ["softirq_entry", "softirq_exit"],
      ["sched_switch", "sched_wakeup"],
    ],
  },
];

/** A refusal is fine. Any other error, an unbalanced graph or a call that makes no sense is thrown. */
export async function tryTrace(bytes, view) {
  const source = async function* () {
    yield bytes;
  };
  const refusable = async (items, take) => {
    try {
      for await (const item of items) take(item);
      return true;
    } catch (error) {
      if (!(error instanceof TraceError || error instanceof LimitError)) throw error;
      return false;
    }
  };
  let text = "";
  const isWhole = await refusable(renderGraph(source(), { ...view, order: "task" }), (piece) => {
    text += piece;
  });
  if (isWhole) assertBalanced(text);
  assert.doesNotMatch(text, /[^\P{Cc}\n]/u);
  const { brief, breakdown, fold, ...filters } = view;
  await refusable(readCalls(source(), filters), ({ depth, durationNs, selfNs }) => {
    assert(Number.isInteger(depth) && depth >= 0, `depth ${depth}`);
    for (const ns of [durationNs, selfNs]) assert(ns === null || (Number.isSafeInteger(ns) && ns >= 0), `time ${ns}`);
  });
}

export function tryFilter(text) {
  const timed = new TimedEvent(new TextEvent("a", "pid=7 comm=Web Content prio=0x78"), 0, new TraceRecord());
  try {
    for (const { when } of chainRules([text], "pid", true).steps.flat()) when?.(timed, { isRunning: () => false });
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
  }
}
