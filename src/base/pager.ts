// Lists that may grow past memory. Their items are plain objects for as long as there is room. Then the pages that have
// been in memory longest are packed into a temporary file, and come back when they are asked for.

import type { Codec } from "./packer.ts";
import { ObjectTable, Packer, Unpacker } from "./packer.ts";
import type { Extent } from "./page-file.ts";
import { PageFile } from "./page-file.ts";

const PAGE_ITEMS = 256;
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
  private readonly resident = new Set<Page>();
  private items = 0;
  private packer: Packer | null = null;
  private readBytes = Buffer.alloc(0);
  /** The pages that were filled last, while memory is short. It is null until it is. */
  private filled: Page[] | null = null;

  /** `room` is how many items may be in memory. With 0, every page goes to the file as soon as another is used. */
  constructor(readonly room = DEFAULT_ROOM) {}

  /** `page` has got this many more items in memory. Other pages make room for them. */
  grow(page: Page, items: number): void {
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
  hasFilled(page: Page): void {
    if (this.filled === null || this.filled.push(page) <= KEPT_FILLED_PAGES) return;
    const earlier = this.filled.shift() as Page;
    if (earlier.countedItems > 0) earlier.putAway();
  }

  /** `page` has left memory. */
  forget(page: Page): void {
    if (page.countedItems === 0) return;
    this.resident.delete(page);
    this.items -= page.countedItems;
    page.countedItems = 0;
    if (this.items === 0) this.filled = null;
  }

  /** One page is packed at a time, so all share this. */
  emptyPacker(): Packer {
    this.packer ??= new Packer(this.lasting);
    this.packer.clear();
    return this.packer;
  }

  /** The bytes of a page in the file. They are valid until the next are read. */
  read(extent: Extent): Buffer {
    if (extent.length > this.readBytes.length) this.readBytes = Buffer.allocUnsafe(2 * extent.length);
    return this.file.read(extent, this.readBytes);
  }

  close(): void {
    this.file.close();
  }
}

/** Something that is in memory or in the pager's file. */
export abstract class Page {
  /** How many items the pager has counted for it. */
  countedItems = 0;
  /** Its copy in the file, for as long as that is up to date. */
  private saved: (Extent & { readonly pinned: readonly unknown[]; readonly items: number }) | null = null;

  constructor(private readonly pager: Pager) {}

  protected abstract pack(out: Packer): void;
  protected abstract unpack(from: Unpacker): void;
  /** Lets go of its contents in memory. */
  protected abstract release(): void;

  /** Frees its memory and its part of the file, for good. */
  drop(): void {
    this.willChange();
    this.pager.forget(this);
  }

  putAway(): void {
    const { pager } = this;
    if (this.saved === null) {
      const out = pager.emptyPacker();
      this.pack(out);
      const { offset, length } = pager.file.write(out.contents());
      this.saved = { offset, length, pinned: out.pinned.objects, items: this.countedItems };
    }
    this.release();
    pager.forget(this);
  }

  /** It has grown to this many items. */
  protected count(items: number, isFull: boolean): void {
    const { pager } = this;
    if (items - this.countedItems > Math.min(UNTRACKED_ITEMS, pager.room)) pager.grow(this, items - this.countedItems);
    if (isFull) pager.hasFilled(this);
  }

  protected willChange(): void {
    if (this.saved === null) return;
    this.pager.file.free(this.saved);
    this.saved = null;
  }

  protected load(): void {
    const { pager } = this;
    const saved = this.saved as NonNullable<typeof this.saved>;
    this.unpack(new Unpacker(pager.read(saved), pager.lasting.objects, saved.pinned));
    pager.grow(this, saved.items);
  }
}

/** Up to PAGE_ITEMS items of a list. */
class ItemPage<Item> extends Page {
  private length = 0;
  /** Null while the page is in the file. */
  private items: Item[] | null = [];

  constructor(
    pager: Pager,
    private readonly codec: Codec<Item>,
  ) {
    super(pager);
  }

