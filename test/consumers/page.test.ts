import { expect, test } from "vitest";
import { pageOf } from "../support/browser.ts";
import { kernelText } from "../support/printers.ts";
import { sample } from "../support/run.ts";

const FSYNC = "samples/fsync-6.12.txt.gz";
const FLOCKED = "test/puzzles/flocked.txt.gz";
const frame = (page, name) => page.locator(`#flame g.frame[name="${name}"]`).first();
const widthOf = async (page, name) => frame(page, name).locator("rect").getAttribute("width");
const textOf = (page, selector) => page.locator(selector).first().textContent();

test("every frame lies inside the picture after a zoom, without a request or an error", async () => {
  const { page, requests, errors } = await pageOf(FSYNC);
  for (const name of ["all", "jbd2_log_wait_commit [jbd2]", "schedule"]) {
    await frame(page, name).click();
    const outside = await page.evaluate(() => {
      const picture = document.querySelector("#flame").getBoundingClientRect();
      const boxes = [...document.querySelectorAll("#flame rect")].map((rect) => rect.getBoundingClientRect());
      return boxes.filter(({ bottom, right }) => bottom > picture.bottom + 1 || right > picture.right + 1).length;
    });
    expect([outside, await widthOf(page, name)]).toEqual([0, await widthOf(page, "all")]);
  }
  expect([requests.length, errors]).toEqual([1, []]);
});

test("a row or a frame opens its function, with its neighbours, a plot and single calls", async () => {
  const { page } = await pageOf(FLOCKED);
  await page.locator("#report tr", { hasText: "locks_lock_inode_wait" }).locator("td").nth(2).click();
  const panel = await textOf(page, "#function");
  expect(panel).toMatch(
    /slowest locks_lock_inode_wait\(\) 82\.\dms mailer-161 at 15\.287\d+.*archiver-162.*typical locks_lock_inode_wait/s,
  );
  expect(panel).toMatch(/Called from__x64_sys_flock18 calls.*Callsschedule1 call/);
  expect(await page.locator("#plot circle").count()).toBeGreaterThan(2);
  await frame(page, "do_nanosleep").click();
  expect(await textOf(page, "#function h2 span")).toBe("do_nanosleep");
});

test("a search leads to each match, however narrow", async () => {
  const { page } = await pageOf(FSYNC);
  await page.fill("#search", "ktime_get");
  const count = Number(/(\d+) frames/.exec(await textOf(page, "#found"))[1]);
  expect(count).toBeGreaterThan(2);
  for (const [key, place] of [
    ["Enter", 1],
    ["Enter", 2],
    ["Shift+Enter", 1],
    ["Shift+Enter", count],
  ]) {
    await page.press("#search", key);
    expect(await textOf(page, "#found")).toContain(`100.0% of what is shown, frame ${place} of ${count}`);
  }
});

test("the share of a search is of what is shown", async () => {
  const { page } = await pageOf(
    "",
    kernelText("top {\n  ext4_a 10\n  wait {\n    ext4_b 10\n    schedule 60\n  } 70\n} 100\n"),
  );
  await page.fill("#search", "ext4");
  expect(await textOf(page, "#found")).toMatch(/^20\.0%/);
  await page.check("#awake");
  expect(await textOf(page, "#found")).toMatch(/^50\.0%/);
  await frame(page, "wait").click();
  expect(await textOf(page, "#found")).toMatch(/^100\.0%/);
});

test("errors, tasks and globs match, errors stand out, and open trees stay open", async () => {
  const { page } = await pageOf("samples/mkdir.txt");
  expect(await frame(page, "filename_create").locator("rect").getAttribute("fill")).toBe("#ff6b6b");
  await page.locator("#slowest summary").first().click();
  for (const [term, found] of [
    ["EEXIST", /^\d+ frames, \d+ functions, \d+ calls/],
    ["mkdir-7", /1 call in the slowest/],
    ["d_*up", /, 1 function/],
    ["nothing", /^0 frames, 0 functions$/],
  ]) {
    await page.fill("#search", term);
    expect(await textOf(page, "#found")).toMatch(found);
    expect(await page.locator("#slowest details").first().getAttribute("open")).toBe("");
  }
  const other = (await pageOf(FLOCKED)).page;
  await other.fill("#search", "archive");
  expect(await textOf(other, "#found")).toMatch(/ 1 task/);
});

