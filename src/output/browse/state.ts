// The main file of output/browse/, the terminal view. keys.ts gives the state after a key, and screen.ts draws one.

import type { WaitEvidenceByRecording } from "../../analysis/events/wait-evidence.ts";
import type { ReportRow } from "../../analysis/profile/report.ts";
import type { CallStore } from "../../analysis/store/call-store.ts";
import type { StoredCall } from "../../analysis/store/stored-call.ts";
import type { PathTotals } from "../../analysis/tree/path-tree.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";

/** The trace, once it has been read. */
export interface LoadedTrace {
  readonly waitEvidence: WaitEvidenceByRecording;
  readonly title: string;
  readonly trace: Trace;
  readonly store: CallStore;
  readonly reportRows: ReportRow[];
  readonly tree: PathTotals;
}

/** What a line stands for: a function, a call path, a single call or note, or only itself. */
export type Item = ReportRow | PathTotals | StoredCall | string;

export interface Row {
  readonly item: Item;
  readonly level: number;
  readonly isOpen: boolean;
}

export interface View {
  readonly kind: "report" | "tree" | "calls" | "graph" | "why" | "help";
  readonly title: string;
  /** Lines that stay above the rows. */
  readonly heading: readonly string[];
  readonly rows: readonly Row[];
  readonly cursor: number;
  /** The first row on the screen. */
  readonly top: number;
  readonly sort: string | null;
  /** The call that a `why` is about. */
  readonly call?: StoredCall;
}

export interface Size {
  readonly columns: number;
  readonly lines: number;
}

export interface State {
  readonly view: View;
  /** Where Esc leads back to, the latest last. */
  readonly behind: readonly View[];
  /** The views that Tab has left, so that it finds them as they were. */
  readonly left: Partial<Record<View["kind"], View>>;
  readonly size: Size;
  readonly term: string;
  readonly isTyping: boolean;
  readonly message: string;
  /** The calls to print on leaving. */
  readonly callsToPrint: readonly StoredCall[];
  /** What only the terminal's owner can do. It holds for one key. */
  readonly request:
    | { readonly kind: "quit" }
    | { readonly kind: "edit"; readonly fn: Fn; readonly call: StoredCall | null }
    | null;
}

/** The title above, and the message and the keys below. */
const FIXED_LINES = 3;
const LEAST_ROWS = 5;

/** A small window shows only the last lines of a heading. */
export const headingOf = ({ heading }: View, { lines }: Size): readonly string[] =>
  heading.slice(-Math.max(1, lines - FIXED_LINES - LEAST_ROWS));

export const pageOf = (view: View, size: Size): number =>
  Math.max(1, size.lines - FIXED_LINES - headingOf(view, size).length);

/** Moves the cursor, and scrolls no further than it takes to keep it in sight. A text has no cursor, and only scrolls. */
export function moveTo(view: View, wanted: number, size: Size): View {
  const page = pageOf(view, size);
  const lastTop = Math.max(0, view.rows.length - page);
  const isText = view.kind === "why" || view.kind === "help";
  const cursor = Math.max(0, Math.min(wanted, isText ? lastTop : view.rows.length - 1));
  return { ...view, cursor, top: isText ? cursor : Math.min(lastTop, cursor, Math.max(view.top, cursor - page + 1)) };
}
