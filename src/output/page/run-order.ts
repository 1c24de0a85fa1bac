import type { Task } from "../../model/task.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { GraphWriter } from "../graph/graph-writer.ts";
import type { Section } from "../graph/sections.ts";
import type { RunHeading, Style } from "../graph/style.ts";

/** Some lines of one task under one separator. They end where the task has begun `rows` rows, and has `open` calls open. */
export interface Run extends RunHeading {
  rows: number;
  open: number;
}

// The text of a line is one of these bytes.
const WHOLE = 0;
const OPENS = 1;
const CLOSES = 2;

const ONE_BYTE_A_LINE: Style = {
  runCpu: null,
  namesCpuOnEachLine: false,
  separator() {},
  heading() {},
  context() {},
  open: (out) => out.byte(OPENS),
  close: (out) => out.byte(CLOSES),
  leaf: (out) => out.byte(WHOLE),
  note: (out) => out.byte(WHOLE),
  writeRows(out, { batch: { next, matchingRow }, first, last }) {
    const start = out.length;
    for (let row = first; row <= last; row = next[row] as number) {
      const other = matchingRow[row] as number;
      const isWhole = other === row || other === next[row];
      out.byte(isWhole ? WHOLE : other > row ? OPENS : CLOSES);
      if (isWhole) row = other;
    }
    return out.length - start;
  },
};

/** Notes in which order the graph's own writer would print the lines of the tasks. */
export class RunOrder implements Section {
  readonly heading = null;
  last: RunHeading | null = null;
  readonly runs: Run[] = [];
  readonly sink = new GraphWriter(
    ONE_BYTE_A_LINE,
    { sectionOf: () => this, rest: () => [], close() {} },
    { holdsRuns: true, followsCpu: true },
  );
  private readonly latest = new Map<Task, Run>();
  private latestHeading: RunHeading | null = null;

  write(lines: ByteBuffer): void {
    const heading = this.last as RunHeading;
    const { task, comm, cpu } = heading;
    if (heading !== this.latestHeading) {
      const { rows = 0, open = 0 } = this.latest.get(task) ?? {};
      const run = { task, comm, cpu, rows, open };
      this.latest.set(task, run);
      this.runs.push(run);
      this.latestHeading = heading;
    }
    const run = this.runs.at(-1) as Run;
    const view = lines.room(0);
    for (let at = 0; at < lines.length; at++) {
      const line = view.getUint8(at);
      if (line !== CLOSES) run.rows++;
      run.open += line === OPENS ? 1 : line === CLOSES ? -1 : 0;
    }
  }
}
