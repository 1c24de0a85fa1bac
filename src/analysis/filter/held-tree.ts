import type { Codec } from "../../base/packer.ts";
import type { Pager } from "../../base/pager.ts";
import { PagedList } from "../../base/pager.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { CALLS, NOTES } from "../../model/codecs.ts";
import type { Note } from "../../model/note.ts";

/** A call or a note in a list of them, which has each call before those that are in it. */
export interface HeldItem {
  subject: Call | Note;
  readonly level: number;
  /** How many items of the list it stands for, itself included. It is 0 while a call is open. */
  size: number;
}

const isNote = (subject: Call | Note): subject is Note => "content" in subject;

const HELD_ITEMS: Codec<HeldItem> = {
  pack(out, { subject, level, size }) {
    out.number(level);
    out.number(size);
    out.boolean(isNote(subject));
    if (isNote(subject)) NOTES.pack(out, subject);
    else CALLS.pack(out, subject);
  },
  unpack(from) {
    const [level, size] = [from.number(), from.number()];
    return { subject: from.boolean() ? NOTES.unpack(from) : CALLS.unpack(from), level, size };
  },
};

export const newHeldItems = (pager: Pager): PagedList<HeldItem> => new PagedList(pager, HELD_ITEMS);

/** A finished call with all that is beneath it, as a range of a list that may be in the temporary file. */
export class HeldTree {
  constructor(
    private readonly items: PagedList<HeldItem>,
    private readonly index: number,
  ) {}

  get call(): Call {
    return this.items.get(this.index).subject as Call;
  }

  get level(): number {
    return this.items.get(this.index).level;
  }

  /** How many calls and notes it has, its own call included. */
  get size(): number {
    return this.items.get(this.index).size;
  }

  *children(): Generator<HeldTree> {
    const { items, index, size } = this;
    for (let child = index + 1; child < index + size; child += items.get(child).size)
      if (!isNote(items.get(child).subject)) yield new HeldTree(items, child);
  }

  /** Copies it to the end of another list, where it outlasts this one. */
  copyTo(list: PagedList<HeldItem>): HeldTree {
    const { items, index, size } = this;
    for (let at = index; at < index + size; at++) list.push(items.get(at));
    return new HeldTree(list, list.length - size);
  }

  /** Drops it from its list, with all that follows it there. */
  drop(): void {
    this.items.truncate(this.index);
  }

  /** Passes it on, `raise` levels further out than it was. `keeps` can leave out a call with all that is beneath it. */
  replay(sink: CallSink, raise: number, keeps?: (child: HeldTree, parent: Call) => boolean): void {
    const { items, index } = this;
    const { subject, level, size } = items.get(index);
    if (isNote(subject)) {
      sink.note(subject, Math.max(0, level - raise));
      return;
    }
    sink.enter(subject, level - raise);
    for (let at = index + 1; at < index + size; at += items.get(at).size) {
      const child = new HeldTree(items, at);
      if (keeps?.(child, subject) !== false) child.replay(sink, raise, keeps);
    }
    sink.leave(subject, level - raise);
  }
}
