import puppeteer from "puppeteer-core";
import { expect, onTestFinished, test } from "vitest";
import { onPath, pageOf, urlOf } from "../support/browser.ts";
import { comparable } from "../support/packed-page.ts";
import { kernelText, switched, timed } from "../support/printers.ts";
import { cli, json, sample } from "../support/run.ts";
import { smallKernel } from "../support/small-kernel.ts";

const FSYNC = "samples/fsync-6.12.txt.gz";
const MKDIR = "samples/mkdir.txt";
const REFRESHED = "test/puzzles/refreshed.txt.gz";
const VIEWS = ["Graph", "Timeline", "Flame graph", "Report"];
const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };

const textOf = (page, selector) => page.locator(selector).first().textContent();
const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();
const frame = (page, name) => page.locator("#flame .frame").getByText(name, { exact: true }).first();
const choice = (page, name) => page.evaluate((key) => new URLSearchParams(location.hash.slice(1)).get(key), name);
const graphLines = (page) =>
  page.locator("#graph .line").evaluateAll((lines) =>
    lines.map((line) => {
      const pieces = [...line.children].filter((piece) => !piece.matches(".stamp, .inside, .separator > .comment"));
      return (
        "  ".repeat(Number(line.style.getPropertyValue("--level"))) +
        pieces.map(({ textContent }) => textContent).join("")
      );
    }),
  );
const selected = async (page) => (await textOf(page, "#graph .selected .name")).slice(0, -1);

/** How many of the timeline's pixels have one of the style sheet's colours. */
const pixelsOf = (page, name) =>
  page.evaluate((colour) => {
    const canvas = document.querySelector("canvas");
    const wanted = Number.parseInt(getComputedStyle(document.body).getPropertyValue(`--${colour}`).slice(1), 16);
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const isNear = (at) =>
      [16, 8, 0].every(
        (shift, index) =>
          Math.abs(data[at + index] - (Math.floor(wanted / 2 ** (wanted > 0xffffff ? shift + 8 : shift)) % 256)) < 6,
      );
    let count = 0;
    for (let at = 0; at < data.length; at += 4) if (data[at + 3] > 0 && isNear(at)) count++;
    return count;
  }, name);

test("the page opens on the graph and the answer, and no view makes a request or an error", async () => {
  const { page, requests, errors } = await pageOf(MKDIR, { viewport: { width: 1280, height: 3000 } });
  expect(comparable(await graphLines(page))).toEqual(comparable(cli(MKDIR).stdout.split("\n")));
  await expect.poll(() => textOf(page, "#answer")).toContain(json(`why __x64_sys_mkdir --json ${MKDIR}`).summary);
  expect(await textOf(page, ".figures")).toMatch(/^taskmkdir-75cpu3.*total487us.*result-17 EEXIST$/);
  for (const view of VIEWS) await press(page, view);
  expect([requests.length, errors]).toEqual([1, []]);
});

test("the report has the command's figures, and sorts unknown ones last", async () => {
  const { page } = await pageOf("samples/lost-events.txt", { hash: "#view=report" });
  const [, first] = cli("report samples/lost-events.txt").stdout.split("\n");
  const [name, ...cells] = await page.locator("#report tbody tr").first().locator("td").allTextContents();
  expect([...cells, name].join(" ").replaceAll("\u2265", ">=")).toBe(first.trim().replace(/ +/g, " "));
  for (const _ of ["down", "up"]) {
    await press(page, /^total/);
    const totals = await page.locator("#report td:nth-child(3)").allTextContents();
    expect([totals[0] === "?", totals.at(-1)]).toEqual([false, "?"]);
  }
  expect(await page.locator('#report button[tabindex="0"]').count()).toBe(1);
});