  itemsToRead(): readonly Item[] {
    if (this.items === null) this.load();
    return this.items as Item[];
  }

  itemsToChange(): Item[] {
    const items = this.itemsToRead() as Item[];
    this.willChange();
    return items;
  }

  push(item: Item): void {
    this.length = this.itemsToChange().push(item);
    this.count(this.length, false);
  }

  truncate(length: number): void {
    if (length < this.length) shorten(this.itemsToChange(), length);
    this.length = length;
  }

  protected pack(out: Packer): void {
    for (const item of this.items as Item[]) this.codec.pack(out, item);
  }

  protected unpack(from: Unpacker): void {
    this.items = [];
    while (this.items.length < this.length) this.items.push(this.codec.unpack(from));
  }

  protected release(): void {
    this.items = null;
  }
}

/** Setting `length` would call into the runtime, which takes longer than dropping a few items does. */
function shorten(items: unknown[], length: number): void {
  while (items.length > length) items.pop();
}

/** A list of any length, which grows and shrinks at its end. */
export class PagedList<Item> {
  length = 0;
  /** The first items, which need no page. */
  private readonly head: Item[] = [];
  private readonly headItems: number;
  private pages: ItemPage<Item>[] | null = null;

  constructor(
    private readonly pager: Pager,
    private readonly codec: Codec<Item>,
  ) {
    this.headItems = Math.min(UNTRACKED_ITEMS, pager.room);
  }

  /** An item to read. It may be a copy of the one that was pushed. */
  get(index: number): Item {
    const paged = index - this.headItems;
    return (paged < 0 ? this.head[index] : this.pageOf(paged).itemsToRead()[paged % PAGE_ITEMS]) as Item;
  }

  /** An item to change, which must be done before any list of the same pager is used again. */
  edit(index: number): Item {
    const paged = index - this.headItems;
    return (paged < 0 ? this.head[index] : this.pageOf(paged).itemsToChange()[paged % PAGE_ITEMS]) as Item;
  }

  /** Gives the item's index. */
  push(item: Item): number {
    const paged = this.length - this.headItems;
    if (paged < 0) {
      this.head.push(item);
    } else {
      this.pages ??= [];
      if (paged % PAGE_ITEMS === 0) this.addPage(this.pages);
      this.pageOf(paged).push(item);
    }
    return this.length++;
  }

  /** Sends the full pages from the item at `index` on to the file, for a list that is hardly ever read. */
  putAwayFrom(index: number): void {
    const { headItems, length } = this;
    for (
      let page = Math.floor(Math.max(0, index - headItems) / PAGE_ITEMS);
      (page + 1) * PAGE_ITEMS <= length - headItems;
      page++
    )
      if (this.pageOf(page * PAGE_ITEMS).countedItems > 0) this.pageOf(page * PAGE_ITEMS).putAway();
  }

  /** Drops the items from `length` on. A list that is no longer needed must be emptied so, as its pager keeps it. */
  truncate(length: number): void {
    const { pages } = this;
    const paged = Math.max(0, length - this.headItems);
    while (pages !== null && pages.length > Math.ceil(paged / PAGE_ITEMS)) pages.pop()?.drop();
    if (paged % PAGE_ITEMS !== 0) this.pageOf(paged).truncate(paged % PAGE_ITEMS);
    shorten(this.head, length);
    this.length = length;
  }

  /** A list that is used as a stack soon shrinks into the page that it has just filled, but seldom into the one before. */
  private addPage(pages: ItemPage<Item>[]): void {
    const done = pages.at(-2);
    if (done !== undefined && done.countedItems > 0) this.pager.hasFilled(done);
    pages.push(new ItemPage(this.pager, this.codec));
  }

  private pageOf(paged: number): ItemPage<Item> {
    return this.pages?.[Math.floor(paged / PAGE_ITEMS)] as ItemPage<Item>;
  }
}
