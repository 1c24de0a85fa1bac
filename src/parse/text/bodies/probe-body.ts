import type { TraceEvent } from "../../../model/event.ts";
import type { TraceRecord } from "../../../model/record.ts";
import type { Symbols } from "../../../model/symbols.ts";
import { JoinedFields, PrintedValue } from "../../../model/value.ts";
import { type CodePlace, type Probes, resultOf } from "../../probes.ts";
import { Byte } from "../scan/bytes.ts";
import { placeAt } from "./code-places.ts";
import { TextEvent } from "./event-fields.ts";

// (vfs_read+0x0/0x340) n=0x10          (ksys_read+0x6d/0xf0 <- vfs_read) arg1=0x10
const PLACES = /^\(([^()\s]+(?: \[[\w-]+\])?)(?: <[\da-f]+>)?(?: <- ([^()\s]+(?: \[[\w-]+\])?)(?: <[\da-f]+>)?)?\)$/;
const ADDRESS = /^(?:0x[\da-f]+|(?=[a-f]*\d)[\da-f]{3,16})$/;
const ONE_VALUE = /^\w+=\S+$/;
/** Any message can begin with a parenthesis, so what is remembered starts anew at this size. */
const MAX_REMEMBERED = 1 << 14;

/** Where a probe fired. Only a return probe has a caller. */
interface ProbePlaces {
  readonly parenthesis: string;
  readonly probed: CodePlace;
  readonly caller: CodePlace | null;
}

/** Makes an entry or a return of an event whose body is that of a probe. */
export class ProbeBodyReader {
  /** By the parenthesis that a body begins with, which is the same for each hit from one caller. */
  private readonly places = new Map<string, ProbePlaces | null>();
  /** By event. Most hits are like the one before, and comparing two texts is quicker than hashing one. */
  private readonly latest = new Map<string, ProbePlaces>();

  constructor(
    private readonly symbols: Symbols,
    private readonly probes: Probes,
  ) {}

  read(event: TraceEvent, record: TraceRecord): void {
    const { text } = event;
    if (text.startsWith("(")) this.readPrinted(event, record);
    else if (text.startsWith("__probe_")) this.readRaw(event, record);
  }

  private readPrinted({ name, text }: TraceEvent, record: TraceRecord): void {
    const places = this.placesIn(name, text);
    if (places === null) return;
    const end = places.parenthesis.length;
    let start = end;
    while (start < text.length && text.charCodeAt(start) === Byte.Space) start++;
    if (start === end && end < text.length) return;
    const values = end === text.length ? undefined : text.slice(start);
    if (places.caller === null) {
      this.probes.entry(places.probed, values === undefined ? null : new TextEvent("", values), record);
      return;
    }
    const result = values !== undefined && ONE_VALUE.test(values) ? values.slice(values.indexOf("=") + 1) : values;
    this.probes.exit(places.probed, places.caller, result === undefined ? null : new PrintedValue(result), record);
  }

  /** A probe that is printed as its fields: `__probe_func=0xffffffff81234560 ...`. */
  private readRaw({ fields }: TraceEvent, record: TraceRecord): void {
    const { probes } = this;
    const [ip, fn, returnIp] = ["__probe_ip", "__probe_func", "__probe_ret_ip"].map((name) => fields.get(name)?.text);
    const values = new JoinedFields(new Map([...fields].filter(([name]) => !name.startsWith("__probe_"))), " ");
    if (ip !== undefined) probes.entry(this.placeAt(ip), values.fields.size > 0 ? values : null, record);
    else if (fn !== undefined && returnIp !== undefined)
      probes.exit(this.placeAt(fn), this.placeAt(returnIp), resultOf(values), record);
  }

  private placesIn(name: string, text: string): ProbePlaces | null {
    const latest = this.latest.get(name);
    if (latest !== undefined && text.lastIndexOf(latest.parenthesis, 0) === 0) return latest;
    const parenthesis = text.slice(0, text.indexOf(")") + 1);
    let places = this.places.get(parenthesis);
    if (places === undefined) {
      if (this.places.size === MAX_REMEMBERED) this.places.clear();
      places = this.readPlaces(parenthesis);
      this.places.set(parenthesis, places);
    }
    if (places !== null) this.latest.set(name, places);
    return places;
  }

  private readPlaces(parenthesis: string): ProbePlaces | null {
    const [, first, second] = PLACES.exec(parenthesis) ?? [];
    if (first === undefined) return null;
    // trace-cmd's kmem plugin also starts with "(f+0x2c)", but a probe has the size too.
    if (second === undefined)
      return ADDRESS.test(first) || first.includes("/")
        ? { parenthesis, probed: this.placeAt(first), caller: null }
        : null;
    // The kernel prints (caller <- function). trace-cmd and perf print the reverse, in bare hex.
    const [probed, caller] = ADDRESS.test(first) && !first.startsWith("0x") ? [first, second] : [second, first];
    return { parenthesis, probed: this.placeAt(probed), caller: this.placeAt(caller) };
  }

  private placeAt(location: string): CodePlace {
    if (ADDRESS.test(location)) return { address: BigInt(`0x${location.replace(/^0x/, "")}`) };
    return placeAt(this.symbols, location);
  }
}
