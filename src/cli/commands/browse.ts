import { isatty } from "node:tty";
import type { StoredCall } from "../../analysis/store/stored-call.ts";
import { UsageError } from "../../base/errors.ts";
import { sourceOf } from "../../model/source-lines.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { firstState, press, resized } from "../../output/browse/keys.ts";
import { screenOf } from "../../output/browse/screen.ts";
import type { Browsed, State } from "../../output/browse/state.ts";
import { printable } from "../../output/printable.ts";
import { commandFor } from "../../output/why/command-for.ts";
import { Browsing } from "../../run/browsing.ts";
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

function interact(browsed: Browsed): Promise<State> {
  const hasColor = !process.env.NO_COLOR;
  return new Promise((resolve, reject) => {
    const update = (change: (state: State) => State): void => {
      try {
        state = change(state);
        const { request } = state;
        if (request?.kind === "edit")
          state = { ...state, request: null, message: edit(request.fn, request.call, browsed.trace, terminal) };
        if (request?.kind !== "quit") {
          terminal.draw(screenOf(state, browsed, hasColor));
          return;
        }
        resolve(state);
      } catch (error) {
        reject(error);
      }
      terminal.release();
    };
    const terminal: Terminal = new Terminal(
      (key) => update((before) => press(before, key, browsed)),
      () => update((before) => resized(before, terminal.size)),
    );
    let state = firstState(browsed, terminal.size);
    update((first) => first);
  });
}

export const execute: Action<typeof BROWSE_OPTIONS> = async (run, values) => {
  if (!isatty(1) || process.env.TERM === "dumb")
    throw new UsageError("browse needs a terminal; without one, use fgraph report, fgraph tree or fgraph html");
  const browsing = new Browsing(callOptions(values));
  const { trace } = browsing.stored;
  await run.read(trace, browsing.records, { showsLines: true });
  if (run.wasCutShort) return;
  run.takeOverSignals(
    () => run.exit(130),
    async () => {},
  );
  const { yanked } = await interact(browsing.browsed(run.title));
  // The help has said what was unclean.
  run.isQuiet = true;
  const files = run.files.filter((file) => file !== STDIN);
  await run.write(
    yanked.map(
      (call) => `$ ${printable(commandFor(call.restore(), 0, trace.clock, files))}\n${browsing.graphOf(call)}`,
    ),
  );
};
