// Lists that may grow past memory. Their items are plain objects for as long as there is room. Then the pages that have
// been in memory longest are packed into a temporary file, and come back when they are asked for.

import type { Codec } from "./packer.ts";
import { ObjectTable, Packer, Unpacker } from "./packer.ts";
import type { Extent } from "./temp-file.ts";
import { PageFile } from "./temp-file.ts";

export const PAGE_ITEMS = 256;
/** Most lists stay this short, and never have to be known to their pager. */
const UNTRACKED_ITEMS = 8;
/** About 30 MB of calls. */
const DEFAULT_ROOM = 100_000;
/** The end of a list is often changed again, so the pages that were filled last stay. */
const KEPT_FILLED_PAGES = 8;

/** Keeps the pages of many lists within one bound on memory. */
export class Pager {
  readonly file = new PageFile();
  readonly lasting = new ObjectTable();
  /** The pages in memory, the one that has been there longest first. */
  private readonly resident = new Set<Page<unknown>>();
  private items = 0;
  /** The pages that were filled last, while memory is short. It is null until it is. */
  private filled: Page<unknown>[] | null = null;

  /** `room` is how many items may be in memory. With 0, every page goes to the file as soon as another is used. */
  constructor(readonly room = DEFAULT_ROOM) {}

  /** `page` has got this many more items in memory. Other pages make room for them. */
  grow(page: Page<unknown>, items: number): void {
    if (page.countedItems === 0) this.resident.add(page);
    page.countedItems += items;
    this.items += items;
    if (this.items <= this.room) return;
    this.filled ??= [];
    for (const oldest of this.resident) {
      if (oldest !== page) oldest.putAway();
      if (this.items <= this.room) break;
    }
  }

  /**
   * `page` has got its last item. Once memory is short it soon goes to the file, ahead of older pages: items that die
   * young cost the garbage collector nothing, and that is a third of the time.
   */
  hasFilled(page: Page<unknown>): void {
    if (this.filled === null || this.filled.push(page) <= KEPT_FILLED_PAGES) return;
    const earlier = this.filled.shift() as Page<unknown>;
    if (earlier.countedItems > 0) earlier.putAway();
  }

  /** `page` has left memory. */
  forget(page: Page<unknown>): void {
    if (page.countedItems === 0) return;
    this.resident.delete(page);
    this.items -= page.countedItems;
    page.countedItems = 0;
    if (this.items === 0) this.filled = null;
  }

  close(): void {
    this.file.close();
  }
}

/** Up to PAGE_ITEMS items, in memory or in the pager's file. */
export class Page<Item> {
  length = 0;
  /** How many items the pager has counted for it. */
  countedItems = 0;
  private items: Item[] | null = [];
  /** Its copy in the file, for as long as that is up to date. */
  private saved: (Extent & { readonly pinned: readonly unknown[] }) | null = null;

  constructor(
    private readonly pager: Pager,
    private readonly codec: Codec<Item>,
  ) {}

  /** An item to read. It may be a copy of the one that was pushed. */
  get(index: number): Item {
    return (this.items ?? this.load())[index] as Item;
  }

  /** An item to change, which must be done before any other page is used. */
  edit(index: number): Item {
    return this.itemsToChange()[index] as Item;
  }

  push(item: Item): void {
    this.length = this.itemsToChange().push(item);
    const step = Math.min(UNTRACKED_ITEMS, this.pager.room);
    if (this.length - this.countedItems > step) this.pager.grow(this, this.length - this.countedItems);
    if (this.length === PAGE_ITEMS) this.pager.hasFilled(this);
  }

  truncate(length: number): void {
    if (length === this.length) return;
    this.itemsToChange().length = length;
    this.length = length;
  }

  /** Frees its memory and its part of the file, for good. */
  drop(): void {
    this.discardSaved();
    this.pager.forget(this);
  }

  putAway(): void {
    const { pager, codec } = this;
    if (this.saved === null) {
      const out = new Packer(pager.lasting);
      for (const item of this.items as Item[]) codec.pack(out, item);
      const { offset, length } = pager.file.write(out.contents());
      this.saved = { offset, length, pinned: out.pinned.objects.slice() };
    }
    this.items = null;
    pager.forget(this);
  }

  private itemsToChange(): Item[] {
    const items = this.items ?? this.load();
    this.discardSaved();
    return items;
  }

  private discardSaved(): void {
    if (this.saved === null) return;
    this.pager.file.free(this.saved);
    this.saved = null;
  }

  private load(): Item[] {
    const { pager, codec, length } = this;
    const saved = this.saved as NonNullable<typeof this.saved>;
    const from = new Unpacker(
      pager.file.read(saved, Buffer.allocUnsafe(saved.length)),
      pager.lasting.objects,
      saved.pinned,
    );
    const items: Item[] = [];
    while (items.length < length) items.push(codec.unpack(from));
    this.items = items;
    pager.grow(this, length);
    return items;
  }
}

/** A list of any length, which grows and shrinks at its end. */
export class PagedList<Item> {
  length = 0;
  private readonly pages: Page<Item>[] = [];

  constructor(
    private readonly pager: Pager,
    private readonly codec: Codec<Item>,
  ) {}

  /** An item to read. It may be a copy of the one that was pushed. */
  get(index: number): Item {
    return this.pageOf(index).get(index % PAGE_ITEMS);
  }

  /** An item to change, which must be done before any list of the same pager is used again. */
  edit(index: number): Item {
    return this.pageOf(index).edit(index % PAGE_ITEMS);
  }

  /** Gives the item's index. */
  push(item: Item): number {
    if (this.length % PAGE_ITEMS === 0) this.pages.push(new Page(this.pager, this.codec));
    this.pageOf(this.length).push(item);
    return this.length++;
  }

  /** Drops the items from `length` on. A list that is no longer needed must be emptied so, as its pager keeps it. */
  truncate(length: number): void {
    while (this.pages.length > Math.ceil(length / PAGE_ITEMS)) this.pages.pop()?.drop();
    if (length % PAGE_ITEMS !== 0) this.pageOf(length).truncate(length % PAGE_ITEMS);
    this.length = length;
  }

  private pageOf(index: number): Page<Item> {
    return this.pages[Math.floor(index / PAGE_ITEMS)] as Page<Item>;
  }
}
