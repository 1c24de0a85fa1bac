import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Writable } from "node:stream";
import { OutputError } from "../base/errors.ts";
import { type Destination, writeTo } from "./destination.ts";

const COMMAND_NOT_FOUND = 127;

/** A pager that outlived fgraph would keep the terminal. The shell that runs it may have made it a child. */
function endWithChildren(pid: number): void {
  try {
    const list = `/proc/${pid}/task/${pid}/children`;
    const children = existsSync(list) ? (readFileSync(list, "utf8").match(/\d+/g) ?? []) : [];
    for (const child of children) endWithChildren(Number(child));
    process.kill(pid, "SIGTERM");
  } catch {
    // It has ended by itself.
  }
}

/** Pages as git does: through $PAGER or less, which by default quits if all fits on one screen. Null for no pager. */
export function pagerOutput(env: NodeJS.ProcessEnv): Destination | null {
  const hasLess = (env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, "less")));
  const command = env.PAGER ?? (hasLess ? "less" : "");
  if (command === "" || command === "cat") return null;
  let pager: ChildProcess | null = null;
  let exited: Promise<unknown[]> | null = null;
  return {
    kind: "pager",
    write(bytes) {
      // It starts with the first output, so that an error alone opens no empty screen.
      if (pager === null) {
        pager = spawn(command, {
          shell: true,
          stdio: ["pipe", "inherit", "inherit"],
          env: { LESS: "FRX", LV: "-c", ...env },
        });
        const { pid } = pager;
        process.on("exit", () => pager?.exitCode === null && pid !== undefined && endWithChildren(pid));
        exited = once(pager, "close");
        pager.stdin?.on("error", () => {});
      }
      return writeTo(pager.stdin as Writable, "to the pager", bytes);
    },
    async close() {
      pager?.stdin?.end();
      if ((await exited)?.[0] === COMMAND_NOT_FOUND)
        throw new OutputError(`cannot run the pager "${command}"; set PAGER, or use --no-pager`);
    },
  };
}
