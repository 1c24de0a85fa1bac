import type { Call, CallSink, Note } from "../model/call.ts";
import { PerTask, type Task } from "../model/task.ts";
import { ByteBuffer } from "./byte-buffer.ts";
import type { Page, Pages } from "./pages.ts";
import type { Style } from "./style.ts";

/** A close this many lines after its open is on another screen, and so carries its name. */
const FAR_LINES = 20;
const MAX_RUN_BYTES = 64 * 1024;
const MAX_SPARE_RUNS = 64;

const NO_CALLS: readonly Call[] = [];

export interface WriterOptions {
  /** Hold each task's lines, to print them in runs. Otherwise a run ends at the first line of another task. */
  readonly holdsRuns: boolean;
  /** Whether a task that changes CPU gets a separator. */
  readonly followsCpu: boolean;
}

/** One task's lines. */
class Flow {
  readonly task: Task;
  /** The calls whose opening lines have been written, and how many lines the flow had by each. */
  readonly calls: Call[] = [];
  readonly openedAt: number[] = [];
  /** Entered, but not yet known to be more than one line. */
  pending: Call | null = null;
  lines = 0;
  page: Page | null = null;
  /** The lines that are held, and what their separator is to say. */
  run: ByteBuffer | null = null;
  runStart = 0;
  comm: string | null = null;
  cpu: number | null = null;
  context = NO_CALLS;

  constructor(task: Task) {
    this.task = task;
  }
}

/** Decides which lines a graph has and in what order: it makes one line of a childless call, and gathers runs. */
export class GraphWriter implements CallSink {
  private readonly style: Style;
  private readonly pages: Pages;
  private readonly options: WriterOptions;
  private readonly flows = new PerTask((task) => new Flow(task));
  private readonly spareRuns: ByteBuffer[] = [];
  private readonly lead = new ByteBuffer();
  private latest: Flow | null = null;

  constructor(style: Style, pages: Pages, options: WriterOptions) {
    this.style = style;
    this.pages = pages;
    this.options = options;
  }

  enter(call: Call): void {
    const flow = this.flowOf(call.task);
    if (flow.pending !== null) this.open(flow, flow.pending);
    flow.pending = call;
  }

  leave(call: Call): void {
    const flow = this.flowOf(call.task);
    if (flow.pending === call) {
      flow.pending = null;
      this.style.leaf(this.nextLine(flow, call, call.endCpu ?? call.cpu), call);
    } else {
      const out = this.nextLine(flow, call, call.endCpu);
      flow.calls.pop();
      const openedAt = flow.openedAt[flow.calls.length] as number;
      this.style.close(out, call, openedAt <= flow.runStart || flow.lines - openedAt > FAR_LINES);
    }
    this.endLine(flow);
  }

  leaf(call: Call): void {
    const flow = this.flowOf(call.task);
    if (flow.pending !== null) this.open(flow, flow.pending);
    this.style.leaf(this.nextLine(flow, call, call.endCpu ?? call.cpu), call);
    this.endLine(flow);
  }

  note(note: Note): void {
    const flow = this.flowOf(note.task);
    if (flow.pending !== null) this.open(flow, flow.pending);
    this.style.note(this.nextLine(flow, note, note.cpu), note);
    this.endLine(flow);
  }

  pause(task: Task): void {
    const flow = this.flows.peek(task);
    if (flow === undefined) return;
    this.endRun(flow);
    if (flow.calls.length === 0 && flow.pending === null) this.flows.delete(task);
  }

  flush(): void {
    for (const flow of this.flows.values()) this.endFlow(flow);
  }

  finish(): void {
    this.flush();
  }

  private flowOf(task: Task): Flow {
    const flow = this.flows.get(task);
    if (!this.options.holdsRuns && flow !== this.latest) {
      if (this.latest !== null) this.endFlow(this.latest);
      this.latest = flow;
    }
    return flow;
  }

  private open(flow: Flow, call: Call): void {
    flow.pending = null;
    // A call without an entry has the CPU of its return, which need not be that of its first lines.
    this.style.open(this.nextLine(flow, call, call.entry === "seen" ? call.cpu : null), call);
    flow.openedAt[flow.calls.length] = flow.lines;
    flow.calls[flow.calls.length] = call;
  }

  /** `cpu` is null for a line that is on no CPU in particular. */
  private nextLine(flow: Flow, subject: Call | Note, cpu: number | null): ByteBuffer {
    if (cpu !== flow.cpu && cpu !== null && (this.options.followsCpu || flow.cpu === null)) {
      if (flow.cpu !== null) this.endRun(flow);
      flow.cpu = cpu;
    }
    const run = flow.run ?? this.beginRun(flow, subject);
    this.style.runCpu = flow.cpu ?? subject.cpu;
    flow.lines++;
    return run;
  }

  private beginRun(flow: Flow, subject: Call | Note): ByteBuffer {
    if (flow.calls.length === 0) flow.page = this.pages.pageOf(subject);
    flow.runStart = flow.lines;
    flow.comm = subject.comm;
    flow.context = flow.calls.length === 0 ? NO_CALLS : [...flow.calls];
    flow.run = this.spareRuns.pop() ?? new ByteBuffer();
    return flow.run;
  }

  private endLine(flow: Flow): void {
    if (flow.calls.length === 0 || (flow.run?.length ?? 0) > MAX_RUN_BYTES) this.endRun(flow);
  }

  private endFlow(flow: Flow): void {
    if (flow.pending !== null) this.open(flow, flow.pending);
    this.endRun(flow);
  }

  private endRun(flow: Flow): void {
    const { run, page, task } = flow;
    if (run === null || page === null) return;
    const { last } = page;
    const cpu = flow.cpu ?? task.cpu;
    const comm = flow.comm ?? task.comm;
    if (last === null || last.task !== task || (last.cpu !== cpu && this.options.followsCpu)) {
      const { lead, style } = this;
      lead.length = 0;
      if (last === null && page.heading !== null) style.heading(lead, page.heading);
      page.last = { task, comm, cpu };
      style.separator(lead, page.last, last);
      if (flow.context.length > 0) style.context(lead, flow.context);
      page.write(lead.contents());
    }
    page.write(run.contents());
    run.length = 0;
    flow.run = null;
    if (this.spareRuns.length < MAX_SPARE_RUNS) this.spareRuns.push(run);
  }
}
