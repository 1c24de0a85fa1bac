import { html } from "../../output/page/html.ts";
import type { CALL_OPTIONS } from "../options.ts";
import type { Action } from "../run.ts";
import { runExporter } from "./export.ts";

export const execute: Action<typeof CALL_OPTIONS> = (run, values) => runExporter(run, values, html);
