import type { Codec } from "../base/packer.ts";
import { PagedList } from "../base/pager.ts";
import { EMPTY_SUM } from "../base/partial-sum.ts";
import { type Call, UNCOUNTED, type WritableCall } from "../model/call.ts";
import { remarkAt } from "../model/note.ts";
import type { TraceRecord } from "../model/record.ts";
import { NONE } from "../model/record-batch.ts";
import { type Fn, TAIL_CALLER } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import { type NesterContext, namedCaller } from "./nester.ts";
import { NO_STEP, type Placeholder, type Step } from "./step-store.ts";

/** How far past a function's address a return address may lie and still be taken to be in it. */
const MAX_FUNCTION_BYTES = 4096n;

/** A finished call, with all beneath it, whose caller may yet return. */
interface Returned extends Pick<Call, "task" | "fn" | "comm" | "cpu" | "line" | "inIrq" | "caller"> {
  /** Whether to draw a frame for a caller that never returns. Calls that have their entries do without. */
  readonly showsCaller: boolean;
  /** The step just before the call. It is an empty one, or the `end` of the call before. */
  start: Step;
  /** The call's last step. */
  readonly end: Step;
  /** The durations of all earlier calls in the list. */
  readonly earlierNs: number;
  /** The index of the latest earlier call that has the same caller, or -1, and that call's `earlierNs`. */
  readonly previousOfCaller: number;
  readonly previousEarlierNs: number;
}

const RETURNED: Codec<Returned> = {
  pack(out, returned) {
    out.pin(returned.task);
    out.shared(returned.fn);
    out.shared(returned.comm);
    out.number(returned.cpu);
    out.number(returned.line);
    out.boolean(returned.inIrq);
    out.shared(returned.caller);
    out.boolean(returned.showsCaller);
    out.number(returned.start);
    out.number(returned.end);
    out.number(returned.earlierNs);
    out.number(returned.previousOfCaller);
    out.number(returned.previousEarlierNs);
  },
  unpack: (from) => ({
    task: from.pin(),
    fn: from.shared(),
    comm: from.shared(),
    cpu: from.numberOrNull(),
    line: from.number(),
    inIrq: from.boolean(),
    caller: from.shared(),
    showsCaller: from.boolean(),
    start: from.number(),
    end: from.number(),
    earlierNs: from.number(),
    previousOfCaller: from.number(),
    previousEarlierNs: from.number(),
  }),
};

/** Where the latest call from one caller is in the list, and its `earlierNs`. */
interface Latest {
  index: number;
  earlierNs: number;
}

/** A frame for a caller that never returns, which has been entered and is yet to be left behind the step `end`. */
interface Group {
  /** The index of the first call that is not in it. */
  readonly next: number;
  readonly frame: WritableCall | null;
  readonly end: Step;
}

/** The calls inside one frame that have returned, in order. Each is added and settled once, so the time is linear. */
export class WaitingReturns {
  private readonly calls: PagedList<Returned>;
  /** The index of the oldest call that still waits. Those before it have been let go. */
  private first = 0;
  /** Stands before that call, and so holds back all of them. */
  private placeholder: Placeholder | null = null;
  /** By the `nameId` of a caller, its latest call. That may be in the temporary file, and is mostly too early to be needed. */
  private readonly latestByCaller = new Map<number, Latest>();
  private totalNs = EMPTY_SUM;
  /** The last step of the latest call, for as long as that is the last of the list. */
  private latestEnd = NO_STEP;
  /** The callers of the calls that the full queue has let go. */
  private readonly flushedCallers = new Set<Fn | null>();

  /** `giveUp` is called when the oldest call can wait no longer. */
  constructor(
    private readonly context: NesterContext,
    private readonly task: Task,
    private readonly giveUp: Placeholder["giveUp"],
  ) {
    this.calls = new PagedList(context.pager, RETURNED);
  }

  get isEmpty(): boolean {
    return this.calls.length === 0;
  }

  /** A step behind which a call without children can begin, and can later get a caller. */
  nextStart(): Step {
    const { queue } = this.context;
    return this.latestEnd !== NO_STEP && this.latestEnd === queue.lastOf(this.task)
      ? this.latestEnd
      : queue.mark(this.task);
  }

  /** The queue must just have taken the end of `call`, which begins right after `start`. */
  add({ fn, comm, cpu, line, inIrq, durationNs }: Call, caller: Fn | null, showsCaller: boolean, start: Step): void {
    const { task, totalNs: earlierNs } = this;
    const { queue } = this.context;
    const end = queue.lastOf(task);
    const latest = this.latestOf(caller);
    if (this.isEmpty) this.placeholder = queue.holdAt(start, this.giveUp);
    latest.index = this.calls.push({
      task,
      fn,
      comm,
      cpu,
      line,
      inIrq,
      caller,
      showsCaller,
      start,
      end,
      earlierNs,
      previousOfCaller: latest.index,
      previousEarlierNs: latest.earlierNs,
    });
    latest.earlierNs = earlierNs;
    this.totalNs += durationNs ?? 0;
    this.latestEnd = end;
  }

