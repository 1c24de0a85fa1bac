import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { why as ask } from "../../src/index.ts";
import { casePath } from "../support/cases.ts";
import { FULL_LAYOUT, kernelText, printKernel, timed } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { cli, json, shell, stream } from "../support/run.ts";

const puzzle = (name) => `test/puzzles/${name}.txt.gz`;
const why = (words, input = "") => json(`why --json ${words}`, input);

describe("recordings with a planted cause", () => {
  test("a task that was woken on time, but kept from its CPU", () => {
    const [wait] = why(`__x64_sys_clock_nanosleep ${puzzle("starved")}`).waits;
    expect(wait.sleptNs).toBeLessThan(12e6);
    expect(wait.runnableNs).toBeGreaterThan(100e6);
    expect(wait.ranInstead[0].comm).toBe("cpu-hog");
    // This text has no flags, so the timer that woke it cannot be told from the task that it interrupted.
    expect(wait.wokenBy).toMatchObject([{ interrupt: null }]);
    expect(cli(`why __x64_sys_clock_nanosleep ${puzzle("starved")}`).stdout).toMatch(
      /^For 116ms \(92%\) it waited for a CPU that cpu-hog-157 had/m,
    );
  });

  test("a read that misses the page cache", () => {
    const { causes } = why(`__x64_sys_pread64 ${puzzle("evicted")}`);
    expect(causes[0]).toMatchObject({
      kind: "unusual",
      seenIn: 1,
      typicalNs: 0,
      path: expect.arrayContaining(["page_cache_sync_ra"]),
    });
    expect(causes[1].kind).toBe("interrupts");
  });

  test("a file lock whose holder sleeps", () => {
    const { waits, call } = why(`__x64_sys_flock ${puzzle("flocked")}`);
    expect(call.comm).toBe("mailer");
    expect(waits[0].wokenBy).toMatchObject([{ comm: "archiver", interrupt: false }, { interrupt: true }]);
  });

  test("a send to a closed socket, known by its exit event", () => {
    const { parting, call } = why(`__sys_sendto --errors=EPIPE ${puzzle("hungup")}`);
    expect([call.retval, parting.path.at(-1), parting.instead[0]]).toEqual([
      "-32",
      "unix_stream_sendmsg",
      "sock_alloc_send_pskb",
    ]);
    expect(cli(`--errors ${puzzle("hungup")}`).stdout).toMatch(/^[^\n]*\n__sys_sendto\(\) [\d.]+us = -32 EPIPE\n$/);
  });

  test("a folder that is not empty, after a cache that hit by chance", () => {
    const { path, after } = why(`do_rmdir --errors ${puzzle("occupied")}`).parting;
    expect([path.at(-1), after]).toEqual(["ext4_rmdir", "ext4_empty_dir"]);
  });

  test("the command that it gives draws that call", () => {
    const line = /To see it: (.*)/.exec(cli(`why __x64_sys_flock ${puzzle("flocked")}`).stdout)[1];
    expect(shell(line).stdout).toMatch(/^.*mailer.*\n__x64_sys_flock\(\) <\n.*schedule\(\) 8\d{4}\./s);
  });
});

test("a delay that is planted at any path is named as the cause", () =>
  fc.assert(
    fc.asyncProperty(machines, fc.nat(), fc.nat(4), async ({ records }, place, slowRound) => {
      const task = records[0].task;
      const own = records.filter((record) => record.task === task);
      const victim = own[place % own.length].call;
      // The task's calls, five times over, each time inside one more call. Other tasks run in between as they did.
      const lines = [];
      for (let round = 0; round < 5; round++) {
        const startNs = records[0].timeNs + round * 1e9;
        const copies = new Map();
        let delayNs = round * 1e9;
        const top = { label: "top", name: "top", depth: 0, children: [victim], retval: "0x0" };
        lines.push({ isExit: false, call: top, task, cpu: records[0].cpu, timeNs: startNs - 1000 });
        for (const record of records) {
          const { call, isExit } = record;
          if (isExit && call === victim && round === slowRound) delayNs += 5e7;
          const timeNs = record.timeNs + delayNs;
          if (!isExit) copies.set(call, { ...call, startNs: timeNs, depth: call.depth + Number(record.task === task) });
          copies.get(call).durationNs = timeNs - copies.get(call).startNs;
          lines.push({ ...record, call: copies.get(call), timeNs });
        }
        top.durationNs = lines.at(-1).timeNs + 2000 - startNs;
        lines.push({ isExit: true, call: top, task, cpu: own.at(-1).cpu, timeNs: startNs - 1000 + top.durationNs });
      }
      const { causes } = await ask(stream(printKernel(lines, FULL_LAYOUT)), { function: ["top"] });
      const pathOf = (call) => (call === null ? ["top"] : [...pathOf(call.parent), call.name]);
      expect([causes[0].path, causes[0].extraNs]).toEqual([pathOf(victim), 5e7]);
    }),
  ));

