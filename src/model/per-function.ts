import { grown } from "../base/grown.ts";
import type { Fn, Symbols } from "./symbols.ts";

/** Something that is made once for each function, and found by its id. */
export class PerFunction<Value> {
  private readonly values: (Value | undefined)[] = [];

  constructor(private readonly create: (fn: Fn | null) => Value) {}

  get(fn: Fn | null): Value {
    const index = fn === null ? 0 : fn.id + 1;
    const value = index < this.values.length ? this.values[index] : undefined;
    return value !== undefined ? value : this.add(fn, index);
  }

  private add(fn: Fn | null, index: number): Value {
    // Filling the gap keeps the array in V8's fast mode.
    while (this.values.length < index) this.values.push(undefined);
    const value = this.create(fn);
    this.values[index] = value;
    return value;
  }
}

/** Which functions pass a test, as a table that keeps up with the trace's names. */
export class FunctionTable {
  private table = new Uint8Array(0);
  private count = 0;

  constructor(private readonly passes: (fn: Fn) => boolean) {}

  of(symbols: Symbols): Uint8Array {
    if (this.count < symbols.count) this.table = grown(this.table, symbols.count);
    for (; this.count < symbols.count; this.count++)
      this.table[this.count] = Number(this.passes(symbols.fnWithId(this.count) as Fn));
    return this.table;
  }
}
