import { TraceError } from "../../base/errors.ts";
import { DAT_MAGIC } from "../../input/sniff.ts";
import { MAX_CPUS } from "../../model/limits.ts";
import { Cursor, corrupt, repeat, type Store } from "./bytes.ts";
import { type Inflate, loadInflate, readBlock, unpackBlock } from "./compression.ts";
import { type CpuData, cpuWithRecords, findCpuData } from "./salvage.ts";
import { TimeShift } from "./time-shift.ts";

const MAGIC_BYTES = 10;
const SECTION_HEADER_BYTES = 16;
const MAX_PAGE_BYTES = 1 << 24;
const MAX_INSTANCES = 1024;

/** The blocks of metadata in the order of version 6. Version 7 numbers them from 16. */
const BLOCKS = ["headers", "ftrace formats", "event formats", "kallsyms", "printk table", "command names"] as const;
const FIRST_BLOCK_ID = 16;
type Block = (typeof BLOCKS)[number];

const OPTION = {
  end: 0,
  date: 1,
  statistics: 2,
  buffer: 3,
  clock: 4,
  uname: 5,
  offset: 7,
  timeShift: 12,
  tsc: 14,
  latencyText: 22,
  btf: 23,
  lastBoot: 24,
  modules: 25,
} as const;

export interface RingBuffer {
  /** Empty for the top instance. */
  readonly name: string;
  readonly clock: string;
  readonly pageSize: number;
  readonly compressed: boolean;
  readonly cpus: readonly CpuData[];
}

/** The kernel's own text, which trace-cmd stores for the latency tracers. */
interface LatencyText {
  readonly offset: number;
  readonly size: number;
  readonly compressed: boolean;
}

/** Where everything is in a trace.dat of either version. Blocks are read only when asked for. */
export class Layout {
  readonly buffers: RingBuffer[] = [];
  latencyText: LatencyText | null = null;
  /** The file ends before its table of CPUs, so some of them may be missing altogether. */
  isCutShort = false;
  uname = "";
  timeOffsetNs = 0n;
  tsc: { readonly multiplier: bigint; readonly shift: bigint } | null = null;
  timeShift: TimeShift | null = null;
  /** For each persistent instance, where the kernel and its modules were in the boot that wrote it. */
  readonly lastBoots = new Map<string, string>();
  private readonly sections = new Map<"BTF" | "modules", number>();
  /** Where the last of what has been found ends. */
  private end = 0;
  private clock = "local";
  private readonly cpusWithRecords: number[] = [];
  private readonly blocks = new Map<Block, () => Cursor>();

  private constructor(
    readonly file: Cursor,
    readonly compression: string,
    readonly inflate: Inflate,
  ) {}

  static async read(store: Store): Promise<Layout> {
    const start = new Cursor(store, true, MAGIC_BYTES, "its header");
    const version = start.name();
    checkVersion(version);
    // The size of a long that follows the byte order is user space's. The kernel's is in the page header's format.
    const file = new Cursor(store, start.bytes(2)[0] === 0, start.offset, "its header");
    const pageSize = file.u32();
    const compression = version === "7" ? file.name() : "none";
    const layout = new Layout(file, compression, await loadInflate(compression));
    if (version === "6") layout.readVersion6(pageSize);
    else layout.readVersion7(pageSize);
    return layout;
  }

  /** A cursor at the start of the block, or null where the file has none. */
  block(block: Block): Cursor | null {
    return this.blocks.get(block)?.() ?? null;
  }

  wholeSection(name: "BTF" | "modules"): Buffer | null {
    const offset = this.sections.get(name);
    const section = offset === undefined ? null : this.section(offset, `its ${name}`);
    return section?.bytes(section.store.size) ?? null;
  }

  /** The offset of another trace.dat that follows this one, as after `cat a.dat b.dat`. */
  findSecondFile(): number | null {
    const { store } = this.file;
    // In version 7, sections that no option points to can follow.
    for (let at = this.end; at + SECTION_HEADER_BYTES <= store.size; ) {
      if (store.read(at, MAGIC_BYTES).toString("latin1") === DAT_MAGIC) return at;
      const { id, size } = this.sectionHeader(at, "its end");
      if (id === 0 && size === 0) break;
      at += SECTION_HEADER_BYTES + size;
    }
    return null;
  }

