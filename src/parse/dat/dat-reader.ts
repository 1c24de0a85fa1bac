import { closeSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { TraceError } from "../../base/errors.ts";
import { Heap } from "../../base/heap.ts";
import { appendToTempFile, openTempFile } from "../../base/temp-file.ts";
import type { ByteSource } from "../../input/byte-source.ts";
import { DAT_MAGIC } from "../../input/sniff.ts";
import { markerRecord, TraceRecord } from "../../model/record.ts";
import { RecordBatch, type RecordSink } from "../../model/record-batch.ts";
import type { Trace } from "../../model/trace.ts";
import { CpuStream, type PageFormat } from "../ring/cpu-stream.ts";
import { EventFormats, parseFields, requireField } from "../ring/event-formats.ts";
import { RecordDecoder } from "../ring/record-decoder.ts";
import { FileTables } from "../symbols/file-tables.ts";
import { KernelTables } from "../symbols/kernel-tables.ts";
import { TextTraceDecoder } from "../text/text-decoder.ts";
import { corrupt, cutShort, fileStore } from "./bytes.ts";
import { Chunks } from "./chunks.ts";
import { checkVersion, Layout, type RingBuffer } from "./layout.ts";
import { UnpackAhead } from "./unpack-ahead.ts";

const BATCH_RECORDS = 8192;
/** More rows at a time would no longer fit the processor's cache. */
const BATCH_ROWS = 2048;
const COUNTER_CLOCKS = /^(?:counter|uptime|x86-tsc|ppc-tb|s390-tod)$/;
const NS_PER_SECOND = 1_000_000_000n;

/** A trace.dat is read out of order, so one that comes through a pipe or gzip is first copied to a temporary file. */
export async function openDat(source: ByteSource, trace: Trace, mayUseWorker: boolean): Promise<DatReader> {
  if (source.file !== null)
    return new DatReader(await Layout.read(fileStore(source.file.fd, source.file.size)), trace, null, mayUseWorker);
  const fd = openTempFile();
  try {
    let size = 0;
    for await (const chunk of source.chunks) {
      // Before an endless pipe can fill the disk.
      if (size === 0 && chunk.length > 32)
        checkVersion(chunk.toString("latin1", DAT_MAGIC.length, 32).split("\0")[0] ?? "");
      appendToTempFile(fd, chunk);
      size += chunk.length;
    }
    return new DatReader(await Layout.read(fileStore(fd, size)), trace, fd, mayUseWorker);
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

/** Merges the CPUs of all of a trace.dat's instances by time, reading their pages as they are needed. */
export class DatReader {
  /** By instance. */
  private readonly decoders: RecordDecoder[];
  private readonly all: CpuStream[];
  private readonly streams = new Heap<CpuStream>(
    (a, b) => a.timeNs < b.timeNs || (a.timeNs === b.timeNs && a.cpu < b.cpu),
  );
  private readonly record = new TraceRecord();
  private readonly batch = new RecordBatch(BATCH_ROWS);
  /** How many of its rows are filled, and not yet passed on. */
  private rows = 0;
  private readonly ahead: UnpackAhead | null;
  private readonly isTimed: boolean;
  private readonly text: Chunks | null;
  private textDecoder: TextTraceDecoder | null = null;
  private readonly isCutShort: boolean;
  private started = false;
  /** One CPU's damage does not stop the others, so it is reported at the end. */
  private failure: TraceError | null = null;

  constructor(
    layout: Layout,
    private readonly trace: Trace,
    private readonly tempFile: number | null,
    mayUseWorker: boolean,
  ) {
    const { littleEndian } = layout.file;
    const longSize = kernelLongSize(layout);
    const [formats, tables] = [new EventFormats(layout), new FileTables(layout, trace)];
    this.isTimed = layout.tsc !== null || !layout.buffers.some(({ clock }) => COUNTER_CLOCKS.test(clock));
    this.decoders = layout.buffers.map(
      ({ name }) =>
        new RecordDecoder(
          formats,
          new KernelTables(tables, name, trace.symbols),
          trace,
          littleEndian,
          longSize,
          this.isTimed,
        ),
    );
    this.ahead = mayUseWorker && trace.fastPaths.has("worker") ? UnpackAhead.for(layout) : null;
    this.all = layout.buffers.flatMap((buffer, index) => {
      return buffer.cpus.map((data) => {
        const chunks = new Chunks(
          layout,
          data,
          buffer.compressed,
          buffer.pageSize,
          `the records of CPU ${data.cpu}`,
          this.ahead,
        );
        return new CpuStream(data.cpu, index, chunks, this.pageFormat(layout, buffer, data.cpu, longSize));
      });
    });
    const { latencyText } = layout;
    this.text = latencyText && new Chunks(layout, latencyText, latencyText.compressed, 1, "its text");
    const second = layout.latencyText === null ? layout.findSecondFile() : null;
    if (layout.isCutShort) this.failure = cutShort("its table of CPUs");
    else if (second !== null) {
      this.failure = new TraceError(
        `is followed by a second trace.dat at byte ${second}, which was not read; name the files one by one`,
      );
    }
    this.isCutShort = layout.isCutShort;
    trace.diagnostics.sawHeader = true;
    if (!this.isTimed) trace.diagnostics.notice("counterClock");
    // Without a uname, the layout can still rule out the machine that would be assumed.
    const machine = /\S+$/.exec(layout.uname)?.[0];
    if (machine !== undefined) trace.nameMachine(machine);
    else if (!littleEndian || longSize < 8) trace.architecture ??= "other";
  }

  progress(): number {
    const total = this.all.reduce((sum, { chunks }) => sum + chunks.size, 1);
    return this.all.reduce((sum, { chunks }) => sum + chunks.bytesRead, 0) / total;
  }

  async read(sink: RecordSink): Promise<boolean> {
    // Reads are synchronous, so this is where a Ctrl-C gets its turn.
    await setImmediate();
    if (this.text !== null) return this.readText(this.text, sink);
    if (!this.started) this.start(sink);
    try {
      if (this.readBatch(sink)) return true;
    } finally {
      this.passRows(sink);
    }
    if (this.failure !== null) throw this.failure;
    return false;
  }

  close(): void {
    this.ahead?.close();
    if (this.tempFile !== null) closeSync(this.tempFile);
  }

  private pageFormat(layout: Layout, { pageSize }: RingBuffer, cpu: number, longSize: number): PageFormat {
    const { multiplier, shift } = layout.tsc ?? { multiplier: 1n, shift: 0n };
    const toNs = (ticks: bigint): number => {
      if (!this.isTimed) return Number(ticks);
      const ns = (((layout.timeShift?.apply(cpu, ticks) ?? ticks) * multiplier) >> shift) + layout.timeOffsetNs;
      return this.trace.clock.toNs(Number(ns / NS_PER_SECOND), Number(ns % NS_PER_SECOND));
    };
    return {
      littleEndian: layout.file.littleEndian,
      pageSize,
      longSize,
      toNs,
      nsPerTick: layout.timeShift === null ? Number(multiplier) / 2 ** Number(shift) : null,
    };
  }

  private start(sink: RecordSink): void {
    this.started = true;
    for (const stream of this.all) {
      if (stream.advance()) this.streams.push(stream);
      this.failure ??= stream.failure;
    }
    const first = this.streams.peek();
    if (first === undefined) return;
    this.trace.diagnostics.sawRecordIn("dat");
    // The clock has seen the first page of each CPU, and not in the order of time.
    if (this.isTimed && this.trace.diagnostics.lines === 0) this.trace.clock.firstNs = first.timeNs;
    // Until each CPU has begun, tasks can run unrecorded on one that has not.
    if (this.isCutShort || this.all.some(({ lost }) => lost !== 0)) sink.record(markerRecord("gap"));
  }

  private readBatch(sink: RecordSink): boolean {
    const { streams, batch } = this;
    const { diagnostics } = this.trace;
    for (const end = diagnostics.lines + BATCH_RECORDS; diagnostics.lines < end; ) {
      const stream = streams.peek();
      if (stream === undefined) return false;
      const decoder = this.decoders[stream.buffer] as RecordDecoder;
      if (stream.lost !== 0) this.reportLoss(stream, sink);
      if (stream.buffer !== batch.buffer || this.rows === BATCH_ROWS) this.passRows(sink);
      batch.buffer = stream.buffer;
      const { rows } = this;
      this.rows = decoder.decodeRows(stream, batch, rows, streams.peekSecond()?.timeNs ?? Number.POSITIVE_INFINITY);
      if (this.rows === rows) this.readOther(stream, decoder, sink);
      if (stream.hasRecord) streams.resettleFirst();
      else this.end(stream, sink);
    }
    return true;
  }

  private end(stream: CpuStream, sink: RecordSink): void {
    this.streams.pop();
    this.failure ??= stream.failure;
    if (stream.lost !== 0) this.reportLoss(stream, sink);
  }

  private readOther(stream: CpuStream, decoder: RecordDecoder, sink: RecordSink): void {
    const { record } = this;
    const { diagnostics } = this.trace;
    this.passRows(sink);
    diagnostics.lines++;
    record.reset(0);
    record.cpu = stream.cpu;
    record.buffer = stream.buffer;
    if (this.isTimed) record.timeNs = stream.timeNs;
    if (decoder.decodeOther(stream, record)) {
      sink.record(record);
    } else {
      diagnostics.skippedLines++;
      diagnostics.count("unknownRecords", 0);
    }
    stream.advance();
  }

  private passRows(sink: RecordSink): void {
    const { rows } = this;
    this.rows = 0;
    if (rows === 0) return;
    const { registers } = this.decoders[this.batch.buffer] as RecordDecoder;
    this.batch.args = registers;
    sink.rows(this.batch, 0, rows);
    registers.clear();
  }

  private reportLoss(stream: CpuStream, sink: RecordSink): void {
    const { record } = this;
    this.passRows(sink);
    record.reset(0);
    record.kind = "loss";
    record.cpu = stream.cpu;
    record.lost = stream.lost;
    stream.lost = 0;
    this.trace.diagnostics.countLoss(record.lost, 0);
    sink.record(record);
  }

  private readText(text: Chunks, sink: RecordSink): boolean {
    this.textDecoder ??= new TextTraceDecoder(this.trace, "auto", null, sink);
    const chunk = text.next();
    if (chunk === null) this.textDecoder.end();
    else this.textDecoder.push(chunk);
    return chunk !== null;
  }
}

function kernelLongSize(layout: Layout): number {
  const headers = layout.block("headers");
  if (headers?.name() !== "header_page") throw corrupt("it does not describe its pages");
  const { size } = requireField(
    { name: "the page header", fields: parseFields(headers.bytes(headers.u64()).toString()) },
    "commit",
  );
  if (size < 4) throw corrupt(`its longs have ${size} bytes`);
  return size;
}
