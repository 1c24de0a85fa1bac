// The main file of parse/dat/, which reads trace.dat: layout.ts finds its parts, and page-merger.ts orders its records.

import { closeSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { TraceError } from "../../base/errors.ts";
import { JOBS_PER_READ } from "../../base/job-ring.ts";
import { appendToTempFile, openTempFile } from "../../base/temp-file.ts";
import type { ByteSource } from "../../input/byte-source.ts";
import { DAT_MAGIC } from "../../input/sniff.ts";
import { markerRecord, TraceRecord } from "../../model/record.ts";
import { EXIT, type RecordBatch, timeIn } from "../../model/record-batch.ts";
import type { RecordSink } from "../../model/record-sink.ts";
import type { Trace } from "../../model/trace.ts";
import type { ReaderSettings } from "../reader-settings.ts";
import { EventFormats, parseFields, requireField } from "../ring/event-formats.ts";
import { LOSS, type MergedRows, type RowMemory } from "../ring/merged-rows.ts";
import { RecordDecoder } from "../ring/record-decoder.ts";
import { FileTables } from "../symbols/file-tables.ts";
import { KernelTables } from "../symbols/kernel-tables.ts";
import { TextTraceDecoder } from "../text/text-decoder.ts";
import { corrupt, cutShort, fileStore } from "./bytes.ts";
import { Chunks } from "./chunks.ts";
import { checkVersion, Layout } from "./layout.ts";
import { MergeAhead, type MergeTask } from "./merge-ahead.ts";
import { isTimed, PageMerger } from "./page-merger.ts";

/** A trace.dat is read out of order, so one that comes through a pipe or gzip is first copied to a temporary file. */
export async function openDat(source: ByteSource, trace: Trace, settings: ReaderSettings): Promise<DatReader> {
  const readerOf = async (fd: number, size: number): Promise<DatReader> =>
    new DatReader(await Layout.read(fileStore(fd, size)), trace, fd, source.file === null, settings);
  if (source.file !== null) return readerOf(source.file.fd, source.file.size);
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
    return await readerOf(fd, size);
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

/** Passes the records of a trace.dat on, with their names, in the order of time. */
export class DatReader {
  /** The decoder of each instance. */
  private readonly decoders: RecordDecoder[];
  private readonly tables: FileTables;
  private readonly task: MergeTask;
  /** The high and the low half of each address, by the merger's number for it. */
  private readonly addresses: number[] = [];
  private readonly record = new TraceRecord();
  private ahead: MergeAhead | null;
  private here: PageMerger | null = null;
  private readonly text: Chunks | null;
  private textDecoder: TextTraceDecoder | null = null;
  /** What the trace's clock has at the second from which the rows' times count. Null before the first rows. */
  private originNs: number | null = null;
  private share = 0;
  private isClosed = false;
  /** Damage that the layout shows. It is thrown when all that can be read has been. */
  private readonly failure: TraceError | null = null;

  constructor(
    private readonly layout: Layout,
    private readonly trace: Trace,
    fd: number,
    private readonly ownsFd: boolean,
    private readonly settings: ReaderSettings,
  ) {
    const { littleEndian } = layout.file;
    const longSize = kernelLongSize(layout);
    const style = { littleEndian, longSize, needsValues: settings.needsValues };
    const [formats, tables] = [new EventFormats(layout), new FileTables(layout, trace, settings.kernelBuild)];
    this.tables = tables;
    this.decoders = layout.buffers.map(
      ({ name }) => new RecordDecoder(formats, new KernelTables(tables, name, trace.symbols), trace, style),
    );
    this.task = {
      kind: "merge",
      fd,
      size: layout.file.store.size,
      style,
      comms: this.decoders.map(({ commIds }) => commIds),
    };
    const { latencyText } = layout;
    this.text = latencyText && new Chunks(layout, latencyText, latencyText.compressed, 1, "its text");
    const second = layout.latencyText === null ? layout.findSecondFile() : null;
    if (layout.isCutShort) this.failure = cutShort("its table of CPUs");
    else if (second !== null) {
      this.failure = new TraceError(
        `is followed by a second trace.dat at byte ${second}, which was not read; name the files one by one`,
      );
    }
    trace.diagnostics.sawHeader = true;
    if (!isTimed(layout)) trace.diagnostics.notice("counterClock");
    // Without a uname, the layout can still rule out the machine that would be assumed.
    const machine = /\S+$/.exec(layout.uname)?.[0];
    if (machine !== undefined) trace.machine.identify(machine);
    else if (!littleEndian || longSize < 8) trace.machine.architecture ??= "other";
    this.ahead = settings.usesWorker && settings.inputs === 1 ? MergeAhead.for(layout, this.task) : null;
  }

  progress(): number {
    return this.share;
  }

  async read(sink: RecordSink): Promise<boolean> {
    // Reads are synchronous, so this is where a Ctrl-C gets its turn.
    await setImmediate();
    if (this.text !== null) return this.readText(this.text, sink);
    if (this.ahead !== null && this.originNs === null) this.readTables();
    for (let job = 0; job < JOBS_PER_READ; job++) {
      const ready = await this.ahead?.next();
      if (this.isClosed) return false;
      const rows = ready ?? this.mergeHere();
      this.passOn(((this.ahead ?? this.here) as MergeAhead | PageMerger).memory, rows, sink);
      this.share = rows.progress;
      if (rows.isLast) {
        if (this.failure !== null) throw this.failure;
        if (rows.failure !== null) throw new TraceError(rows.failure);
        return false;
      }
      // One of several inputs has its records queued.
      if (this.ahead === null) break;
    }
    return true;
  }

  close(): void {
    this.isClosed = true;
    this.ahead?.close();
    if (this.ownsFd) closeSync(this.task.fd);
  }

  /** Reads kallsyms ahead, while the worker starts. Damage there counts only when a name is needed. */
  private readTables(): void {
    try {
      this.tables.readKallsyms();
    } catch (error) {
      if (!(error instanceof TraceError)) throw error;
    }
  }

  private mergeHere(): MergedRows {
    this.ahead?.close();
    this.ahead = null;
    this.here ??= new PageMerger(this.layout, this.task.style, this.task.comms);
    return this.here.fill(0);
  }

  private passOn(memory: RowMemory, rows: MergedRows, sink: RecordSink): void {
    const { first, end } = rows;
    const { batch, details } = memory;
    if (end === first) return;
    this.originNs ??= this.start(batch, rows, sink);
    if (this.originNs !== 0) shiftTimes(batch, first, end, this.originNs);
    for (const half of rows.newAddresses) this.addresses.push(half);
    this.trace.diagnostics.lines += rows.leaves;
    for (let stretch = first, from = first; from < end; stretch++) {
      const to = memory.stretchEnds[stretch] as number;
      const instance = memory.stretchInstances[stretch] as number;
      const decoder = this.decoders[instance] as RecordDecoder;
      if ((batch.kind[from] as number) > EXIT) {
        this.passRecord(memory, from, instance, sink);
      } else {
        decoder.nameRows(batch, from, to, this.addresses);
        this.trace.diagnostics.lines += to - from;
        batch.buffer = instance;
        batch.args = { kind: "saved", halves: details, signatures: decoder.registers };
        sink.rows(batch, from, to);
      }
      from = to;
    }
  }

  /** Starts the trace's clock at the first rows, and gives the value for `originNs`. */
  private start(batch: RecordBatch, { first, originSeconds, startsWithHoles }: MergedRows, sink: RecordSink): number {
    const { clock, diagnostics } = this.trace;
    diagnostics.sawRecordIn("dat");
    const isFirst = diagnostics.lines === 0 || clock.firstNs === null;
    const originNs = isTimed(this.layout) ? clock.toNs(originSeconds, 0) : 0;
    if (isTimed(this.layout) && isFirst) clock.firstNs = originNs + (batch.timeNs[first] as number);
    // Until each CPU has begun, tasks can run unrecorded on one that has not.
    if (this.layout.isCutShort || startsWithHoles) sink.record(markerRecord("gap"));
    return originNs;
  }

  private passRecord({ batch, detailView }: RowMemory, row: number, instance: number, sink: RecordSink): void {
    const { record } = this;
    const { diagnostics } = this.trace;
    const { kind, cpu, timeNs, durationNs, detailStart, detailEnd } = batch;
    record.reset(0);
    record.cpu = cpu[row] as number;
    if (kind[row] === LOSS) {
      record.kind = "loss";
      record.lost = timeIn(durationNs, row);
      diagnostics.countLoss(record.lost, 0);
      sink.record(record);
      return;
    }
    diagnostics.lines++;
    record.buffer = instance;
    record.timeNs = timeIn(timeNs, row);
    const start = detailStart[row] as number;
    if (this.decoders[instance]?.decodeOther(detailView, 4 * start, 4 * ((detailEnd[row] as number) - start), record)) {
      sink.record(record);
    } else {
      diagnostics.skippedLines++;
      diagnostics.count("unknownRecords", 0);
    }
  }

  private readText(text: Chunks, sink: RecordSink): boolean {
    this.textDecoder ??= new TextTraceDecoder(this.trace, { ...this.settings, format: "auto" }, null, sink);
    const chunk = text.next();
    if (chunk === null) this.textDecoder.end();
    else this.textDecoder.push(chunk);
    return chunk !== null;
  }
}

function shiftTimes({ timeNs, leafEndNs }: RecordBatch, from: number, to: number, ns: number): void {
  for (const column of [timeNs, leafEndNs]) for (let row = from; row < to; row++) (column[row] as number) += ns;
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
