import { expect, test } from "vitest";
import { why } from "../../src/index.ts";
import { event, switched, timed, woke } from "../support/printers.ts";
import { cli, graph, stream } from "../support/run.ts";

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
  expect(await chainOf(text)).toMatchObject([{ kind: "unknown", pid: null, what: "a stack at sched_waking" }]);
});

test.each([
  ["__x64_sys_close test/cases/close-waits-for-rcu.txt.gz", /grace period/],
  ["__x64_sys_mkdir test/cases/hung-mkdir.txt.gz", /at least 1\.94s.*percpu_rwsem_wait/s],
  ["__x64_sys_setsockopt --errors test/cases/setsockopt-alone.txt", /do_tcp_setsockopt/],
])("why %s", (words, wanted) => {
  expect(cli(`why ${words}`).stdout).toMatch(wanted);
});

test("the graph leaves out stacks and the events outside its calls, counts them, and shows them with --events", async () => {
  const [plain, all] = ["", "--events"].map((flag) => cli(flag, { input: WORK }));
  expect(
    [plain, all].map(({ stdout }) => [/queue_work/, /execute_start/, /worker_thread/].map((it) => it.test(stdout))),
  ).toEqual([
    [true, false, false],
    [true, true, true],
  ]);
  const notices = [];
  await graph(WORK, { onAccount: (account) => notices.push(...account.notices) });
  expect([plain.stderr, notices]).toEqual(["", [expect.stringMatching(/6 .*--events/)]]);
});

test("a recording of `fgraph record` leads to the task that held a work item up", () => {
  expect(cli("why vmstat_refresh test/puzzles/refreshed.txt.gz").stdout).toMatch(
    /^For 758ms .*refresh_vm_stats.*mixer-966/m,
  );
});

test("stacks shows a task that was already stuck, and no timer beside it", () => {
  const input =
    event("sh-3", 0, 0, "tracing_mark_write: task_stack: pid=8 frames=do_nanosleep,ksys_sleep comm=stuck") +
    event(IDLE, 1, 900, "hrtimer_expire_entry: hrtimer=ffff888100001000 function=tick_nohz_handler now=1");
  expect(cli("stacks", { input }).stdout).toMatch(/^stuck-8\n {2}ksys_sleep.*\n {4}do_nanosleep.*\n$/);
});

const contends = (task, cpu, at, address = "0xffff888100001000", flags = "MUTEX") =>
  event(task, cpu, at, `contention_begin: ${address} (flags=${flags})`);

test("of those that had a lock in turn, the one that kept it longest", async () => {
  const text = waitIn(
    "__mutex_lock",
    [
      switched(1, 1, "swapper/1-0", "R", "first-2"),
      switched(1, 30, "first-2", "R", "next-3"),
      contends("next-3", 1, 40),
      switched(1, 50, "next-3", "D", "first-2"),
      contends("app-1", 0, 80),
    ],
    [
      woke("first-2", 1, 45_000, "next-3", 1),
      switched(1, 45_010, "first-2", "S", "next-3"),
      event("next-3", 1, 45_020, "contention_end: 0xffff888100001000 (ret=0)"),
      ...wakeup("next-3", "__mutex_unlock_slowpath"),
    ],
  );
  expect((await chainOf(text))[0]).toMatchObject({
    kind: "lock",
    what: "0xffff888100001000",
    comm: "first",
    behind: [{ comm: "next", ns: 5e6 }],
    inferred: false,
  });
});

test.each([
  ["that it has got", [contends("app-1", 0, 60), event("app-1", 0, 70, "contention_end: 0xffff888100001000 (ret=0)")]],
  ["that spins", [contends("app-1", 0, 60, "0xffff888100001000", "SPIN")]],
])("a lock %s is not what a task slept for", async (_, before) => {
  const [link] = await chainOf(waitIn("wait_for_it", before, wakeup("helper-2", "complete")));
  expect(link).toMatchObject({ kind: "task", comm: "helper", what: null });
});