  private readVersion6(pageSize: number): void {
    const { file } = this;
    const skips: Record<Block, () => unknown> = {
      headers: () => [0, 1].map(() => file.name() && file.skip(file.u64())),
      "ftrace formats": () => skipFormats(file),
      "event formats": () => repeat(file.count(5), () => [file.name(), skipFormats(file)]),
      kallsyms: () => file.skip(file.u32()),
      "printk table": () => file.skip(file.u32()),
      "command names": () => file.skip(file.u64()),
    };
    for (const block of BLOCKS) {
      const { offset } = file;
      this.blocks.set(block, () => file.at(offset, `its ${block}`));
      skips[block]();
    }
    const cpuCount = checkedCpus(file.u32());
    const instances: { start: number; name: string }[] = [];
    let hasClock = false;
    let tag = readTag(file);
    for (; tag === "options"; tag = readTag(file)) {
      for (let id = file.u16(); id !== OPTION.end; id = file.u16()) {
        const option = file.over(file.bytes(file.u32()), "its options");
        if (id === OPTION.buffer) instances.push({ start: option.u64() + "flyrecord\0".length, name: option.name() });
        else this.readOption(id, option);
        hasClock ||= id === OPTION.clock;
      }
    }
    if (tag === "latency") {
      this.latencyText = { offset: file.offset, size: file.store.size - file.offset, compressed: false };
      return;
    }
    if (tag !== "flyrecord") throw corrupt("no table of CPUs follows its header");
    for (const { start: offset, name } of [{ start: file.offset, name: "" }, ...instances]) {
      const table = file.at(offset, "its table of CPUs");
      const cpus = repeat(cpuCount, (cpu) => ({ cpu, offset: table.u64(), size: table.u64() }));
      const clocks = hasClock && offset === file.offset ? table.bytes(table.u64()).toString() : "";
      const clock = clockIn(clocks) ?? this.buffers[0]?.clock ?? "local";
      this.addBuffer({ name, clock, pageSize, compressed: false, cpus });
    }
  }

  private readVersion7(pageSize: number): void {
    this.file.name();
    const visited = new Set<number>();
    for (let offset = this.file.u64(); offset !== 0; ) {
      if (visited.has(offset)) throw corrupt("its options form a loop");
      visited.add(offset);
      if (this.blocks.has("headers") && this.salvage(offset, [...visited].at(-2), pageSize)) return;
      offset = this.readOptionsSection(this.section(offset, "its options"));
    }
    if (!this.blocks.has("headers")) throw corrupt("it has no options, as when the recording was interrupted");
  }

  /** Where the options at `offset` were cut off, finds the records that follow the options before. */
  private salvage(offset: number, previous: number | undefined, pageSize: number): boolean {
    const { size: fileSize } = this.file.store;
    const endOf = (start: number): number =>
      start + SECTION_HEADER_BYTES + this.sectionHeader(start, "its options").size;
    if (previous === undefined || (offset + SECTION_HEADER_BYTES <= fileSize && endOf(offset) <= fileSize))
      return false;
    const { id, body, compressed } = this.sectionHeader(endOf(previous), "its records");
    if (id !== OPTION.buffer || !compressed || this.buffers.length > 0) return false;
    const cpus: CpuData[] = [];
    this.addBuffer({ name: "", clock: this.clock, pageSize, compressed, cpus });
    cpus.push(...findCpuData(body, this.cpusWithRecords, pageSize));
    this.isCutShort = true;
    return true;
  }

