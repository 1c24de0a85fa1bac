import { STOP_EVENT } from "../../kernel/handoffs.ts";
import { isSyscallExitWork } from "../../kernel/roles.ts";
import type { Call } from "../../model/call.ts";
import { CallStage } from "../../model/call-sink.ts";
import { isLoss, type Note } from "../../model/note.ts";
import type { Task } from "../../model/task.ts";
import { NumberValue, type Value } from "../../model/value.ts";

/** An exit event that is further than this from a call is not taken for its result. */
const MAX_BETWEEN = 5000;

interface Pending {
  readonly call: Call;
  readonly level: number;
  /** What the task has done since: events, interrupts, and the kernel's own way out of a system call. */
  readonly since: (() => void)[];
}

/** Few kernels record return values, so a system call's exit event stands in for that of the outermost call before it. */
export class SyscallResults extends CallStage {
  private readonly pending = new Map<Task, Pending>();

  override enter(call: Call, level: number): void {
    if (call.outer === null && !isBetween(call)) this.release(call.task, null);
    this.pass(call.task, () => this.next.enter(call, level));
  }

  override leave(call: Call, level: number): void {
    const awaitsResult = call.outer === null && !isBetween(call) && call.exit === "returned" && call.retval === null;
    if (awaitsResult) this.pending.set(call.task, { call, level, since: [] });
    else this.pass(call.task, () => this.next.leave(call, level));
  }

  override note(note: Note, level: number): void {
    const event = note.content.kind === "event" ? note.content.event : null;
    // Where the kernel stops the buffer at a call, it writes the result in an event of its own, and no exit follows.
    const isExit = event !== null && (event.name.startsWith("sys_exit") || event.name === STOP_EVENT);
    if (isExit || isLoss(note) || event?.name.startsWith("sys_enter"))
      this.release(note.task, isExit ? (event?.fields.get("ret") ?? null) : null);
    this.pass(note.task, () => this.next.note(note, level));
  }

  override leftCpu(task: Task): void {
    this.pass(task, () => this.next.leftCpu(task));
  }

  override finish(): void {
    for (const task of this.pending.keys()) this.release(task, null);
    this.next.finish();
  }

  private pass(task: Task, step: () => void): void {
    const since = this.pending.get(task)?.since;
    if (since === undefined) step();
    else if (since.push(step) > MAX_BETWEEN) this.release(task, null);
  }

  private release(task: Task, result: Value | null): void {
    const pending = this.pending.get(task);
    if (pending === undefined) return;
    this.pending.delete(task);
    const errno = result?.errno ?? null;
    // The event has an error in hex, which nobody reads as one.
    const retval = errno === null ? result : new NumberValue(BigInt(-errno));
    this.next.leave(retval === null ? pending.call : pending.call.with({ retval }), pending.level);
    for (const step of pending.since) step();
  }
}

const isBetween = ({ inIrq, fn }: Call): boolean => inIrq || (fn !== null && isSyscallExitWork(fn.baseName));
