import { html } from "../../export/html.ts";
import type { Action } from "../commands.ts";
import type { CALL_OPTIONS } from "../options.ts";
import { runExporter } from "./export.ts";

export const execute: Action<typeof CALL_OPTIONS> = (run, values) => runExporter(run, values, html);
