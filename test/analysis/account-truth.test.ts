// The account of `why` against a simulated kernel that knows the truth.
import fc from "fast-check";
import { expect, test } from "vitest";
import { TraceError } from "../../src/base/errors.ts";
import { why } from "../../src/index.ts";
import { stream } from "../support/run.ts";
import { at, printRecords, SimulatedKernel } from "../support/simulated-kernel.ts";

const DROPPED = [
  ["sched_waking"],
  ["sched_wakeup_new"],
  ["hrtimer_expire_entry"],
  ["contention_begin", "contention_end"],
  ["contention_end"],
  ["workqueue_queue_work"],
  ["workqueue_queue_work", "workqueue_execute_start", "workqueue_execute_end"],
  ["block_bio_queue"],
  ["block_bio_queue", "block_rq_issue", "block_rq_complete"],
  ["stack of sched_waking"],
  ["stack of sched_switch"],
];

function simulate(seed) {
  let state = seed;
  const kernel = new SimulatedKernel((below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  });
  return { kernel, main: kernel.run() };
}

const isNamed = (task, { pid, comm }) => (task?.pid ?? 0) === pid && (comm === null || pid === 0 || task.comm === comm);

/** The task that a part goes on to if the part is true of `task` at that moment, or else false. */
function follow(kernel, task, us, part, outer) {
  const { state, sleep } = at(task.log, us);
  const { kind, pid, what, path } = part;
  const ifNamed = (other) => (pid === null ? task : isNamed(other, part) && (other ?? task));
  if (part.state === "unknown" || kind === "other") return task;
  if (part.until === "it was forked") return state === "unborn" && ifNamed(task.parent);
  if (!(part.state === "off" ? ["asleep", "runnable"] : [part.state]).includes(state)) return false;
  if (kind === "running") return task;
  if (kind === "cpu") return ifNamed(at(kernel.cpus[task.cpu].log, us).task);
  if (path.length > 1 && !sleep?.frames.includes(path.at(-1))) return false;
  if (kind === "unknown") return task;
  // Whatever the wait was for, it is true that it was for the task that ended it.
  if (kind === "task") return sleep.waker !== undefined && ifNamed(sleep.waker);
  if (kind !== sleep?.kind || (what !== null && kind !== "timeout" && what !== sleep.what)) return false;
  if (kind === "lock") return ifNamed(at(sleep.lock.log, us).task);
  if (kind === "disk" && outer.kind === "disk") return ifNamed(at(sleep.disk.log, us).task) && task;
  return kind === "work" ? ifNamed(sleep.waker) : task;
}

/** Each part that is stated without "probably", with the time for which it is true. */
function* claimsOf(kernel, outer, moments, trail = []) {
  for (const part of outer.parts) {
    if (part.inferred) continue;
    const held = moments.flatMap(({ us, ns, task }) => {
      const next = follow(kernel, task, us, part, outer);
      return next ? [{ us, ns, task: next }] : [];
    });
    const name = [...trail, `${part.kind} ${part.state} ${part.comm} ${part.what} ${part.path.at(-1)}`];
    yield { name: name.join(" > "), part, trueNs: held.reduce((sum, { ns }) => sum + ns, 0) };
    yield* claimsOf(kernel, part, held, name);
  }
}

async function claimsFor(kernel, main, records) {
  const { account, summary } = await why(stream(printRecords(records)), { function: ["f"] });
  const [fromUs] = main.callUs;
  const toUs = fromUs + account.ns / 1000;
  const changes = kernel.records
    .map(({ us }) => us)
    .concat(kernel.tasks.flatMap(({ log }) => log.map((one) => one.fromUs)));
  const edges = [...new Set([fromUs, ...changes.filter((us) => us > fromUs && us < toUs), toUs])].sort((a, b) => a - b);
  const moments = edges.slice(1).map((us, index) => ({ us: edges[index], ns: 1000 * (us - edges[index]), task: main }));
  return { account, summary, claims: [...claimsOf(kernel, account, moments)] };
}

function expectSums({ ns, parts }) {
  if (parts.length > 0) expect(parts.reduce((sum, part) => sum + part.ns, 0)).toBe(ns);
  for (const part of parts) expectSums(part);
}

const everyPart = (part) => [part, ...part.parts.flatMap(everyPart)];

test("with everything recorded, the account is the truth", async () => {
  const kinds = new Set();
  await fc.assert(
    fc.asyncProperty(fc.noShrink(fc.noBias(fc.nat())), async (seed) => {
      const { kernel, main } = simulate(seed);
      const { account, claims } = await claimsFor(kernel, main, kernel.records);
      expect(account.ns).toBe(1000 * (main.callUs[1] - main.callUs[0]));
      expectSums(account);
      expect(everyPart(account).filter(({ kind, inferred }) => inferred || kind === "unknown")).toEqual([]);
      // The parts add up, so where none has more than its true time, each has just that.
      expect(claims.filter(({ part, trueNs }) => part.ns > trueNs)).toEqual([]);
      for (const { part } of claims) kinds.add(part.until === "it was forked" ? "fork" : part.kind);
    }),
    { numRuns: 150 },
  );
  expect([...kinds]).toEqual(
    expect.arrayContaining("task work disk lock timeout signal cpu running interrupts fork".split(" ")),
  );
});

const shares = fc.noBias(fc.integer({ min: 0, max: 100 }));
const damages = fc.record({
  dropped: fc.subarray(DROPPED, { maxLength: 3 }),
  head: fc.oneof(fc.constant(0), shares),
  tail: fc.oneof(fc.constant(0), shares),
  losses: fc.array(fc.record({ cpu: fc.nat(2), start: shares, length: fc.integer({ min: 1, max: 12 }) }), {
    maxLength: 2,
  }),
});

function damaged(whole, { dropped, head, tail, losses }) {
  const names = dropped.flat();
  let records = whole
    .slice(Math.floor((whole.length * head) / 250), whole.length - Math.floor((whole.length * tail) / 200))
    .filter(({ name }) => !names.includes(name))
    .map((record) => (names.includes(`stack of ${record.name}`) ? { ...record, stack: null } : record));
  for (const { cpu, start, length } of losses) {
    const own = records.filter((record) => record.cpu === cpu);
    const first = Math.floor((own.length * start) / 100);
    const [lost, next] = [own.slice(first, first + length), own[first + length]];
    if (next === undefined) continue;
    records = records.flatMap((record) =>
      lost.includes(record) ? [] : record === next ? { ...next, lost: length } : record,
    );
  }
  return records;
}

test('with records missing, the account adds up, and all that it states without "probably" is true', () =>
  fc.assert(
    fc.asyncProperty(fc.noShrink(fc.noBias(fc.nat())), damages, async (seed, damage) => {
      const { kernel, main } = simulate(seed);
      const found = await claimsFor(kernel, main, damaged(kernel.records, damage)).catch((error) => {
        // The damage has taken the call itself.
        fc.pre(!(error instanceof TraceError));
        throw error;
      });
      expectSums(found.account);
      expect(found.summary.length).toBeLessThanOrEqual(300);
      const isFalse = ({ part, trueNs }) => part.ns > trueNs;
      expect(found.claims.filter(isFalse).map(({ name, part, trueNs }) => `${name}: ${part.ns} of ${trueNs}`)).toEqual(
        [],
      );
    }),
    { numRuns: Number(process.env.RUNS ?? 400) },
  ));
