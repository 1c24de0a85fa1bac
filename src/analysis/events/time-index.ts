import { firstIndexWhere } from "../../base/search.ts";

interface Timed {
  readonly timeNs: number;
}

/** How many items to step through from the last one found, before a binary search. */
const NEAR = 6;

/** Items in the order of their times. They arrive nearly in that order. */
export class TimeList<Item extends Timed> {
  private items: Item[] = [];
  /** How many of the first items are known to be in order. */
  private sorted = 0;
  /** What `indexAt` gave last. Most questions are about the same time or a little later. */
  private found = 0;

  get length(): number {
    return this.items.length;
  }

  add(item: Item): void {
    if (this.sorted === this.items.length && item.timeNs >= (this.items.at(-1)?.timeNs ?? item.timeNs)) this.sorted++;
    this.items.push(item);
  }

  /** The index of the first item at or after `timeNs`. */
  indexAt(timeNs: number): number {
    if (this.sorted < this.items.length) this.sortTail();
    const { items } = this;
    const from = Math.min(this.found, items.length);
    let index = from;
    while (index < items.length && index < from + NEAR && (items[index] as Item).timeNs < timeNs) index++;
    while (index > 0 && index > from - NEAR && (items[index - 1] as Item).timeNs >= timeNs) index--;
    const isNear = Math.abs(index - from) < NEAR;
    this.found = isNear ? index : firstIndexWhere(items.length, (at) => (items[at] as Item).timeNs >= timeNs);
    return this.found;
  }

  /** The item at an index near one that `indexAt` has just given. */
  get(index: number): Item | undefined {
    return this.items[index];
  }

  /** The latest item up to that time. */
  lastBy(timeNs: number): Item | undefined {
    return this.items[this.indexAt(timeNs + 1) - 1];
  }

  all(): readonly Item[] {
    if (this.sorted < this.items.length) this.sortTail();
    return this.items;
  }

  /** The items from `fromNs` to `toNs`, both included. */
  between(fromNs: number, toNs: number): Item[] {
    const first = this.indexAt(fromNs);
    return this.items.slice(first, this.indexAt(toNs + 1));
  }

  forgetBefore(timeNs: number): void {
    this.items.splice(0, this.indexAt(timeNs));
    this.sorted = this.items.length;
  }

  /** Questions alternate with items that are a little late, so to sort all each time would be quadratic. */
  private sortTail(): void {
    const { items } = this;
    const leastNs = items
      .slice(this.sorted)
      .reduce((least, { timeNs }) => Math.min(least, timeNs), Number.POSITIVE_INFINITY);
    const tail = items.splice(firstIndexWhere(this.sorted, (index) => (items[index] as Item).timeNs > leastNs));
    for (const item of tail.sort((a, b) => a.timeNs - b.timeNs)) items.push(item);
    this.sorted = items.length;
  }
}

/** Items by their time, under tags such as a pid or a CPU, so that finding a few does not take a look at all. */
export class TimeIndex<Tag, Item extends Timed> {
  private readonly lists = new Map<Tag, TimeList<Item>>();

  get isEmpty(): boolean {
    return this.lists.size === 0;
  }

  add(tag: Tag, item: Item): void {
    const list = this.of(tag);
    if (list.length === 0) this.lists.set(tag, list);
    list.add(item);
  }

  all(): TimeList<Item>[] {
    return [...this.lists.values()];
  }

  tags(): Tag[] {
    return [...this.lists.keys()];
  }

  of(tag: Tag): TimeList<Item> {
    return this.lists.get(tag) ?? new TimeList();
  }

  forgetBefore(timeNs: number): void {
    for (const [tag, list] of this.lists) {
      list.forgetBefore(timeNs);
      if (list.length === 0) this.lists.delete(tag);
    }
  }
}
