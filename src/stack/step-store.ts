import type { Codec } from "../base/packer.ts";
import type { Pager } from "../base/pager.ts";
import { PAGE_ITEMS, Page } from "../base/pager.ts";
import { WritableCall } from "../model/call.ts";
import { CALLS, NOTES } from "../model/codecs.ts";
import type { WaitAffects } from "../model/record-sink.ts";
import type { Task } from "../model/task.ts";
import { PerTask } from "../model/task.ts";
import type { NoteAtDepth } from "./call-linker.ts";
import type { HeldSubtree } from "./held-subtrees.ts";

/** A place in the output. It is a number, as the step may be in the temporary file, and holds until that is passed on. */
export type Step = number;

export const NO_STEP: Step = -1;

/** A step at which something may yet have to be inserted. While it is waiting, nothing behind it can leave its lane. */
export class Placeholder {
  isWaiting = true;

  constructor(
    readonly step: Step,
    /** Must settle it with what is known so far. `isFull` tells `--max-held` from the end of the input or a quiet pipe. */
    readonly giveUp: (isFull: boolean) => void,
    readonly affects: WaitAffects,
  ) {}
}

/** What each kind of step is about. */
export interface Subjects {
  enter: WritableCall;
  /** It ends the task's innermost call. */
  leave: null;
  leaf: WritableCall;
  subtree: HeldSubtree;
  note: NoteAtDepth;
  /** Whether the task gave way to another for certain. */
  leftCpu: boolean;
  placeholder: Placeholder;
  /** A row that was sent early in its subtree, and only counts towards the caps. True where it begins a call. */
  alreadySent: boolean;
  nothing: null;
}

export interface StepContent {
  kind: keyof Subjects;
  subject: Subjects[keyof Subjects];
  next: Step;
}

/** A nester writes to a call until it ends. The function that a hardware trace began in gets its return last of all. */
const mayChange = ({ exit, entry, task }: WritableCall): boolean =>
  exit === "open" || (entry === "inferred" && task.nestedBy === "branch");

const STEPS: Codec<StepContent> = {
  pack(out, { kind, subject, next }) {
    out.shared(kind);
    out.number(next);
    const isCall = subject instanceof WritableCall && !mayChange(subject);
    out.boolean(isCall);
    if (isCall) {
      CALLS.pack(out, subject);
    } else if (kind === "note") {
      const { note, depth, wait = null } = subject as NoteAtDepth;
      NOTES.pack(out, note);
      out.number(depth);
      out.pin(wait);
    } else {
      out.pin(subject);
    }
  },
  unpack(from) {
    const kind = from.shared<keyof Subjects>();
    const next = from.number();
    if (from.boolean()) return { kind, subject: CALLS.unpack(from), next };
    if (kind !== "note") return { kind, subject: from.pin(), next };
    return { kind, subject: { note: NOTES.unpack(from), depth: from.number(), wait: from.pin() }, next };
  },
};

/** Some steps of one task. */
class StepPage extends Page<StepContent> {
  /** How many of them have not been passed on. */
  waiting = 0;

  constructor(
    readonly number: number,
    readonly task: Task,
    pager: Pager,
  ) {
    super(pager, STEPS);
  }
}

/** Keeps the steps that wait. Each task has pages of its own, so that passing its steps on reads no other's. */
export class StepStore {
  private readonly pages = new Map<number, StepPage>();
  /** The page that each task's next step goes to. */
  private readonly filling = new PerTask((task) => this.addPage(task));
  private pageCount = 0;
  /** The page that was used last, as the next step is mostly on it too. */
  private latest: StepPage | null = null;

  constructor(private readonly pager: Pager) {}

  add(task: Task, content: StepContent): Step {
    const page = this.filling.get(task);
    page.push(content);
    page.waiting++;
    if (page.length === PAGE_ITEMS) this.filling.delete(task);
    return page.number * PAGE_ITEMS + page.length - 1;
  }

  get(step: Step): Readonly<StepContent> {
    return this.pageOf(step).get(step % PAGE_ITEMS);
  }

  /** A step to change, which must be done before any other is used. */
  edit(step: Step): StepContent {
    return this.pageOf(step).edit(step % PAGE_ITEMS);
  }

  taskOf(step: Step): Task {
    return this.pageOf(step).task;
  }

  /** The step has been passed on. */
  remove(step: Step): void {
    const page = this.pageOf(step);
    if (--page.waiting > 0) return;
    page.drop();
    this.pages.delete(page.number);
    if (page.length < PAGE_ITEMS) this.filling.delete(page.task);
    this.latest = null;
  }

  private addPage(task: Task): StepPage {
    const page = new StepPage(this.pageCount++, task, this.pager);
    this.pages.set(page.number, page);
    return page;
  }

  private pageOf(step: Step): StepPage {
    const number = Math.floor(step / PAGE_ITEMS);
    if (this.latest?.number !== number) this.latest = this.pages.get(number) as StepPage;
    return this.latest;
  }
}
