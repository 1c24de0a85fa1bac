// `why` without a function, and what lies outside a call's own graph: its way out, other CPUs, and locks that never come free.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { why } from "../../src/index.ts";
import { writeDat } from "../support/dat-writer.ts";
import { event, switched, timed, woke } from "../support/printers.ts";
import { cli, json, stream } from "../support/run.ts";
import { standIn } from "../support/stand-in.ts";

const IDLE = "<idle>-0";
const SYSCALL = "do_syscall_64";
const inIrq = (line) => line.replace(/ (?:\.{5}|d\.\.2\.) /, " d.h2. ");
const stack = (task, cpu, at, ...frames) =>
  event(task, cpu, at, `<stack trace>\n${frames.map((frame) => ` => ${frame}`).join("\n")}`);
const marker = (at, text) => event("sh-3", 3, at, `tracing_mark_write: ${text}`);
const TIMER_IRQ = ["__hrtimer_run_queues", "hrtimer_interrupt", "asm_sysvec_apic_timer_interrupt"];

const tick = (task, cpu, at, ...frames) =>
  inIrq(event(task, cpu, at, "hrtimer_expire_entry: hrtimer=1 function=tick_nohz_handler now=1")) +
  stack(task, cpu, at, ...TIMER_IRQ, ...frames);

/** The task sleeps on its own timer, with these frames, the innermost first. */
const sleeps = (task, cpu, fromUs, toUs, ...frames) =>
  switched(cpu, fromUs, task, "S", "swapper-0") +
  stack(task, cpu, fromUs, "__schedule", "schedule", ...frames, SYSCALL) +
  inIrq(woke(IDLE, cpu, toUs - 1, task, cpu)) +
  stack(IDLE, cpu, toUs - 1, "try_to_wake_up", "hrtimer_wakeup", ...TIMER_IRQ) +
  switched(cpu, toUs, "swapper-0", "R", task);

/** app-5 waits for the tracer, and then forks a child that has its name for a while. The child computes and sleeps. */
const program = (computeUs) =>
  [
    marker(0, "traced_task: pid=5"),
    woke("sh-3", 3, 9_000, "app-5"),
    switched(0, 10_000, "swapper-0", "R", "app-5"),
    event("app-5", 0, 10_100, "sched_wakeup_new: comm=app pid=4 prio=120 target_cpu=000"),
    switched(0, 10_200, "app-5", "S", "app-4"),
    stack("app-5", 0, 10_200, "__schedule", "schedule", "do_wait", "__do_sys_wait4", SYSCALL),
    ...[0, 1, 2].map((turn) =>
      sleeps("child-4", 0, 10_300 + 10_000 * turn, 20_200 + 10_000 * turn, "do_nanosleep", "__x64_sys_nanosleep"),
    ),
    ...[1, 2].map((turn) => tick("child-4", 0, 40_200 + (computeUs * turn) / 4)),
    woke("child-4", 0, 40_200 + computeUs, "app-5"),
    stack("child-4", 0, 40_200 + computeUs, "try_to_wake_up", "do_notify_parent", "do_exit", SYSCALL),
    switched(0, 40_300 + computeUs, "child-4", "Z", "app-5"),
    switched(0, 40_400 + computeUs, "app-5", "Z", "swapper-0"),
    marker(900_000, "the end"),
  ].join("");

test("the recorded command is explained from its first run to its exit, through its child", async () => {
  const answer = await why(stream(program(400)));
  expect(answer).toMatchObject({ function: null, call: null, count: 1, causes: [], isWholeRun: true });
  expect(answer.account).toMatchObject({ kind: "task", pid: 5, comm: "app", ns: 30_800_000 });
  expect(answer.account.parts[0].parts[0]).toMatchObject({
    kind: "timeout",
    count: 3,
    path: ["__x64_sys_nanosleep", "do_nanosleep"],
  });
  const { stdout } = cli("why", { input: program(400) });
  expect(stdout).toMatch(
    /^app-5 took 30\.8ms\. For .* child-4, which slept 3 times in __x64_sys_nanosleep > do_nanosleep\.$/m,
  );
  expect(stdout).toMatch(/: fgraph why __x64_sys_nanosleep --comm child --for 10s\n$/);
});

test("time in user mode is said not to be the kernel's", () => {
  const summaryAt = (computeUs) => json("why --json", program(computeUs)).summary;
  expect(summaryAt(400_000)).toMatch(/ran in user mode\. The kernel is not the cause\.$/);
  expect(summaryAt(40_000)).not.toContain("not the cause");
});