const repeated = (count, text) => `${kernelText(Array(count).fill(text).join("\n"))}\n`;

test("an interrupt's time is never that of the function that it hit", () => {
  const input = repeated(4, "f {\n  g 10\n} 11") + repeated(1, "f {\n  g {\n    do_IRQ 500\n  } 510\n} 511");
  expect(why("f", input).causes).toMatchObject([{ kind: "interrupts", path: ["f", "do_IRQ"], extraNs: 500_000 }]);
});

test("time that is spread over many children is one cause", () => {
  const loop = (turns) =>
    `f {\n  copy {\n${"    a 10\n    b 10\n    c 10\n    d 10\n".repeat(turns)}  } ${40 * turns}\n} ${40 * turns + 1}`;
  expect(why("f", repeated(4, loop(1)) + repeated(1, loop(9))).causes).toMatchObject([
    { kind: "spread", path: ["f", "copy"], extraNs: 320_000 },
  ]);
});

test("one call alone gets its heaviest paths, and advice for its sleep", () => {
  const input = repeated(1, "f {\n  g {\n    schedule 900\n  } 901\n} 905");
  const { causes, waits, advice } = why("f", input);
  expect(causes[0]).toMatchObject({ path: ["f", "g", "schedule"], ns: 900_000, typicalNs: null, extraNs: null });
  expect(waits).toMatchObject([{ offCpuNs: 900_000, sleptNs: null, runnableNs: null, wokenBy: [] }]);
  expect(advice[0]).toContain("record the events sched_switch");
});

test("--at chooses the call, and a long name matches what the text has left of it", () => {
  const { call, count } = why(`__x64_sys_clock_nanosleep --comm metronome --at 50ms ${puzzle("starved")}`);
  expect([call.comm, count, call.durationNs < 20e6]).toEqual(["metronome", 10, true]);
});

test.each([
  ["why samples/mkdir.txt", 1, "name a function"],
  ["why -t 1ms samples/mkdir.txt", 2, "--min-time needs a function"],
  ["why f samples/mkdir.txt -- true", 2, "either a file or something to record"],
  ["why do_mkdirt samples/mkdir.txt", 1, "did you mean do_mkdirat"],
  ["why vfs_write samples/function.txt", 1, /has a duration|matches no function/],
  [`why __x64_sys_flock --errors ${puzzle("flocked")}`, 1, "record with funcgraph-retval"],
  [`why do_rmdir --errors=EIO ${puzzle("occupied")}`, 1, "there is ENOTEMPTY"],
  [`why do_rmdir --at 1.5 ${puzzle("occupied")}`, 1, "was running at 1.500000"],
])("%s says what is missing", (words, status, message) => {
  expect(cli(words)).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(message) });
});

test("a path that fewer than half of the other calls have is not typical", () => {
  const call = (us) => `f {\n${us ? `  g ${us}\n` : ""}  h 1\n} ${us + 2}\n`;
  const typicalOf = (...times) => why("f", kernelText([900, ...times].map(call).join(""))).causes[0].typicalNs;
  expect([typicalOf(0, 0, 0, 10, 20), typicalOf(0, 0, 10, 20, 30), typicalOf(5, 10, 20, 30)]).toEqual([
    0, 10_000, 10_000,
  ]);
});

