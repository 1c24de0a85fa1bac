import { bufferOf } from "../base/arena.ts";
import type { Packer, Unpacker } from "../base/packer.ts";
import { Page, type Pager } from "../base/pager.ts";
import { WritableCall } from "../model/call.ts";
import type { Omitted } from "../model/call-marks.ts";
import { FIELD_LISTS, NOTES, VALUES } from "../model/codecs.ts";
import { NONE } from "../model/record-batch.ts";
import type { Task } from "../model/task.ts";
import type { FieldList, Value } from "../model/value.ts";
import type { NoteAtDepth } from "./call-linker.ts";
import type { CallSlots, Slots } from "./call-slots.ts";
import type { RowSlots, TreeRows } from "./row-slots.ts";

/** What a step is. Those up to `Leaf` have room for a call. */
export enum StepKind {
  Enter,
  Leaf,
  /** It ends the task's innermost call. */
  Leave,
  Subtree,
  Note,
  /** The task has left its CPU, and with `Switched` has given way to another for certain. */
  LeftCpu,
  Switched,
  Placeholder,
  /** A row that was sent early in its subtree, and only counts towards the caps. `SentCall` begins a call. */
  SentRow,
  SentCall,
  Nothing,
}

/** A step begins with its kind, a bit and its length, the index of its object or NONE, and the next step as a double. */
const HEAD_WORDS = 4;
const KIND_BITS = 15;
const LENGTH_SHIFT = 8;
/** Its call is in its slots. Its object, if it has one, is then the call's Details. */
const IS_IN_SLOTS = 32;

export const PAGE_WORDS = 4096;
/** Most tasks have only a few steps waiting, so a page begins this small, and grows fourfold. */
const LEAST_WORDS = 64;
/** This many words take about as much memory as an item of the pager does. */
const WORDS_PER_ITEM = 64;
const MAX_SPARE_SLOTS = 64;

interface Details {
  readonly args: FieldList | null;
  readonly retval: Value | null;
  readonly omitted: Omitted | null;
}

/** A nester writes to a call until it ends. The function that a hardware trace began in gets its return last of all. */
const mayChange = ({ exit, entry, task }: WritableCall): boolean =>
  exit === "open" || (entry === "inferred" && task.nestedBy === "branch");

/** Uses the memory of pages again, as a typed array takes as long to make as ten steps do. */
export class SpareSlots {
  private readonly bySize = new Map<number, Slots[]>();

  take(words: number): Slots {
    const spare = this.bySize.get(words)?.pop();
    if (spare !== undefined) return spare;
    const memory = new ArrayBuffer(4 * words);
    return { words: new Int32Array(memory), doubles: new Float64Array(memory) };
  }

  giveBack(slots: Slots): void {
    const spares = this.bySize.get(slots.words.length);
    if (spares === undefined) this.bySize.set(slots.words.length, [slots]);
    else if (spares.length < MAX_SPARE_SLOTS) spares.push(slots);
  }
}

/** Some steps of one task. Each is known by the index of its first word. */
export class StepPage extends Page {
  /** How many of them have not been passed on. */
  waiting = 0;
  /** It takes no further step. */
  isFull = false;
  private used = 0;
  private capacity = LEAST_WORDS;
  /** Null while the page is in the file. */
  private slots: Slots | null;
  private objects: unknown[] = [];

  constructor(
    readonly number: number,
    readonly task: Task,
    pager: Pager,
    private readonly calls: CallSlots,
    private readonly rows: RowSlots,
    private readonly spares: SpareSlots,
  ) {
    super(pager);
    this.slots = spares.take(LEAST_WORDS);
  }

  /** Whether a step fits that has this many words of its own. Once one does not, the page is full. */
  hasRoomFor(words: number): boolean {
    if (this.used + HEAD_WORDS + words <= PAGE_WORDS) return true;
    this.isFull = true;
    if (this.slots !== null) this.count(this.items, true);
    return false;
  }

  /** `words` is the room that its call or its rows take. */
  add(kind: StepKind, subject: unknown, words: number, next: number): number {
    const at = this.used;
    const end = at + HEAD_WORDS + words;
    const slots = end > this.capacity ? this.grownTo(end) : this.slotsToChange();
    this.used = end;
    this.waiting++;
    slots.words[at] = kind | ((end - at) << LENGTH_SHIFT);
    slots.words[at + 1] = NONE;
    slots.doubles[(at >> 1) + 1] = next;
    if (kind <= StepKind.Leaf) this.putCall(slots, at, subject as WritableCall);
    else if (kind === StepKind.Subtree) this.rows.write(slots, at + HEAD_WORDS, subject as TreeRows);
    else if (subject !== null) this.putObject(slots, at, subject);
    this.count(this.items, false);
    return at;
  }

  kindAt(at: number): StepKind {
    return ((this.slots ?? this.loaded()).words[at] as number) & KIND_BITS;
  }

  nextOf(at: number): number {
    return (this.slots ?? this.loaded()).doubles[(at >> 1) + 1] as number;
  }

  setNext(at: number, next: number): void {
    this.slotsToChange().doubles[(at >> 1) + 1] = next;
  }

