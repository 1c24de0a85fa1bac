import type { Details } from "../analysis/store/details.ts";
import { IS_NOTE, RowColumns } from "../analysis/store/row-columns.ts";
import { TaskRows } from "../analysis/store/task-rows.ts";
import { Arena } from "../base/arena.ts";
import type { Note } from "../model/note.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import { PrintedValue } from "../model/value.ts";
import { TableReader } from "../output/page/block.ts";
import { printedArguments } from "../parse/text/bodies/event-fields.ts";
import { noteContent } from "./unpack-notes.ts";

/** The rows of all tasks, each task's behind those of the one before. A row's number here is its name in a link. */
export class CallTable extends RowColumns {
  readonly parent = this.arena.column(Int32Array, this.rows);
  readonly task = this.arena.column(Int32Array, this.rows);
  /** The indexes in `texts` of its arguments or its note, and of its result. */
  readonly text = this.arena.column(Int32Array, this.rows);
  readonly retval = this.arena.column(Int32Array, this.rows);
  /** For a note, its kind is here, and the word of its name in `details`. */
  readonly errno = this.arena.column(Int16Array, this.rows);
  readonly site = this.arena.column(Int32Array, this.rows);
  /** What few calls have. */
  readonly rare = new Map<number, Partial<Details>>();
  readonly texts = new TableReader();

  static withRows(rows: number): CallTable {
    return Arena.allocate((arena) => new CallTable(arena, rows));
  }

  textAt(column: "text" | "retval", row: number): string | null {
    return this.texts.at(this[column][row] as number);
  }

  isNote(row: number): boolean {
    return ((this.flags[row] as number) & IS_NOTE) !== 0;
  }

  /** The row after its subtree. */
  endOf(row: number): number {
    return row + (this.size[row] as number);
  }

  /** The calls that it is inside of, from the outermost. */
  ancestorsOf(row: number): number[] {
    const rows: number[] = [];
    for (let above = this.parent[row] as number; above >= 0; above = this.parent[above] as number) rows.unshift(above);
    return rows;
  }
}

/** One task's part of the table, as the code of analysis/ reads it. */
export class PageRows extends TaskRows {
  constructor(
    task: Task,
    symbols: Symbols,
    private readonly table: CallTable,
    /** Where its rows begin in the table. */
    readonly first: number,
  ) {
    super(task, symbols);
  }

  find(row: number): RowColumns {
    this.at = this.first + row;
    return this.table;
  }

  override ancestorsOf(row: number): number[] {
    return this.table.ancestorsOf(this.first + row).map((above) => above - this.first);
  }

  detailsAt(ownRow: number): Details | Note {
    const [{ table, symbols }, row] = [this, this.first + ownRow];
    const [text, number] = [table.textAt("text", row), table.errno[row] as number];
    if (table.isNote(row)) {
      return {
        content: noteContent(number >> 1, symbols.wordWithId(table.details[row] as number), text, symbols),
        task: this.task,
        comm: symbols.wordWithId(table.comm[row] as number),
        cpu: table.cpu[row] === -1 ? null : (table.cpu[row] as number),
        timeNs: this.timeAt("startNs", ownRow),
        inIrq: (number & 1) === 1,
        outer: null,
      };
    }
    const result = table.textAt("retval", row);
    return {
      args: printedArguments(text ?? undefined),
      retval:
        result === null ? null : { text: result, integer: new PrintedValue(result).integer, errno: number || null },
      caller: null,
      callerOffset: null,
      sleptNs: 0,
      offCpuNs: 0,
      irqNs: 0,
      parent: null,
      ...table.rare.get(row),
    };
  }
}
