import { isatty } from "node:tty";
import type { StoredCall } from "../../analysis/store/stored-call.ts";
import { UsageError } from "../../base/errors.ts";
import { sourceOf } from "../../model/source-lines.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { firstState, press, resized } from "../../output/browse/keys.ts";
import { screenOf } from "../../output/browse/screen.ts";
import type { LoadedTrace, State } from "../../output/browse/state.ts";
import { printable } from "../../output/printable.ts";
import { commandFor } from "../../output/why/command-for.ts";
import { BrowseReader } from "../../run/browse-reader.ts";
import type { BROWSE_OPTIONS } from "../command-options.ts";
import { openEditor } from "../editor.ts";
import { callOptions } from "../options.ts";
import { type Action, STDIN } from "../run.ts";
import { Terminal } from "../terminal.ts";

/** Gives the message for the status line. */
function edit(fn: Fn, call: StoredCall | null, { sources }: Trace, terminal: Terminal): string {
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
          state = { ...state, request: null, message: edit(request.fn, request.call, loaded.trace, terminal) };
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

export const execute: Action<typeof BROWSE_OPTIONS> = async (run, values) => {
  if (!isatty(1) || process.env.TERM === "dumb")
    throw new UsageError("browse needs a terminal; without one, use fgraph report, fgraph tree or fgraph html");
  const reader = new BrowseReader(callOptions(values));
  const { trace } = reader.stored;
  await run.read(trace, reader.records, { showsLines: true });
  if (run.wasCutShort) return;
  run.takeOverSignals(
    () => run.exit(130),
    async () => {},
  );
  const { callsToPrint } = await interact(reader.loaded(run.title));
  // The help has said what was unclean.
  run.isQuiet = true;
  const files = run.files.filter((file) => file !== STDIN);
  await run.write(
    callsToPrint.map(
      (call) => `$ ${printable(commandFor(call.restore(), 0, trace.clock, files))}\n${reader.graphOf(call)}`,
    ),
  );
};