  /**
   * Takes out the children of the function that returns in `record`, and all that lies between them, such as an
   * interrupt. Gives the step before the first. Durations, where there are any, keep a recursive call from taking
   * the children of its outer self.
   */
  adopt(record: TraceRecord): Step | null {
    const { calls } = this;
    if (this.flushedCallers.size > 0 && record.fn !== null && this.flushedCallers.has(record.fn))
      this.context.onLateReturn();
    if (this.isEmpty) return null;
    let firstChild = isUnnamedChild(calls.get(calls.length - 1), record) ? calls.length - 1 : calls.length;
    const latest = record.fn && this.latestByCaller.get(record.fn.nameId);
    const leastEarlierNs = this.totalNs - (record.durationNs ?? Number.POSITIVE_INFINITY);
    for (let index = latest?.index ?? -1, ns = latest?.earlierNs ?? 0; index >= this.first && ns >= leastEarlierNs; ) {
      firstChild = index;
      ({ previousOfCaller: index, previousEarlierNs: ns } = calls.get(index));
    }
    if (firstChild === calls.length) return null;
    const { start } = calls.get(firstChild);
    this.settleFrom(firstChild, record.fn);
    return start;
  }

  /** Lets all waiting calls go, as the frame around them, a call of `owner`, has ended. */
  settleAll(owner: Fn | null): void {
    if (!this.isEmpty) this.settleFrom(this.first, owner);
  }

  /** Lets the oldest waiting call go, with its neighbours that have the same caller. */
  giveUpOldest(owner: Fn | null, isFull: boolean): void {
    if (this.isEmpty) return;
    const { queue, diagnostics } = this.context;
    const group = this.enterGroup(this.first, owner);
    const rest = group.next;
    const restStart = rest < this.calls.length ? this.ownStartOf(rest) : null;
    this.leaveGroup(group);
    for (; this.first < rest; this.first++) {
      const { caller, showsCaller } = this.calls.get(this.first);
      if (isFull) this.flushedCallers.add(caller);
      if (isFull && showsCaller) diagnostics.count("flushed", 0);
    }
    queue.settle(this.placeholder);
    if (restStart === null) this.clear();
    else this.placeholder = queue.holdAt(restStart, this.giveUp);
  }

  /** A trace that is one tree needs no frame around it, only a line that says where it was called from. */
  giveUpLoneTree(): boolean {
    const only = this.calls.length === this.first + 1 ? this.calls.get(this.first) : null;
    if (only === null || !needsFrame(only, null)) return false;
    const note = remarkAt(only, { kind: "calledFrom", caller: only.caller });
    this.context.queue.insertNote(only.start, { note, depth: UNCOUNTED });
    this.settleFrom(this.first, only.caller);
    return true;
  }

  /** Settles the calls from the index `from` on, as being inside a call of `owner`. */
  private settleFrom(from: number, owner: Fn | null): void {
    const { calls } = this;
    this.totalNs = calls.get(from).earlierNs;
    this.latestEnd = NO_STEP;
    let earlier: Group | null = null;
    for (let index = from; index < calls.length; index = earlier.next) {
      // The later calls of a group have the caller of its first.
      const { caller, previousOfCaller, previousEarlierNs } = calls.get(index);
      if (previousOfCaller < from) {
        const latest = this.latestOf(caller);
        latest.index = previousOfCaller;
        latest.earlierNs = previousEarlierNs;
      }
      // Where one group ends at the step that the next begins behind, what is inserted last comes first.
      const group = this.enterGroup(index, owner);
      this.leaveGroup(earlier);
      earlier = group;
    }
    this.leaveGroup(earlier);
    if (from === this.first) this.clear();
    else calls.truncate(from);
  }

  private latestOf(caller: Fn | null): Latest {
    const nameId = caller === null ? NONE : caller.nameId;
    let latest = this.latestByCaller.get(nameId);
    if (latest === undefined) {
      latest = { index: -1, earlierNs: EMPTY_SUM };
      this.latestByCaller.set(nameId, latest);
    }
    return latest;
  }

  private clear(): void {
    this.context.queue.settle(this.placeholder);
    this.calls.truncate(0);
    this.latestByCaller.clear();
    this.first = 0;
    this.latestEnd = NO_STEP;
  }

  /** Gives the call at `index` an empty step for its start, if it has shared that with the call before. */
  private ownStartOf(index: number): Step {
    const { calls } = this;
    const { start } = calls.get(index);
    if (start !== calls.get(index - 1).end) return start;
    const own = this.context.queue.mark(this.task, start);
    calls.edit(index).start = own;
    return own;
  }

  /** Begins a frame around the call at `index` and its neighbours of the same caller, if it needs one. */
  private enterGroup(index: number, owner: Fn | null): Group {
    const { calls } = this;
    const first = calls.get(index);
    if (!needsFrame(first, owner)) return { next: index + 1, frame: null, end: first.end };
    let next = index + 1;
    while (next < calls.length && calls.get(next).caller === first.caller) next++;
    const frame = namedCaller(first.caller as Fn, first);
    this.context.queue.insert(first.start, "enter", frame);
    return { next, frame, end: calls.get(next - 1).end };
  }

  private leaveGroup(group: Group | null): void {
    if (group?.frame) this.context.queue.insert(group.end, "leave", group.frame);
  }
}

/** A tail call names no caller, and trace-cmd's text gives only a return address. */
function isUnnamedChild(child: Returned, { siteAddress, fn }: TraceRecord): boolean {
  const { caller } = child;
  if (caller?.name === TAIL_CALLER) return true;
  if (caller === null || caller.address === null || siteAddress === null || child.fn === fn) return false;
  const offset = caller.address - siteAddress;
  return offset > 0n && offset < MAX_FUNCTION_BYTES;
}

function needsFrame({ caller, showsCaller }: Returned, owner: Fn | null): boolean {
  if (!showsCaller || caller === null) return false;
  return caller.name !== owner?.name && caller.name !== TAIL_CALLER && caller.address === null;
}
