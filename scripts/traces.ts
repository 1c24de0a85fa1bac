// Made-up traces for the benchmark. Each gives about `lines` lines of function_graph text.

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
