import { NONE } from "../../../model/record-batch.ts";
import type { Trace } from "../../../model/trace.ts";
import { placeAt } from "../bodies/code-places.ts";
import { named } from "../bodies/graph-body.ts";
import { readComm } from "../columns/cells.ts";
import { KNOWN_BIAS, newKnownNames } from "./name-numbers.ts";
import type { ScannedChunk } from "./scan-memory.ts";

/** Turns one scanner's numbers for names into the trace's own, each when it is first used, and tells the scanner. */
export class ScannedNames {
  readonly known = newKnownNames();
  private readonly texts: string[] = [];
  private readonly functions: (number | null)[] = [];
  private readonly words: (number | null)[] = [];
  private readonly places: (ReturnType<typeof placeAt> | null)[] = [];

  constructor(private readonly trace: Trace) {}

  /** Takes the new names of each chunk, in the order in which the scanner did the chunks. */
  learn({ newNames }: ScannedChunk): void {
    for (const name of newNames) {
      this.texts.push(name);
      this.functions.push(null);
      this.words.push(null);
      this.places.push(null);
    }
  }

  fn(name: number): number {
    return this.functions[name] ?? this.resolveFn(name);
  }

  /** The name of a task or of an event. */
  word(name: number): number {
    return this.words[name] ?? this.resolveWord(name);
  }

  place(name: number): ReturnType<typeof placeAt> {
    this.places[name] ??= placeAt(this.trace.symbols, this.texts[name] as string);
    return this.places[name];
  }

  timeNs(seconds: number, fractionNs: number): number {
    const { clock } = this.trace;
    const ns = clock.toNs(seconds, fractionNs);
    if (Number.isNaN(this.known.originSeconds[0])) this.known.originSeconds[0] = clock.split(0)[0];
    return ns;
  }

  private resolveFn(name: number): number {
    const id = named(this.trace.symbols, this.texts[name] as string)?.id ?? NONE;
    this.functions[name] = id;
    this.known.functions[name] = id + KNOWN_BIAS;
    return id;
  }

  private resolveWord(name: number): number {
    const { symbols } = this.trace;
    const id = symbols.wordId(readComm(symbols, this.texts[name]));
    this.words[name] = id;
    this.known.words[name] = id + KNOWN_BIAS;
    return id;
  }
}
