import fc from "fast-check";

export const NAMES = ["read", "write", "lookup.isra.0", "sync [ext4]", "a", "alloc_pages", "x1"];
const COMMS = ["sh", "Web Con", "a|b [3]", "pool-1-", "größe", "kw/0:1"];

const { tree } = fc.letrec((tie) => ({
  tree: fc.record({
    name: fc.constantFrom(...NAMES),
    retval: fc.constantFrom("0x0", "0x0", "-2", "-17"),
    children: fc.oneof({ maxDepth: 5, depthSize: "medium" }, fc.constant([]), fc.array(tie("tree"), { maxLength: 3 })),
  }),
}));

/** Tasks with call trees, run on some CPUs in a random order. */
export const machines = fc
  .record({
    cpus: fc.integer({ min: 1, max: 4 }),
    forests: fc.array(fc.array(tree, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 6 }),
    hasIdle: fc.boolean(),
    dice: fc.array(fc.nat(9999), { minLength: 7, maxLength: 60 }),
  })
  .map(simulate);

function simulate({ cpus, forests, hasIdle, dice }) {
  let rolls = 0;
  const roll = (sides) => (dice[rolls % dice.length] + Math.floor(rolls++ / dice.length)) % sides;
  const makeTask = (forest, pid, comm, home) => {
    const task = { pid, comm, home, steps: [], roots: [] };
    const visit = ({ name, retval, children }, depth, parent) => {
      const call = { label: name, name: name.split(" ")[0], retval, depth, parent, task };
      task.steps.push({ isExit: false, call });
      call.children = children.map((child) => visit(child, depth + 1, call));
      task.steps.push({ isExit: true, call });
      return call;
    };
    task.roots = forest.map((root) => visit(root, 0, null));
    return task;
  };
  const tasks = forests.map((forest, index) =>
    hasIdle && index < cpus ? makeTask(forest, 0, "<idle>", index) : makeTask(forest, 100 + index, COMMS[index], null),
  );

  const records = [];
  const running = [];
  let timeNs = 812_000_000_000;
  const step = (task, cpu) => {
    const { isExit, call } = task.steps.shift();
    timeNs += 2000 + roll(9000);
    if (isExit) call.durationNs = timeNs - call.startNs;
    else Object.assign(call, { startNs: timeNs, cpu });
    records.push({ isExit, call, task, cpu, timeNs });
  };
  for (let left = tasks; left.length > 0; left = left.filter(({ steps }) => steps.length > 0)) {
    const task = left[roll(left.length)];
    const staysOn = roll(5) > 0 ? running.indexOf(task) : -1;
    const cpu = task.home ?? (staysOn >= 0 ? staysOn : roll(cpus));
    if (running.includes(task)) running[running.indexOf(task)] = null;
    running[cpu] = task;
    step(task, cpu);
  }
  // Without a task column, only a later banner names a CPU's first task.
  for (let turn = 0; turn < 2 * cpus; turn++) {
    const cpu = turn % cpus;
    const last = makeTask([{ name: "last", retval: "0x0", children: [] }], 900 + turn, "end", null);
    tasks.push(last);
    step(last, cpu);
    step(last, cpu);
  }
  return { tasks, records, hasIdle };
}

const taskKey = ({ pid, cpu }) => (pid === 0 ? `idle ${cpu}` : String(pid));

/** Each task's calls in the order of their returns, with the fields that every layout must give. */
export function byTask(calls, hasDurations = true) {
  const grouped = {};
  for (const { name, pid, cpu, depth, parent, durationNs } of calls) {
    grouped[taskKey({ pid, cpu })] ??= [];
    grouped[taskKey({ pid, cpu })].push({ name, depth, parent, durationNs: hasDurations ? durationNs : null });
  }
  return grouped;
}

export const trueCalls = ({ records }) =>
  records
    .filter(({ isExit }) => isExit)
    .map(({ call }) => ({ ...call, pid: call.task.pid, parent: call.parent?.name ?? null }));
