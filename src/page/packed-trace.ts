import { WaitEvidenceByRecording } from "../analysis/events/wait-evidence.ts";
import { StoredCall } from "../analysis/store/stored-call.ts";
import { lazy } from "../base/lazy.ts";
import type { Fn } from "../model/symbols.ts";
import { Recording, Task } from "../model/task.ts";
import { Trace } from "../model/trace.ts";
import type { BlockKind, PageHead, PageProfile, PageSources } from "../output/page/page-data.ts";
import { CallTable, PageRows } from "./call-table.ts";
import type { Separator } from "./unpack-calls.ts";
import { CallUnpacker } from "./unpack-calls.ts";
import { unpackEvents } from "./unpack-notes.ts";

export type Blocks = Readonly<Record<BlockKind, readonly Uint8Array[]>>;

const jsonIn = <Value>([bytes]: readonly Uint8Array[]): Value | null =>
  bytes === undefined ? null : JSON.parse(new TextDecoder().decode(bytes));

/** The trace that a page carries. It knows nothing of the browser. */
export class PackedTrace {
  readonly head: PageHead;
  readonly trace = new Trace();
  readonly table: CallTable;
  readonly tasks: readonly PageRows[];
  /** The lines of the whole graph. */
  readonly lines: Int32Array;
  readonly separators: readonly Separator[];
  /** The page opens without these three. */
  readonly profile = lazy(() => jsonIn(this.blocks.profile) as PageProfile);
  readonly sources = lazy(() => jsonIn<PageSources>(this.blocks.sources));
  readonly evidence = lazy(() => this.readEvidence());
  private readonly recordings: readonly Recording[];

  constructor(private readonly blocks: Blocks) {
    const head = jsonIn(blocks.head) as PageHead;
    const { symbols, clock, machine, diagnostics } = this.trace;
    if (head.origin !== null) clock.toNs(...head.origin);
    if (head.machine !== null) machine.identify(head.machine);
    if (head.isDat) diagnostics.formats.add("dat");
    machine.variableAt = (address) => head.lockNames[String(address)] ?? null;
    this.head = head;
    this.recordings = head.recordings.map(({ hasOnlyReturns }) => Object.assign(new Recording(), { hasOnlyReturns }));
    this.table = CallTable.withRows(head.tasks.reduce((sum, { rows }) => sum + rows, 0));
    let first = 0;
    this.tasks = head.tasks.map(({ pid, comm, cpu, recording, rows }, index) => {
      const task = Object.assign(new Task(index, pid, this.recordings[recording] as Recording), { comm, cpu });
      first += rows;
      return new PageRows(task, symbols, this.table, first - rows);
    });
    const unpacker = new CallUnpacker(this.table, this.tasks, symbols, head.lines);
    for (const bytes of blocks.calls) unpacker.read(bytes);
    this.lines = unpacker.lines;
    this.separators = unpacker.separators;
  }

  get hasOnlyReturns(): boolean {
    return this.recordings.some(({ hasOnlyReturns }) => hasOnlyReturns);
  }

  taskAt(row: number): PageRows {
    return this.tasks[this.table.task[row] as number] as PageRows;
  }

  storedAt(row: number): StoredCall {
    const calls = this.taskAt(row);
    return new StoredCall(calls, row - calls.first);
  }

  rowOf({ calls, row }: StoredCall): number {
    return (calls as PageRows).first + row;
  }

  /** The rows of all calls of a function. */
  rowsOf(fn: Fn | null): number[] {
    const [{ table }, id, rows] = [this, fn?.id ?? -1, [] as number[]];
    for (let row = table.fn.indexOf(id); row >= 0; row = table.fn.indexOf(id, row + 1))
      if (!table.isNote(row)) rows.push(row);
    return rows;
  }

  private readEvidence(): WaitEvidenceByRecording {
    const evidence = new WaitEvidenceByRecording(this.trace);
    unpackEvents(this.blocks.events, this.recordings, this.trace.symbols, (note) => evidence.add(note));
    for (const [index, { firstPid, heldLocks }] of this.head.recordings.entries()) {
      const locks = heldLocks.map((lock) => ({
        ...lock,
        address: lock.address === null ? null : BigInt(lock.address),
      }));
      evidence.of({ recording: this.recordings[index] as Recording }).calls.restore(firstPid, locks);
    }
    return evidence;
  }
}
