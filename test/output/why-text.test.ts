import { expect, test } from "vitest";
import { casePath } from "../support/cases.ts";
import { event, kernelText, switched, timed, woke } from "../support/printers.ts";
import { cli, json, shell } from "../support/run.ts";

test.each([
  ["shelf_remove", "why-spread-call", "it ran, 56.9us of that in shelf_marker_make."],
  ["ring_drain", "why-blames-tracer", "in ring_next_desc, in 60 calls against the usual 2."],
  ["ledger_read", "why-wait-unnamed", "it probably waited in ledger_wait_page for a disk."],
  ["card_thread_irq", "why-sleep-is-shown", "and left the CPU for a part of that time."],
  ["quay_read", "one-sleep-two-waits", "For 5.2ms (100%) it was off the CPU in quay_lock_page."],
  ["__x64_sys_pread64", "quick-neighbour", "it waited in __iomap_dio_rw for disk 259,0."],
  ["__x64_sys_preadv", "io-max.txt.gz", "it slept in submit_bio_wait, until its request reached disk 254,16."],
  ["__x64_sys_read", "shared-worker", "it waited in n_tty_read for typist-1031, which slept in do_nanosleep."],
  ["ksys_read", "worker-did-another-item", "it slept in n_tty_read, until an interrupt queued flush_to_ldisc."],
  ["ksys_read", "timer-of-another-task", "it slept in evdev_read, until an interrupt."],
  ["ksys_read", "reused-pid", "for echo-612, which did not exist until bash-300 forked it"],
  ["iterate_dir", "killer-named-as-holder", "it waited for a lock in rwsem_down_read_slowpath, until a signal."],
  ["do_syscall_64", "dead-task", "it was off the CPU in vfs_fsync."],
  [
    "__x64_sys_membarrier",
    "only-grace",
    "in synchronize_rcu_normal for an RCU grace period that packet-feed-622 probably",
  ],
  ["__x64_sys_membarrier", "preempted-reader", "that packet-feed-422 probably held up"],
  ["__x64_sys_membarrier", "fred-grace", "that packet-feed-322 probably held up"],
  ["__arm64_sys_membarrier", "arm64-grace", "that packet-feed-1122 probably held up"],
  ["__x64_sys_recvfrom", "fred-packet", "for data from the network."],
  ["__x64_sys_pwrite64", "rt-spin.txt.gz", "it spun 3 times for a lock that archiver-565 held"],
  ["__x64_sys_readv", "rt-thread.txt.gz", "it slept in timerfd_read_iter, until its own timer fired."],
  ["__x64_sys_pwrite64", "buffered-write.txt.gz", "balance_dirty_pages (throttling for dirty pages)"],
  ["do_init_module", "module-load.txt.gz", "which for 257ms slept 25 times in gizmo_wait_phy_ready."],
])("the summary of %s in %s", (name, file, wanted) => {
  expect(json(`why --json ${name} ${casePath(file)}`).summary).toContain(wanted);
});

test("a function that only probes name is not blamed on the filters", () => {
  expect(cli(`why tray_proc_init ${casePath("started-by-a-probe")}`).stderr).toContain("only a probe");
  expect(cli("why do_mkdirat -t 1s samples/mkdir.txt").stderr).toContain("passes the filters");
});

const callsOf = (...times) => kernelText(times.map((us) => `f {\n  g ${us - 1}\n} ${us}\n`).join(""));

test.each([
  [[100, 101, 102, 103, 119], false],
  [[100, 100, 100, 100, 121], true],
  [[100, 101, 102, 110], true],
])("among calls of %j microseconds, whether one stands out is %s", (times, standsOut) => {
  const { stdout } = cli("why f", { input: callsOf(...times) });
  expect([stdout.includes("none stands out"), stdout.includes("typical")]).toEqual([!standsOut, standsOut]);
});

test("time that no call has half of is said to be spread, with its first branches", () => {
  const input = kernelText("f {\n  a 40\n  b 30\n  c 20\n  d 9\n} 100\n");
  expect(json("why f --json", input).summary).toBe(
    "For 100us (100%) it ran in many calls: 40% in a, 30% in b, 20% in c.",
  );
});

test("an interrupt is named by its handler, also inside another's", () => {
  const irq = (inner, us) => `__sysvec_apic_timer_interrupt {\n  hrtimer_interrupt {\n    ${inner}\n  } ${us}\n} ${us}`;
  const nested = irq("sampler 700", 701).replaceAll("\n", "\n      ");
  const body = irq(`poller {\n      ${nested}\n    } 900`, 901).replaceAll("\n", "\n  ");
  const { parts } = json("why f --json", kernelText(`f {\n  ${body}\n} 910\n`)).account.parts[0];
  expect(parts.slice(0, 2)).toMatchObject([
    { what: "sampler", ns: 700_000 },
    { what: "poller", ns: 199_000 },
  ]);
});

test("a chain that is too long for the summary says how many links it leaves out", () => {
  const tasks = Array.from({ length: 9 }, (_, index) => `a_long_name_${index}-${index + 1}`);
  const input = [
    event("<idle>-0", 0, 0, "hrtimer_expire_entry: hrtimer=1 function=tick_nohz_handler now=1"),
    timed(tasks[0], 0, 1, "|  f() {"),
    ...tasks.slice(0, -1).map((task, cpu) => switched(cpu, 10 + cpu, task, "S", "swapper-0")),
    ...tasks
      .slice(1)
      .reverse()
      .flatMap((waker, step) => {
        const [cpu, at] = [8 - step, 90_000 + 10 * step];
        return [
          woke(waker, cpu, at, tasks[cpu - 1], cpu - 1),
          switched(cpu - 1, at + 5, "swapper-0", "R", tasks[cpu - 1]),
        ];
      }),
    event("<idle>-0", 9, 90_090, "hrtimer_expire_entry: hrtimer=1 function=tick_nohz_handler now=1").replace(
      ".....",
      "d.h1.",
    ),
    timed(tasks[0], 0, 90_100, "90099|  }"),
  ].join("");
  const { summary } = json("why f --json", input);
  expect(summary).toMatch(
    /for a_long_name_1-2, and through \d more links? for a_long_name_\d-\d, which .*_8-9, which ran\.$/,
  );
  expect(summary.length).toBeLessThanOrEqual(300);
});

test("--mail fits 72 columns, and its command still runs", () => {
  const { stdout } = cli("why --mail __x64_sys_pread64 test/puzzles/evicted.txt.gz");
  expect(Math.max(...stdout.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(72);
  const command = stdout.split("To see it: ")[1];
  expect(command).toContain("\\\n");
  expect(shell(command).stdout).toContain("__x64_sys_pread64() <");
});
