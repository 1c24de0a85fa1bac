import { ByteInterner } from "../../base/byte-interner.ts";
import type { Packer, Unpacker } from "../../base/packer.ts";
import { Page, type Pager } from "../../base/pager.ts";
import { NONE, type RecordBatch, type RowArguments, type Signatures } from "../../model/record-batch.ts";
import { MAX_REGISTERS } from "../../model/saved-arguments.ts";
import { type FieldList, RegisterValue } from "../../model/value.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import { ArgumentWriter } from "../graph/argument-writer.ts";

const QUOTE = 0x22;
const PAGE_TEXTS = 1024;
/** This many bytes take about as much memory as an item of the pager does. */
const BYTES_PER_ITEM = 256;
const RECENT_TEXTS = 1 << 16;

const asItIs = (text: string): string => text;

/** Some texts as strings of JSON, one behind the other. */
class TextPage extends Page {
  /** Where each text begins, and where the last ends. */
  readonly bounds = [0];
  /** Null while the page is in the file. */
  private bytes: ByteBuffer | null = new ByteBuffer();

  get isFull(): boolean {
    return this.bounds.length > PAGE_TEXTS;
  }

  add(view: DataView, start: number, end: number): void {
    const bytes = this.contents();
    this.willChange();
    const from = bytes.length;
    bytes.byte(QUOTE);
    bytes.copy(view, start, end);
    if (bytes.isPlainAscii(from + 1, bytes.length)) {
      bytes.byte(QUOTE);
    } else {
      const text = bytes.contents().toString("utf8", from + 1);
      bytes.length = from;
      bytes.text(JSON.stringify(text));
    }
    this.bounds.push(bytes.length);
    this.count(Math.ceil(bytes.length / BYTES_PER_ITEM), this.isFull);
  }

  contents(): ByteBuffer {
    if (this.bytes === null) this.load();
    return this.bytes as ByteBuffer;
  }

  protected pack(out: Packer): void {
    out.bytes(this.contents().contents());
  }

  protected unpack(from: Unpacker): void {
    this.bytes = new ByteBuffer();
    this.bytes.raw(from.bytes());
  }

  protected release(): void {
    this.bytes = null;
  }
}

/** Spares writing out the saved registers of a call that has the same as a recent one of its function. */
class RecentRegisters {
  /** The function and the halves of its registers. */
  private readonly key = new DataView(new ArrayBuffer(4 * (2 + 2 * MAX_REGISTERS)));
  private readonly numbers = new ByteInterner(
    () => this.numberOfText(this.batch as RecordBatch, this.row),
    RECENT_TEXTS,
  );
  private batch: RecordBatch | null = null;
  private row = 0;

  constructor(private readonly numberOfText: (batch: RecordBatch, row: number) => number) {}

  numberInRow(batch: RecordBatch, row: number, halves: Int32Array): number {
    const { key } = this;
    const start = batch.detailStart[row] as number;
    const length = (batch.detailEnd[row] as number) - start;
    key.setInt32(0, batch.fn[row] as number, true);
    for (let half = 0; half < length; half++) key.setInt32(4 + 4 * half, halves[start + half] as number, true);
    this.batch = batch;
    this.row = row;
    return this.numbers.get(key, 0, 4 + 4 * length);
  }
}

/**
 * Numbers the arguments and results of calls and the texts of events, and keeps them without strings. Most are the same as
 * a recent one, and then take no room.
 */
export class PageTexts {
  /** The size of all that it keeps. */
  bytes = 0;
  private readonly pages: TextPage[] = [];
  private readonly recent = new ByteInterner((view, start, end) => this.add(view, start, end), RECENT_TEXTS);
  /** Each trace.dat has signatures of its own, and nearly every row has those of the row before. */
  private readonly bySignatures = new Map<Signatures, RecentRegisters>();
  private signatures: Signatures | null = null;
  private registers: RecentRegisters | null = null;
  private readonly results = new ByteInterner((key) =>
    this.numberOf(new RegisterValue(key.getUint32(0), key.getUint32(4)).text),
  );
  private readonly resultKey = new DataView(new ArrayBuffer(12));
  private readonly writer = new ArgumentWriter(asItIs);
  private readonly written = new ByteBuffer();
  private count = 0;

  constructor(private readonly pager: Pager) {}

  /** Null is NONE. */
  numberOf(text: string | null): number {
    if (text === null) return NONE;
    this.written.length = 0;
    this.written.traced(text, asItIs);
    return this.numberOfWritten();
  }

  numberOfRegister(high: number, low: number): number {
    this.resultKey.setInt32(0, high);
    this.resultKey.setInt32(4, low);
    return this.results.get(this.resultKey, 0, 8);
  }

  numberOfArguments(args: FieldList): number {
    this.written.length = 0;
    this.writer.write(this.written, args);
    return this.numberOfWritten();
  }

  numberOfArgumentsIn(batch: RecordBatch, row: number): number {
    const args = batch.args as RowArguments;
    if (args.kind === "printed")
      return this.recent.get(args.text, batch.detailStart[row] as number, batch.detailEnd[row] as number);
    if (args.signatures !== this.signatures) this.turnTo(args.signatures);
    return (this.registers as RecentRegisters).numberInRow(batch, row, args.halves);
  }

  /** Writes the text that has this number, as JSON. */
  copyJson(number: number, out: ByteBuffer): void {
    const page = this.pages[Math.floor(number / PAGE_TEXTS)] as TextPage;
    const index = number % PAGE_TEXTS;
    out.copy(page.contents().room(0), page.bounds[index] as number, page.bounds[index + 1] as number);
  }

  private turnTo(signatures: Signatures): void {
    this.signatures = signatures;
    this.registers =
      this.bySignatures.get(signatures) ??
      new RecentRegisters((batch, row) => {
        this.written.length = 0;
        this.writer.writeRow(this.written, batch, row);
        return this.numberOfWritten();
      });
    this.bySignatures.set(signatures, this.registers);
  }

  private numberOfWritten(): number {
    return this.recent.get(this.written.room(0), 0, this.written.length);
  }

  private add(view: DataView, start: number, end: number): number {
    if (this.count % PAGE_TEXTS === 0) this.pages.push(new TextPage(this.pager));
    (this.pages.at(-1) as TextPage).add(view, start, end);
    this.bytes += end - start;
    return this.count++;
  }
}