test.each([
  ["--comm app", 5, 40_400_000 + 400_000],
  ["--comm ch*", 4, 30_600_000],
  ["-p 4 -r 100.020000~100.030000", 4, 10_000_000],
])("%s chooses the task and the span", (flags, pid, ns) => {
  expect(json(`why --json ${flags}`, program(400)).account).toMatchObject({ pid, ns });
});

test("a name that no task has is refused", () => {
  expect(cli("why --comm chld", { input: program(400) }).stderr).toContain("no task named chld; did you mean child");
});

const stuckStacks = (at) =>
  [
    "pid=7 frames=reset_queue,gizmo_ioctl comm=dog",
    "pid=8 frames=reconfigure,gizmo_ioctl comm=cfg",
    "pid=9 frames=reconfigure,gizmo_ioctl comm=cfg",
    "pid=10 frames=msleep,poll_it comm=busy",
  ]
    .map((text) => marker(at, `task_stack: ${text}`))
    .join("");
const STUCK =
  marker(0, "traced_task: pid=all") + stuckStacks(0) + switched(0, 5, "swapper-0", "R", "busy-10") + stuckStacks(2e6);

test("the tasks that never ran are listed by their stack", () => {
  expect(cli("why", { input: STUCK }).stdout).toMatch(
    /^3 tasks never ran in the 2s .* deadlock\.\n\ncfg-8, cfg-9\n {2}in gizmo_ioctl > reconfigure\ndog-7\n {2}in gizmo_ioctl > reset_queue\n\n/,
  );
});

test("a function that only the stacks of stuck tasks have is known", () => {
  expect(cli("why reset_queue", { input: STUCK })).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^dog-7 never ran/),
    stderr: "",
  });
  expect(cli("why poll_it", { input: STUCK }).status).toBe(1);
});

const call = (task, cpu, at, name) => timed(task, cpu, at, `1|    ${name}();`).replace("_exit", "_entry");
const waitsForMutex = (task, cpu, at, ...before) =>
  timed(task, cpu, at, "|  ioctl() {") +
  before.map((name, index) => call(task, cpu, at + 2 + 2 * index, name)).join("") +
  timed(task, cpu, 100 + at, "|    mutex_lock() {") +
  timed(task, cpu, 101 + at, "|      __mutex_lock() {") +
  timed(task, cpu, 102 + at, "|        schedule() {") +
  switched(cpu, 103 + at, task, "D", "swapper-0");

test.each([
  [["mutex_lock"], /that b-2 probably held; b-2 waited .* that a-1 probably held: a deadlock\.$/],
  [["mutex_lock", "mutex_unlock"], /for a lock whose holder is not shown/],
  [["down_write"], /for a lock whose holder is not shown/],
])("the holder of a lock that never comes free, where the other task has called %j", (calls, wanted) => {
  const input =
    waitsForMutex("a-1", 0, 0, "mutex_lock") +
    waitsForMutex("b-2", 1, 20, ...calls) +
    waitsForMutex("c-3", 2, 40) +
    marker(1e6, "end");
  expect(json("why ioctl -p 1 --json", input).summary).toMatch(wanted);
});

const syscallAt = (name, at, us) => timed("app-1", 0, at, `|  ${name}() {`) + timed("app-1", 0, at + us, `${us}|  }`);
const OVER_HIGH = ["mem_cgroup_handle_over_high", "syscall_exit_to_user_mode"];

test.each([
  ["__x64_sys_mmap", 1020, OVER_HIGH, 98_990_000],
  [
    "__x64_sys_close",
    1020,
    ["sk_stream_wait_close", "__fput", "task_work_run", "syscall_exit_to_user_mode"],
    98_990_000,
  ],
  ["__x64_sys_read", 1020, ["sk_stream_wait_close", "__fput", "task_work_run", "syscall_exit_to_user_mode"], 0],
  ["__x64_sys_mmap", 1020, ["do_nanosleep", "__x64_sys_nanosleep"], 0],
  ["__x64_sys_mmap", 50_000, OVER_HIGH, 0],
  ["vfs_read", 1020, OVER_HIGH, 0],
])("the way out of %s, with a sleep at %ius in %j", (name, at, frames, wayOutNs) => {
  const input =
    syscallAt(name, 0, 500) +
    syscallAt(name, 1000, 10) +
    sleeps("app-1", 0, at, 100_000, ...frames) +
    marker(2e5, "end");
  const { call: chosen, account, ...answer } = json(`why ${name} --json`, input);
  expect([answer.wayOutNs, chosen.durationNs]).toEqual([wayOutNs, wayOutNs === 0 ? 500_000 : 10_000]);
  expect(account.ns).toBe(chosen.durationNs + wayOutNs);
});

