import { isatty } from "node:tty";
import { UsageError } from "../../base/errors.ts";
import { sourceOf } from "../../model/source-lines.ts";
import type { Trace } from "../../model/trace.ts";
import { firstState, press, resized } from "../../output/browse/keys.ts";
import { screenOf } from "../../output/browse/screen.ts";
import type { LoadedTrace, State } from "../../output/browse/state.ts";
import { printable } from "../../output/printable.ts";
import { filtersFor } from "../../output/why/call-filters.ts";
import { BrowseReader } from "../../run/browse-reader.ts";
import { type ReadOptions, showCommand } from "../../run/options/table.ts";
import { openEditor } from "../editor.ts";
import type { Run } from "../run.ts";
import { Terminal } from "../terminal.ts";

/** Gives the message for the status line. */
function edit(
  { fn, call }: Extract<State["request"], { kind: "edit" }>,
  { sources }: Trace,
  terminal: Terminal,
): string {
  if (sources === null) return "To open the source, start browse with --vmlinux FILE --source.";
  const source = call === null ? sources.definitionOf(fn) : sourceOf(call.restore(), sources);
  return source === null
    ? `No source line is known for ${fn.label}.`
    : openEditor(source, (work) => terminal.lend(work));
}

function interact(loaded: LoadedTrace): Promise<State> {
  const hasColor = !process.env.NO_COLOR;
  return new Promise((resolve, reject) => {
    const update = (change: (state: State) => State): void => {
      try {
        state = change(state);
        const { request } = state;
        if (request?.kind === "edit")
          state = { ...state, request: null, message: edit(request, loaded.trace, terminal) };
        if (request?.kind !== "quit") {
          terminal.draw(screenOf(state, loaded, hasColor));
          return;
        }
        resolve(state);
      } catch (error) {
        reject(error);
      }
      terminal.release();
    };
    const terminal: Terminal = new Terminal(
      (key) => update((before) => press(before, key, loaded)),
      () => update((before) => resized(before, terminal.size)),
    );
    let state = firstState(loaded, terminal.size);
    update((first) => first);
  });
}

export async function browse(run: Run, options: ReadOptions): Promise<void> {
  if (!isatty(1) || process.env.TERM === "dumb")
    throw new UsageError("browse needs a terminal; without one, use fgraph report, fgraph tree or fgraph html");
  const reader = new BrowseReader(options);
  const { trace } = reader.stored;
  await run.read(trace, reader.records, { showsLines: true });
  if (run.wasCutShort) return;
  run.onSignal = (status) => run.exit(status);
  const { callsToPrint } = await interact(reader.loaded(run.title));
  // The help has said what was unclean.
  run.isQuiet = true;
  for (const call of callsToPrint) {
    const command = showCommand(filtersFor(call.restore(), 0, trace.clock), options, run.files.flat());
    await run.write([`$ ${printable(command)}\n`, reader.graphOf(call)]);
  }
}
