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
  /** By one more than the scanner's number, so that NONE stays NONE. */
  private readonly functions = [NONE];
  private readonly comms = [NONE];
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
    const id = this.functions[name + 1] as number;
    return id === UNRESOLVED ? this.resolveFn(name) : id;
  }

  comm(name: number): number {
    const id = this.comms[name + 1] as number;
    return id === UNRESOLVED ? this.resolveComm(name) : id;
  }

  place(name: number): ReturnType<typeof placeAt> {
    this.places[name] ??= placeAt(this.symbols, this.texts[name] as string);
    return this.places[name];
  }

  private resolveFn(name: number): number {
    this.functions[name + 1] = named(this.symbols, this.texts[name] as string)?.id ?? NONE;
    return this.fn(name);
  }

  private resolveComm(name: number): number {
    this.comms[name + 1] = this.symbols.wordId(readComm(this.symbols, this.texts[name]));
    return this.comm(name);
  }
}