test("a disk request's time in the queue, and the share of each task ahead", async () => {
  const served = (task, sector, at) => [
    request("bio_queue", task, 101, sector),
    request("rq_issue", task, 102, sector),
    inIrq(request("rq_complete", IDLE, at, sector)),
  ];
  const [long, short, tiny] = [
    served("backup-3", 900, 30_100),
    served("scan-4", 800, 40_100),
    served("blip-5", 700, 41_100),
  ];
  const text = waitIn(
    "io_schedule",
    [request("bio_queue", "app-1", 20, 64)],
    [
      ...[0, 1, 2].flatMap((step) => [long[step], short[step], tiny[step]]),
      request("rq_issue", "kworker-7", 45_100, 64),
      inIrq(request("rq_complete", IDLE, 49_990, 64)),
      ...wakeup(IDLE, "blk_update_request", "handle_irq_event"),
    ],
  );
  expect((await chainOf(text))[0]).toMatchObject({
    queuedNs: 45e6,
    inferred: false,
    behind: [
      { comm: "backup", ns: 29_998_000 },
      { comm: "scan", ns: 10e6 },
    ],
  });
});

test.each([
  [49_990, "8,0"],
  [40_000, null],
])("without a stack, a disk is a guess, and a completion at %ius names the device %s", async (at, what) => {
  const during = [inIrq(request("rq_complete", IDLE, at, 64)), inIrq(woke(IDLE, 1, 50_000, "app-1"))];
  expect(await chainOf(waitIn("io_schedule", [], during))).toMatchObject([{ kind: "disk", what, inferred: true }]);
});

const timer = (task, cpu, at, name) =>
  inIrq(event(task, cpu, at, `hrtimer_expire_entry: hrtimer=ffff888100001000 function=${name} now=1`));

test.each([
  [49_995, "hrtimer_wakeup", { kind: "timeout", what: "hrtimer_wakeup", inferred: false }],
  [40_000, "hrtimer_wakeup", { kind: "timeout", what: null, inferred: true }],
  [49_995, "tick_nohz_handler", { kind: "unknown" }],
])("a timer at %ius with the function %s", async (at, name, wanted) => {
  const during = [timer(IDLE, 1, at, name), inIrq(woke(IDLE, 1, 50_000, "app-1"))];
  expect(await chainOf(waitIn("do_nanosleep", [], during))).toMatchObject([wanted]);
});

test.each([
  ["sender-2", "process_backlog", "__dev_queue_xmit", 2],
  ["bystander-5", "ixgbe_poll", "__dev_queue_xmit", null],
  ["bystander-5", "process_backlog", "fpregs_unlock", null],
  ["ksoftirqd/1-9", "process_backlog", "run_ksoftirqd", null],
  [IDLE, "process_backlog", "asm_common_interrupt", null],
])("a packet that %s delivers from %s, under %s", async (waker, poll, beneath, pid) => {
  const [link] = await chainOf(
    waitIn("sk_wait_data", [], wakeup(waker, "tcp_data_ready", poll, "net_rx_action", beneath)),
  );
  expect(link).toMatchObject({ kind: "network", pid, inferred: pid !== null });
});

test("a flush waits for the item before its barrier", async () => {
  const starts = (at, name) =>
    event("kworker-7", 1, at, `workqueue_execute_start: work struct 0xffff8881000a${at}: function ${name}`);
  const during = [starts(1000, "drain_it"), starts(9000, "wq_barrier_func"), ...wakeup("kworker-7", "wq_barrier_func")];
  expect((await chainOf(waitIn("__flush_work", [], during)))[0]).toMatchObject({ kind: "work", what: "drain_it" });
});

const tick = (task, at, ...frames) =>
  timer(task, 2, at, "tick_nohz_handler") +
  inIrq(
    stack(task, 2, at + 1, "__hrtimer_run_queues", "hrtimer_interrupt", "asm_sysvec_apic_timer_interrupt", ...frames),
  );

