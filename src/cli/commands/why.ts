// The command `why`, which can also record the trace that it then explains.

import { existsSync, mkdtempSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import { TraceError, UsageError } from "../../base/errors.ts";
import { optionsToWords, section, type Values } from "../../base/option.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { checkWhyOptions, showWhy, why } from "../../run/queries/why.ts";
import type { Command } from "../command.ts";
import { fileOutput } from "../destination.ts";
import type { Invocation } from "../invocation.ts";
import { RECORDING } from "./record-options.ts";

const { command, forNs, ssh, adb } = RECORDING;

const TARGET_OPTIONS = section("Recording", {
  forNs: { ...forNs, help: "Record for this time, such as 5s. Without a command or -p, that is of all tasks" },
  ssh: { ...ssh, excludes: ["adb"] },
  adb: { ...adb, excludes: [] },
});

const OPTIONS = { ...why.query.options, command, ...TARGET_OPTIONS };

type WhyValues = Values<typeof OPTIONS>;

const isRecording = (values: WhyValues): boolean =>
  (values.command ?? values.forNs ?? values.ssh ?? values.adb) !== undefined;

function isFile(word: string, isAlone: boolean): boolean {
  const hasFileForm = word === "-" || /\/|\.(?:dat|txt|log|gz|xz|zst|bz2|html)$/.test(word);
  // An event or a marker can have a slash in its name, and is then followed by its file.
  return isAlone ? hasFileForm || (isatty(0) && existsSync(word)) : hasFileForm && existsSync(word);
}

/** Records into a new folder, and gives the file. Null where the recording was stopped before it began. */
async function recordForWhy(invocation: Invocation, values: WhyValues): Promise<string | null> {
  const { runRecorder, savePages, settingsOf, summary, targetOf } = await import("./record.ts");
  const { function: functions, command: words, pid, forNs: durationNs } = values;
  const folder = mkdtempSync(join(tmpdir(), "fgraph-"));
  const [output, onSignal] = [join(folder, "trace.dat"), invocation.onSignal];
  const destination = fileOutput(output, [], true);
  let isKept = false;
  try {
    const wanted = {
      function: functions,
      noCalls: functions === undefined,
      command: words,
      pid,
      forNs: durationNs,
      output,
    };
    const settings = settingsOf(wanted, []);
    // The answer has standard output to itself.
    const recorded = await runRecorder(invocation, settings, targetOf(values, 2), (recorder) =>
      savePages(recorder, destination).then(() => null),
    );
    if (recorded === null) return null;
    isKept = true;
    const { outcome, failure, hasEndedCommand } = recorded.recorder;
    if (failure !== null) invocation.status ||= 1;
    if (outcome?.status) invocation.warn(`the command ended with status ${outcome.status}`);
    if (outcome?.lostRecords !== 0 || hasEndedCommand || values.json)
      invocation.lastWord = summary(recorded, settings, output);
    return output;
  } finally {
    invocation.onSignal = onSignal;
    await destination.close(isKept);
    if (!isKept) rmdirSync(folder);
  }
}

export const WHY: Command<typeof OPTIONS> = {
  ...why.query,
  operands: "[FUNCTION] [FILE... | -- COMMAND...]",
  options: OPTIONS,
  examples: [
    ["fgraph why -- ./importer", "Record a program, and say where all of its time went"],
    ["fgraph why --for 2s", "List the tasks that are stuck"],
    ...why.query.examples,
  ],
  split(operands, values, afterDashes) {
    const words = operands.slice(0, operands.length - afterDashes.length);
    const [first] = words;
    const name = first === undefined || isFile(first, words.length === 1) ? undefined : first;
    const files = words.slice(name === undefined ? 0 : 1);
    const options = {
      ...(name !== undefined && { function: [name] }),
      ...(afterDashes.length > 0 && { command: afterDashes }),
    };
    if (!isRecording({ ...values, ...options })) return { options, files: [files] };
    if (files.length > 0) throw new UsageError(`give either a file or something to record, and not ${files[0]} too`);
    return { options, files: [] };
  },
  async show(invocation, values) {
    if (!isRecording(values)) return showWhy(invocation, values, null);
    checkWhyOptions(values);
    const path = await recordForWhy(invocation, values);
    if (path === null) return;
    invocation.files = [[path]];
    const { pid, command: words } = values;
    const target = optionsToWords(OPTIONS, {
      pid,
      comm: values.comm,
      forNs: values.forNs,
      ssh: values.ssh,
      adb: values.adb,
    });
    const again = [...target, ...(words === undefined ? [] : ["--", ...words])].map(shellQuote).join(" ");
    await showWhy(invocation, values, { path, again }).catch((error) => {
      throw error instanceof TraceError ? new TraceError(`${error.message}; the recording is in ${path}`) : error;
    });
  },
};