test("frames are sized by net time, and by measured time on request", async () => {
  const { page } = await pageOf(FSYNC);
  const label = () => frame(page, "do_fsync").locator("title").textContent();
  expect(await label()).toMatch(/^do_fsync: ~5\d\.\dms/);
  await page.uncheck("#net");
  expect(await label()).toMatch(/^do_fsync: 63\.8ms/);
});

test("the report is one tab stop", async () => {
  const { page } = await pageOf(FSYNC);
  const stops = await page
    .locator("#report tbody *")
    .evaluateAll((all) => all.filter(({ tabIndex }) => tabIndex >= 0).length);
  expect(stops).toBe(1);
});

test("a function trace has counts of calls", async () => {
  const { page } = await pageOf("samples/function.txt");
  const labels = await page.locator("#flame title").allTextContents();
  expect(labels.length).toBeGreaterThan(20);
  expect(labels.filter((label) => !/: [1-9]\d* calls? in all/.test(label) || / 0 /.test(label))).toEqual([]);
});

test("a call that never returned took at least so long", async () => {
  const { page } = await pageOf("", `${sample("mkdir.txt").split("\n").slice(0, 60).join("\n")}\n`);
  expect(await frame(page, "do_mkdirat").locator("title").textContent()).toMatch(/^do_mkdirat: at least ~\d/);
});

test("the page has its command line, and the true reason for being empty", async () => {
  const { page } = await pageOf("-F no_such samples/mkdir.txt");
  expect(await textOf(page, "#command")).toContain("fgraph html -o trace.html -F no_such mkdir.txt");
  expect(await textOf(page, "#notices")).toBe("-F no_such matches no function in the trace");
});

test("the keyboard alone reaches frames and functions, and the address keeps the view", async () => {
  const { page } = await pageOf(FSYNC);
  const focused = () => page.evaluate(() => document.activeElement.getAttribute("name") ?? document.activeElement.id);
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Tab", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  expect(await focused()).toBe("do_fsync");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  expect(await page.evaluate(() => document.activeElement.closest("#function") !== null)).toBe(true);
  await page.reload();
  expect([await textOf(page, "#function h2 span"), await textOf(page, "#details")]).toEqual([
    "do_fsync",
    expect.stringMatching(/^do_fsync: /),
  ]);
  await page.keyboard.press("Escape");
  expect(await page.locator("#function").isVisible()).toBe(false);
});

test("at 390 pixels the title has one line, and names stay beside their numbers", async () => {
  const { page } = await pageOf(FSYNC, "", { viewport: { width: 390, height: 800 }, colorScheme: "dark" });
  await page.fill("#search", "ext4");
  expect((await page.locator("h1").boundingBox()).height).toBeLessThan(30);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(390);
  await page.locator(".scroll").evaluate((scroller) => scroller.scrollTo(9999, 0));
  expect((await page.locator("#report td").first().boundingBox()).x).toBeGreaterThanOrEqual(0);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(13, 17, 23)");
});

test("the report fits 1280 pixels, explains its columns, and sorts unknowns last from the top", async () => {
  const { page } = await pageOf("samples/lost-events.txt");
  expect(await page.locator(".scroll").evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
  expect(await page.locator("#report th", { hasText: "self-cpu" }).getAttribute("title")).toContain("off the CPU");
  for (const _ of ["down", "up"]) {
    await page.locator(".scroll").evaluate((scroller) => scroller.scrollTo(0, 300));
    await page.getByRole("button", { name: "total" }).click();
    const totals = await page.locator("#report td:nth-child(3)").allTextContents();
    expect([
      totals[0] === "?",
      totals.at(-1),
      await page.locator(".scroll").evaluate(({ scrollTop }) => scrollTop),
    ]).toEqual([false, "?", 0]);
  }
});

test("traced names stay text in the page", async () => {
  const name = "</script><img/src=x/onerror=alert`1`>";
  const { page, requests, errors } = await pageOf(
    "",
    `<b>x</b>-7 [000] 1.000000: a: (${name}+0x0/0x9)\n<b>x</b>-7 [000] 1.000009: b: (0x1 <- ${name})\n`,
  );
  expect(await page.locator("#slowest").textContent()).toBe(`${name}() 9us <b>x</b>-7 at 1.000000`);
  expect(await page.locator("img").count()).toBe(0);
  expect([requests, errors]).toEqual([[page.url()], []]);
});
