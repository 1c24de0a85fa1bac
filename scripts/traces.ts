// Made-up traces for the benchmark. Each gives about `lines` lines of text.

const task = (pid: number): string => `task-${pid}`.padStart(11).padEnd(14);
const time = (us: number | null): string => (us === null ? "" : `  ${us.toFixed(3)} us`).padEnd(14);
const line = (cpu: number, pid: number, us: number | null, depth: number, body: string): string =>
  ` ${cpu}) ${task(pid)} | ${time(us)}|  ${"  ".repeat(depth)}${body}\n`;

/** One call tree of about 120 lines, over and over. */
function* calls(cpu: number, pid: number, depth = 0, id = 0): Generator<string> {
  const name = `kernel_function_${id}`;
  if (depth === 4) yield line(cpu, pid, 0.1 + id / 100, depth, `${name}();`);
  else {
    yield line(cpu, pid, null, depth, `${name}() {`);
    for (const child of [1, 2, 3]) yield* calls(cpu, pid, depth + 1, 3 * id + child);
    yield line(cpu, pid, 5 ** (4 - depth), depth, "}");
  }
}

/** The CPUs alternate line by line, as on a busy machine. */
export function* busy(cpus: number, lines: number): Generator<string> {
  const trees = Array.from({ length: cpus }, (_, cpu) => [...calls(cpu, 100 + cpu)]);
  for (let count = 0; count < lines; count++) {
    const tree = trees[count % cpus] as string[];
    yield tree[(Math.floor(count / cpus) + 7 * (count % cpus)) % tree.length] as string;
  }
}

export const SHAPES: Record<string, (lines: number) => Iterable<string>> = {
  "4 CPUs": (lines) => busy(4, lines),
  "256 CPUs": (lines) => busy(256, lines),
  // Like a real one, each ends inside its exit.
  *"a new task every 20 lines"(lines) {
    for (let pid = 1; pid <= lines / 20; pid++) {
      for (let count = 0; count < 18; count++) yield line(pid % 4, pid, 1, 0, "work();");
      yield line(pid % 4, pid, null, 0, "do_exit() {") + line(pid % 4, pid, 1, 1, "exit_mm();");
    }
  },
  *"returns whose parent never returns"(lines) {
    for (let count = 0; count < lines; count++) yield line(count % 4, 100 + (count % 4), 30, 5, "} /* child */");
  },
  *"the same from the 2008 tracer"(lines) {
    for (let count = 0; count < lines; count++) yield `parent${count % 3}+0x10/0x40 -> child (1000 ns)\n`;
  },
};

/** What ordinary recordings look like, made from the kernel's text of a whole one. */
export const DAMAGES: Record<string, (line: string, share: number) => boolean> = {
  // A ring buffer that has wrapped has lost the start of each CPU, and more of a busier one.
  "after its buffers have wrapped": (line, share) => share > 0.02 * ((Number(/(\d+)\)/.exec(line)?.[1] ?? 0) % 8) + 1),
  "with only its returns": (line) => !line.endsWith("{"),
};

function* repeated(text: string, count: number, last: string): Generator<string> {
  const block = text.repeat(1000);
  for (let done = 0; done < count; done += 1000) yield block;
  yield last;
}

const returnProbe = (caller: string, callee: string): string =>
  `            task-100     [000] .....   100.000000: out: (${caller}+0x10/0x40 <- ${callee})\n`;

/** All the returns wait for their caller, `late`, whose own return is the last line. */
export const UNDER_LATE_CALLER: Record<string, (returns: number) => Iterable<string>> = {
  tracing_thresh: (returns) =>
    repeated(line(0, 100, 1, 1, "} /* child */"), returns, line(0, 100, 2 * returns, 0, "} /* late */")),
  "return probes": (returns) => repeated(returnProbe("late", "child"), returns, returnProbe("top", "late")),
  "the 2008 tracer": (returns) =>
    repeated("late+0x10/0x40 -> child (100 ns)\n", returns, `top+0x10/0x40 -> late (${200 * returns} ns)\n`),
};

const eventLine = (task: string, cpu: number, us: number, text: string): string =>
  `${task} [00${cpu}] d..2. ${(100 + us / 1e6).toFixed(6)}: ${text}\n`;

function switchLine(cpu: number, us: number, from: string, to: string): string {
  const side = (prefix: string, task: string): string =>
    `${prefix}_comm=${task.replace("-", ` ${prefix}_pid=`)} ${prefix}_prio=120`;
  const state = from.endsWith("-0") ? "R" : "S";
  return eventLine(from, cpu, us, `sched_switch: ${side("prev", from)} prev_state=${state} ==> ${side("next", to)}`);
}

const wakingLine = (waker: string, cpu: number, us: number, task: string): string =>
  eventLine(waker, cpu, us, `sched_waking: comm=${task.replace("-", " pid=")} prio=120 target_cpu=000`);

/** One call of `f`, of `turns` times 100us. `turn` gives the events of each. */
function* oneLongCall(turns: number, turn: (us: number) => string): Generator<string> {
  yield eventLine("app-1", 0, 0, "funcgraph_entry: |  f() {");
  for (let index = 0; index < turns; index++) yield turn(100 * index + 10);
  yield eventLine("app-1", 0, 100 * turns, `funcgraph_exit: ${100 * turns}.000 us |  }`);
}

