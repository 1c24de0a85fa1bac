import type { Symbols } from "../../model/symbols.ts";
import type { ArgumentTexts } from "./argument-texts.ts";
import { BlockWriter, NEW_TEXT, type TableWriter } from "./block.ts";
import { CALL_COLUMNS } from "./page-data.ts";

const LINES_PER_BLOCK = 100_000;
const REMEMBERED_IDS = 1 << 16;

/** Puts texts into a table by the ids that they have elsewhere, which spares looking most of them up as strings. */
class TableById {
  private readonly ids = new Int32Array(REMEMBERED_IDS).fill(-1);
  private readonly numbers = new Int32Array(REMEMBERED_IDS);

  constructor(
    private readonly table: TableWriter,
    private readonly textOf: (id: number) => string | null,
  ) {}

  /** What the table's `numberOf` gives for the text. An id of -1 stands for null. */
  numberOf(id: number): number {
    if (id < 0) return 0;
    const slot = id % REMEMBERED_IDS;
    if (this.ids[slot] === id) return this.numbers[slot] as number;
    const number = this.table.numberOf(this.textOf(id));
    this.ids[slot] = id;
    this.numbers[slot] = number === NEW_TEXT ? this.table.numberOfNewest : number;
    return number;
  }
}

/** A block of the graph's lines. */
export class CallBlock extends BlockWriter<(typeof CALL_COLUMNS)[number]> {
  readonly functions: TableById;
  readonly argumentLists: TableById;

  constructor(symbols: Symbols, argumentTexts: ArgumentTexts) {
    super(CALL_COLUMNS);
    this.functions = new TableById(this.names, (id) => symbols.fnWithId(id)?.label ?? null);
    this.argumentLists = new TableById(this.texts, (id) => argumentTexts.textOf(id));
  }

  get isFull(): boolean {
    return this.columns.line.firsts.length >= LINES_PER_BLOCK || this.hasMuchText;
  }
}
