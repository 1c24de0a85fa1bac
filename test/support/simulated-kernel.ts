// A small kernel that runs random programs, writes the records that Linux would, and knows what each task did at every
// moment. Times are whole microseconds. A program is a generator that yields the time to compute, or a sleep.

import { event } from "./printers.ts";

const CPUS = 3;
const SYSCALL = ["do_syscall_64", "entry_SYSCALL_64_after_hwframe"];
const WORKER = ["process_one_work", "worker_thread", "kthread"];
const TIMER_IRQ = ["__hrtimer_run_queues", "hrtimer_interrupt", "asm_sysvec_apic_timer_interrupt"];
const DEVICE_IRQ = ["handle_irq_event", "asm_common_interrupt"];

/** The entry of a log that holds at a moment. */
export const at = (log, us) => log.findLast(({ fromUs }) => fromUs <= us);

export class SimulatedKernel {
  nowUs = 0;
  /** Each has `us`, `cpu`, `name`, `text`, and maybe `stack`. */
  records = [];
  tasks = [];
  cpus = Array.from({ length: CPUS }, (_, id) => ({ id, task: null, queue: [], log: [{ fromUs: 0, task: null }] }));
  locks = [0, 1].map((id) => ({ address: `0xffff88810000${id}000`, holder: null, waiters: [], log: [] }));
  disks = ["8,0", "8,16"].map((dev) => ({ dev, queue: [], log: [] }));
  workers = [];
  servers = [];
  due = [];
  freePids = [];
  serial = 0;

  /** `random(n)` gives a whole number below n. */
  constructor(readonly random) {}

  /** Runs `main` with its bystanders, and gives its task. Its work is one call of `f`. */
  run() {
    this.write(0, "hrtimer_expire_entry", "hrtimer=ffff888100008000 function=tick_nohz_handler now=1", true);
    for (const cpu of [0, 1]) {
      const worker = { items: [] };
      worker.task = this.spawn(`kworker/${cpu}:1`, cpu, (task) => this.work(worker, task));
      const server = { requests: [] };
      server.task = this.spawn("server", this.random(CPUS), (task) => this.serve(server, task));
      this.workers.push(worker);
      this.servers.push(server);
    }
    for (let count = this.random(4); count > 0; count--)
      this.spawn("bystander", this.random(CPUS), (task) => this.steps(task, 8, 0));
    const main = this.spawn("main", 0, (task) => this.main(task));
    while (this.due.length > 0) {
      const { us, action } = this.due.sort((a, b) => a.us - b.us).shift();
      this.nowUs = us;
      action();
    }
    return main;
  }

  *main(task) {
    yield 10 + this.random(500);
    task.callUs = [this.nowUs];
    this.write(task.cpu, "funcgraph_entry", "|  f() {");
    yield 5;
    yield* this.steps(task, 1 + this.random(6), 0);
    yield 5;
    task.callUs.push(this.nowUs);
    this.write(task.cpu, "funcgraph_exit", `${this.nowUs - task.callUs[0]}.000 us |  }`);
    yield 5;
  }

  /** A step can wait only for those of a higher level, which rules out a deadlock. */
  *steps(task, count, level) {
    const kinds = [
      this.spawnChild,
      this.askServer,
      this.flushWork,
      this.lock,
      this.lock,
      this.nap,
      this.read,
      this.pause,
    ];
    for (let step = 0; step < count; step++) {
      const index = level + this.random(kinds.length - level);
      yield 3 + this.random(200);
      yield* kinds[index].call(this, task, index);
    }
    yield 3;
  }

  *nap(task) {
    this.after(20 + this.random(2000), () => {
      const cpu = this.random(CPUS);
      this.write(cpu, "hrtimer_expire_entry", "hrtimer=ffff888100009000 function=hrtimer_wakeup now=1", true);
      this.wake(task, cpu, ["hrtimer_wakeup", ...TIMER_IRQ], true);
    });
    yield { kind: "timeout", frames: ["do_nanosleep"] };
  }

  /** A wait for a device, or for a signal from a task that has a past of its own. */
  *pause(task) {
    if (this.random(2) === 0) {
      this.after(20 + this.random(900), () => this.wake(task, this.random(CPUS), ["button_irq", ...DEVICE_IRQ], true));
      yield { kind: "interrupts", what: "button_irq", frames: ["evdev_read"] };
      return;
    }
    const sleep = { kind: "signal", frames: ["do_sys_poll"] };
    const kernel = this;
    this.spawn(
      "killer",
      this.random(CPUS),
      function* (killer) {
        yield* kernel.nap(killer);
        yield 3;
        sleep.waker = killer;
        kernel.wake(task, killer.cpu, ["signal_wake_up_state", "complete_signal", "__x64_sys_kill", ...SYSCALL]);
        yield 3;
      },
      task,
    );
    yield sleep;
  }

