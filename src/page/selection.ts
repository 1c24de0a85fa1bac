import { labelOf } from "../model/symbols.ts";
import { printable } from "../output/printable.ts";
import { choose, chosen, chosenIndex } from "./address.ts";
import { button } from "./dom.ts";
import { packed, table } from "./loaded.ts";

export interface View {
  readonly title: string;
  readonly element: HTMLElement;
  /** Draws it from the address. It is called for the view that is shown, after each change and each resize. */
  draw(): void;
  /** Goes to the next match of the search, or the one before. */
  step(direction: 1 | -1): void;
  /** What the search has found in it. */
  found(): string;
}

export const NO_SELECTION = { call: "", task: "", function: "" } as const;

export const selectedRow = (): number | null => chosenIndex("call", table.rows);

/** The label of the selected function, or of the selected call's. */
export function selectedLabel(): string {
  const row = selectedRow();
  return row === null ? chosen("function") : table.isNote(row) ? "" : labelOf(packed.storedAt(row).fn);
}

export const selectRow = (row: number, gesture = ""): void => choose({ ...NO_SELECTION, call: row }, gesture);

export const functionLink = (label: string): HTMLElement =>
  Object.assign(
    button(printable(label), () => choose({ ...NO_SELECTION, function: label }), "link"),
    { title: printable(label) },
  );
