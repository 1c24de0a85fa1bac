/** A binary heap. `before(a, b)` says that `a` comes out first. */
export class Heap<Item> {
  private readonly items: Item[] = [];

  constructor(private readonly before: (a: Item, b: Item) => boolean) {}

  get size(): number {
    return this.items.length;
  }

  peek(): Item | undefined {
    return this.items[0];
  }

  peekSecond(): Item | undefined {
    const { items } = this;
    if (items.length < 3) return items.length < 2 ? undefined : items[1];
    return items[this.before(items[2] as Item, items[1] as Item) ? 2 : 1];
  }

  push(item: Item): void {
    const { items } = this;
    let at = items.length;
    while (at > 0) {
      const above = (at - 1) >> 1;
      const parent = items[above] as Item;
      if (!this.before(item, parent)) break;
      items[at] = parent;
      at = above;
    }
    items[at] = item;
  }

  pop(): Item | undefined {
    const first = this.items[0];
    const last = this.items.pop();
    if (last !== undefined && this.items.length > 0) {
      this.items[0] = last;
      this.resettleFirst();
    }
    return first;
  }

  /** Takes out all items, in order. */
  drain(): Item[] {
    return Array.from({ length: this.size }, () => this.pop() as Item);
  }

  /** Restores the order after the first item has changed. */
  resettleFirst(): void {
    const { items } = this;
    const item = items[0] as Item;
    let at = 0;
    for (let below = 1; below < items.length; below = 2 * at + 1) {
      if (below + 1 < items.length && this.before(items[below + 1] as Item, items[below] as Item)) below++;
      const child = items[below] as Item;
      if (!this.before(child, item)) break;
      items[at] = child;
      at = below;
    }
    items[at] = item;
  }
}
