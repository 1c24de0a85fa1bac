import type { OptionTable, Values } from "../run/options/option.ts";
import type { Usage } from "../run/query.ts";
import type { Run } from "./run.ts";

export interface Command<Table extends OptionTable = OptionTable> extends Usage<Table> {
  /** Its output is for programs or for the whole screen, so it never goes through the pager. */
  readonly isUnpaged?: true;
  show(run: Run, options: Values<Table>): Promise<void>;
}
