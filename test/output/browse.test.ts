import fc from "fast-check";
import { expect, test } from "vitest";
import { firstState, press, resized } from "../../src/output/browse/keys.ts";
import { screenOf } from "../../src/output/browse/screen.ts";
import { BrowseReader } from "../../src/run/browse-reader.ts";
import { readInputs } from "../../src/run/read-inputs.ts";

async function load(path) {
  const reader = new BrowseReader({});
  for await (const _ of readInputs([path], reader.stored.trace, reader.pipeline, {}));
  return reader.loaded("trace");
}

const [flocked, mkdir, holed] = await Promise.all(
  ["test/puzzles/flocked.txt.gz", "samples/mkdir.txt", "samples/lost-events.txt"].map(load),
);
const SIZE = { columns: 80, lines: 24 };
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are the colours
const plain = (line) => line.replace(/\x1b\[[\d;]*m/g, "").trimEnd();
const search = (term) => `/ ${[...term].join(" ")} return`;

function after(loaded, keys) {
  const state = keys.split(" ").reduce((before, key) => press(before, key, loaded), firstState(loaded, SIZE));
  const lines = screenOf(state, loaded, false);
  return {
    state,
    lines: lines.map(plain),
    cursor: plain(lines.slice(1, -1).find((line) => line.startsWith("\x1b[7m")) ?? ""),
  };
}

test("from the report, the keys of the help line lead to the waker of the slowest call", () => {
  const report = after(flocked, search("sys_flock"));
  expect([report.cursor, report.lines.at(-1)]).toEqual([
    expect.stringMatching(/18 .* __x64_sys_flock$/),
    expect.stringContaining("Enter calls"),
  ]);
  const calls = after(flocked, `${search("sys_flock")} return`);
  expect([calls.cursor, calls.lines.at(-1)]).toEqual([
    expect.stringMatching(/82.4ms +81.8ms +15.287251 mailer-161/),
    expect.stringContaining("W waker"),
  ]);
  expect(calls.lines[1]).toMatch(/\|#+$/);
  const waker = after(flocked, `${search("sys_flock")} return W`);
  expect(waker.lines[0]).toMatch(/^graph: archive-162 at/);
  expect(waker.lines.at(-2)).toContain("It was woken by archiver-162");
  expect(waker.cursor).toMatch(/try_to_wake_up|sched_waking/);
  expect(after(flocked, `${search("sys_flock")} return W escape escape`).cursor).toBe(report.cursor);
});

test("w explains a slow call by its time, and a failed one by its error", () => {
  expect(after(flocked, `${search("sys_flock")} w`).lines.join("\n")).toContain(
    "For 80.3ms (97%) it waited in locks_lock_inode_wait",
  );
  expect(after(mkdir, `${search("do_mkdirat")} w`).lines[1]).toContain("failed with EEXIST");
});

test("a call's graph folds, and unfolds along its heaviest path", () => {
  const graph = `${search("sys_flock")} return return`;
  expect(after(flocked, `${graph} .`).cursor).toMatch(/82\.?\d?ms +- schedule\(\) \/\* off the CPU/);
  expect(after(flocked, `${graph} left`).state.view.rows).toHaveLength(1);
  expect(after(flocked, `${graph} left right`).lines).toEqual(after(flocked, graph).lines);
});

test.each(["tab", "tab tab tab"])("a search finds what is folded away, after %s", (keys) => {
  expect(after(mkdir, `${keys} ${search("d_*up")}`).cursor).toMatch(/ d_lookup/);
  expect(after(mkdir, `${keys} ${search("zz")}`).lines.at(-2)).toBe("Nothing here matches zz.");
});

test("Tab goes round the views and finds them as they were, and s sorts", () => {
  expect([1, 2, 3].map((tabs) => after(mkdir, Array(tabs).fill("tab").join(" ")).state.view.kind)).toEqual([
    "tree",
    "calls",
    "graph",
  ]);
  expect(after(mkdir, "j j tab tab tab tab").lines).toEqual(after(mkdir, "j j").lines);
  expect(after(mkdir, "s").cursor).toMatch(/__x64_sys_mkdir$/);
});

test("W says why it cannot go anywhere", () => {
  expect(after(mkdir, "W").lines.at(-2)).toBe("This call did not sleep.");
});

const KEYS = "j k l h l l . return return escape tab / e x n s w W y ? g G pagedown pageup backspace space".split(" ");

test("any keys at any size give a screen that fits, with the cursor on it", () =>
  fc.assert(
    fc.property(
      fc.constantFrom(flocked, mkdir, holed),
      fc.array(fc.constantFrom(...KEYS), { maxLength: 25 }),
      fc.nat(150),
      fc.nat(50),
      (loaded, keys, columns, lines) => {
        const size = { columns: columns + 1, lines: lines + 1 };
        const state = resized(
          keys.reduce((before, key) => press(before, key, loaded), firstState(loaded, SIZE)),
          size,
        );
        const screen = screenOf(state, loaded, true);
        expect(screen).toHaveLength(size.lines);
        expect(Math.max(...screen.map((line) => plain(line).length))).toBeLessThanOrEqual(size.columns);
        expect(state.view.cursor - state.view.top).toBeGreaterThanOrEqual(0);
        expect(state.view.cursor - state.view.top).toBeLessThan(size.lines);
      },
    ),
  ));
