import { setImmediate } from "node:timers/promises";
import { debuglog } from "node:util";
import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import type { LayOut } from "./arena.ts";
import { Arena } from "./arena.ts";
import { takeWorker } from "./second-thread.ts";

/** A slot's state is the number of its job while that is queued, and then one of these. */
const [RUNNING, DONE, FAILED] = [-1, -2, -3];

/** A reader passes on this many results at a time, as each turn of the event loop costs a twentieth of a job. */
export const JOBS_PER_READ = 4;

const WAKES_PER_ROUND = 3;
/** The event loop gets a turn this often while the main thread waits. */
const WAIT_MS = 20;
/** To do jobs itself, the main thread must compile their code too. That pays only once it has waited this long in all. */
const PATIENCE_MS = 250;

/** What the worker is started with. */
export interface WorkerSetup<Task> {
  /** Tells the worker what kind of jobs these are. */
  readonly task: Task;
  /** The columns for the bulk data of all jobs. */
  readonly memory: SharedArrayBuffer;
  /** By slot. */
  readonly states: Int32Array;
  /** Its one item is the number of jobs so far. */
  readonly submitted: Int32Array;
  /** Each job's request comes by this, and its result goes back by it. Both are small plain objects. */
  readonly port: MessagePort;
}

/** Does one job. Where it throws, it must be safe to try again. */
export type Work<Request, Result> = (request: Request, slot: number) => Result;

const sharedInts = (length: number): Int32Array => new Int32Array(new SharedArrayBuffer(4 * length));

/**
 * Jobs that a worker does ahead of their need, in slots of shared memory that are used in turn. Results are taken in the
 * order of their requests. The worker may start late, or not at all.
 */
export class JobRing<Memory, Request, Result> {
  readonly memory: Memory;
  private readonly worker = takeWorker();
  private readonly states: Int32Array;
  private readonly submitted = sharedInts(1);
  private readonly port: MessagePort;
  /** By slot. */
  private readonly requests: Request[] = [];
  /** By slot, the results that the main thread has worked out itself. */
  private readonly ownResults = new Map<number, Result>();
  private taken = 0;
  private takenFromWorker = 0;
  private patienceMs = PATIENCE_MS;

  constructor(
    task: unknown,
    private readonly slots: number,
    layOut: LayOut<Memory>,
  ) {
    const memory = new SharedArrayBuffer(Arena.bytesFor(layOut));
    const { port1, port2: port } = new MessageChannel();
    this.memory = layOut(new Arena(memory));
    this.states = sharedInts(slots);
    this.port = port1;
    const setup: WorkerSetup<unknown> = { task, memory, states: this.states, submitted: this.submitted, port };
    this.worker.postMessage(setup, [port]);
  }

  /** How many jobs have been submitted and not taken. */
  private get pending(): number {
    return (this.submitted[0] as number) - this.taken;
  }

  get isFull(): boolean {
    return this.pending === this.slots;
  }

  submit(request: Request): void {
    const { submitted, slots } = this;
    const nextSlot = (submitted[0] as number) % slots;
    this.requests[nextSlot] = request;
    this.port.postMessage(request);
    Atomics.store(this.states, nextSlot, submitted[0] as number);
    // Waking a thread costs as much as a small job, so a sleeping worker is woken only for several.
    if (Atomics.add(submitted, 0, 1) % Math.ceil(slots / WAKES_PER_ROUND) === 0) Atomics.notify(submitted, 0);
  }

  /** For jobs that are independent. Where the worker falls behind, `work` does here any that it has not begun. */
  take(work: Work<Request, Result>): { result: Result; isByWorker: boolean } {
    const { states } = this;
    const slot = this.taken % this.slots;
    this.waitWhilePatient(slot);
    this.tryHere(this.taken, work);
    while (Atomics.load(states, slot) === RUNNING) if (!this.tryNewest(work)) Atomics.wait(states, slot, RUNNING);
    // This throws what the first try did.
    if (Atomics.load(states, slot) === FAILED) this.ownResults.set(slot, work(this.requests[slot] as Request, slot));
    const own = this.ownResults.get(slot);
    if (own === undefined) return { result: this.receive(), isByWorker: true };
    this.ownResults.delete(slot);
    this.taken++;
    return { result: own, isByWorker: false };
  }

  /** For jobs of which each goes on from the one before. Null where the worker has ended before the first. */
  async takeFromWorker(): Promise<Result | null> {
    const { states } = this;
    const slot = this.taken % this.slots;
    for (let state = Atomics.load(states, slot); state !== DONE; state = Atomics.load(states, slot)) {
      if (state === FAILED || this.worker.threadId < 0) {
        if (this.taken === 0) return null;
        throw new Error("the second thread has failed");
      }
      if (Atomics.wait(states, slot, state, WAIT_MS) === "timed-out") await setImmediate();
    }
    return this.receive();
  }

  close(): void {
    debuglog("fgraph")("the worker did %d of %d jobs", this.takenFromWorker, this.taken);
    this.port.close();
    void this.worker.terminate();
  }

  private receive(): Result {
    this.taken++;
    this.takenFromWorker++;
    return receiveMessageOnPort(this.port)?.message;
  }

  private waitWhilePatient(slot: number): void {
    while (this.patienceMs > 0) {
      const state = Atomics.load(this.states, slot);
      if (state === DONE || state === FAILED) return;
      const startMs = performance.now();
      // The worker may be asleep, with too few jobs to have been woken.
      Atomics.notify(this.submitted, 0);
      Atomics.wait(this.states, slot, state, this.patienceMs);
      this.patienceMs -= performance.now() - startMs;
    }
  }

  /** Does the newest job that is still queued, as the worker would come to that one last. */
  private tryNewest(work: Work<Request, Result>): boolean {
    for (let job = this.taken + this.pending - 1; job > this.taken; job--) if (this.tryHere(job, work)) return true;
    return false;
  }

  private tryHere(job: number, work: Work<Request, Result>): boolean {
    return tryJob(this.states, job, (slot) => this.ownResults.set(slot, work(this.requests[slot] as Request, slot)));
  }
}

/** False where the other thread has begun the job already. */
function tryJob(states: Int32Array, job: number, work: (slot: number) => void): boolean {
  const slot = job % states.length;
  if (Atomics.compareExchange(states, slot, job, RUNNING) !== job) return false;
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
export function serveJobs<Request>(
  { states, submitted, port }: WorkerSetup<unknown>,
  work: Work<Request, unknown>,
): never {
  for (let job = 0; ; job++) {
    while (Atomics.load(submitted, 0) <= job) Atomics.wait(submitted, 0, job);
    const request = receiveMessageOnPort(port)?.message;
    tryJob(states, job, (slot) => port.postMessage(work(request, slot)));
  }
}
