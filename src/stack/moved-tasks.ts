import { depthBefore, isGraphRecord, type TraceRecord, UNKNOWN_DEPTH } from "../model/record.ts";
import type { Task } from "../model/task.ts";
import type { DepthNester } from "./by-depth.ts";
import { isResumption, type OpenStack, StackMatch } from "./stack-match.ts";
import type { Tasks } from "./tasks.ts";

/** How many stacks may wait for a CPU to go on with them. Each search goes through all of them. */
const MAX_SET_ASIDE = 1024;
const COMPACT_AT = 8192;

/**
 * Follows a task from one CPU to another where the text does not name it. With one traced task, the kernel prints no
 * banner, and only the depth goes on:
 *
 *     3)               |        schedule() {
 *     3)   0.400 us    |          pick_next_task_fair();
 *     0)   0.900 us    |          finish_task_switch();
 *     0) # 6972.784 us |        }
 */
export class MovedTasks {
  /** From `head` on, the records that wait for a search to end. */
  private readonly held: TraceRecord[] = [];
  private head = 0;
  private match: StackMatch | null = null;
  /** Tasks in a call whose CPU has gone on with something else, the oldest first. */
  private readonly setAside = new Set<Task>();
  /** A CPU has changed its task without a banner, as where someone has filtered them out. */
  private lacksBanners = false;
  /** Tasks that some lines may or may not have gone on with. */
  private readonly undecided = new WeakSet<Task>();
  /** The named task that has been followed to each CPU whose lines have no name. */
  private readonly namedOn = new Map<number | null, Task>();

  constructor(
    private readonly tasks: Tasks,
    private readonly byDepth: DepthNester,
    private readonly hasSeveralStacks: () => boolean,
    private readonly nest: (record: TraceRecord) => void,
  ) {}

  get isHolding(): boolean {
    return this.held.length > 0;
  }

  record(record: TraceRecord): void {
    if (!this.isHolding && !this.mayBeOfOtherTask(this.named(record))) {
      this.nest(record);
      return;
    }
    this.held.push(record.copy());
    this.advance(false);
  }

  /** Decides by the records so far. */
  flush(): void {
    this.advance(true);
  }

  /** Ends the calls that no line has surely gone on with, at the end of a recording. */
  close(): void {
    const undecided = [...this.tasks.unnamed].filter((task) => this.undecided.has(task));
    for (const task of [...this.setAside, ...undecided]) this.byDepth.close(task, "elsewhere");
    this.setAside.clear();
    this.namedOn.clear();
    this.lacksBanners = false;
  }

  private advance(mustDecide: boolean): void {
    const { held } = this;
    while (this.head < held.length) {
      const first = held[this.head] as TraceRecord;
      if (this.match === null && this.mayBeOfOtherTask(this.named(first)))
        this.match = new StackMatch(first, this.stacksFor(first), this.lacksBanners, (record) =>
          this.depthOfOwner(record),
        );
      const { match } = this;
      if (match !== null) {
        while (!match.isComplete && this.head + match.records < held.length)
          match.add(held[this.head + match.records] as TraceRecord);
        if (!match.isComplete && !mustDecide) return;
        this.match = null;
        this.conclude(first, match.fits);
      }
      if (++this.head === held.length || this.head === COMPACT_AT) {
        held.splice(0, this.head);
        this.head = 0;
      }
      this.nest(this.named(first));
    }
  }

  /** Gives a record the name of the task that has been followed to its CPU. */
  private named(record: TraceRecord): TraceRecord {
    const task = this.namedOn.size > 0 && record.pid === null ? this.namedOn.get(record.cpu) : undefined;
    if (task === undefined || !(isGraphRecord(record) || record.event !== null)) return record;
    if (this.tasks.current(record.cpu as number) === task) [record.pid, record.comm] = [task.pid, task.comm];
    else this.namedOn.delete(record.cpu);
    return record;
  }

  /** Whether the record may be of another task than the one that its name or its CPU suggests. */
  private mayBeOfOtherTask(record: TraceRecord): boolean {
    const { pid, cpu, depth } = record;
    // An idle task never changes its CPU.
    if (pid === 0 || (pid !== null && this.tasks.unnamed.size === 0)) return false;
    if (!isGraphRecord(record) || cpu === null || depth === UNKNOWN_DEPTH || !this.hasSeveralStacks()) return false;
    const ownDepth = this.depthOfOwner(record);
    const distance = Math.abs(depthBefore(record) - ownDepth);
    if (ownDepth === 0) return distance > 0;
    const own = this.tasks.known(pid, cpu) as Task;
    if (pid !== null) return isResumption(record) && this.undecided.has(own);
    if (distance === 0) return isResumption(record) && (this.tasks.unnamed.size > 1 || this.undecided.has(own));
    // A line that is one level off may be an interrupt's, or follow a lost record.
    if (distance === 1 && !isResumption(record)) return false;
    return !this.byDepth.isOutsideScheduler(own);
  }

  private depthOfOwner({ pid, cpu }: TraceRecord): number {
    const named = pid === null ? this.namedOn.get(cpu) : undefined;
    const task = named?.cpu === cpu ? named : this.tasks.known(pid, cpu);
    return task === undefined ? 0 : this.byDepth.depthOf(task);
  }

  private stacksFor(record: TraceRecord): OpenStack[] {
    const { byDepth } = this;
    const depth = depthBefore(record);
    const own = this.tasks.known(record.pid, record.cpu) ?? [];
    const tasks = record.pid === null ? byDepth.tasksInCalls() : [...this.tasks.unnamed].concat(own);
    return tasks
      .filter((task) => task.pid !== 0 && depth > 0 && byDepth.depthOf(task) === depth)
      .map((task) => ({
        task,
        calls: byDepth.openCalls(task),
        isInScheduler: !byDepth.isOutsideScheduler(task),
        mayBeStale: byDepth.hasLossSince(task) || this.undecided.has(task),
      }));
  }

  private conclude(record: TraceRecord, fits: readonly OpenStack[]): void {
    const own = this.tasks.known(record.pid, record.cpu);
    // The kernel prints a banner where a CPU changes its task. So without one, the CPU's own stack has the first claim.
    const ownFit = fits.find(({ task }) => task === own);
    if (ownFit && (fits.length === 1 || !(this.lacksBanners || this.undecided.has(ownFit.task)))) return;
    // After a loss, the nester's own check keeps what is still sound of it.
    if (fits.length === 0 && own !== undefined && this.byDepth.hasLossSince(own)) return;
    const [only] = fits;
    const moved = fits.length === 1 && only?.mayBeStale === false ? only.task : null;
    const isOtherTask = moved !== null || depthBefore(record) === 0 || isResumption(record);
    if (own !== undefined && this.byDepth.isInCall(own) && isOtherTask) this.putAside(own);
    else if (own !== undefined && moved !== null) this.tasks.forget(own);
    if (moved === null) {
      for (const { task } of fits) this.undecided.add(task);
      return;
    }
    this.setAside.delete(moved);
    this.tasks.move(moved, record);
    this.byDepth.trust(moved);
    if (record.pid !== moved.pid) this.namedOn.set(record.cpu, moved);
  }

  private putAside(task: Task): void {
    this.tasks.takeOffCpu(task);
    this.setAside.add(task);
    this.lacksBanners ||= !this.undecided.has(task);
    const [oldest] = this.setAside;
    if (oldest === undefined || this.setAside.size <= MAX_SET_ASIDE) return;
    this.setAside.delete(oldest);
    this.byDepth.close(oldest, "elsewhere");
    this.tasks.forget(oldest);
  }
}
