import { readFileSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import type { Call } from "../../model/call.ts";
import { PerFunction } from "../../model/per-function.ts";
import type { LineInFunction, SourceLines } from "../../model/source-lines.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { PagePlace, PageSite, PageSources } from "./page-data.ts";
import { LINES_AROUND } from "./page-data.ts";

const MAX_LINE_LENGTH = 200;
/** Deflated, this much source takes about a tenth of the page. */
const MAX_CHARACTERS = 4_000_000;

interface CallSite {
  readonly fn: Fn | null;
  readonly leading: readonly LineInFunction[];
}

/** Gives an id to each function together with the lines that call it. */
export class CallSites {
  readonly all: CallSite[] = [];
  private readonly ids = new PerFunction(() => new Map<readonly LineInFunction[], number>());

  idOf(call: Call, sources: SourceLines): number {
    const [known, leading] = [this.ids.get(call.fn), sources.linesLeadingTo(call)];
    const id = known.get(leading) ?? this.all.push({ fn: call.fn, leading }) - 1;
    known.set(leading, id);
    return id;
  }
}

/** Numbers the places in the source that the page's calls come from, and reads the lines around them. */
export class SourceSites {
  isCutShort = false;
  private readonly sites: PageSite[] = [];
  private readonly numbers = new Map<number, number>();
  /** By file, where it is on this machine, and which of its lines are places. */
  private readonly wanted = new Map<string, { path: string; lines: Set<number> }>();

  constructor(
    private readonly trace: Trace,
    private readonly callSites: CallSites,
  ) {}

  numberOf(id: number): number {
    let number = this.numbers.get(id);
    if (number === undefined) {
      const { fn, leading } = this.callSites.all[id] as CallSite;
      const own = this.trace.sources?.definitionOf(fn) ?? null;
      const definition = own && this.placeOf({ ...own, name: fnName(fn) });
      number = this.sites.push({ leading: leading.map((line) => this.placeOf(line)), definition }) - 1;
      this.numbers.set(id, number);
    }
    return number;
  }

  contents(url: string | null): PageSources {
    let characters = 0;
    const files = [...this.wanted].flatMap(([file, { path, lines }]) => {
      this.isCutShort = characters > MAX_CHARACTERS;
      const all = this.isCutShort ? [] : linesOf(path);
      const shown: Record<number, string> = {};
      for (const line of lines) {
        for (let near = Math.max(1, line - LINES_AROUND); near <= Math.min(all.length, line + LINES_AROUND); near++) {
          shown[near] = (all[near - 1] as string).slice(0, MAX_LINE_LENGTH);
          characters += shown[near]?.length ?? 0;
        }
      }
      return [[file, shown] as const];
    });
    return { sites: this.sites, files: Object.fromEntries(files), url };
  }

  private placeOf({ name, file: whole, line, path }: LineInFunction): PagePlace {
    // The page is made to be sent on, and a path from outside the kernel's tree names its maker's folders.
    const file = isAbsolute(whole) ? basename(whole) : whole;
    const known = this.wanted.get(file) ?? (path === null ? null : { path, lines: new Set<number>() });
    if (known?.path === path) this.wanted.set(file, { path, lines: known.lines.add(line) });
    return { name, file, line };
  }
}

/** A file that cannot be read has no lines in the page, as one that is not on this machine. */
function linesOf(path: string): string[] {
  try {
    return readFileSync(path, "utf8").split(/\r?\n/);
  } catch {
    return [];
  }
}
