import { globMatcher } from "../base/glob.ts";
import { ObjectTable } from "../base/packer.ts";
import { type IrqBracket, irqBracketOf, isPreemptionPoint, type Role, roleOf, softirqPartOf } from "../kernel/roles.ts";
import { type Architecture, architectureOfFunction } from "../kernel/syscalls.ts";

/** Copies a substring. V8 would otherwise keep the whole input chunk that it was cut from. */
export const detach = (slice: string): string => ` ${slice}`.slice(1);

/** The one copy that V8 keeps of a property's name. Two of those are compared by their addresses, and not letter by letter. */
function internalized(text: string): string {
  const holder: Record<string, null> = Object.create(null);
  holder[text] = null;
  return Object.keys(holder)[0] as string;
}

export const baseNameOf = (name: string): string => /^\.?((?:[^.:]|::)+)/.exec(name)?.[1] ?? name;

/** A function. There is one object per distinct name in a trace, so they compare with `===`. */
export class Fn {
  readonly name: string;
  /** The same for functions of one name in several modules. A Map finds a number in half the time of a string. */
  readonly nameId: number;
  readonly module: string | null;
  /** The name in the source: without `.isra.0`, the leading dot of ppc64, or the detail of `softirq:RCU`. */
  readonly baseName: string;
  readonly role: Role;
  readonly irqBracket: IrqBracket | null;
  readonly isPreemptionPoint: boolean;
  readonly softirqPart: "runner" | "loop" | null;
  /** For a place that the trace has no name for, and so calls `0xffffffffc0a01000`. */
  readonly address: bigint | null;

  constructor(
    readonly id: number,
    /** As the kernel prints it: `ext4_sync_file [ext4]`. */
    readonly label: string,
    nameIds: ObjectTable,
  ) {
    const bracket = label.endsWith("]") ? label.lastIndexOf(" [") : -1;
    this.name = bracket < 0 ? label : internalized(label.slice(0, bracket));
    this.nameId = nameIds.numberOf(this.name);
    this.module = bracket < 0 ? null : internalized(label.slice(bracket + 2, -1));
    this.baseName = internalized(baseNameOf(this.name));
    this.role = roleOf(this.baseName);
    this.softirqPart = softirqPartOf(this.baseName);
    this.irqBracket = irqBracketOf(this.baseName);
    this.isPreemptionPoint = isPreemptionPoint(this.baseName);
    this.address = /^0x[\da-f]{1,16}$/.test(label) ? BigInt(label) : null;
  }
}

/** Stands for the caller of a function that was tail-called by another probed function. */
export const TAIL_CALLER = "[unknown/kretprobe'd]";

export const labelOf = (fn: Fn | null): string => fn?.label ?? "?";

/** The name of a function without its module, or `?`. */
export const fnName = (fn: Fn | null | undefined): string => fn?.name ?? "?";

export class Symbols {
  /** The traced machine's architecture, where the names of its functions show it. */
  architecture: Architecture | null = null;
  private readonly functions = new Map<string, Fn>();
  private readonly functionList: Fn[] = [];
  private readonly nameIds = new ObjectTable();
  private readonly wordIds = new Map<string, number>();
  private readonly words: string[] = [];

  fn(label: string): Fn {
    let fn = this.functions.get(label);
    if (fn === undefined) {
      fn = new Fn(this.functions.size, internalized(label), this.nameIds);
      this.functions.set(fn.label, fn);
      this.functionList.push(fn);
      this.architecture ??= architectureOfFunction(fn.name);
    }
    return fn;
  }

  /** The function of a table's row, if the trace has it. */
  find({ name, module }: Pick<Fn, "name" | "module">): Fn | undefined {
    return this.functions.get(module === null ? name : `${name} [${module}]`);
  }

  /** The function with this id, or null for a negative id. */
  fnWithId(id: number): Fn | null {
    return id < 0 ? null : (this.functionList[id] as Fn);
  }

  /** Interns a task or event name. */
  word(slice: string): string {
    return this.words[this.wordId(slice)] as string;
  }

  wordId(slice: string | null): number {
    if (slice === null) return -1;
    let id = this.wordIds.get(slice);
    if (id === undefined) {
      const word = internalized(slice);
      id = this.words.push(word) - 1;
      this.wordIds.set(word, id);
    }
    return id;
  }

  wordWithId(id: number): string | null {
    return id < 0 ? null : (this.words[id] as string);
  }

  get count(): number {
    return this.functions.size;
  }

  all(): Iterable<Fn> {
    return this.functions.values();
  }
}

/** A pattern for `foo` also matches `foo.isra.0` and `foo [ext4]`. */
export function functionMatcher(globs: readonly string[]): (fn: Fn | null) => boolean {
  const matchers = globs.map(globMatcher);
  const verdicts = new Map<Fn, boolean>();
  return (fn) => {
    if (fn === null) return false;
    let verdict = verdicts.get(fn);
    if (verdict === undefined) {
      verdict =
        globs.includes(fn.name) ||
        matchers.some((matches) => matches(fn.name) || matches(fn.baseName) || matches(fn.label));
      verdicts.set(fn, verdict);
    }
    return verdict;
  };
}
