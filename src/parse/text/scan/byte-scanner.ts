import { EXIT } from "../../../model/record-batch.ts";
import { rowPairing } from "../../row-pairing.ts";
import { Byte } from "./bytes.ts";
import { columnScanner } from "./column-scanner.ts";
import { type KnownNames, NameNumbers } from "./name-numbers.ts";
import { FACT, NAME_BOUNDS_PER_ROW, type ScanMemory, type ScannedLines, TRACE_CMD } from "./scanned-lines.ts";

export interface Layouts {
  readonly kernel: boolean;
  readonly traceCmd: boolean;
}

export type ByteScanner = (lines: ScannedLines) => void;

/**
 * The fast path for the two layouts that come by the gigabyte: the kernel's function_graph with a CPU column, and
 * trace-cmd's report. It reads lines straight from bytes into rows, and declines every line that is the least unusual.
 * LineParser reads those, and a property test holds the two to the same records. It knows no trace, so that it can
 * run in another thread. It is made of closures for the same reason as `rowDecoder`.
 */
export function byteScanner(memory: ScanMemory, { kernel, traceCmd }: Layouts, known: KnownNames): ByteScanner {
  const { text, batch, start, end, runEnds } = memory;
  const { kind, flags, leafEndNs } = batch;
  const names = new NameNumbers();
  const { kernelLine, traceCmdLine, mayBeTraceCmd, forgetColumns } = columnScanner(memory, names, known);
  const pair = rowPairing(batch);

  const scanRows = ({ facts, firstRow, rows, newNames }: ScannedLines, from: number, to: number): number => {
    // A line that is declined can have brought new names too.
    const mostNames = (newNames.length - 2 * NAME_BOUNDS_PER_ROW) / 2;
    let row = firstRow;
    let run = firstRow - 1;
    /** That of the run that the next row can join, or -1. */
    let layout = -1;
    for (let at = from; at < to && row < firstRow + rows && (facts[FACT.newNames] as number) < mostNames; ) {
      let next = traceCmd && mayBeTraceCmd(at) ? traceCmdLine(row, at) : -1;
      if (next < 0 && kernel) next = kernelLine(row, at, to);
      if (next < 0) {
        at = text.indexOf(Byte.Newline, at) + 1;
        layout = -1;
        continue;
      }
      const rowLayout = (kind[row] as number) > EXIT ? -1 : (flags[row] as number) & TRACE_CMD;
      if (rowLayout !== layout || rowLayout < 0) run++;
      layout = rowLayout;
      leafEndNs[row] = Number.NaN;
      start[row] = at;
      end[row] = at = next;
      runEnds[run] = ++row;
    }
    return row;
  };

  return (lines) => {
    const { facts, firstRow } = lines;
    const chunk = text.subarray(facts[FACT.from], facts[FACT.to]);
    const from = (facts[FACT.from] as number) + (facts[FACT.startsLine] ? 0 : chunk.indexOf(Byte.Newline) + 1);
    names.lines = lines;
    names.isResolved = true;
    facts[FACT.newNames] = 0;
    forgetColumns();
    const endRow = scanRows(lines, from, (facts[FACT.from] as number) + chunk.lastIndexOf(Byte.Newline) + 1);
    facts[FACT.endRow] = endRow;
    facts[FACT.isResolved] = Number(names.isResolved);
    pair(firstRow, endRow);
  };
}
