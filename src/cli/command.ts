import type { OptionTable, Values } from "../base/option.ts";
import type { Usage } from "../run/query.ts";
import type { Invocation } from "./invocation.ts";

export interface Command<Table extends OptionTable = OptionTable> extends Usage<Table> {
  /** Its output is for programs or for the whole screen, so it never goes through the pager. */
  readonly isUnpaged?: true;
  show(invocation: Invocation, options: Values<Table>): Promise<void>;
}