test("an interrupt or a preemption in the failing call is not where it parts", () => {
  const call = (middle, result) => `${kernelText(`f {\n  a 1\n${middle}} 9`)} /* = ${result} */\n`;
  const noise = "  __sysvec_apic_timer_interrupt 1\n  __cond_resched 1\n";
  const { parting } = why("f --errors", call("  b 1\n", "0x0").repeat(3) + call(`${noise}  undo 1\n`, -5));
  expect(parting).toEqual({ path: ["f"], after: "a", only: ["undo"], instead: ["b"] });
});

const fAt = (us, lasts, result = "") =>
  timed("app-1", 0, us, "|  f() {") + timed("app-1", 0, us + lasts, `${lasts}|  }${result && ` (ret=${result})`}`);

test.each([
  ["100.000100", 10],
  ["100.000110", 20],
  ["100.000125", 20],
  ["100.000200", 5],
])("--at %s takes the call that began then, or else the one that was running", (at, us) => {
  expect(why(`f --at ${at}`, fAt(0, 90) + fAt(100, 10) + fAt(110, 20) + fAt(200, 5)).call.durationNs).toBe(us * 1000);
});

test("--errors takes the earliest call with that error, and counts the others", () => {
  const input = fAt(0, 5, "-2") + fAt(10, 6, "-5") + fAt(20, 7, "-5") + fAt(30, 8, "0x0");
  expect(["--errors", "--errors=EIO"].map((flag) => why(`f ${flag}`, input).call.durationNs)).toEqual([5000, 6000]);
  expect(cli("why f --errors=EIO", { input }).stdout).toMatch(/\b2 .*\b1 /s);
});

test("without results, the call that is unlike most is the one that failed", () => {
  const call = (last) => `f {\n  check 1\n  ${last} 1\n} 9`;
  const input = repeated(3, call("commit")) + repeated(1, "f {\n  check 1\n  _printk 1\n  kfree 1\n} 7");
  const { stdout } = cli("why f --errors", { input });
  expect(why("f --errors", input)).toMatchObject({
    call: { durationNs: 7000 },
    parting: { after: "check", instead: ["commit"] },
  });
  expect(stdout).toContain("_printk() in f");
  expect(cli("why f --errors", { input: repeated(2, call("commit")) + repeated(2, call("undo")) }).status).toBe(1);
});

test.each([
  ["rejoins the others", "  b 1\n  c 1\n  d 1\n  e 1\n", "e"],
  ["soon leaves them for good", "  b 1\n", "a"],
])("a failing call that skips a step, and %s", (_, shared, after) => {
  const call = (early, late, result) => `${kernelText(`f {\n  a 1\n${early}${shared}${late}} 99`)} /* = ${result} */\n`;
  const finish = `  finish {\n${"    x 1\n".repeat(9)}  } 10\n`;
  expect(why("f --errors", call("  fill 1\n", finish, "0x0").repeat(3) + call("", "", -5)).parting.after).toBe(after);
});

test("where a call turned back is known from return values, and is only inferred without those of its callees", () => {
  const failed = (inner) =>
    `${kernelText("f {\n  check 1")}${inner("0x0")}\n${kernelText("  lookup 1")}${inner("-2")}\n${kernelText("} 5")} /* f = -2 */\n`;
  const turnedBack = (inner) => why("--errors f", failed(inner)).failure.turnedBack;
  expect(turnedBack((value) => ` /* = ${value} */`)).toMatchObject({ path: ["f", "lookup"], inferred: false });
  expect(turnedBack(() => "")).toMatchObject({ path: ["f", "lookup"], inferred: true });
});

test("times are true in why, under a filter", async () => {
  const { call } = await ask("samples/mkdir.txt", { function: ["do_mkdirat"], notrace: ["filename_create"] });
  expect(call.selfNs).toBe(39_069);
});

test.each([
  ["bracket-name.txt", "", "500000us"],
  ["atrace-names.txt", "--at 4.001", "draw(a, b)"],
])("the command that why prints for %s draws its call", (file, flags, wanted) => {
  const { stdout } = shell(`eval "$(fgraph why '*' ${flags} ${casePath(file)} | sed -n 's/^To see it: //p')"`);
  expect(stdout).toContain(wanted);
});
