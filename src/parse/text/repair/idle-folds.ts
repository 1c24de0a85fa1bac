import { depthBefore, type TraceRecord } from "../../../model/record.ts";
import type { Fn } from "../../../model/symbols.ts";

const LOOKAHEAD_RECORDS = 4096;

interface OpenCall {
  readonly fn: Fn | null;
  readonly depth: number;
  readonly timeNs: number | null;
}

interface IdleTask {
  readonly cpu: number;
  readonly open: OpenCall[];
  /** The task's own records among those that are held. */
  readonly waiting: TraceRecord[];
}

const isIdleCall = ({ pid, cpu, kind }: TraceRecord): boolean =>
  pid === 0 && cpu !== null && (kind === "leaf" || kind === "entry" || kind === "exit");

/**
 * Before 3.3, trace-cmd folds an entry and the next exit into a leaf if their pids and functions agree, whatever their
 * CPUs. All idle tasks have pid 0, so it prints one CPU's entry with another CPU's duration, and drops that exit.
 * This undoes such a fold where the next records of the two CPUs show it.
 */
export class IdleFolds {
  private readonly tasks = new Map<number | null, IdleTask>();
  private waiting: TraceRecord[] = [];
  private released = 0;

  constructor(private readonly emit: (record: TraceRecord) => void) {}

  get isEmpty(): boolean {
    return this.waiting.length === 0;
  }

  push(record: TraceRecord): void {
    if (this.isEmpty && this.rivalsOf(record).length === 0) {
      this.pass(record);
      return;
    }
    const copy = record.copy();
    this.waiting.push(copy);
    if (isIdleCall(copy)) this.taskOf(copy).waiting.push(copy);
    if (isIdleCall(copy) || this.waiting.length - this.released > LOOKAHEAD_RECORDS) this.release(LOOKAHEAD_RECORDS);
  }

  /** Passes on what can be decided, and all but the last `mayWait` records in any case. */
  release(mayWait: number): void {
    for (let record = this.waiting[this.released]; record !== undefined; record = this.waiting[++this.released]) {
      const own = isIdleCall(record) ? this.taskOf(record) : null;
      const rivals = this.rivalsOf(record);
      const isUndecided =
        rivals.length > 0 && (own?.waiting.length === 1 || rivals.some(({ waiting }) => waiting.length === 0));
      if (isUndecided && this.waiting.length - this.released <= mayWait) break;
      own?.waiting.shift();
      const rival = own === null ? undefined : this.robbedRival(record, own, rivals);
      if (rival === undefined) this.pass(record);
      else this.unfold(record, rival);
    }
    if (this.released < Math.min(this.waiting.length, LOOKAHEAD_RECORDS)) return;
    this.waiting = this.waiting.slice(this.released);
    this.released = 0;
  }

  private taskOf({ cpu }: TraceRecord): IdleTask {
    const task = this.tasks.get(cpu) ?? { cpu: cpu ?? 0, open: [], waiting: [] };
    this.tasks.set(cpu, task);
    return task;
  }

  /** The other idle tasks that are directly in the function of an idle leaf. */
  private rivalsOf(record: TraceRecord): IdleTask[] {
    const rivals: IdleTask[] = [];
    if (record.kind !== "leaf" || !isIdleCall(record)) return rivals;
    for (const task of this.tasks.values()) {
      if (task.open.at(-1)?.fn === record.fn && task.cpu !== record.cpu) rivals.push(task);
    }
    return rivals;
  }

  private robbedRival(leaf: TraceRecord, own: IdleTask, rivals: readonly IdleTask[]): IdleTask | undefined {
    const [next] = own.waiting;
    const goesOn = next !== undefined && depthBefore(next) > leaf.depth;
    // How far the leaf's duration is from the time that the rival's call has had.
    const misfitNs = ({ open }: IdleTask): number =>
      Math.abs((leaf.timeNs ?? 0) - (open.at(-1)?.timeNs ?? 0) - (leaf.durationNs ?? 0));
    const hasReturned = ({ open, waiting: [its] }: IdleTask): boolean =>
      its === undefined ? goesOn : depthBefore(its) <= (open.at(-1)?.depth ?? 0);
    return rivals
      .filter((rival) => hasReturned(rival) && (goesOn || misfitNs(rival) <= 2000))
      .sort((a, b) => misfitNs(a) - misfitNs(b))[0];
  }

  private unfold(leaf: TraceRecord, rival: IdleTask): void {
    const exit = leaf.copy();
    exit.kind = "exit";
    exit.cpu = rival.cpu;
    exit.depth = rival.open.at(-1)?.depth ?? 0;
    exit.args = exit.caller = null;
    leaf.kind = "entry";
    leaf.durationNs = leaf.retval = null;
    this.pass(leaf);
    this.pass(exit);
  }

  private pass(record: TraceRecord): void {
    if (isIdleCall(record)) {
      const { open } = this.taskOf(record);
      const { fn, depth, timeNs } = record;
      while ((open.at(-1)?.depth ?? -1) >= depth) open.pop();
      if (record.kind === "entry") open.push({ fn, depth, timeNs });
    }
    this.emit(record);
  }
}
