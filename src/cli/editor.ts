import { spawnSync } from "node:child_process";
import { type SourceLine, sourceText } from "../model/source-lines.ts";

const COMMAND_NOT_FOUND = 127;

/** Runs the user's editor as git does: through the shell, so that it may have flags. Gives what went wrong, or nothing. */
export function openEditor(source: SourceLine, aside: (work: () => void) => void): string {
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