test("the scroll bar reaches the last of more lines than a browser can lay out", { timeout: 60_000 }, async () => {
  const { page } = await pageOf("", { input: kernelText(`first 9\n${"f 1\n".repeat(500_000)}last 2\n`) });
  await page.locator("#graph").evaluate((list) => list.scrollTo(0, 1e9));
  await expect.poll(async () => (await graphLines(page)).at(-1)).toBe("last() 2us");
  const bottomOf = (found) => found.last().evaluate((one) => one.getBoundingClientRect().bottom);
  const hiddenPixels = (await bottomOf(page.locator("#graph .line"))) - (await bottomOf(page.locator("#graph")));
  expect(Math.abs(hiddenPixels)).toBeLessThan(2);
  const topRow = () =>
    page
      .locator("#graph [data-row]")
      .first()
      .evaluate(({ dataset }) => Number(dataset.row));
  const before = await topRow();
  await page.locator("#graph").hover();
  await page.mouse.wheel(0, -200);
  await expect.poll(topRow).toBe(before - 10);
  expect(await page.locator("#graph .line").count()).toBeLessThan(50);
});

test("the keyboard moves and folds, and the graph stays in the Tab order", async () => {
  const { page } = await pageOf(MKDIR);
  while ((await page.evaluate(() => document.activeElement.id)) !== "graph") await page.keyboard.press("Tab");
  for (const key of ["ArrowDown", "ArrowLeft", "ArrowDown"]) await page.keyboard.press(key);
  expect([await selected(page), (await graphLines(page))[2]]).toEqual([
    "do_mkdirat",
    "  getname_flags() 26.53us = 0xffff888100911000",
  ]);
  for (const key of ["ArrowLeft", "ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
  expect((await graphLines(page)).slice(1)).toEqual(["__x64_sys_mkdir() 486.616us = -17 EEXIST"]);
  await page.keyboard.press("ArrowRight");
  expect([(await graphLines(page)).length, await page.evaluate(() => document.activeElement.id)]).toEqual([5, "graph"]);
  await page.locator("#graph .folded").first().click();
  expect((await graphLines(page)).length).toBeGreaterThan(5);
});

test("search steps through functions, values, tasks and errors, also into what is folded", async () => {
  const { page } = await pageOf(MKDIR, { hash: "#depth=1" });
  const count = json(`report --json ${MKDIR}`).rows.find(({ name }) => name === "inode_permission").count;
  await page.fill("#search", "inode_perm*");
  for (const [key, place] of [
    ["Enter", 1],
    ["Enter", 2],
    ["Shift+Enter", 1],
    ["Shift+Enter", count],
  ]) {
    await page.press("#search", key);
    expect([await selected(page), await textOf(page, "#found")]).toEqual([
      "inode_permission",
      `${place} of ${count} matches`,
    ]);
  }
  for (const [term, name] of [
    ["888100911000", "getname_flags"],
    ["mkdir-75", "__x64_sys_mkdir"],
    ["eexist", "do_mkdirat"],
  ]) {
    await page.fill("#search", term);
    await page.press("#search", "Enter");
    expect(await selected(page)).toBe(name);
  }
  await press(page, "Next error");
  expect(await selected(page)).toBe("filename_create");
});

test("each idle task has its own name, by which it is found and kept", async () => {
  const input = [0, 1]
    .map((cpu) => timed("<idle>-0", cpu, cpu, `1|  on_${cpu}();`).replace("_exit", "_entry"))
    .join("");
  const { page } = await pageOf("", { input, hash: "#search=<idle>-0+on+cpu+1" });
  expect(await textOf(page, "#found")).toBe("1 match");
  await page.selectOption("#only", { label: "<idle>-0 on cpu 1" });
  expect(await graphLines(page)).toEqual(["switch to task <idle>-0 on cpu 1", "on_1() 1us"]);
});

test("a link, a reload and Back show the same call, view and zoom", async () => {
  const { page } = await pageOf(FSYNC);
  await page.locator("#graph .line", { hasText: "ext4_writepages" }).click();
  await press(page, "On the timeline");
  await expect.poll(() => choice(page, "range")).toMatch(/^\d+_\d+$/);
  const picture = async () => {
    await expect.poll(() => textOf(page, "#answer")).toContain("ext4_writepages took");
    await page.evaluate(() => new Promise(requestAnimationFrame));
    return page.locator("canvas").evaluate((canvas) => canvas.toDataURL());
  };
  const before = await picture();
  await page.reload();
  expect(await picture()).toBe(before);
  await page.goBack();
  await expect.poll(() => selected(page)).toBe("ext4_writepages [ext4]");
  await page.goBack();
  await expect.poll(() => selected(page)).toBe("__x64_sys_fsync");
});

test("an address that makes no sense shows the graph", async () => {
  const { page, errors } = await pageOf(MKDIR, {
    hash: "#view=constructor&call=99999&range=x&frame=-1&only=7&depth=no&sort=z",
  });
  expect((await graphLines(page))[1]).toBe("__x64_sys_mkdir() <");
  for (const view of VIEWS) await press(page, view);
  expect(errors).toEqual([]);
});

test("the timeline zooms by wheel, keys and drag, draws the account's path, and selects", async () => {
  const { page } = await pageOf(REFRESHED);
  const span = async () => {
    await page.waitForTimeout(250);
    const [from, to] = (await choice(page, "range")).split("_").map(Number);
    return { from, length: to - from };
  };
  await press(page, "On the timeline");
  await expect.poll(() => pixelsOf(page, "path")).toBeGreaterThan(1000);
  expect([(await pixelsOf(page, "runnable")) > 5000, (await pixelsOf(page, "running")) > 5000]).toEqual([true, true]);
  const [whole, { x, y }] = [await span(), await page.locator("canvas").boundingBox()];
  await page.mouse.move(x + 500, y + 55);
  expect(await textOf(page, "p.details")).toMatch(/^mixer-966 on CPU 1 for \d+ms$/);
  await page.mouse.wheel(0, -200);
  expect((await span()).length / whole.length).toBeCloseTo(0.5);
  await page.press("#timeline", "+");
  const zoomed = await span();
  expect(zoomed.length / whole.length).toBeCloseTo(0.5 / 1.6);
  await page.mouse.down();
  await page.mouse.move(x + 400, y + 55, { steps: 4 });
  await page.mouse.up();
  expect([(await span()).from > zoomed.from, await choice(page, "task")]).toEqual([true, null]);
  await page.mouse.click(x + 400, y + 55);
  await expect.poll(() => textOf(page, "#answer")).toContain("mixer-966");
  expect(await choice(page, "task")).toBe("966");
});

test("two fingers zoom the timeline", async () => {
  const { page } = await pageOf(FSYNC, { ...PHONE, hash: "#view=timeline" });
  const [{ y }, session] = [await page.locator("canvas").boundingBox(), await page.context().newCDPSession(page)];
  for (const [type, apart] of [
    ["touchStart", 30],
    ["touchMove", 60],
    ["touchMove", 120],
  ]) {
    const touchPoints = [-1, 1].map((side, id) => ({ id, x: 240 + side * apart, y: y + 100 }));
    await session.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
  const lengthMs = async () =>
    Math.round((await choice(page, "range"))?.split("_").reduce((from, to) => to - from) / 1e6);
  await expect.poll(lengthMs).toBe(16);
});

test("interrupts are shaded as off between calls that began so, but not across a sleep", async () => {
  const off = (at, text) => timed("a-1", 0, at, text).replace(".....", "d..2.").replace("_exit", "_entry");
  const shaded = async (name) => {
    const input = [
      timed("a-1", 0, 0, `|  ${name}() {`),
      off(1, "1|    b();"),
      off(900, "1|    c();"),
      timed("a-1", 0, 902, "902|  }"),
    ];
    const { page } = await pageOf("", { input: input.join(""), hash: "#view=timeline" });
    await page.evaluate(() => new Promise(requestAnimationFrame));
    return pixelsOf(page, "irqs-off");
  };
  expect([(await shaded("work")) > 10_000, (await shaded("schedule")) < 500]).toEqual([true, true]);
});

test("a recording of events alone opens on its timeline, and a trace without timestamps says so", async () => {
  const { page } = await pageOf("test/puzzles/blocked.txt.gz");
  await expect.poll(() => textOf(page, "#answer")).toMatch(/^workloads-560 took 621ms/);
  await expect.poll(() => pixelsOf(page, "path")).toBeGreaterThan(500);
  const plain = await pageOf("", { input: kernelText("a 1\nb 2\n"), hash: "#view=timeline" });
  expect(await textOf(plain.page, ".legend")).toContain("laid end to end");
});

test("a frame zooms without being covered, and leads to its calls, the slowest first", async () => {
  const { page } = await pageOf("test/puzzles/flocked.txt.gz", { hash: "#view=flame" });
  await frame(page, "locks_lock_inode_wait").click();
  const [own, all, panel] = await Promise.all(
    [frame(page, "locks_lock_inode_wait"), frame(page, "all"), page.locator("#panel")].map((one) => one.boundingBox()),
  );
  expect(own.width).toBe(all.width);
  await expect.poll(async () => (await frame(page, "all").boundingBox()).width).toBeLessThanOrEqual(panel.x);
  expect(await textOf(page, "#panel")).toMatch(
    /18 calls, the slowest first82\.\dmsmailer-161.*Called from__x64_sys_flock18 calls.*Callsschedule1 call/,
  );
  await page.locator("#calls button").first().click();
  expect(await selected(page)).toBe("locks_lock_inode_wait");
  await expect.poll(() => textOf(page, "#answer")).toContain("archiver-162");
});

test("the flame graph goes by net time, by keys and by search", async () => {
  const { page } = await pageOf(FSYNC, { hash: "#view=flame" });
  for (const key of ["ArrowDown", "ArrowDown"]) await page.press("#flame", key);
  expect(await textOf(page, "#details")).toMatch(/^do_fsync: ~56\.\dms/);
  await page.check("#measured");
  await page.press("#flame", "ArrowUp");
  expect(await textOf(page, "#details")).toMatch(/^__x64_sys_fsync: 63\.8ms/);
  await page.fill("#search", "ktime_get");
  await page.press("#search", "Enter");
  expect(await textOf(page, "#found")).toMatch(/^100\.0% of what is shown, frame 1 of \d+$/);
});

test.each([
  ["returns alone", sample("thresh.txt"), /: at least .* called at least \d+ times?/],
  ["no durations", sample("function.txt"), /: [1-9]\d* calls in all/],
  ["no return", `${sample("mkdir.txt").split("\n").slice(0, 60).join("\n")}\n`, /^__x64_sys_mkdir: at least ~\d/],
])("a frame of a trace with %s says what is known", async (_, input, wanted) => {
  const { page } = await pageOf("", { input, hash: "#view=flame" });
  await page.press("#flame", "ArrowDown");
  expect(await textOf(page, "#details")).toMatch(wanted);
});

test("a call that never returned ranks by how long it had lasted", async () => {
  const input = [
    timed("a-1", 0, 0, "50|  f();").replace("_exit", "_entry"),
    timed("a-1", 0, 100, "|  f() {"),
    switched(0, 110, "a-1", "D", "b-2"),
    switched(0, 9100, "b-2", "S", "c-3"),
  ];
  const { page } = await pageOf("", { input: input.join(""), hash: "#function=f" });
  expect(await page.locator("#calls button").allTextContents()).toEqual(["\u22659ms", "50us"]);
});

test("a call is copied as --mail prints it", async () => {
  const { page } = await pageOf(MKDIR, { permissions: ["clipboard-read", "clipboard-write"] });
  await press(page, "Copy for mail");
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toBe(cli(`--mail --max-lines 40 ${MKDIR}`).stdout);
});

test("the source has the line of the call marked, and a link", async () => {
  const { vmlinux, returns } = smallKernel();
  const input = ` 0) 1.000 us |  verify(); /* <-vfs_read+0x${returns[1].toString(16)}/0x99 */\n`;
  const { page } = await pageOf(`--vmlinux ${vmlinux} --source --source-url https://example.org/{file}#L{line}`, {
    input,
  });
  expect(await page.locator(".source p").allTextContents()).toEqual([
    "Called in vfs_read, fs/read.c:9",
    "through the inlined checked, fs/read.c:4",
    "The start of verify, fs/read.c:2",
  ]);
  expect([
    await textOf(page, ".source .selected"),
    await page.locator(".source a").first().getAttribute("href"),
  ]).toEqual(["    9    return checked(n);", "https://example.org/fs/read.c#L9"]);
});

test("on a phone each view fits, in the dark scheme, with buttons for fingers and whole names", async () => {
  const { page } = await pageOf(FSYNC, { ...PHONE, colorScheme: "dark" });
  for (const view of VIEWS) {
    await press(page, view);
    const sizes = await page
      .locator("nav button, .toolbar > button, .toolbar > select")
      .evaluateAll((all) =>
        all
          .filter((one) => one.checkVisibility())
          .flatMap(({ offsetWidth, offsetHeight }) => [offsetWidth, offsetHeight]),
      );
    expect([Math.min(...sizes), await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([40, 390]);
    expect((await page.locator("main .scroller").boundingBox()).height).toBeGreaterThan(240);
  }
  expect((await page.locator("#report .link").first().boundingBox()).width).toBeGreaterThan(50);
  expect((await page.locator("#report td").first().boundingBox()).width).toBeGreaterThan(270);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(13, 17, 23)");
});

test("an empty page has its command line, and the true reason", async () => {
  const { page, errors } = await pageOf(`-F no_such ${MKDIR}`);
  expect(await textOf(page, "#command")).toContain("fgraph html -o trace.html -F no_such mkdir.txt");
  expect(await page.locator("#notices").innerText()).toBe("-F no_such matches no function in the trace");
  for (const view of VIEWS) await press(page, view);
  expect(errors).toEqual([]);
});

test("traced names stay text in every view", async () => {
  const name = "</script><img/src=x/onerror=alert`1`>";
  const input = `<b>\u202ex</b>-7 [000] 1.000000: a: (${name}+0x0/0x9)\n<b>\u202ex</b>-7 [000] 1.000009: b: (0x1 <- ${name})\n`;
  const { page, requests, errors } = await pageOf("", { input });
  expect(await graphLines(page)).toEqual([
    "switch to task <b>\\u202ex</b>-7 on cpu 0",
    expect.stringContaining(`${name}() 9us`),
  ]);
  await expect.poll(() => textOf(page, "#answer")).toContain(`${name} took 9us in <b>\\u202ex</b>-7`);
  await press(page, "All its calls");
  for (const view of VIEWS) {
    await press(page, view);
    expect([
      await page.locator("img, b:not(.legend b)").count(),
      (await textOf(page, "body")).includes("\u202e"),
    ]).toEqual([0, false]);
  }
  expect([requests.length, errors]).toEqual([1, []]);
});

test("Firefox opens each view", { timeout: 120_000 }, async () => {
  const executablePath = process.env.FIREFOX ?? onPath("firefox-esr");
  if (executablePath === undefined) throw new Error("install firefox-esr, or set FIREFOX to a browser's path");
  // Playwright drives only its own build of Firefox.
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath,
    defaultViewport: { width: 1280, height: 900 },
  });
  onTestFinished(() => browser.close());
  const [page, errors] = [await browser.newPage(), []];
  const shown = (selector) => page.$$eval(selector, (all) => all.map(({ textContent }) => textContent).join("\n"));
  const openView = (title) => page.click(`nav button:nth-child(${VIEWS.indexOf(title) + 1})`);
  const patient = { timeout: 20_000 };
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(urlOf(REFRESHED));
  await expect.poll(() => shown("#answer"), patient).toContain("mixer-966 ran in user mode");
  expect(await shown("#graph .selected .name")).toBe("vmstat_refresh(");
  await openView("Timeline");
  await expect.poll(() => pixelsOf(page, "path"), patient).toBeGreaterThan(1000);
  await openView("Flame graph");
  expect(await shown(".frame")).toContain("schedule_on_each_cpu");
  await openView("Report");
  expect([await shown("#report td:first-child"), errors]).toEqual([expect.stringContaining("__flush_work"), []]);
});