  /** A call may be a copy of the one that was added, and the rows of a subtree always are. */
  subjectAt(at: number): unknown {
    const slots = this.slots ?? this.loaded();
    if (this.kindAt(at) === StepKind.Subtree) return this.rows.read(slots, at + HEAD_WORDS, this.task);
    const object = this.objectAt(slots, at);
    if (((slots.words[at] as number) & IS_IN_SLOTS) === 0) return object;
    const call = this.calls.read(slots, at + HEAD_WORDS, this.task);
    if (object === null) return call;
    ({ args: call.args, retval: call.retval, omitted: call.omitted } = object as Details);
    return call;
  }

  /** Makes a step one of another kind, which is no call. */
  replace(at: number, kind: StepKind, subject: unknown): void {
    const slots = this.slotsToChange();
    slots.words[at] = kind | ((slots.words[at] as number) & ~(KIND_BITS | IS_IN_SLOTS));
    this.putObject(slots, at, subject);
  }

  /** Makes a leaf of an entry whose call has ended with no step after it. */
  endCall(at: number): void {
    const slots = this.slotsToChange();
    slots.words[at] = ((slots.words[at] as number) & ~KIND_BITS) | StepKind.Leaf;
    this.settleCall(slots, at);
  }

  override drop(): void {
    super.drop();
    this.release();
  }

  protected pack(out: Packer): void {
    const slots = this.slots as Slots;
    for (const at of this.stepsWithObjects(slots)) this.settleCall(slots, at);
    out.bytes(bufferOf(new Uint8Array(slots.words.buffer, 0, 4 * this.used)));
    for (const at of this.stepsWithObjects(slots)) packObject(out, slots.words[at] as number, this.objectAt(slots, at));
  }

  protected unpack(from: Unpacker): void {
    const slots = this.spares.take(this.capacity);
    this.slots = slots;
    from.bytesInto(new Uint8Array(slots.words.buffer));
    for (const at of this.stepsWithObjects(slots))
      slots.words[at + 1] = this.objects.push(unpackObject(from, slots.words[at] as number)) - 1;
  }

  protected release(): void {
    if (this.slots !== null) this.spares.giveBack(this.slots);
    this.slots = null;
    this.objects = [];
  }

  private get items(): number {
    return ((this.used / WORDS_PER_ITEM) | 0) + this.objects.length + 1;
  }

  private loaded(): Slots {
    this.load();
    return this.slots as Slots;
  }

  private slotsToChange(): Slots {
    const slots = this.slots ?? this.loaded();
    this.willChange();
    return slots;
  }

  private grownTo(words: number): Slots {
    const smaller = this.slotsToChange();
    while (this.capacity < words) this.capacity *= 4;
    this.slots = this.spares.take(this.capacity);
    this.slots.words.set(smaller.words);
    this.spares.giveBack(smaller);
    return this.slots;
  }

  private stepsWithObjects({ words }: Slots): number[] {
    const steps: number[] = [];
    for (let at = 0; at < this.used; at += (words[at] as number) >> LENGTH_SHIFT)
      if (words[at + 1] !== NONE) steps.push(at);
    return steps;
  }

  private objectAt({ words }: Slots, at: number): unknown {
    return words[at + 1] === NONE ? null : this.objects[words[at + 1] as number];
  }

  private putObject({ words }: Slots, at: number, object: unknown): void {
    const { objects } = this;
    const index = words[at + 1] as number;
    if (index === NONE) {
      if (object !== null) words[at + 1] = objects.push(object) - 1;
      return;
    }
    objects[index] = object;
    if (object !== null) return;
    words[at + 1] = NONE;
    if (index === objects.length - 1) objects.pop();
  }

  private putCall(slots: Slots, at: number, call: WritableCall): void {
    if (mayChange(call) || !this.calls.fits(call)) {
      this.putObject(slots, at, call);
      return;
    }
    const { args, retval, omitted } = call;
    this.calls.write(slots, at + HEAD_WORDS, call);
    (slots.words[at] as number) |= IS_IN_SLOTS;
    this.putObject(slots, at, args === null && retval === null && omitted === null ? null : { args, retval, omitted });
  }

  /** Puts a call that was still open when it was added into its slots, if it has ended since. */
  private settleCall(slots: Slots, at: number): void {
    const object = this.objectAt(slots, at);
    if (object instanceof WritableCall) this.putCall(slots, at, object);
  }
}

function packObject(out: Packer, head: number, object: unknown): void {
  if (head & IS_IN_SLOTS) {
    const { args, retval, omitted } = object as Details;
    FIELD_LISTS.pack(out, args);
    VALUES.pack(out, retval);
    out.pin(omitted);
  } else if ((head & KIND_BITS) === StepKind.Note) {
    const { note, depth, wait = null } = object as NoteAtDepth;
    NOTES.pack(out, note);
    out.number(depth);
    out.pin(wait);
  } else {
    out.pin(object);
  }
}

function unpackObject(from: Unpacker, head: number): unknown {
  if (head & IS_IN_SLOTS) return { args: FIELD_LISTS.unpack(from), retval: VALUES.unpack(from), omitted: from.pin() };
  if ((head & KIND_BITS) !== StepKind.Note) return from.pin();
  return { note: NOTES.unpack(from), depth: from.number(), wait: from.pin() };
}