/** Calls that are hard for `why`, by their number of waits. */
export const MANY_WAITS: Record<string, (waits: number) => Iterable<string>> = {
  "short sleeps": (waits) =>
    oneLongCall(waits, (us) =>
      [
        switchLine(0, us, "app-1", "idle-0"),
        eventLine("idle-0", 0, us + 50, "hrtimer_expire_entry: hrtimer=1 function=hrtimer_wakeup now=1"),
        wakingLine("idle-0", 0, us + 51, "app-1"),
        switchLine(0, us + 60, "idle-0", "app-1"),
      ].join(""),
    ),
  "two tasks that wake each other": (waits) =>
    oneLongCall(waits, (us) =>
      [
        wakingLine("app-1", 0, us, "peer-2"),
        switchLine(0, us + 5, "app-1", "peer-2"),
        wakingLine("peer-2", 0, us + 50, "app-1"),
        switchLine(0, us + 55, "peer-2", "app-1"),
      ]
        .join("")
        .concat(
          eventLine("app-1", 0, us + 60, "hrtimer_expire_entry: hrtimer=1 function=tick_nohz_handler now=1").replace(
            "d..2.",
            "d.h1.",
          ),
        ),
    ),
};

/** Calls with timestamps and two pointers each. One pointer in four is new, and the times are noise, as in a real trace. */
export function* withPointers(callCount: number): Generator<string> {
  const [tree, pointers] = [[...calls(0, 100)], ["0xffff888100000000"]];
  let [state, us] = [1, 1e8];
  const random = (limit: number): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % limit;
  };
  const pointer = (): string => {
    if (random(4) === 0) pointers[random(64)] = `0xffff888${(0x100000000 + 64 * random(4096)).toString(16)}`;
    return pointers[random(4)] ?? "0x0";
  };
  for (let count = 0; count < callCount; ) {
    for (const text of tree) {
      us += random(3);
      count += Number(text.includes("()"));
      yield `${(us / 1e6).toFixed(6)} | ${text.replace("()", `(file=${pointer()}, page=${pointer()})`).replace(/\d{3}(?= us)/, String(100 + random(900)))}`;
    }
  }
}

const kernelEvent = (us: number, text: string): string =>
  `             app-100     [000] ..... ${(100 + us / 1e6).toFixed(6).padStart(12)}: ${text}\n`;

interface Step {
  readonly isReturn: boolean;
  readonly name: string;
  readonly caller: string;
  readonly depth: number;
}

function* stepsOf(caller = "main", depth = 0, id = 0): Generator<Step> {
  const name = `kernel_function_${id}`;
  yield { isReturn: false, name, caller, depth };
  if (depth < 4) for (const child of [1, 2, 3]) yield* stepsOf(name, depth + 1, 3 * id + child);
  yield { isReturn: true, name, caller, depth };
}

/** The same calls over and over, as `print` gives each entry and return. It gives "" for one that has no line. */
const printedBy = (print: (step: Step, us: number) => string) =>
  function* (lines: number): Generator<string> {
    const steps = [...stepsOf()];
    for (let [count, us] = [0, 0]; count < lines; us++) {
      const text = print(steps[us % steps.length] as Step, us);
      if (text !== "") count++;
      yield text;
    }
  };

/** Other tracers, and other ways in which function_graph reaches a reader. */
export const KINDS: Record<string, (lines: number) => Iterable<string>> = {
  "returns alone": printedBy(({ isReturn, name, depth }) =>
    isReturn ? line(0, 100, 5 ** (4 - depth), depth, `} /* ${name} */`) : "",
  ),
  "the function tracer": printedBy(({ isReturn, name, caller }, us) =>
    isReturn ? "" : kernelEvent(us, `${name} <-${caller}`),
  ),
  kprobes: printedBy(({ isReturn, name, caller }, us) =>
    kernelEvent(
      us,
      isReturn ? `out_${name}: (${caller}+0x10/0x40 <- ${name}) arg1=0x0` : `in_${name}: (${name}+0x0/0x40) n=${us}`,
    ),
  ),
  events: printedBy(({ isReturn, name }, us) =>
    kernelEvent(us, `kmem_cache_${isReturn ? "free" : "alloc"}: call_site=${name}+0x10/0x40 ptr=ffff8881${us} node=-1`),
  ),
  "the 2008 tracer": printedBy(({ isReturn, name, caller, depth }) =>
    isReturn ? `${caller}+0x10/0x40 -> ${name} (${5 ** (4 - depth)}000 ns)\n` : "",
  ),
  *"behind dmesg's prefix"(lines) {
    let us = 0;
    for (const text of busy(1, lines)) yield `[${(400 + us++ / 1e6).toFixed(6).padStart(12)}] ${text}`;
  },
};

/** The calls of one of four CPUs, with timestamps. They take turns of a thousand lines. */
export function* oneCpuOfFour(cpu: number, lines: number): Generator<string> {
  const tree = [...calls(cpu, 100 + cpu)];
  for (let count = 0; count < lines / 4; count++) {
    const us = 1000 * (4 * Math.floor(count / 1000) + cpu) + (count % 1000);
    yield `${(100 + us / 1e6).toFixed(6).padStart(12)} |  ${tree[count % tree.length]}`;
  }
}

/** What `why -- COMMAND` records of a program whose two threads wake each other. */
export function* wholeProgram(events: number): Generator<string> {
  const aligned = (text: string): string =>
    text.replace(/^(\S+)-(\d+)/gm, (_, comm: string, pid: string) => `${comm.padStart(16)}-${pid.padEnd(7)}`);
  yield aligned(eventLine("app-1", 0, 0, "tracing_mark_write: traced_task: pid=1"));
  for (let us = 10; us < 25 * events; us += 100)
    yield aligned(
      wakingLine("app-1", 0, us, "peer-2") +
        switchLine(0, us + 5, "app-1", "peer-2") +
        wakingLine("peer-2", 0, us + 50, "app-1") +
        switchLine(0, us + 55, "peer-2", "app-1"),
    );
}
