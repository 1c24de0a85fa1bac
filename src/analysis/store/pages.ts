import { Arena } from "../../base/arena.ts";
import type { Extent, PageFile } from "../../base/page-file.ts";
import { RowColumns } from "./row-columns.ts";

export const PAGE_BITS = 12;
export const PAGE_ROWS = 1 << PAGE_BITS;

export class RowPage extends RowColumns {
  /** The page has been written to since it was last in the file. */
  hasChanged = true;

  constructor(arena: Arena) {
    super(arena, PAGE_ROWS);
  }

  /** All its columns, as they go to the file. */
  get bytes(): Uint8Array {
    return new Uint8Array(this.arena.buffer as ArrayBuffer);
  }
}

/** The pages of all tasks. Small blocks of rows share one, so that a task with one call costs little more than that call. */
export class Pages {
  /** By number. A page that is in the file is null. */
  private readonly pages: (RowPage | null)[] = [];
  /** By number, where each page that has been in the file is there. */
  private readonly extents: (Extent | undefined)[] = [];
  /** The numbers of the pages in memory, the one that has been there longest first. */
  private readonly inMemory: number[] = [];
  /** The free slots of the page that small blocks share. */
  private shared = { from: 0, to: 0 };

  /** Past `most` pages, the oldest go to a temporary file. That suits a reader that takes rows mostly in order. */
  constructor(
    private readonly file: PageFile,
    private readonly most: () => number,
  ) {}

  /** Gives the first of `rows` slots in one page. */
  allocate(rows: number): number {
    if (rows === PAGE_ROWS) return this.addPage();
    if (this.shared.from + rows > this.shared.to) {
      const from = this.addPage();
      this.shared = { from, to: from + PAGE_ROWS };
    }
    this.shared.from += rows;
    return this.shared.from - rows;
  }

  /** The page that has a slot. It is valid until another page is asked for. */
  pageOf(slot: number): RowPage {
    return this.pages[slot >> PAGE_BITS] ?? this.load(slot >> PAGE_BITS);
  }

  private addPage(): number {
    const index = this.extents.push(undefined) - 1;
    const page = this.makeRoomFor(index);
    page.hasChanged = true;
    return index * PAGE_ROWS;
  }

  private load(index: number): RowPage {
    const page = this.makeRoomFor(index);
    this.file.read(this.extents[index] as Extent, page.bytes);
    page.hasChanged = false;
    return page;
  }

  private makeRoomFor(index: number): RowPage {
    const page =
      this.inMemory.length < this.most()
        ? Arena.allocate((arena) => new RowPage(arena))
        : this.takeOut(this.inMemory.shift() as number);
    this.pages[index] = page;
    this.inMemory.push(index);
    return page;
  }

  private takeOut(index: number): RowPage {
    const page = this.pages[index] as RowPage;
    if (page.hasChanged) {
      const old = this.extents[index];
      if (old !== undefined) this.file.free(old);
      this.extents[index] = this.file.write(page.bytes);
    }
    this.pages[index] = null;
    return page;
  }
}