  /** Reads one section of options, and gives the offset of the next, or 0. */
  private readOptionsSection(options: Cursor): number {
    for (;;) {
      const id = options.u16();
      const option = options.over(options.bytes(options.u32()), "its options");
      const block = BLOCKS[id - FIRST_BLOCK_ID];
      if (id === OPTION.end) return option.u64();
      if (block !== undefined) {
        const offset = option.u64();
        this.blocks.set(block, () => this.section(offset, `its ${block}`));
      } else if (id === OPTION.buffer) {
        const { compressed } = this.sectionHeader(option.u64(), "its records");
        const [name, clock, pageSize] = [option.name(), option.name(), option.u32()];
        const cpus = repeat(option.count(20), () => ({
          cpu: checkedCpus(option.u32()),
          offset: option.u64(),
          size: option.u64(),
        }));
        this.addBuffer({ name, clock, pageSize, compressed, cpus });
      } else if (id === OPTION.latencyText) {
        const { body, size, compressed } = this.sectionHeader(option.u64(), "its text");
        this.latencyText = { offset: body.offset, size, compressed };
      } else {
        this.readOption(id, option);
      }
    }
  }

  private readOption(id: number, option: Cursor): void {
    const text = (): string => option.bytes(option.store.size).toString().replace(/\0.*/s, "");
    if (id === OPTION.uname) this.uname = text();
    else if (id === OPTION.clock) this.clock = clockIn(text()) ?? this.clock;
    else if (id === OPTION.statistics) this.cpusWithRecords.push(...[cpuWithRecords(text()) ?? []].flat());
    else if (id === OPTION.tsc) this.tsc = { multiplier: BigInt(option.u32()), shift: BigInt(option.u32() % 64) };
    else if (id === OPTION.timeShift) this.timeShift = new TimeShift(option);
    else if (id === OPTION.btf || id === OPTION.modules)
      this.sections.set(id === OPTION.btf ? "BTF" : "modules", option.u64());
    else if (id === OPTION.lastBoot) {
      const [, instance = "", info = ""] = /^([^:]*):(.*)/s.exec(text()) ?? [];
      this.lastBoots.set(instance, info);
    } else if (id === OPTION.date || id === OPTION.offset) {
      const [, minus, digits] = /^(-?)(0x[\da-f]{1,16}|\d{1,20})$/i.exec(text()) ?? [];
      this.timeOffsetNs += BigInt(digits ?? 0) * (minus ? -1n : 1n) * (id === OPTION.date ? 1000n : 1n);
    }
  }

  private addBuffer(buffer: RingBuffer): void {
    if (buffer.pageSize < 64 || buffer.pageSize > MAX_PAGE_BYTES) throw corrupt(`its page size is ${buffer.pageSize}`);
    for (const { offset, size } of buffer.cpus) this.end = Math.max(this.end, offset + size);
    if (this.buffers.push(buffer) > MAX_INSTANCES) throw corrupt(`it claims over ${MAX_INSTANCES} instances`);
  }

  private sectionHeader(offset: number, what: string): { id: number; body: Cursor; size: number; compressed: boolean } {
    const body = this.file.at(offset, what);
    const id = body.u16();
    const compressed = (body.u16() & 1) === 1;
    body.u32();
    return { id, body, compressed, size: body.u64() };
  }

  private section(offset: number, what: string): Cursor {
    const { body, size, compressed } = this.sectionHeader(offset, what);
    this.end = Math.max(this.end, body.offset + size);
    return body.over(compressed ? unpackBlock(readBlock(body), this.inflate) : body.bytes(size), what);
  }
}

/** "[local] global counter" */
const clockIn = (text: string): string | undefined => /\[([\w-]+)\]/.exec(text)?.[1];

const readTag = (file: Cursor): string => file.bytes(10).toString("latin1", 0, 9).trim();

function skipFormats(file: Cursor): void {
  for (let count = file.count(8); count > 0; count--) file.skip(file.u64());
}

function checkedCpus(count: number): number {
  if (count > MAX_CPUS) throw corrupt(`it claims ${count} CPUs`);
  return count;
}

export function checkVersion(version: string): void {
  if (version !== "6" && version !== "7") {
    const named = JSON.stringify(version.slice(0, 8));
    throw new TraceError(`is a trace.dat of version ${named}, not 6 or 7; run \`trace-cmd report -i FILE | fgraph\``);
  }
}