test.each([
  ["stays in the kernel", ["scan_all", "ksys_ioctl"], 49_000, 6],
  ["is in user mode", [], 49_000, null],
  ["leaves its CPU early", ["scan_all", "ksys_ioctl"], 24_000, null],
])("a grace period, and a task that %s", async (_, frames, untilUs, pid) => {
  const during = [
    ...[15_000, 19_000, 23_000].map((at) => tick("reader-6", at, ...frames)),
    switched(2, untilUs, "reader-6", "S", "swapper/2-0"),
    ...wakeup("rcuc-8", "wakeme_after_rcu"),
  ];
  const chain = await chainOf(switched(2, -10, "swapper/2-0", "R", "reader-6") + waitIn("synchronize_rcu", [], during));
  expect(chain[0]).toMatchObject({ kind: "rcu", pid, inferred: pid !== null });
  if (pid !== null) expect(chain[1]).toMatchObject({ kind: "running", path: ["ksys_ioctl", "scan_all"] });
});

test.each([
  ["swapper/0-0", 49_900, { kind: "quota", inferred: false }],
  ["hog-9", 49_900, { kind: "cpu", comm: "hog" }],
  ["swapper/0-0", 30_000, { kind: "cpu", pid: null }],
])("a task is runnable while %s has its CPU, and its quota is renewed at %ius", async (holder, at, wanted) => {
  const text = waitIn("work", [], [timer(holder, 0, at, "sched_cfs_period_timer")])
    .replace(switched(0, 100, "app-1", "D", "swapper/0-0"), switched(0, 100, "app-1", "R", holder))
    .replace(switched(0, 50_010, "swapper/0-0", "R", "app-1"), switched(0, 50_010, holder, "R", "app-1"));
  expect((await chainOf(text))[0]).toMatchObject(wanted);
});

test.each([
  [2000, ["task", "running"]],
  [48_000, ["task", "timeout"]],
])("a waker that itself slept until %ius", async (wokenUs, kinds) => {
  const during = [
    switched(1, 200, "helper-2", "S", "swapper/1-0"),
    inIrq(woke(IDLE, 1, wokenUs, "helper-2", 1)),
    inIrq(stack(IDLE, 1, wokenUs + 1, "try_to_wake_up", "hrtimer_wakeup", "hrtimer_interrupt")),
    switched(1, wokenUs + 100, "swapper/1-0", "R", "helper-2"),
    ...wakeup("helper-2", "complete"),
  ];
  const chain = await chainOf(waitIn("wait_for_it", [], during));
  expect(chain.map(({ kind }) => kind)).toEqual(kinds);
  expect(chain[1].ns).toBe(wokenUs === 2000 ? 48e6 : 47.8e6);
});

test.each([
  ["FRED on x86", "__sysvec_call_function_single", "fred_sysvec_call_function_single", "asm_fred_entrypoint_kernel"],
  ["PowerPC", "timer_interrupt", "decrementer_common_virt"],
  ["a machine that is not known", "handle_irq_event", "odd_irq_entry"],
  ["the softirq behind an interrupt", "handle_softirqs", "irq_exit", "hardware_interrupt_common_virt"],
])("the stack of an interrupt blames no task, with %s", async (_, ...frames) => {
  const during = wakeup("bystander-5", "complete", ...frames, "ksys_read");
  expect(await chainOf(waitIn("wait_for_it", [], during))).toMatchObject([{ kind: "interrupts", pid: null }]);
});

test.each([
  [44_000, 48_000, 7],
  [48_000, 44_000, 6],
])(
  "of two tasks that stayed in the kernel until %i and %i, the last is blamed for a grace period",
  async (six, seven, pid) => {
    const onCpu3 = (lines) => lines.replaceAll("[002]", "[003]");
    const ticks = [15_000, 19_000, 23_000].flatMap((at) => [
      tick("reader-6", at, "scan_all", "ksys_ioctl"),
      onCpu3(tick("reader-7", at + 50, "scan_all", "ksys_ioctl")),
    ]);
    const ends = [switched(2, six, "reader-6", "S", "swapper/2-0"), switched(3, seven, "reader-7", "S", "swapper/3-0")];
    const during = [...ticks, ...(six < seven ? ends : ends.reverse()), ...wakeup("rcuc-8", "wakeme_after_rcu")];
    const start = switched(2, -10, "swapper/2-0", "R", "reader-6") + switched(3, -9, "swapper/3-0", "R", "reader-7");
    expect((await chainOf(start + waitIn("synchronize_rcu", [], during)))[0]).toMatchObject({ kind: "rcu", pid });
  },
);
