// Times a page of `fgraph html` in Chromium: `tsx scripts/bench-page.ts PAGE`, or as a part of the benchmark.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { medianOf } from "../src/base/distribution.ts";

const STEPS = 30;

/** What each step does, as the page's own script. It has `step`, and `$` for a selector. */
const ACTIONS: readonly (readonly [title: string, view: string, action: string])[] = [
  ["scrolling the graph", "Graph", '$("#graph").scrollTop = (step * 0.618 % 1) * $("#graph").scrollHeight'],
  ["folding a call", "Graph", '$("#graph .open, #graph .folded")?.click()'],
  [
    "folding to a depth",
    "Graph",
    '$("#depth").selectedIndex = step % 10; $("#depth").dispatchEvent(new Event("change"))',
  ],
  [
    "zooming the timeline",
    "Timeline",
    '$("#timeline").dispatchEvent(new KeyboardEvent("keydown", { key: step % 30 < 15 ? "+" : "-" }))',
  ],
  ["scrolling the timeline", "Timeline", '$("#timeline").scrollTop = 40 * step'],
  [
    "zooming the flame graph",
    "Flame graph",
    '[...document.querySelectorAll(".frame")][step % 2 ? 0 : step + 1]?.click()',
  ],
];

/** Each step's time runs until its frame has been painted. It begins with a frame, so that it waits for none. */
const timing = (action: string): string => `(async () => {
  const $ = (selector) => document.querySelector(selector);
  const frame = () => new Promise(requestAnimationFrame);
  const times = [];
  for (let step = 0; step < ${STEPS}; step++) {
    await frame();
    const start = performance.now();
    ${action};
    await frame();
    await new Promise((done) => setTimeout(done));
    times.push(performance.now() - start);
  }
  return times;
})()`;

export async function timePage(path: string): Promise<string> {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  const seconds = async (): Promise<string> => (Number(await page.evaluate("performance.now()")) / 1000).toFixed(2);
  await page.goto(pathToFileURL(path).href);
  await page.waitForSelector("#graph .line");
  const lines = [`the graph is there after ${await seconds()} s`];
  await page.waitForSelector("#answer p:not(.hint)");
  lines.push(`the answer after ${await seconds()} s`);
  let shown = "Graph";
  for (const [title, view, action] of ACTIONS) {
    const startMs = performance.now();
    await page.getByRole("button", { name: view, exact: true }).click();
    await page.evaluate("new Promise(requestAnimationFrame)");
    if (view !== shown) lines.push(`opening "${view}": ${(performance.now() - startMs).toFixed(0)} ms`);
    const times = (await page.evaluate(timing(action))) as number[];
    lines.push(`${title}: ${medianOf(times)?.toFixed(0)} ms a frame, at worst ${Math.max(...times).toFixed(0)} ms`);
    shown = view;
  }
  await browser.close();
  return lines.map((line) => `${" ".repeat(18)}${line}`).join("\n");
}

if (process.argv[1]?.endsWith("bench-page.ts")) console.log(await timePage(process.argv[2] ?? ""));
