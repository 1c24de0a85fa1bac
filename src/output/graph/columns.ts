import type { Clock } from "../../model/clock.ts";
import { MAX_CPUS } from "../../model/limits.ts";
import { type Task, taskLabel } from "../../model/task.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { Encoded } from "../encoded.ts";
import { writeTimestamp } from "../numbers.ts";
import { printable } from "../printable.ts";
import type { Column } from "./style.ts";

const TIME_WIDTH = 13;
const SPACE = new Encoded(" ");
const BAR = new Encoded("| ");
const NO_TIME = new Encoded(`${"?".padStart(TIME_WIDTH)} `);
const CACHED_TASKS = 256;

interface TaskCell {
  readonly pid: number | null;
  readonly comm: string | null;
  readonly bytes: Encoded;
}

/** Writes the columns at the left of fgraph's own styles. */
export class Columns {
  private readonly columns: readonly Column[];
  /** The cell of each CPU, by its number plus one. Index 0 is for an unknown CPU. */
  private readonly cpus: (Encoded | undefined)[] = new Array(MAX_CPUS + 1).fill(undefined);
  private readonly tasks: (TaskCell | undefined)[] = new Array(CACHED_TASKS).fill(undefined);

  constructor(
    columns: readonly Column[],
    private readonly clock: Clock,
  ) {
    // The user's strings would be compared letter by letter, for every line.
    this.columns = columns.map((column) =>
      column === "cpu" ? "cpu" : column === "task" ? "task" : column === "time" ? "time" : "flags",
    );
  }

  write(
    out: ByteBuffer,
    task: Task,
    comm: string | null,
    cpu: number | null,
    timeNs: number | null,
    flags: string | null = null,
  ): void {
    for (let index = 0; index < this.columns.length; index++) {
      const column = this.columns[index];
      if (column === "cpu") {
        out.encoded(this.cpuCell(cpu));
      } else if (column === "task") {
        out.encoded(this.taskCell(task, comm ?? task.comm));
      } else if (column === "flags") {
        out.text((flags ?? "").padEnd(6));
      } else if (timeNs === null) {
        out.encoded(NO_TIME);
      } else {
        writeTimestamp(out, this.clock, timeNs, TIME_WIDTH);
        out.encoded(SPACE);
      }
    }
    out.encoded(BAR);
  }

  private cpuCell(cpu: number | null): Encoded {
    const index = cpu === null ? 0 : cpu + 1;
    this.cpus[index] ??= new Encoded(`${String(cpu ?? "?").padStart(3)} `);
    return this.cpus[index];
  }

  private taskCell({ index, pid }: Task, comm: string | null): Encoded {
    let cell = this.tasks[index % CACHED_TASKS];
    if (cell === undefined || cell.pid !== pid || cell.comm !== comm) {
      cell = { pid, comm, bytes: new Encoded(`${printable(taskLabel(pid, comm)).padEnd(20)} `) };
      this.tasks[index % CACHED_TASKS] = cell;
    }
    return cell.bytes;
  }
}
