import { readSync } from "node:fs";
import { appendToTempFile, openTempFile } from "../base/temp-file.ts";
import { DAT_MAGIC } from "../input/sniff.ts";
import type { PartSink } from "./recorder.ts";

const COPY_BYTES = 1 << 20;
const SECTION_HEADER_BYTES = 16;
const ID = {
  end: 0,
  statistics: 2,
  buffer: 3,
  clock: 4,
  uname: 5,
  cpuCount: 8,
  strings: 15,
  firstBlock: 16,
  btf: 23,
} as const;

interface CpuPages {
  readonly fd: number;
  size: number;
}

/** Collects the pages and their descriptions, and writes them as a trace.dat of version 7, without compression. */
export class DatWriter implements PartSink {
  private readonly pages = new Map<number, CpuPages>();
  private readonly parts: { name: string; words: string; chunks: Buffer[] }[] = [];
  /** The pages of a CPU must end up in one piece, so each has a temporary file until then. */
  private cpu: CpuPages | null = null;

  begin(name: string, words: string): void {
    this.cpu = name === "pages" ? (this.pages.get(Number(words)) ?? { fd: openTempFile(), size: 0 }) : null;
    if (this.cpu === null) this.parts.push({ name, words, chunks: [] });
    else this.pages.set(Number(words), this.cpu);
  }

  add(bytes: Buffer): void {
    if (this.cpu === null) {
      this.parts.at(-1)?.chunks.push(bytes);
    } else {
      appendToTempFile(this.cpu.fd, bytes);
      this.cpu.size += bytes.length;
    }
  }

  *write(): Generator<Buffer> {
    // The fifth and sixth bytes of any of the target's programs give the size of its longs and its byte order.
    const [, , , , elfClass, elfOrder] = this.file("elf");
    const integer = (size: number, value: number): Buffer => {
      const bytes = Buffer.from(value.toString(16).padStart(2 * size, "0"), "hex");
      return elfOrder === 2 ? bytes : bytes.reverse();
    };
    const join = (...pieces: (Buffer | string)[]): Buffer =>
      Buffer.concat(pieces.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece)));
    const sized = (size: number, bytes: Buffer): Buffer => join(integer(size, bytes.length), bytes);
    const counted = (items: Buffer[]): Buffer => join(integer(4, items.length), ...items);
    const header = (id: number, size: number): Buffer =>
      join(integer(2, id), integer(2, 0), integer(4, 0), integer(8, size));
    const option = (id: number, ...pieces: (Buffer | string)[]): Buffer =>
      join(integer(2, id), sized(4, join(...pieces)));
    const formatsOf = (system: string): Buffer =>
      counted(this.files("format", system).map((format) => sized(8, format)));

    const systems = new Set(
      this.parts.filter(({ name, words }) => name === "format" && words !== "ftrace").map(({ words }) => words),
    );
    const blocks = [
      join("header_page\0", sized(8, this.file("header_page")), "header_event\0", sized(8, this.file("header_event"))),
      formatsOf("ftrace"),
      counted([...systems].map((system) => join(`${system}\0`, formatsOf(system)))),
      sized(4, mergeSymbols(this.files("kallsyms"))),
      sized(4, this.file("printk_formats")),
      sized(8, mergeCmdlines(this.files("saved_cmdlines"))),
    ].map((bytes, index): [number, Buffer] => [ID.firstBlock + index, bytes]);
    for (const btf of this.files("btf")) blocks.push([ID.btf, btf]);
    const pageBytes = Number(this.parts.find(({ name }) => name === "page-bytes")?.words);
    const cpus = [...new Set(this.parts.flatMap(({ name, words }) => (name === "stats" ? Number(words) : [])))].sort(
      (a, b) => a - b,
    );
    // A recording that broke off can end inside a page.
    for (const cpu of this.pages.values()) cpu.size -= cpu.size % pageBytes;

    // Every offset is known before the first byte is written, so the file can go into a pipe.
    const start = join(
      `${DAT_MAGIC}7\0`,
      Buffer.from([Number(elfOrder === 2), elfClass === 1 ? 4 : 8]),
      integer(4, pageBytes),
      "none\0\0",
    );
    let offset = start.length + 8;
    const place = (size: number): number => {
      offset += size;
      return offset - size;
    };
    const options = blocks.map(([id, bytes]) => option(id, integer(8, place(SECTION_HEADER_BYTES + bytes.length))));
    const recordsAt = place(SECTION_HEADER_BYTES);
    const padding = Buffer.alloc((pageBytes - (offset % pageBytes)) % pageBytes);
    place(padding.length);
    const pages = [...this.pages].sort(([a], [b]) => a - b);
    const table = pages.map(([cpu, { size }]) => join(integer(4, cpu), integer(8, place(size)), integer(8, size)));
    options.push(
      option(ID.cpuCount, integer(4, Math.max(...cpus) + 1)),
      option(ID.clock, "[local]\n\0"),
      option(ID.uname, `${this.file("uname").toString().trim()}\0`),
      ...cpus.map((cpu) => option(ID.statistics, `CPU: ${cpu}\n`, this.file("stats", String(cpu)), "\0")),
      option(ID.buffer, integer(8, recordsAt), "\0local\0", integer(4, pageBytes), counted(table)),
      option(ID.end, integer(8, 0)),
    );

    yield join(start, integer(8, offset));
    for (const [id, bytes] of blocks) yield join(header(id, bytes.length), bytes);
    yield join(header(ID.buffer, offset - recordsAt - SECTION_HEADER_BYTES), padding);
    for (const [, cpu] of pages) yield* readBack(cpu);
    yield join(header(ID.end, join(...options).length), ...options, header(ID.strings, 1), "\0");
  }

  private files(name: string, words = ""): Buffer[] {
    return this.parts
      .filter((part) => part.name === name && part.words === words)
      .map(({ chunks }) => Buffer.concat(chunks));
  }

  private file(name: string, words = ""): Buffer {
    return this.files(name, words).at(-1) ?? Buffer.alloc(0);
  }
}

