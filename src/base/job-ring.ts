import { setImmediate } from "node:timers/promises";
import { debuglog } from "node:util";
import { takeWorker } from "./second-thread.ts";

const [FREE, QUEUED, RUNNING, DONE, FAILED] = [0, 1, 2, 3, 4];

/** A reader passes on this many results at a time, as each turn of the event loop costs a twentieth of a job. */
export const JOBS_PER_READ = 4;

const WAKES_PER_ROUND = 3;
/** The event loop gets a turn this often while the main thread waits. */
const WAIT_MS = 20;
/** To do jobs itself, the main thread must compile their code too. That pays only once it has waited this long in all. */
const PATIENCE_MS = 250;

/** What the two threads share. Each job has a slot of `memory`, for its input and its result. */
export interface SharedJobs<Task> {
  /** Tells the worker what kind of jobs these are. */
  readonly task: Task;
  readonly slots: number;
  readonly slotBytes: number;
  readonly memory: SharedArrayBuffer;
  readonly states: Int32Array;
  /** The slots in the order in which they were submitted, round and round, and how many have been. */
  readonly queue: Int32Array;
  readonly submitted: Int32Array;
}

const sharedInts = (length: number): Int32Array => new Int32Array(new SharedArrayBuffer(4 * length));

/**
 * Jobs that a worker does ahead of their need. No messages pass. Where the jobs are independent and the worker falls
 * behind, the main thread does any that it has not begun. So the worker may start late or not at all.
 */
export class JobRing<Task> {
  readonly shared: SharedJobs<Task>;
  private readonly worker = takeWorker();
  private readonly doneHere: boolean[];
  private readonly tally = { jobs: 0, byWorker: 0 };
  private patienceMs = PATIENCE_MS;

  /**
   * `work` does the job in a slot. Where it throws, it must be safe to try again. It is null where each job goes on from
   * the one before, so that all are the worker's.
   */
  constructor(
    task: Task,
    slots: number,
    slotBytes: number,
    private readonly work: ((slot: number) => void) | null,
  ) {
    const memory = new SharedArrayBuffer(slots * slotBytes);
    this.shared = {
      task,
      slots,
      slotBytes,
      memory,
      states: sharedInts(slots),
      queue: sharedInts(slots),
      submitted: sharedInts(1),
    };
    this.doneHere = new Array(slots).fill(false);
    this.worker.postMessage(this.shared);
  }

  submit(slot: number): void {
    const { states, queue, submitted, slots } = this.shared;
    this.doneHere[slot] = false;
    Atomics.store(states, slot, QUEUED);
    Atomics.store(queue, Atomics.load(submitted, 0) % slots, slot);
    // Waking a thread costs as much as a small job, so a sleeping worker is woken only for several.
    if (Atomics.add(submitted, 0, 1) % Math.ceil(slots / WAKES_PER_ROUND) === 0) Atomics.notify(submitted, 0);
  }

  /** Returns once the job is done, and says whether the worker did it. */
  collect(slot: number): boolean {
    const { states } = this.shared;
    this.waitWhilePatient(slot);
    while (Atomics.load(states, slot) === RUNNING) if (!this.takeNewest()) Atomics.wait(states, slot, RUNNING);
    if (Atomics.load(states, slot) !== DONE && !this.tryHere(slot)) {
      if (Atomics.load(states, slot) !== FAILED) return this.collect(slot);
      // This throws what the first try did.
      this.work?.(slot);
      this.doneHere[slot] = true;
    }
    Atomics.store(states, slot, FREE);
    this.tally.jobs++;
    if (!this.doneHere[slot]) this.tally.byWorker++;
    return !this.doneHere[slot];
  }

  /** In place of `collect`, where all jobs are the worker's. False where it has ended before the first. */
  async wait(slot: number): Promise<boolean> {
    const { states } = this.shared;
    for (let state = Atomics.load(states, slot); state !== DONE; state = Atomics.load(states, slot)) {
      if (state === FAILED || this.worker.threadId < 0) {
        if (this.tally.jobs === 0) return false;
        throw new Error("the second thread has failed");
      }
      if (Atomics.wait(states, slot, state, WAIT_MS) === "timed-out") await setImmediate();
    }
    return this.collect(slot);
  }

  close(): void {
    debuglog("fgraph")("the worker did %d of %d jobs", this.tally.byWorker, this.tally.jobs);
    void this.worker.terminate();
  }

  private waitWhilePatient(slot: number): void {
    const { states, submitted } = this.shared;
    while (this.patienceMs > 0) {
      const state = Atomics.load(states, slot);
      if (state === DONE || state === FAILED) return;
      const startMs = performance.now();
      // The worker may be asleep, with too few jobs to have been woken.
      Atomics.notify(submitted, 0);
      Atomics.wait(states, slot, state, this.patienceMs);
      this.patienceMs -= performance.now() - startMs;
    }
  }

  /** The worker would come to that one last. */
  private takeNewest(): boolean {
    const { queue, submitted, slots } = this.shared;
    const count = Atomics.load(submitted, 0);
    for (let index = count - 1; index >= Math.max(0, count - slots); index--) {
      if (this.tryHere(queue[index % slots] as number)) return true;
    }
    return false;
  }

  private tryHere(slot: number): boolean {
    if (this.work === null || !tryJob(this.shared, slot, this.work)) return false;
    this.doneHere[slot] = true;
    return Atomics.load(this.shared.states, slot) === DONE;
  }
}

/** False where the job is not there to be begun. */
function tryJob({ states }: SharedJobs<unknown>, slot: number, work: (slot: number) => void): boolean {
  if (Atomics.compareExchange(states, slot, QUEUED, RUNNING) !== QUEUED) return false;
  let state = DONE;
  try {
    work(slot);
  } catch {
    state = FAILED;
  }
  Atomics.store(states, slot, state);
  Atomics.notify(states, slot);
  return true;
}

/** The worker's side. It runs until it is terminated, as a thread that ends by itself can hang (see cli/exit.ts). */
export function serveJobs(shared: SharedJobs<unknown>, work: (slot: number) => void): never {
  const { queue, submitted, slots } = shared;
  for (let next = 0; ; next++) {
    while (Atomics.load(submitted, 0) <= next) Atomics.wait(submitted, 0, next);
    // It may have fallen a whole round behind while it started.
    next = Math.max(next, Atomics.load(submitted, 0) - slots);
    tryJob(shared, Atomics.load(queue, next % slots), work);
  }
}
