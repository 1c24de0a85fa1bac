// Which calls the search finds, and the steps from one to the next.

import { searchMatcher } from "../base/glob.ts";
import { lazy } from "../base/lazy.ts";
import { fullTaskLabel, taskLabel } from "../model/task.ts";
import { chosen } from "./address.ts";
import { packed, table, trace } from "./loaded.ts";
import { selectedRow, selectRow } from "./selection.ts";
import { BEGINS, lineOf, SEPARATES } from "./unpack-calls.ts";

/** Shorter terms are in too many arguments to mean any. */
const LEAST_TEXT_TERM = 3;

/** Some rows, in the order of the graph's lines. */
export class Matches {
  readonly isMatch = new Uint8Array(table.rows);
  private readonly rows: number[] = [];

  constructor(holds: (row: number, beginsRun: boolean) => boolean) {
    let beginsRun = false;
    for (const line of packed.lines) {
      if ((line & 3) === SEPARATES) beginsRun = true;
      if ((line & 3) !== BEGINS) continue;
      if (holds(line >> 2, beginsRun)) {
        this.rows.push(line >> 2);
        this.isMatch[line >> 2] = 1;
      }
      beginsRun = false;
    }
  }

  get count(): number {
    return this.rows.length;
  }

  /** Selects the next one after the selection, or the one before it. It goes round at the ends. */
  step(direction: 1 | -1): void {
    const [{ lines }, from] = [packed, selectedRow()];
    let index = from === null ? (direction > 0 ? -1 : 0) : lines.indexOf(lineOf(from, BEGINS));
    if (this.count === 0) return;
    do index = (index + direction + lines.length) % lines.length;
    while (((lines[index] as number) & 3) !== BEGINS || this.isMatch[(lines[index] as number) >> 2] === 0);
    selectRow((lines[index] as number) >> 2, "step");
  }

  /** `3 of 12`, where the selection is among them. */
  place(noun: string): string {
    const index = this.rows.indexOf(selectedRow() ?? -1);
    return `${index < 0 ? "" : `${index + 1} of `}${this.count} ${noun}`;
  }
}

export const errorMatches = lazy(() => new Matches((row) => table.errno[row] !== 0 && !table.isNote(row)));

let search = { term: "", matches: (_text: string): boolean => false, rows: (): Matches | null => null };

function currentSearch(): typeof search {
  const term = chosen("search").trim();
  if (term !== search.term)
    search = { term, matches: searchMatcher(term), rows: lazy(() => (term === "" ? null : find(term))) };
  return search;
}

export const isSearched = (text: string): boolean => currentSearch().matches(text);

/** Null without a search. */
export const searchMatches = (): Matches | null => currentSearch().rows();

/** A task's name finds the first line of each of its runs. */
function find(term: string): Matches {
  const { symbols, machine } = trace;
  const remembered = <Key>(textOf: (key: Key) => string): ((key: Key) => boolean) => {
    const verdicts = new Map<Key, boolean>();
    return (key) => verdicts.get(key) ?? (verdicts.set(key, isSearched(textOf(key))).get(key) as boolean);
  };
  const isFunction = Array.from(symbols.all(), ({ label }) => isSearched(label));
  const isError = remembered((errno: number) => machine.errorName(errno));
  const isWord = remembered((id: number) => symbols.wordWithId(id) ?? "");
  const isText = term.length < LEAST_TEXT_TERM ? [] : table.texts.all().map(isSearched);
  const isTask = (row: number): boolean => {
    const [{ task }, { row: own }] = [packed.taskAt(row), packed.storedAt(row)];
    return [fullTaskLabel(task), taskLabel(task.pid, packed.taskAt(row).commAt(own))].some(isSearched);
  };
  return new Matches((row, beginsRun) => {
    const [text, retval, errno] = [table.text[row] as number, table.retval[row] as number, table.errno[row] as number];
    if ((text >= 0 && isText[text]) || (retval >= 0 && isText[retval])) return true;
    if (beginsRun && isTask(row)) return true;
    if (table.isNote(row)) return isWord(table.details[row] as number);
    return isFunction[table.fn[row] as number] === true || (errno !== 0 && isError(errno));
  });
}

export const foundRows = (): string => searchMatches()?.place(searchMatches()?.count === 1 ? "match" : "matches") ?? "";