function* readBack({ fd, size }: CpuPages): Generator<Buffer> {
  const bytes = Buffer.allocUnsafe(COPY_BYTES);
  for (let at = 0; at < size; at += COPY_BYTES)
    yield bytes.subarray(0, readSync(fd, bytes, 0, Math.min(COPY_BYTES, size - at), at));
}

/** The kernel's list of task names, as it stood at several times. The latest name of each pid counts. */
export function mergeCmdlines(lists: readonly Buffer[]): Buffer {
  const lines = lists.flatMap((list) => list.toString("latin1").match(/^\d+ .*\n/gm) ?? []);
  return Buffer.from([...new Map(lines.map((line) => [Number.parseInt(line, 10), line])).values()].join(""), "latin1");
}

/**
 * /proc/kallsyms, and later lists of the modules' symbols alone. A module can take the place of one that was unloaded.
 * An address there could be in either, so neither names it.
 */
export function mergeSymbols(lists: readonly Buffer[]): Buffer {
  const lines = lists.flatMap((list) => list.toString("latin1").match(/^[\da-f]+ .*\n/gm) ?? []);
  const ofModules = [...new Set(lines.filter((line) => line.endsWith("]\n")))];
  const moduleOf = (line: string): string => line.slice(line.lastIndexOf("["));
  const pageOf = (line: string): string => line.slice(0, line.indexOf(" ") - 3);
  const owners = new Map<string, Set<string>>();
  // BPF programs and trampolines share their pages.
  for (const line of ofModules.filter((one) => / [tT] (?!.*\[(?:bpf|__builtin__\w+)\])/.test(one)))
    owners.set(pageOf(line), (owners.get(pageOf(line)) ?? new Set<string>()).add(moduleOf(line)));
  const named = ofModules.filter((line) => (owners.get(pageOf(line))?.size ?? 1) === 1);
  return Buffer.from([...lines.filter((line) => !line.endsWith("]\n")), ...named].join(""), "latin1");
}
