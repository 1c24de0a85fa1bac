import { firstIndexWhere } from "../../base/search.ts";

/** Items in the order of their times. They arrive nearly in that order. */
export class TimeList<Item extends { readonly timeNs: number }> {
  private items: Item[] = [];
  private isSorted = true;

  get length(): number {
    return this.items.length;
  }

  add(item: Item): void {
    this.isSorted &&= item.timeNs >= (this.items.at(-1)?.timeNs ?? item.timeNs);
    this.items.push(item);
  }

  /** The index of the first item at or after `timeNs`. */
  indexAt(timeNs: number): number {
    if (!this.isSorted) this.items.sort((a, b) => a.timeNs - b.timeNs);
    this.isSorted = true;
    return firstIndexWhere(this.items.length, (index) => (this.items[index] as Item).timeNs >= timeNs);
  }

  /** For an index near one that `indexAt` has just given. */
  get(index: number): Item | undefined {
    return this.items[index];
  }

  /** Both ends count. */
  between(fromNs: number, toNs: number): Item[] {
    const first = this.indexAt(fromNs);
    return this.items.slice(first, this.indexAt(toNs + 1));
  }

  forgetBefore(timeNs: number): void {
    this.items = this.items.slice(this.indexAt(timeNs));
  }
}
