import { existsSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { TraceError } from "../../base/errors.ts";
import type { Call } from "../../model/call.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import { PerFunction } from "../../model/per-function.ts";
import type { LineInFunction, SourceLine, SourceLines } from "../../model/source-lines.ts";
import type { Fn } from "../../model/symbols.ts";
import { Addr2line, isInstalled, type Place } from "./addr2line.ts";
import type { FunctionTable } from "./function-table.ts";
import type { Vmlinux } from "./vmlinux.ts";

const GNU = "addr2line";
/** Several times quicker on a kernel. In a module it cannot be told the section, and gives wrong lines. */
const LLVM = "llvm-addr2line";
const FIRST_FILE = "init/main.c";
const NO_LINES: readonly LineInFunction[] = [];

const hasLines = ({ file }: FunctionTable): boolean =>
  (file.section(".debug_info") ?? file.section(".zdebug_info")) !== undefined;

/** Finds lines by the names of functions, so where KASLR has put the kernel does not matter. */
export class DebugLines implements SourceLines {
  private readonly programs: readonly string[];
  private readonly tree: SourceTree;
  private readonly children = new Map<string, Addr2line>();
  private readonly definitions = new PerFunction((fn) => {
    const place = this.placesIn(fn, 0).at(-1);
    return place ? this.tree.lineAt(place) : null;
  });
  private readonly callSites = new PerFunction(() => new Map<number, readonly LineInFunction[]>());

  constructor(
    private readonly vmlinux: Vmlinux,
    top: string | null,
    private readonly diagnostics: Diagnostics,
  ) {
    if (!hasLines(vmlinux.functions))
      throw new TraceError(
        `${vmlinux.path} has no debug information; build with CONFIG_DEBUG_INFO, or install the kernel's debug package`,
      );
    this.programs = [LLVM, GNU].filter(isInstalled);
    if (this.programs.length === 0) throw new TraceError(`--source needs ${GNU} or ${LLVM}; install binutils or llvm`);
    if (!isInstalled("mkfifo")) throw new TraceError("--source needs the program mkfifo, which this machine lacks");
    this.tree = new SourceTree(top, () => {
      const file = this.placesAt(vmlinux.functions, "start_kernel", 0).at(-1)?.file;
      return file?.endsWith(FIRST_FILE) ? file.slice(0, -FIRST_FILE.length) : null;
    });
  }

  definitionOf(fn: Fn | null): SourceLine | null {
    return this.definitions.get(fn);
  }

  callSiteOf(call: Call): SourceLine | null {
    return this.linesLeadingTo(call).at(-1) ?? null;
  }

  linesLeadingTo({ caller, callerOffset, outer }: Call): readonly LineInFunction[] {
    if (caller === null || !callerOffset) return NO_LINES;
    // A tail call returns to where the call around it would have, which is not the line that made it.
    if (outer?.caller === caller && outer.callerOffset === callerOffset && outer.fn !== caller) return NO_LINES;
    const known = this.callSites.get(caller);
    let lines = known.get(callerOffset);
    if (lines === undefined) {
      const places = this.placesIn(caller, callerOffset - 1);
      lines = places[0]
        ? places.flatMap((place) => (place ? { ...this.tree.lineAt(place), name: place.name } : [])).reverse()
        : NO_LINES;
      known.set(callerOffset, lines);
    }
    return lines;
  }

  /** Ends addr2line. A later question starts it again. */
  close(): void {
    for (const child of this.children.values()) child.close();
    this.children.clear();
  }

  private placesIn(fn: Fn | null, offset: number): (Place | null)[] {
    const table = fn && this.vmlinux.tableOf(fn);
    if (!fn || !table) return [];
    if (table.has(fn.name) && table.named(fn.name) === null) this.diagnostics.notice("sharedName");
    return this.placesAt(table, fn.name, offset);
  }

  private placesAt(table: FunctionTable, name: string, offset: number): (Place | null)[] {
    const symbol = table.named(name);
    if (symbol === null || (offset > 0 && offset >= symbol.size)) return [];
    const { path } = table.file;
    const section = table === this.vmlinux.functions ? null : symbol.section.name;
    const program = this.programs.find((one) => section === null || one === GNU);
    if (program === undefined) this.diagnostics.notice("needsBinutils");
    if (!hasLines(table)) this.diagnostics.notice("noDebugInfo", path);
    if (program === undefined || !hasLines(table)) return [];
    const child = this.children.get(`${section} ${path}`) ?? new Addr2line(program, path, section);
    this.children.set(`${section} ${path}`, child);
    const places = child.placesOf(symbol.address + BigInt(offset));
    if (places === null) this.diagnostics.notice("addr2lineFailed", program, path);
    return places ?? [];
  }
}

type SourceFile = Omit<SourceLine, "line">;

/** Turns the paths of the machine that built the kernel into short names, and finds them on this one. */
class SourceTree {
  private readonly files = new Map<string, SourceFile>();

  /** `top` is where the user says the source is. `buildTop` gives where it was, with its last slash. */
  constructor(
    private readonly top: string | null,
    private readonly buildTop: () => string | null,
  ) {
    if (top !== null && !statSync(top, { throwIfNoEntry: false })?.isDirectory())
      throw new TraceError(`--source: ${top} is not a folder`);
  }

  lineAt({ file, line }: Omit<Place, "name">): SourceLine {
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
