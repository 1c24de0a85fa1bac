import { firstIndexWhere } from "../../base/search.ts";

interface Timed {
  readonly timeNs: number;
}

/** How many items to step through from the last one found, before a binary search. */
const NEAR = 6;

/**
 * Items in the order of their times. They arrive nearly in that order. Plain objects that differ only in their time can be
 * added as one object, and are then given out as copies of that.
 */
export class TimeList<Item extends Timed> {
  private readonly times: number[] = [];
  private readonly items: Item[] = [];
  /** How many of the first items are known to be in order. */
  private sorted = 0;
  /** What `indexAt` gave last. Most questions are about the same time or a little later. */
  private found = 0;

  get length(): number {
    return this.items.length;
  }

  add(item: Item, timeNs = item.timeNs): void {
    const { times, sorted } = this;
    if (sorted === times.length && (sorted === 0 || timeNs >= (times[sorted - 1] as number))) this.sorted++;
    times.push(timeNs);
    this.items.push(item);
  }

  /** Puts `other` in the place of an item that was added lately. */
  replace(item: Item, timeNs: number, other: Item): void {
    const index = this.items.findLastIndex((one, at) => one === item && this.times[at] === timeNs);
    if (index >= 0) this.items[index] = other;
  }

  /** The index of the first item at or after `timeNs`. */
  indexAt(timeNs: number): number {
    if (this.sorted < this.times.length) this.sortTail();
    const { times } = this;
    const from = Math.min(this.found, times.length);
    let index = from;
    while (index < times.length && index < from + NEAR && (times[index] as number) < timeNs) index++;
    while (index > 0 && index > from - NEAR && (times[index - 1] as number) >= timeNs) index--;
    const isNear = Math.abs(index - from) < NEAR;
    this.found = isNear ? index : firstIndexWhere(times.length, (at) => (times[at] as number) >= timeNs);
    return this.found;
  }

  get(index: number): Item | undefined {
    if (this.sorted < this.times.length) this.sortTail();
    if (index < 0 || index >= this.items.length) return undefined;
    const item = this.items[index] as Item;
    const timeNs = this.times[index] as number;
    return item.timeNs === timeNs ? item : { ...item, timeNs };
  }

  get last(): Item | undefined {
    return this.get(this.length - 1);
  }

  /** The latest item up to that time. */
  lastBy(timeNs: number): Item | undefined {
    return this.get(this.indexAt(timeNs + 1) - 1);
  }

  all(): Item[] {
    return this.slice(0, this.length);
  }

  /** Whether any item `fits`, which must not go by its time. */
  hasAny(fits: (item: Item) => boolean): boolean {
    return this.items.some(fits);
  }

  /** The items from `fromNs` to `toNs`, both included. */
  between(fromNs: number, toNs: number): Item[] {
    return this.slice(this.indexAt(fromNs), this.indexAt(toNs + 1));
  }

  forgetBefore(timeNs: number): void {
    const count = this.indexAt(timeNs);
    this.times.splice(0, count);
    this.items.splice(0, count);
    this.sorted = this.items.length;
  }

  private slice(from: number, to: number): Item[] {
    const items: Item[] = [];
    for (let index = from; index < to; index++) items.push(this.get(index) as Item);
    return items;
  }

  /** Questions alternate with items that are a little late, so to sort all each time would be quadratic. */
  private sortTail(): void {
    const { times, items } = this;
    const leastNs = times.slice(this.sorted).reduce((least, timeNs) => Math.min(least, timeNs));
    const from = firstIndexWhere(this.sorted, (index) => (times[index] as number) > leastNs);
    const [tailTimes, tail] = [times.slice(from), items.slice(from)];
    const order = Array.from(tail.keys()).sort((a, b) => (tailTimes[a] as number) - (tailTimes[b] as number));
    for (const [place, index] of order.entries()) {
      times[from + place] = tailTimes[index] as number;
      items[from + place] = tail[index] as Item;
    }
    this.sorted = items.length;
  }
}

/** Items by their time, under tags such as a pid or a CPU, so that finding a few does not take a look at all. */
export class TimeIndex<Tag, Item extends Timed> {
  private readonly lists = new Map<Tag, TimeList<Item>>();

  get isEmpty(): boolean {
    return this.lists.size === 0;
  }

  add(tag: Tag, item: Item, timeNs = item.timeNs): void {
    const list = this.of(tag);
    if (list.length === 0) this.lists.set(tag, list);
    list.add(item, timeNs);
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
