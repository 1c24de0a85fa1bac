// The main file of output/graph/, which draws calls as text. A run is some lines of one task that are printed together,
// under one separator. The writer gathers the runs, and a Style gives each line its look.

import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { expandOutermost } from "../../model/expand.ts";
import type { Note } from "../../model/note.ts";
import type { Subtree } from "../../model/subtree.ts";
import { PerTask, type Task } from "../../model/task.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import type { Section, Sections } from "./sections.ts";
import { type Context, FAR_LINES, MAX_RUN_BYTES, type Style } from "./style.ts";

const MAX_SPARE_RUNS = 64;

const NO_CALLS: Context = [];

interface WriterOptions {
  /** Hold each task's lines, to print them in runs. Otherwise a run ends at the first line of another task. */
  readonly holdsRuns: boolean;
  /** Whether a task that changes CPU gets a separator. */
  readonly followsCpu: boolean;
}

const contextOf = (calls: readonly Call[]): Context =>
  calls.length > 3 ? [calls[0] as Call, null, calls[calls.length - 1] as Call] : calls.slice();

/** The lines of a subtree, which stand in its task's run up to the offset `end`, but do not count as part of it yet. */
interface Draft {
  readonly lines: number;
  readonly end: number;
}

/** One task's lines. */
class TaskLines {
  /** The calls whose opening lines have been written, and how many lines the task had by each. */
  readonly calls: Call[] = [];
  readonly openedAt: number[] = [];
  /** The call that was entered last, while it is not yet known to be more than one line. */
  pending: Call | null = null;
  pendingLevel = 0;
  lines = 0;
  section: Section | null = null;
  /** The run: the lines that are held. The next four fields are what its separator and context are to say. */
  run: ByteBuffer | null = null;
  runStart = 0;
  comm: string | null = null;
  cpu: number | null = null;
  context: Context = NO_CALLS;

  constructor(readonly task: Task) {}
}

/** Decides which lines a graph has and in what order: it makes one line of a childless call, and gathers runs. */
export class GraphWriter implements CallSink {
  private readonly byTask = new PerTask((task) => new TaskLines(task));
  private readonly spareRuns: ByteBuffer[] = [];
  private readonly lead = new ByteBuffer();
  private latest: TaskLines | null = null;
  /** The lines of the subtree that `acceptsEarly` was last asked about. */
  private earlyDraft: Draft | null = null;

  constructor(
    private readonly style: Style,
    private readonly sections: Sections,
    private readonly options: WriterOptions,
  ) {}

  enter(call: Call, level: number): void {
    const taskLines = this.linesOf(call.task);
    if (taskLines.pending !== null) this.open(taskLines, taskLines.pending);
    taskLines.pending = call;
    taskLines.pendingLevel = level;
  }

  leave(call: Call, level: number): void {
    const taskLines = this.linesOf(call.task);
    if (taskLines.pending !== null) {
      taskLines.pending = null;
      this.style.leaf(this.nextLine(taskLines, call, call.endCpu ?? call.cpu), call, level);
    } else {
      const out = this.nextLine(taskLines, call, call.endCpu);
      taskLines.calls.pop();
      const openedAt = taskLines.openedAt[taskLines.calls.length] as number;
      this.style.close(out, call, level, openedAt <= taskLines.runStart || taskLines.lines - openedAt > FAR_LINES);
    }
    this.endLine(taskLines);
  }

  leaf(call: Call, level: number): void {
    const taskLines = this.linesOf(call.task);
    if (taskLines.pending !== null) this.open(taskLines, taskLines.pending);
    this.style.leaf(this.nextLine(taskLines, call, call.endCpu ?? call.cpu), call, level);
    this.endLine(taskLines);
  }

  subtree(tree: Subtree, level: number): void {
    const draft = tree.isInterleaved ? this.earlyDraft : this.draft(tree, level);
    if (draft === null) {
      expandOutermost(tree, level, this);
      return;
    }
    const taskLines = this.linesOf(tree.task);
    (taskLines.run as ByteBuffer).length = draft.end;
    taskLines.lines += draft.lines;
  }

  /** A run must end at the right moment among those of other tasks, so none may end inside a subtree that comes early. */
  acceptsEarly(tree: Subtree, level: number): boolean {
    this.earlyDraft = this.options.holdsRuns ? this.draft(tree, level) : null;
    return this.earlyDraft !== null;
  }

