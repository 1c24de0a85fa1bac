import { existsSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { TraceError } from "../../base/errors.ts";
import type { SourceLine } from "../../model/source-lines.ts";
import type { Place } from "./addr2line.ts";

type SourceFile = Omit<SourceLine, "line">;

/** Turns the paths of the machine that built the kernel into short names, and finds them on this one. */
export class SourceTree {
  private readonly files = new Map<string, SourceFile>();

  /** `top` is where the user says the source is. `buildTop` gives where it was, with its last slash. */
  constructor(
    private readonly top: string | null,
    private readonly buildTop: () => string | null,
  ) {
    if (top !== null && !statSync(top, { throwIfNoEntry: false })?.isDirectory())
      throw new TraceError(`--source: ${top} is not a folder`);
  }

  lineAt({ file, line }: Place): SourceLine {
    const found = this.files.get(file) ?? this.find(file);
    this.files.set(file, found);
    return { ...found, line };
  }

  private find(built: string): SourceFile {
    const top = resolve(this.top ?? ".");
    const prefix = [this.buildTop(), join(top, "/")].find((folder) => folder !== null && built.startsWith(folder));
    const parts = built.split("/").filter(Boolean);
    // A module that was built outside the kernel's tree: the longest end of its path that is in the user's.
    const ends = this.top === null ? [] : parts.map((_, index) => parts.slice(index).join("/"));
    const file =
      typeof prefix === "string"
        ? built.slice(prefix.length)
        : (ends.find((end) => existsSync(join(top, end))) ?? built);
    const [here, asBuilt] = [resolve(top, file), isAbsolute(built) ? [built] : []];
    const tries = this.top === null ? [...asBuilt, here] : [here, ...asBuilt];
    return { file, path: tries.find((path) => existsSync(path)) ?? null };
  }
}