  *read(task) {
    const disk = this.disks[this.random(2)];
    const request = { task, place: `${8 * ++this.serial} + 8` };
    this.write(task.cpu, "block_bio_queue", `${disk.dev} R ${request.place} [${task.comm}]`);
    if (disk.queue.push(request) === 1) this.issue(disk, task.cpu, false);
    yield { kind: "disk", what: disk.dev, disk, frames: ["io_schedule", "submit_bio_wait"], state: "D" };
  }

  issue(disk, cpu, inIrq) {
    const [{ task, place }] = disk.queue;
    this.write(cpu, "block_rq_issue", `${disk.dev} R 4096 () ${place} [kworker]`, inIrq);
    disk.log.push({ fromUs: this.nowUs, task });
    this.after(20 + this.random(1500), () => {
      const irqCpu = this.random(CPUS);
      this.write(irqCpu, "block_rq_complete", `${disk.dev} R () ${place} [0]`, true);
      this.wake(task, irqCpu, ["complete", "blk_update_request", ...DEVICE_IRQ], true);
      disk.queue.shift();
      if (disk.queue.length > 0) this.issue(disk, irqCpu, true);
    });
  }

  *lock(task, index) {
    const lock = this.locks[index - 3];
    if (lock.holder === null) {
      lock.holder = task;
      lock.log.push({ fromUs: this.nowUs, task });
    } else {
      this.write(task.cpu, "contention_begin", `${lock.address} (flags=MUTEX)`);
      lock.waiters.push(task);
      yield { kind: "lock", what: lock.address, lock, frames: ["__mutex_lock", "take_lock"], state: "D" };
      this.write(task.cpu, "contention_end", `${lock.address} (ret=0)`);
    }
    yield* this.steps(task, this.random(3), index + 1);
    lock.holder = lock.waiters.shift() ?? null;
    lock.log.push({ fromUs: this.nowUs, task: lock.holder });
    if (lock.holder !== null) this.wake(lock.holder, task.cpu, ["__mutex_unlock_slowpath", "drop_lock", ...SYSCALL]);
  }

  *flushWork(task) {
    const worker = this.workers[this.random(2)];
    const item = { task, address: `0xffff8881000a${1000 + ++this.serial}`, fn: `item_${this.random(2)}` };
    const text = `work struct=${item.address} function=${item.fn} workqueue=events req_cpu=1 cpu=1`;
    this.write(task.cpu, "workqueue_queue_work", text);
    worker.items.push(item);
    if (worker.task.sleep?.isIdle) this.wake(worker.task, task.cpu, ["kick_pool", "__queue_work", ...SYSCALL]);
    yield { kind: "work", what: item.fn, frames: ["wait_for_completion", "__flush_work"], state: "D" };
  }

  *work(worker, task) {
    for (;;) {
      const item = worker.items.shift();
      if (item === undefined) {
        yield { kind: "task", isIdle: true, frames: ["worker_thread", "kthread"], state: "I" };
        continue;
      }
      this.write(task.cpu, "workqueue_execute_start", `work struct ${item.address}: function ${item.fn}`);
      yield* this.steps(task, this.random(3), 3);
      this.wake(item.task, task.cpu, ["complete", item.fn, ...WORKER]);
      yield 2;
      this.write(task.cpu, "workqueue_execute_end", `work struct ${item.address}: function ${item.fn}`);
    }
  }

  *askServer(task) {
    const server = this.servers[this.random(2)];
    server.requests.push(task);
    if (server.task.sleep?.isIdle) this.wake(server.task, task.cpu, ["pipe_write", ...SYSCALL]);
    yield { kind: "task", frames: ["pipe_read"] };
  }

  *serve(server, task) {
    for (;;) {
      const client = server.requests.shift();
      if (client === undefined) {
        yield { kind: "task", isIdle: true, frames: ["pipe_read"] };
        continue;
      }
      yield* this.steps(task, this.random(3), 2);
      this.wake(client, task.cpu, ["pipe_write", ...SYSCALL]);
    }
  }

  /** The child forks the task that ends the wait, which so has no past of its own for a part of it. */
  *spawnChild(task) {
    const kernel = this;
    const last = function* (child) {
      yield* kernel.steps(child, kernel.random(3), 1);
      kernel.wake(task, child.cpu, ["__wake_up_parent", "do_notify_parent", "do_exit", ...SYSCALL]);
    };
    const first = function* (child) {
      yield* kernel.steps(child, kernel.random(2), 1);
      kernel.spawn("grandchild", kernel.random(CPUS), last, child);
      yield 3;
    };
    this.spawn("child", this.random(CPUS), this.random(2) === 0 ? first : last, task);
    yield { kind: "task", frames: ["do_wait"] };
  }

