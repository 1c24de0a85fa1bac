import type { Pager } from "../base/pager.ts";
import type { WaitAffects } from "../model/record-sink.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import { PerTask } from "../model/task.ts";
import { CALL_WORDS, CallSlots } from "./call-slots.ts";
import { RowSlots, type TreeRows, wordsOf } from "./row-slots.ts";
import { PAGE_WORDS, SpareSlots, StepKind, StepPage } from "./step-page.ts";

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

/** Where a step is on its page. */
export const placeOf = (step: Step): number => step & (PAGE_WORDS - 1);

/** Keeps the steps that wait. Each task has pages of its own, so that passing its steps on reads no other's. */
export class StepStore {
  readonly rows = new RowSlots();
  /** By their numbers, which are used again so that a step stays a small integer. */
  private readonly pages: (StepPage | null)[] = [];
  private readonly freeNumbers: number[] = [];
  /** The page that each task's next step goes to. */
  private readonly filling = new PerTask((task) => this.addPage(task));
  private readonly calls: CallSlots;
  private readonly spares = new SpareSlots();

  constructor(
    private readonly pager: Pager,
    symbols: Symbols,
  ) {
    this.calls = new CallSlots(symbols);
  }

  add(task: Task, kind: StepKind, subject: unknown, next: Step): Step {
    const words = kind <= StepKind.Leaf ? CALL_WORDS : kind === StepKind.Subtree ? wordsOf(subject as TreeRows) : 0;
    if (!this.filling.get(task).hasRoomFor(words)) this.filling.delete(task);
    const page = this.filling.get(task);
    const at = page.add(kind, subject, words, next);
    return page.number * PAGE_WORDS + at;
  }

  pageOf(step: Step): StepPage {
    return this.pages[(step / PAGE_WORDS) | 0] as StepPage;
  }

  /** One of the page's steps has been passed on. */
  remove(page: StepPage): void {
    if (--page.waiting > 0) return;
    page.drop();
    this.pages[page.number] = null;
    this.freeNumbers.push(page.number);
    if (!page.isFull) this.filling.delete(page.task);
  }

  private addPage(task: Task): StepPage {
    const page = new StepPage(
      this.freeNumbers.pop() ?? this.pages.length,
      task,
      this.pager,
      this.calls,
      this.rows,
      this.spares,
    );
    this.pages[page.number] = page;
    return page;
  }
}
