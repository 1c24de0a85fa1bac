import { labelOf, type Symbols } from "../../model/symbols.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { BlockWriter, NEW_TEXT, type TableWriter } from "./block.ts";
import { CALL_COLUMNS } from "./page-data.ts";
import type { PageTexts } from "./page-texts.ts";

const LINES_PER_BLOCK = 100_000;
const REMEMBERED_IDS = 1 << 16;

/** Numbers a table's texts by the ids that they have elsewhere, which spares looking them up as strings. */
class NumbersById {
  /** Each id is followed by its number. */
  private readonly known = new Int32Array(2 * REMEMBERED_IDS).fill(-1);

  constructor(
    private readonly table: TableWriter,
    private readonly writeJson: (id: number, out: ByteBuffer) => void,
  ) {}

  /** The same as a table's `numberOf`. An id of -1 stands for null. */
  numberOf(id: number): number {
    if (id < 0) return 0;
    const slot = 2 * (id % REMEMBERED_IDS);
    if (this.known[slot] === id) return this.known[slot + 1] as number;
    this.known[slot] = id;
    this.known[slot + 1] = this.table.begin();
    this.writeJson(id, this.table.json);
    return NEW_TEXT;
  }
}

/** Writes the blocks of the graph's lines. */
export class CallBlock extends BlockWriter<(typeof CALL_COLUMNS)[number]> {
  readonly functions: NumbersById;
  readonly keptTexts: NumbersById;

  constructor(symbols: Symbols, texts: PageTexts) {
    super(CALL_COLUMNS);
    this.functions = new NumbersById(this.names, (id, out) => out.text(JSON.stringify(labelOf(symbols.fnWithId(id)))));
    this.keptTexts = new NumbersById(this.texts, (id, out) => texts.copyJson(id, out));
  }

  get isFull(): boolean {
    return this.columns.line.length >= LINES_PER_BLOCK || this.hasMuchText;
  }
}
