import { printable, toJson } from "../../output/printable.ts";
import { commandFor } from "../../output/why/command-for.ts";
import { whyJson } from "../../output/why/why-json.ts";
import { sourceParagraph, whySources } from "../../output/why/why-sources.ts";
import { whyLines } from "../../output/why/why-text.ts";
import { Why } from "../../run/why.ts";
import type { WHY_OPTIONS } from "../command-options.ts";
import { callOptions } from "../options.ts";
import { paletteFor } from "../palette.ts";
import { type Action, STDIN } from "../run.ts";

export const execute: Action<typeof WHY_OPTIONS> = async (run, values, name) => {
  const why = new Why({ function: name ?? "", at: values.at, errors: values.errors }, callOptions(values));
  const { trace } = why.stored;
  await run.read(trace, why.records);
  // Those of the function are mentioned, and the rest are beside the point.
  trace.diagnostics.forget("leftOpen");
  const { explanation, chosen } = why.answer();
  if (values.json) {
    await run.write([`${toJson(whyJson(explanation, trace))}\n`]);
    return;
  }
  const command = commandFor(
    explanation.call,
    explanation.failure === null ? chosen.size : 0,
    trace.clock,
    run.files.filter((file) => file !== STDIN),
  );
  const sources =
    trace.sources && sourceParagraph(whySources(explanation, trace.sources), await paletteFor(run, "auto"));
  const more = [sources ?? [], [printable(`To see it: ${command}`)]];
  await run.write(whyLines(explanation, trace, values.unit ?? "auto", more).map((line) => `${line}\n`));
};
