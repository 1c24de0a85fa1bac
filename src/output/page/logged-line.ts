import { HAS_OTHER_RETVAL, HAS_SPLIT } from "../../analysis/store/row-columns.ts";
import { NONE } from "../../model/record-batch.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { ENTRY_LINE } from "./page-data.ts";

// A record begins with a word that has its kind, which of the later parts it has, and its flags.
const KIND_MASK = 7;
const HAS_CHILDREN = 8;
const HAS_RARE = 16;
const FLAGS_SHIFT = 5;
/** An entry is only that word, with a number in place of all but the kind. */
const ENTRY_SHIFT = 3;

export const LEAST_CALL_BYTES = 48;
const CHILDREN_BYTES = 20;
const RESULT_BYTES = 8;
const RARE_BYTES = 44;
const MOST_BYTES = LEAST_CALL_BYTES + CHILDREN_BYTES + RESULT_BYTES + RARE_BYTES;

/** `why` tells by a call's end only whether its duration leaves its sleeps out. A smaller difference is not kept. */
const END_SLACK_NS = 50_000;

export function writeEntry(out: ByteBuffer, number: number): void {
  out.room(4).setInt32(out.length, ENTRY_LINE | (number << ENTRY_SHIFT), true);
  out.length += 4;
}

/**
 * A line of the graph, as it is written to a LineLog or has been read from one. All that is known of a call stands in its
 * last line. NONE is a missing id or number, and NaN an unknown time.
 */
export class LoggedLine {
  kind = 0;
  /** As in row-columns.ts. */
  flags = 0;
  /** A call's function, the word that names a note, or the log's number of an entry or of a separator's task. */
  id = NONE;
  /** `text` and `result` are numbers of PageTexts. */
  text = NONE;
  comm = NONE;
  cpu = NONE;
  depth = 0;
  level = 0;
  noteKind = 0;
  startNs = Number.NaN;
  durationNs = Number.NaN;
  netSelfNs = Number.NaN;
  /** How much later it ended than its start and its duration say. */
  lateNs = Number.NaN;

  children = 0;
  childNs = Number.NaN;
  netNs = Number.NaN;

  /** These two count only with HAS_OTHER_RETVAL. */
  result = NONE;
  errno = 0;

  /** A caller that is not the call around it, and for an outermost call the one that a filter has left out. */
  caller = NONE;
  parent = NONE;
  site = NONE;
  /** These three count only with HAS_SPLIT. */
  sleptNs = Number.NaN;
  offCpuNs = Number.NaN;
  irqNs = Number.NaN;

  write(out: ByteBuffer): void {
    const { flags } = this;
    const view = out.room(MOST_BYTES);
    const start = out.length;
    let head = this.kind | (flags << FLAGS_SHIFT);
    let at = start + LEAST_CALL_BYTES;
    view.setInt32(start + 4, this.id, true);
    view.setInt32(start + 8, this.text, true);
    view.setInt32(start + 12, this.comm, true);
    view.setInt16(start + 16, this.cpu, true);
    view.setInt16(start + 18, this.depth, true);
    view.setInt16(start + 20, this.level, true);
    view.setInt8(start + 22, this.noteKind);
    view.setInt8(start + 23, Number.isNaN(this.lateNs) ? 0 : 1);
    view.setFloat64(start + 24, this.startNs, true);
    view.setFloat64(start + 32, this.durationNs, true);
    view.setFloat64(start + 40, this.netSelfNs, true);
    if (this.children !== 0 || this.childNs !== 0 || !Object.is(this.netNs, this.netSelfNs)) {
      head |= HAS_CHILDREN;
      view.setInt32(at, this.children, true);
      view.setFloat64(at + 4, this.childNs, true);
      view.setFloat64(at + 12, this.netNs, true);
      at += CHILDREN_BYTES;
    }
    if (flags & HAS_OTHER_RETVAL) {
      view.setInt32(at, this.result, true);
      view.setInt32(at + 4, this.errno, true);
      at += RESULT_BYTES;
    }
    const hasIds = this.caller !== NONE || this.parent !== NONE || this.site !== NONE;
    if (hasIds || flags & HAS_SPLIT || Math.abs(this.lateNs) > END_SLACK_NS) {
      head |= HAS_RARE;
      at = this.writeRare(view, at);
    }
    view.setInt32(start, head, true);
    out.length = at;
  }

  /** Becomes the line at `start`, and gives the offset of the next. */
  read(view: DataView, start: number): number {
    const head = view.getInt32(start, true);
    this.kind = head & KIND_MASK;
    if (this.kind === ENTRY_LINE) {
      this.id = head >> ENTRY_SHIFT;
      return start + 4;
    }
    let at = start + LEAST_CALL_BYTES;
    this.flags = head >> FLAGS_SHIFT;
    this.id = view.getInt32(start + 4, true);
    this.text = view.getInt32(start + 8, true);
    this.comm = view.getInt32(start + 12, true);
    this.cpu = view.getInt16(start + 16, true);
    this.depth = view.getInt16(start + 18, true);
    this.level = view.getInt16(start + 20, true);
    this.noteKind = view.getInt8(start + 22);
    this.lateNs = view.getInt8(start + 23) === 0 ? Number.NaN : 0;
    this.startNs = view.getFloat64(start + 24, true);
    this.durationNs = view.getFloat64(start + 32, true);
    this.netSelfNs = view.getFloat64(start + 40, true);
    if (head & HAS_CHILDREN) {
      this.children = view.getInt32(at, true);
      this.childNs = view.getFloat64(at + 4, true);
      this.netNs = view.getFloat64(at + 12, true);
      at += CHILDREN_BYTES;
    } else {
      this.children = this.childNs = 0;
      this.netNs = this.netSelfNs;
    }
    if (this.flags & HAS_OTHER_RETVAL) {
      this.result = view.getInt32(at, true);
      this.errno = view.getInt32(at + 4, true);
      at += RESULT_BYTES;
    }
    if (head & HAS_RARE) return this.readRare(view, at);
    this.caller = this.parent = this.site = NONE;
    return at;
  }

  private writeRare(view: DataView, at: number): number {
    view.setInt32(at, this.caller, true);
    view.setInt32(at + 4, this.parent, true);
    view.setInt32(at + 8, this.site, true);
    view.setFloat64(at + 12, Math.abs(this.lateNs) <= END_SLACK_NS ? 0 : this.lateNs, true);
    view.setFloat64(at + 20, this.sleptNs, true);
    view.setFloat64(at + 28, this.offCpuNs, true);
    view.setFloat64(at + 36, this.irqNs, true);
    return at + RARE_BYTES;
  }

  private readRare(view: DataView, at: number): number {
    this.caller = view.getInt32(at, true);
    this.parent = view.getInt32(at + 4, true);
    this.site = view.getInt32(at + 8, true);
    this.lateNs = view.getFloat64(at + 12, true);
    this.sleptNs = view.getFloat64(at + 20, true);
    this.offCpuNs = view.getFloat64(at + 28, true);
    this.irqNs = view.getFloat64(at + 36, true);
    return at + RARE_BYTES;
  }
}
