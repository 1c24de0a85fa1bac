import { isGraphRecord, type TraceRecord, UNKNOWN_DEPTH } from "../model/record.ts";
import { PerTask, type Task } from "../model/task.ts";

interface EventFrame {
  readonly site: string | null;
  /** The recorded depth of the calls directly inside it. */
  readonly depth: number;
  readonly startNs: number | null;
}

interface Levels {
  readonly frames: EventFrame[];
  /** The recorded depth that the task's next call would have. */
  nextDepth: number;
}

/** Fits the frames of `--nest` among function_graph records, by making the calls inside each one level deeper. */
export class EventLevels {
  private readonly levels = new PerTask<Levels>(() => ({ frames: [], nextDepth: 0 }));

  leftCpu(task: Task): void {
    const levels = this.levels.peek(task);
    if (levels?.frames.length === 0 && levels.nextDepth === 0) this.levels.delete(task);
  }

  /** Rewrites `record` in place. An exit event without its entry stays an event. */
  shift(task: Task, record: TraceRecord): void {
    const levels = this.levels.get(task);
    const { frames } = levels;
    if (isGraphRecord(record)) {
      // A line that has lost its indentation is placed by its braces, here as in the nester.
      const isCounted = record.depth === UNKNOWN_DEPTH;
      const depth = isCounted ? Math.max(0, levels.nextDepth - (record.kind === "exit" ? 1 : 0)) : record.depth;
      while (depth < (frames.at(-1)?.depth ?? 0)) frames.pop();
      levels.nextDepth = depth + (record.kind === "entry" ? 1 : 0);
      if (!isCounted) record.depth += frames.length;
    } else if (record.kind === "probe-entry") {
      record.kind = "entry";
      record.depth = levels.nextDepth + frames.length;
      frames.push({ site: record.site, depth: levels.nextDepth, startNs: record.timeNs });
    } else {
      const index = frames.findLastIndex(({ site }) => site === record.site);
      const frame = frames[index];
      if (frame === undefined) return;
      frames.length = index;
      levels.nextDepth = frame.depth;
      record.kind = "exit";
      record.fn = null;
      record.depth = frame.depth + index;
      record.durationNs = frame.startNs === null || record.timeNs === null ? null : record.timeNs - frame.startNs;
    }
  }
}