const request = (at, cpu) =>
  event("app-1", 0, at, `csd_queue_cpu: cpu=${cpu} callsite=on_each_cpu func=flush csd=ffff00${cpu}`);
const answer = (task, at, cpu) => inIrq(event(task, cpu, at, `csd_function_entry: func=flush, csd=ffff00${cpu}`));

test.each([
  [true, false],
  [false, true],
])("a CPU that does not answer, with its events: %s", (hasEvents, inferred) => {
  const ticks = Array.from({ length: 12 }, (_, turn) => 1000 + 4000 * turn);
  const input = [
    switched(1, -20, "swapper-0", "R", "game-2"),
    switched(2, -10, "swapper-0", "R", "sensor-3"),
    switched(0, -5, "swapper-0", "R", "app-1"),
    timed("app-1", 0, 0, "|  f() {"),
    ...(hasEvents ? [request(10, 1), request(11, 2), answer("game-2", 15, 1)] : []),
    ...ticks.flatMap((at) => [tick("app-1", 0, at, "smp_call_function_many_cond", "f"), tick("game-2", 1, at + 1)]),
    hasEvents ? answer("sensor-3", 47_000, 2) : "",
    tick("sensor-3", 2, 47_010, "_raw_spin_unlock_irqrestore", "drain_fifo", SYSCALL),
    timed("app-1", 0, 47_100, "47100|  }"),
  ].join("");
  const [late] = json("why f --json", input).account.parts;
  expect(late).toMatchObject({ kind: "cpu", what: "CPU 2", pid: 3, inferred, parts: [{ path: ["drain_fifo"] }] });
});

test("--no-calls needs no function_graph, and leaves the settings of that alone", () => {
  const machine = standIn({ available_tracers: "nop", trace_marker: "", trace_pipe: program(400) });
  const { root, record, settings } = machine;
  const before = settings();
  const probe = `cat ${root}/tracing/current_tracer ${root}/tracing/set_graph_function > ${root}/seen`;
  expect(record(["--no-calls", "-o", `${root}/saved.txt`, "--", "sh", "-c", probe]).status).toBe(0);
  expect(readFileSync(`${root}/seen`, "utf8")).toBe("nop\nvfs_statx\n");
  expect(readFileSync(`${root}/tracing/trace_marker`, "utf8")).toMatch(/^traced_task: pid=\d+\n$/);
  expect([settings(), json(`why --json ${root}/saved.txt`).account.pid]).toEqual([before, 5]);
  expect(record(["--", "true"]).stderr).toContain("--no-calls works without it");
});

test.each([
  [0xffffffff81000100n, "queue_lock [gizmo]"],
  [0xffffffff81000108n, "0xffffffff81000108"],
  [0xffffffff81000000n, "0xffffffff81000000"],
])("a lock at %s is named only if a variable begins there", async (lock, what) => {
  const record = (timeNs, name, fields) => ({ cpu: 0, pid: 1, comm: "app", timeNs, name, fields });
  const records = [
    { ...record(500, "sched_switch", { next_pid: 1 }), pid: 0 },
    record(1000, "funcgraph_entry", { func: "f" }),
    record(1001, "demo", { comm: "", ptr: "queue_lock [gizmo]" }),
    record(2000, "contention_begin", { lock_addr: lock }),
    record(900_000, "contention_end", { lock_addr: lock }),
    record(901_000, "funcgraph_exit", { func: "f", calltime: 1000, rettime: 901_000 }),
  ];
  const fields = [["void *", "lock_addr", "long"]];
  const dat = writeDat([records], {
    formats: {
      sched_switch: [
        ["int", "prev_pid", 4],
        ["int", "next_pid", 4],
      ],
      contention_begin: fields,
      contention_end: fields,
    },
    printFormats: {
      sched_switch:
        '"prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=app next_pid=1 next_prio=120"',
      contention_begin: '"%p (flags=SPIN)", REC->lock_addr',
      contention_end: '"%p (ret=0)", REC->lock_addr',
    },
    variables: ["queue_lock [gizmo]"],
  });
  expect((await why(stream(dat), { function: ["f"] })).account.parts[0]).toMatchObject({ kind: "lock", what });
});
