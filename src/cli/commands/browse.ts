import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { isatty } from "node:tty";
import { UsageError } from "../../base/errors.ts";
import type { SourceLine } from "../../model/source-lines.ts";
import { sourceOf, sourceText } from "../../model/source-lines.ts";
import type { Trace } from "../../model/trace.ts";
import { firstState, press, resized } from "../../output/browse/keys.ts";
import { screenOf } from "../../output/browse/screen.ts";
import type { LoadedTrace, State } from "../../output/browse/state.ts";
import { printable } from "../../output/printable.ts";
import { filtersFor } from "../../output/why/call-filters.ts";
import { BrowseReader } from "../../run/browse-reader.ts";
import { type ReadOptions, showCommand } from "../../run/options.ts";
import type { Invocation } from "../invocation.ts";
import { KEYBOARD, Terminal } from "../terminal.ts";

const COMMAND_NOT_FOUND = 127;

/** Runs the user's editor as git does: through the shell, so that it may have flags. Gives what went wrong, or nothing. */
function openEditor(source: SourceLine, aside: (work: () => void) => void): string {
  const { path, line } = source;
  if (path === null) return `${sourceText(source)} is not on this machine. Name the source tree with --source=FOLDER.`;
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  let message = "";
  aside(() => {
    // Standard input may be the trace.
    const { status } = spawnSync("sh", ["-c", `${editor} "$@" < /dev/tty`, "sh", `+${line}`, path], {
      stdio: "inherit",
    });
    if (status === COMMAND_NOT_FOUND) message = `Cannot run the editor "${editor}". Set EDITOR.`;
  });
  return message;
}

/** Opens the source in the user's editor, and gives the message for the status line. */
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

export async function browse(invocation: Invocation, options: ReadOptions): Promise<void> {
  if (!isatty(1) || process.env.TERM === "dumb")
    throw new UsageError("browse needs a terminal; without one, use fgraph report, fgraph tree or fgraph html");
  if (!existsSync(KEYBOARD))
    throw new UsageError(`browse reads its keys from ${KEYBOARD}, which this machine lacks; use fgraph html`);
  const reader = new BrowseReader(options);
  const { trace } = reader.stored;
  await invocation.read(trace, reader.pipeline, { showsLines: true });
  if (invocation.wasCutShort) return;
  invocation.onSignal = (status) => invocation.exit(status);
  const { callsToPrint } = await interact(reader.loaded(invocation.title));
  // The help has said what was unclean.
  invocation.isQuiet = true;
  for (const call of callsToPrint) {
    const command = showCommand(filtersFor(call.restore(), 0, trace.clock), options, invocation.files.flat());
    await invocation.write([`$ ${printable(command)}\n`, reader.graphOf(call)]);
  }
}
