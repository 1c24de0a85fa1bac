import { expect, test } from "vitest";
import { why } from "../../src/index.ts";
import { event, switched, timed, woke } from "../support/printers.ts";
import { cli, stream } from "../support/run.ts";

const stack = (task, cpu, at, ...frames) =>
  event(task, cpu, at, `<stack trace>\n${frames.map((frame) => ` => ${frame}`).join("\n")}`);
const inIrq = (line) => line.replace(/ (?:\.{5}|d\.\.2\.) /, " d.h2. ");
const IDLE = "<idle>-0";

/** app-1 sleeps in `sleeper` from 100us to 50ms. `before` and `during` are the other records of that time. */
const waitIn = (sleeper, before, during) =>
  [
    timed("app-1", 0, 0, "|  f() {"),
    ...before,
    timed("app-1", 0, 90, `|    ${sleeper}() {`),
    timed("app-1", 0, 95, "|      schedule() {"),
    switched(0, 100, "app-1", "D", "swapper/0-0"),
    ...during,
    switched(0, 50_010, "swapper/0-0", "R", "app-1"),
    timed("app-1", 0, 50_020, "49925|      }"),
    timed("app-1", 0, 50_021, "49931|    }"),
    timed("app-1", 0, 50_022, "50022|  }"),
  ].join("");
const wakeup = (waker, ...frames) => {
  const lines = [woke(waker, 1, 50_000, "app-1"), stack(waker, 1, 50_001, "try_to_wake_up", ...frames)];
  return waker === IDLE ? lines.map(inIrq) : lines;
};
const chainOf = async (text) => (await why(stream(text), { function: ["f"] })).waits[0].because;

const request = (name, task, at, sector) =>
  event(
    task,
    1,
    at,
    `block_${name}: 8,0 R ${name === "rq_issue" ? "4096 () " : name === "rq_complete" ? "() " : ""}${sector} + 8 [${name === "rq_complete" ? 0 : task.split("-")[0]}]`,
  );

const WORK = waitIn(
  "__flush_work",
  [
    event(
      "app-1",
      0,
      10,
      "workqueue_queue_work: work struct=0xffff8881000a0000 function=drain_it workqueue=events req_cpu=1 cpu=1",
    ),
    woke("app-1", 0, 12, "kworker-7", 1),
  ],
  [
    switched(1, 49_000, "hog-9", "S", "kworker-7"),
    event("kworker-7", 1, 49_010, "workqueue_execute_start: work struct 0xffff8881000a0000: function drain_it"),
    ...wakeup("kworker-7", "complete", "drain_it", "process_one_work", "worker_thread"),
    event("kworker-7", 1, 50_005, "workqueue_execute_end: work struct 0xffff8881000a0000: function drain_it"),
  ],
);

test("a work item, and the task that kept its worker from the CPU", async () => {
  const chain = await chainOf(switched(1, -50, "kworker-7", "I", "hog-9") + WORK);
  expect(chain[0]).toMatchObject({ kind: "work", what: "drain_it", pid: 7, queuedNs: 48_910_000 });
  expect(chain.at(-1)).toMatchObject({ kind: "running", comm: "hog" });
});

test("a lock's holder, and not another task that waited elsewhere", async () => {
  const text = waitIn(
    "__mutex_lock",
    [event("app-1", 0, 80, "contention_begin: 0xffff888100001000 (flags=MUTEX)")],
    [
      event("bystander-5", 2, 300, "contention_begin: 0xffff888100002000 (flags=MUTEX)"),
      ...wakeup("holder-2", "__mutex_unlock_slowpath", "big_write", "ksys_write"),
    ],
  );
  const chain = await chainOf(text);
  expect(chain[0]).toMatchObject({ kind: "lock", comm: "holder" });
  expect(JSON.stringify(chain)).not.toContain("bystander");
});

test("a disk, and who was ahead on it", async () => {
  const text = waitIn(
    "io_schedule",
    [
      request("bio_queue", "backup-3", 1, 900),
      request("rq_issue", "backup-3", 2, 900),
      request("bio_queue", "app-1", 20, 64),
    ],
    [
      inIrq(request("rq_complete", IDLE, 45_000, 900)),
      request("rq_issue", "kworker-7", 45_010, 64),
      inIrq(request("rq_complete", IDLE, 49_990, 64)),
      ...wakeup(IDLE, "blk_update_request", "handle_irq_event"),
    ],
  );
  expect((await chainOf(text))[0]).toMatchObject({ kind: "disk", what: "8,0", behind: [{ comm: "backup" }] });
});

test("the call's own timeout", async () => {
  const text = waitIn("poll_it", [], wakeup(IDLE, "hrtimer_wakeup", "__hrtimer_run_queues", "hrtimer_interrupt"));
  expect(await chainOf(text)).toMatchObject([{ kind: "timeout" }]);
});

test("an interrupt of no known kind blames no task", async () => {
  const text = waitIn("wait_for_it", [], [inIrq(woke("bystander-5", 1, 50_000, "app-1"))]);
  expect((await chainOf(text)).map(({ pid }) => pid)).not.toContain(5);
});

test.each([
  ["__x64_sys_close test/cases/close-waits-for-rcu.txt.gz", /grace period/],
  ["__x64_sys_mkdir test/cases/hung-mkdir.txt.gz", /at least 1\.94s.*percpu_rwsem_wait/s],
  ["__x64_sys_setsockopt --errors test/cases/setsockopt-alone.txt", /do_tcp_setsockopt/],
])("why %s", (words, wanted) => {
  expect(cli(`why ${words}`).stdout).toMatch(wanted);
});

test("the graph leaves out stacks and the events outside its calls, says how many, and shows them with --events", () => {
  const [plain, all] = ["", "--events"].map((flag) => cli(flag, { input: WORK }));
  expect(
    [plain, all].map(({ stdout }) => [/queue_work/, /execute_start/, /worker_thread/].map((it) => it.test(stdout))),
  ).toEqual([
    [true, false, false],
    [true, true, true],
  ]);
  expect(plain.stderr).toMatch(/6 .*--events/);
});

test("a recording of `fgraph record` leads to the task that held a work item up", () => {
  expect(cli("why vmstat_refresh test/puzzles/refreshed.txt.gz").stdout).toMatch(
    /^It waited .*refresh_vm_stats.*mixer-966/m,
  );
});

test("stacks shows a task that was already stuck, and no timer beside it", () => {
  const input =
    event("sh-3", 0, 0, "tracing_mark_write: task_stack: pid=8 frames=do_nanosleep,ksys_sleep comm=stuck") +
    event(IDLE, 1, 900, "hrtimer_expire_entry: hrtimer=ffff888100001000 function=tick_nohz_handler now=1");
  expect(cli("stacks", { input }).stdout).toMatch(/^stuck-8\n {2}ksys_sleep.*\n {4}do_nanosleep.*\n$/);
});