  note(note: Note, level: number): void {
    const taskLines = this.linesOf(note.task);
    if (taskLines.pending !== null) this.open(taskLines, taskLines.pending);
    this.style.note(this.nextLine(taskLines, note, note.cpu), note, level);
    this.endLine(taskLines);
  }

  leftCpu(task: Task): void {
    const taskLines = this.byTask.peek(task);
    if (taskLines === undefined) return;
    this.endRun(taskLines);
    if (taskLines.calls.length === 0 && taskLines.pending === null) this.byTask.delete(task);
  }

  flush(): void {
    for (const taskLines of this.byTask.values()) this.endLines(taskLines);
  }

  finish(): void {
    this.flush();
  }

  /** Null where the subtree would begin or end a run, or where the style needs its calls as objects. */
  private draft(tree: Subtree, level: number): Draft | null {
    const taskLines = this.linesOf(tree.task);
    if (taskLines.pending !== null) this.open(taskLines, taskLines.pending);
    const { run } = taskLines;
    if (run === null || taskLines.cpu !== tree.cpu) return null;
    const start = run.length;
    const lines = this.style.writeRows?.(run, tree, level) ?? 0;
    const end = run.length;
    run.length = start;
    return lines === 0 || end > MAX_RUN_BYTES ? null : { lines, end };
  }

  private linesOf(task: Task): TaskLines {
    const taskLines = this.byTask.get(task);
    if (!this.options.holdsRuns && taskLines !== this.latest) {
      if (this.latest !== null) this.endLines(this.latest);
      this.latest = taskLines;
    }
    return taskLines;
  }

  private open(taskLines: TaskLines, call: Call): void {
    taskLines.pending = null;
    // A call without an entry has the CPU of its return, which need not be that of its first lines.
    const hasCpu = call.entry === "seen" || (this.style.namesCpuOnEachLine && taskLines.cpu === null);
    this.style.open(this.nextLine(taskLines, call, hasCpu ? call.cpu : null), call, taskLines.pendingLevel);
    taskLines.openedAt[taskLines.calls.length] = taskLines.lines;
    taskLines.calls[taskLines.calls.length] = call;
  }

  /** Counts a line, and gives the run to write it to. `cpu` is null for a line that is on no CPU in particular. */
  private nextLine(taskLines: TaskLines, subject: Call | Note, cpu: number | null): ByteBuffer {
    if (cpu !== taskLines.cpu && cpu !== null && (this.options.followsCpu || taskLines.cpu === null)) {
      if (taskLines.cpu !== null) this.endRun(taskLines);
      taskLines.cpu = cpu;
    }
    const run = taskLines.run ?? this.beginRun(taskLines, subject);
    this.style.runCpu = taskLines.cpu ?? subject.cpu;
    taskLines.lines++;
    return run;
  }

  private beginRun(taskLines: TaskLines, subject: Call | Note): ByteBuffer {
    if (taskLines.calls.length === 0) taskLines.section = this.sections.sectionOf(subject);
    taskLines.runStart = taskLines.lines;
    taskLines.comm = subject.comm;
    taskLines.context = taskLines.calls.length === 0 ? NO_CALLS : contextOf(taskLines.calls);
    taskLines.run = this.spareRuns.pop() ?? new ByteBuffer();
    return taskLines.run;
  }

  private endLine(taskLines: TaskLines): void {
    if (taskLines.calls.length === 0 || (taskLines.run?.length ?? 0) > MAX_RUN_BYTES) this.endRun(taskLines);
  }

  private endLines(taskLines: TaskLines): void {
    if (taskLines.pending !== null) this.open(taskLines, taskLines.pending);
    this.endRun(taskLines);
  }

  private endRun(taskLines: TaskLines): void {
    const { run, section, task } = taskLines;
    if (run === null || section === null) return;
    const { last } = section;
    const cpu = taskLines.cpu ?? task.cpu;
    const comm = taskLines.comm ?? task.comm;
    if (last === null || last.task !== task || (last.cpu !== cpu && this.options.followsCpu)) {
      const { lead, style } = this;
      lead.length = 0;
      if (last === null && section.heading !== null) style.heading(lead, section.heading);
      section.last = { task, comm, cpu };
      style.separator(lead, section.last, last);
      if (taskLines.context.length > 0) style.context(lead, taskLines.context);
      section.write(lead);
    }
    section.write(run);
    run.length = 0;
    taskLines.run = null;
    if (this.spareRuns.length < MAX_SPARE_RUNS) this.spareRuns.push(run);
  }
}
