import { NONE } from "../../../model/record-batch.ts";
import type { Symbols } from "../../../model/symbols.ts";
import { placeAt } from "../bodies/code-places.ts";
import { named } from "../bodies/graph-body.ts";
import { readComm } from "../columns/cells.ts";
import type { ScannedLines } from "./scanned-lines.ts";

const UNRESOLVED = -2;

/** Turns one scanner's numbers for names into the trace's own, each when it is first used. */
export class ScannedNames {
  private readonly texts: string[] = [];
  private readonly functions: number[] = [];
  private readonly comms: number[] = [];
  private readonly places: (ReturnType<typeof placeAt> | null)[] = [];

  constructor(private readonly symbols: Symbols) {}

  /** Takes the chunks in the order in which that scanner did. */
  learn(chunk: Buffer, { newNames, counts }: ScannedLines): void {
    for (let index = 0; index < (counts[1] as number); index++) {
      this.texts.push(chunk.toString("utf8", newNames[2 * index], newNames[2 * index + 1]));
      this.functions.push(UNRESOLVED);
      this.comms.push(UNRESOLVED);
      this.places.push(null);
    }
  }

  fn(name: number): number {
    if (this.functions[name] === UNRESOLVED)
      this.functions[name] = named(this.symbols, this.texts[name] as string)?.id ?? NONE;
    return this.functions[name] as number;
  }

  comm(name: number): number {
    if (this.comms[name] === UNRESOLVED)
      this.comms[name] = this.symbols.wordId(readComm(this.symbols, this.texts[name]));
    return this.comms[name] as number;
  }

  place(name: number): ReturnType<typeof placeAt> {
    this.places[name] ??= placeAt(this.symbols, this.texts[name] as string);
    return this.places[name];
  }
}
