import fc from "fast-check";

const NAMES = ["read", "write", "lookup", "sync", "alloc"];

/** Tasks that leave a CPU only in schedule() or between calls, as real ones do, and come back on any that is free. */
export const sleepingTasks = (maxTasks) =>
  fc
    .record({
      cpus: fc.integer({ min: 2, max: 4 }),
      tasks: fc.integer({ min: 1, max: maxTasks }),
      dice: fc.array(fc.nat(9999), { minLength: 50, maxLength: 99 }),
    })
    .map(simulate);

function simulate({ cpus, tasks: count, dice }) {
  let rolls = 0;
  const roll = (sides) => (dice[rolls % dice.length] + Math.floor(rolls++ / dice.length)) % sides;
  const tasks = Array.from({ length: count }, (_, index) => ({ pid: 100 + index, comm: "t", steps: [] }));
  for (const task of tasks) {
    const visit = (name, depth, parent) => {
      const call = { label: name, name, retval: "0x0", depth, parent, task, children: [] };
      const add = (child) => call.children.push(visit(child, depth + 1, call));
      task.steps.push({ isExit: false, call });
      if (name === "schedule") {
        add("pick_next_task");
        task.steps.push("sleep");
        add("finish_task_switch");
      } else if (NAMES.includes(name) && depth < 4) {
        for (let left = roll(3); left > 0; left--) add(roll(3) === 0 ? "schedule" : NAMES[roll(NAMES.length)]);
      }
      task.steps.push({ isExit: true, call });
      return call;
    };
    for (let left = 1 + roll(4); left > 0; left--) visit(NAMES[roll(NAMES.length)], 0, null);
  }

  const records = [];
  const running = Array(cpus).fill(null);
  let timeNs = 812_000_000_000;
  for (let left = tasks; left.length > 0; left = left.filter(({ steps }) => steps.length > 0)) {
    const cpu = roll(cpus);
    const waiting = left.filter((task) => !running.includes(task));
    running[cpu] ??= waiting[roll(waiting.length)] ?? null;
    const task = running[cpu];
    if (task === null) continue;
    const step = task.steps.shift();
    if (step === "sleep" || task.steps.length === 0) running[cpu] = null;
    // Each step takes its own time, so that a duration tells which call it is of.
    timeNs += 50_000 + 1000 * roll(90) + records.length;
    if (step === "sleep") continue;
    if (step.isExit) step.call.durationNs = timeNs - step.call.startNs;
    else Object.assign(step.call, { startNs: timeNs, cpu });
    records.push({ ...step, task, cpu, timeNs });
  }
  return records;
}
