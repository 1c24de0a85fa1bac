import { spawnSync } from "node:child_process";
import type { SourceLine } from "../model/source-lines.ts";

const COMMAND_NOT_FOUND = 127;

/** Runs the user's editor as git does: through the shell, so that it may have flags. Gives what went wrong, or nothing. */
export function openEditor({ file, path, line }: SourceLine, aside: (work: () => void) => void): string {
  if (path === null) return `${file}:${line} is not on this machine. Name the source tree with --source=FOLDER.`;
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