  spawn(name, cpu, program, parent = null) {
    const pid = this.freePids.shift() ?? 100 + this.tasks.length;
    const comm = name.startsWith("kworker") ? name : `${name}${this.tasks.length}`;
    const task = { pid, comm, cpu, parent, sleep: null, log: [{ fromUs: -1, state: "unborn" }] };
    task.program = program(task);
    this.tasks.push(task);
    if (parent !== null)
      this.write(parent.cpu, "sched_wakeup_new", `comm=${comm} pid=${pid} prio=120 target_cpu=00${cpu}`);
    this.enqueue(task, null);
    return task;
  }

  wake(task, cpu, frames, inIrq = false) {
    const { sleep } = task;
    const text = `comm=${task.comm} pid=${task.pid} prio=120 target_cpu=00${task.cpu}`;
    this.write(cpu, "sched_waking", text, inIrq, ["try_to_wake_up", ...frames]);
    if (!inIrq) sleep.waker = this.cpus[cpu].task;
    task.sleep = null;
    this.enqueue(task, sleep);
  }

  enqueue(task, sleep) {
    const cpu = this.cpus[task.cpu];
    task.log.push({ fromUs: this.nowUs, state: "runnable", sleep });
    cpu.queue.push(task);
    this.after(1 + this.random(20), () => {
      if (cpu.task === null && cpu.queue.length > 0) this.switchOn(cpu, "R", null);
    });
  }

  switchOn(cpu, state, frames) {
    const idle = { comm: `swapper/${cpu.id}`, pid: 0 };
    const [previous, next] = [cpu.task ?? idle, cpu.queue.shift() ?? null];
    const sides = `prev_comm=${previous.comm} prev_pid=${previous.pid} prev_prio=120 prev_state=${state} ==> next_comm=${(next ?? idle).comm} next_pid=${(next ?? idle).pid} next_prio=120`;
    this.write(cpu.id, "sched_switch", sides, false, frames && ["__schedule", "schedule", ...frames]);
    cpu.task = next;
    cpu.log.push({ fromUs: this.nowUs, task: next });
    // It is still in the function that it slept in, such as a lock's, until it resumes.
    next?.log.push({ fromUs: this.nowUs, state: "running", sleep: next.log.at(-1).sleep });
    if (next !== null) this.after(1, () => this.resume(next));
  }

  resume(task) {
    const cpu = this.cpus[task.cpu];
    task.log.push({ fromUs: this.nowUs, state: "running" });
    const { done, value } = task.program.next();
    if (done) {
      task.log.push({ fromUs: this.nowUs, state: "dead" });
      this.switchOn(cpu, "Z", ["do_task_dead", "do_exit", ...SYSCALL]);
      this.after(2, () => this.freePids.push(task.pid));
    } else if (typeof value === "object") {
      task.sleep = value;
      task.log.push({ fromUs: this.nowUs, state: "asleep", sleep: value });
      this.switchOn(
        cpu,
        value.state ?? "S",
        value.frames.includes("kthread") ? value.frames : [...value.frames, ...SYSCALL],
      );
    } else {
      this.after(value, () => (cpu.queue.length > 0 && this.random(3) === 0 ? this.preempt(task) : this.resume(task)));
    }
  }

  preempt(task) {
    this.enqueue(task, null);
    this.switchOn(this.cpus[task.cpu], "R+", null);
  }

  after(us, action) {
    this.due.push({ us: this.nowUs + us, action });
  }

  write(cpu, name, text, inIrq = false, stack = null) {
    const { task } = this.cpus[cpu];
    this.records.push({
      us: this.nowUs,
      cpu,
      name,
      text,
      inIrq,
      stack,
      who: task ? `${task.comm}-${task.pid}` : "<idle>-0",
    });
  }
}

/** The kernel's text. A record with `lost` is the first of its CPU after a loss. */
export function printRecords(records) {
  const lines = records.map(({ us, cpu, name, text, inIrq, stack, who, lost }) => {
    const line = (body) => event(who, cpu, us, body).replace(" ..... ", inIrq ? " d.h2. " : " d..2. ");
    const frames = stack ? line(`<stack trace>\n${stack.map((frame) => ` => ${frame}`).join("\n")}`) : "";
    return `${lost ? `CPU:${cpu} [LOST ${lost} EVENTS]\n` : ""}${line(`${name}: ${text}`)}${frames}`;
  });
  return lines.join("");
}
