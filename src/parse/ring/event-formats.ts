import { type Cursor, corrupt, repeat } from "../dat/bytes.ts";
import type { Layout } from "../dat/layout.ts";

export interface Field {
  readonly name: string;
  /** As declared, without the name: `unsigned long`, `__data_loc char[]`. */
  readonly type: string;
  readonly offset: number;
  /** In bytes. A field of size 0 runs to the end of the record. */
  readonly size: number;
  readonly signed: boolean;
  readonly isArray: boolean;
  /** The number of an array's items, where its declaration gives one. */
  readonly length: number | null;
}

export interface EventFormat {
  readonly name: string;
  readonly fields: ReadonlyMap<string, Field>;
  readonly printFormat: string;
}

// field:unsigned long caller[8];	offset:16;	size:64;	signed:0;
const FIELD =
  /^\s*field(?: special)?: ?([^;]{1,200}?) ?\b(\w+)(?:\[([^;\]]*)\])?;\s*offset:(\d{1,6});\s*size:(\d{1,6});(?:\s*signed:(\d);)?/;

export function parseFields(text: string): Map<string, Field> {
  const fields = new Map<string, Field>();
  for (const line of text.split("\n")) {
    const [, type = "", name, length, offset, size, signed] = FIELD.exec(line) ?? [];
    if (name === undefined) continue;
    fields.set(name, {
      name,
      type,
      offset: Number(offset),
      size: Number(size),
      // Very old kernels do not say.
      signed: signed === undefined ? /^(?:int|long|short|s\d+|pid_t)$/.test(type) : signed === "1",
      isArray: length !== undefined,
      length: Number(length) || null,
    });
  }
  return fields;
}

/** Whether a field has variable length. Its four bytes then say where in the record its data is, and how long. */
export const isDynamic = ({ type }: Field): boolean => /^__(?:data|rel)_loc/.test(type);

export const isSequence = (field: Field): boolean =>
  isDynamic(field) || field.isArray || field.size === 0 || field.size > 8;

export const itemSizeOf = ({ size, length }: Field): number =>
  length !== null && [1, 2, 4, 8].includes(size / length) ? size / length : 1;

export function requireField(format: Pick<EventFormat, "name" | "fields">, name: string): Field {
  const field = format.fields.get(name);
  if (field === undefined || ![1, 2, 4, 8].includes(field.size))
    throw corrupt(`${format.name} has no usable field ${name}`);
  return field;
}

/** The file's descriptions of its events. There are thousands, so each is parsed when its first record turns up. */
export class EventFormats {
  private readonly texts = new Map<number, Buffer>();
  private readonly tracerIds: ReadonlySet<number>;
  private hasReadSystems = false;

  constructor(private readonly layout: Layout) {
    const ftrace = layout.block("ftrace formats");
    if (ftrace !== null) this.index(ftrace);
    this.tracerIds = new Set(this.texts.keys());
  }

  /** The format of one of ftrace's own few events, or null for any other. */
  ofTracer(id: number): EventFormat | null {
    return this.tracerIds.has(id) ? this.get(id) : null;
  }

  get(id: number): EventFormat | null {
    if (!this.texts.has(id)) this.readSystems();
    const text = this.texts.get(id)?.toString();
    if (text === undefined) return null;
    const name = /^name: (\S+)/.exec(text)?.[1] ?? `event_${id}`;
    return { name, fields: parseFields(text), printFormat: /^print fmt: (.*)/m.exec(text)?.[1] ?? "" };
  }

  private readSystems(): void {
    const systems = this.hasReadSystems ? null : this.layout.block("event formats");
    this.hasReadSystems = true;
    if (systems !== null) repeat(systems.count(5), () => [systems.name(), this.index(systems)]);
  }

  private index(cursor: Cursor): void {
    for (let count = cursor.count(8); count > 0; count--) {
      const text = cursor.bytes(cursor.u64());
      const id = /^ID: (\d+)/m.exec(text.toString("latin1", 0, 400))?.[1];
      if (id !== undefined) this.texts.set(Number(id), text);
    }
  }
}
