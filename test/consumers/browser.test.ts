import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cli, scratch } from "../support/run.ts";

const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
let browser: Awaited<ReturnType<typeof chromium.launch>>;

beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? onPath("chromium");
  if (executablePath === undefined) throw new Error("install chromium, or set CHROMIUM to a browser's path");
  browser = await chromium.launch({ executablePath, args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"] });
}, 120_000);
afterAll(() => browser?.close());

async function open(url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  const [requests, errors] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  await page.route(/^https?:/, (route) => route.abort());
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(url);
  return { page, requests, errors };
}

function pageOf(args, input = "") {
  const path = `${scratch()}/trace.html`;
  expect(cli(`html -o ${path} ${args}`, { input }).status).toBe(0);
  return open(`file://${path}`);
}

test("the page zooms, sorts, searches and folds, without a request or an error", async () => {
  const { page, requests, errors } = await pageOf("samples/fsync-6.12.txt.gz");
  const frame = (name) => page.locator(`#flame g.frame[name="${name}"]`).first();
  const widthOf = async (name) => (await frame(name).locator("rect").boundingBox()).width;

  await expect.poll(() => widthOf("jbd2_log_wait_commit [jbd2]")).toBeGreaterThan(0);
  const before = await widthOf("jbd2_log_wait_commit [jbd2]");
  await frame("jbd2_log_wait_commit [jbd2]").click();
  await expect.poll(() => widthOf("jbd2_log_wait_commit [jbd2]")).toBeGreaterThan(2 * before);
  await page.getByText("Reset zoom").click();
  await expect.poll(() => widthOf("jbd2_log_wait_commit [jbd2]")).toBeCloseTo(before);
  await page.check("#awake");
  await expect.poll(() => widthOf("jbd2_log_wait_commit [jbd2]")).toBeLessThan(before * 0.9);

  const firstRow = page.locator("#report tbody td").first();
  expect(await firstRow.textContent()).toBe("native_queued_spin_lock_slowpath");
  await page.getByRole("button", { name: "total" }).click();
  expect(await firstRow.textContent()).toBe("__x64_sys_fsync");

  const child = page.locator("#slowest .call", { hasText: /^do_fsync/ });
  expect(await child.isVisible()).toBe(false);
  await page.locator("#slowest summary").first().click();
  expect(await child.isVisible()).toBe(true);
  await page.locator("#slowest summary").first().click();
  expect(await child.isVisible()).toBe(false);

  await page.fill("#search", "log_wait_commit");
  expect(await page.locator("#found").textContent()).toMatch(
    /^3\d\.\d% of the flame graph, 1 function, 1 call in the slowest$/,
  );
  await expect
    .poll(() => frame("jbd2_log_wait_commit [jbd2]").locator("rect").getAttribute("fill"))
    .toMatch(/c792ff|199, 146, 255/);
  expect(await page.locator("#slowest .found").isVisible()).toBe(true);

  expect(requests).toEqual([page.url()]);
  expect(errors).toEqual([]);
});

test("traced names stay text in the page", async () => {
  const name = "</script><img/src=x/onerror=alert`1`>";
  const { page, requests, errors } = await pageOf(
    "",
    `<b>x</b>-7 [000] 1.000000: a: (${name}+0x0/0x9)\n<b>x</b>-7 [000] 1.000009: b: (0x1 <- ${name})\n`,
  );
  expect(await page.locator("#slowest").textContent()).toBe(`${name}() 9us <b>x</b>-7`);
  expect(await page.locator("img").count()).toBe(0);
  expect([requests, errors]).toEqual([[page.url()], []]);
});

test.each(["fsync-6.12.txt.gz", "two-sleepers.txt", "thresh.dat"])(
  "speedscope's own importer loads %s",
  async (name) => {
    const path = `${scratch()}/profile.js`;
    const profile = cli(`export --format speedscope samples/${name}`).stdout;
    writeFileSync(
      path,
      `speedscope.loadFileFromBase64("x.speedscope.json", "${Buffer.from(profile).toString("base64")}")`,
    );
    const { page, errors } = await open(
      `file://${resolve("node_modules/speedscope/dist/release/index.html")}#localProfilePath=${path}`,
    );
    await expect.poll(() => page.title(), { timeout: 60_000 }).toBe(`${name} - speedscope`);
    expect(errors.filter((error) => /Failed to load format/.test(error))).toEqual([]);
  },
);
