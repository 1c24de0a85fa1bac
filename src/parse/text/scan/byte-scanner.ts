import { EXIT } from "../../../model/record-batch.ts";
import { rowPairing } from "../../../model/row-pairing.ts";
import { Byte } from "./bytes.ts";
import { columnScanner } from "./column-scanner.ts";
import { linePrefix } from "./line-prefix.ts";
import { type KnownNames, NameNumbers } from "./name-numbers.ts";
import type { Chunk, ScannedChunk } from "./scan-memory.ts";
import { RETURN_2008, type ScanMemory, TRACE_CMD } from "./scan-memory.ts";

export interface Layouts {
  readonly kernel: boolean;
  readonly traceCmd: boolean;
  readonly returns2008: boolean;
}

export type ByteScanner = (chunk: Chunk, slot: number) => ScannedChunk;

/**
 * The fast path for the layouts that come by the gigabyte: the kernel's function_graph with a CPU column, the columns
 * of events, which trace-cmd's report has too, and the 2008 tracer. It reads lines straight from bytes into rows, and
 * declines every line that is the least unusual. LineParser reads those, and a property test holds the two to the same
 * records. It knows no trace, so that it can run in another thread. It is made of closures for the same reason as
 * `rowDecoder`.
 */
export function byteScanner(memory: ScanMemory, layouts: Layouts, known: KnownNames): ByteScanner {
  const { kernel, traceCmd, returns2008 } = layouts;
  const { text, batch, start, end, stretchEnds } = memory;
  const { kind, flags, leafEndNs } = batch;
  const names = new NameNumbers();
  const { skip: skipPrefix, learn: learnPrefix } = linePrefix(memory);
  const columns = columnScanner(memory, names, known, skipPrefix);
  const { kernelLine, traceCmdLine, returnLine, mayBeTraceCmd, forgetColumns } = columns;
  const pair = rowPairing(batch);

  const scanRows = (firstRow: number, from: number, to: number): number => {
    const endRow = firstRow + memory.slotRows;
    let row = firstRow;
    let stretch = firstRow - 1;
    /** The layout of the stretch that the next row can join, or -1. */
    let layout = -1;
    for (let at = from; at < to && row < endRow; ) {
      const first = skipPrefix(at);
      let next = traceCmd && mayBeTraceCmd(first) ? traceCmdLine(row, first) : -1;
      if (next < 0 && kernel) next = kernelLine(row, first, to);
      if (next < 0 && returns2008) next = returnLine(row, first);
      if (next < 0) {
        if (learnPrefix(at)) continue;
        at = text.indexOf(Byte.Newline, at) + 1;
        layout = -1;
        continue;
      }
      const rowKind = kind[row] as number;
      const rowLayout =
        rowKind <= EXIT ? (flags[row] as number) & TRACE_CMD : rowKind === RETURN_2008 ? RETURN_2008 : -1;
      if (rowLayout !== layout || rowLayout < 0) stretch++;
      layout = rowLayout;
      leafEndNs[row] = Number.NaN;
      start[row] = at;
      end[row] = at = next;
      stretchEnds[stretch] = ++row;
    }
    return row;
  };

  return ({ from, to, startsLine }, slot) => {
    const bytes = text.subarray(from, to);
    const firstRow = slot * memory.slotRows;
    const firstLine = startsLine ? from : from + bytes.indexOf(Byte.Newline) + 1;
    names.isResolved = true;
    forgetColumns();
    const endRow = scanRows(firstRow, firstLine, from + bytes.lastIndexOf(Byte.Newline) + 1);
    pair(firstRow, endRow);
    return { from, to, startsLine, firstRow, endRow, newNames: names.newNames.splice(0), isResolved: names.isResolved };
  };
}
