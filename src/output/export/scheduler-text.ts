import { switchIn } from "../../model/event.ts";
import type { Note } from "../../model/note.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import { printable, toJson } from "../printable.ts";
import { Spool, SpooledText } from "../spool.ts";

const FIELDS = new Map([
  ["sched_switch", ["prev_comm", "prev_pid", "prev_prio", "prev_state", "==>", "next_comm", "next_pid", "next_prio"]],
  ...["sched_waking", "sched_wakeup", "sched_wakeup_new"].map((name): [string, string[]] => [
    name,
    ["comm", "pid", "prio", "target_cpu"],
  ]),
]);

/**
 * The scheduler's events in the kernel's own layout, as the inside of a JSON string. From these, Perfetto makes its
 * tracks for the CPUs, the state of each task, and the arrows of wakeups.
 */
export class SchedulerText {
  private readonly spool = new Spool();
  private readonly text = new SpooledText();
  private readonly piece = new ByteBuffer();
  isEmpty = true;

  /** `shownNs` is the note's time on the export's axis. */
  add({ content, task, comm, cpu }: Note, shownNs: number): void {
    const event = content.kind === "event" ? content.event : null;
    const names = FIELDS.get(event?.name ?? "");
    if (event === null || names === undefined || cpu === null || shownNs < 0) return;
    const { pid, comm: name } = switchIn(event)?.previous ?? { pid: task.pid, comm: comm ?? task.comm };
    // The readers split fields at spaces and at =.
    const word = (text: string): string => printable(text).replace(/[\s=]/g, "_");
    const fields = names.map((field) =>
      field === "==>" ? field : `${field}=${word(event.fields.get(field)?.text ?? "0")}`,
    );
    const seconds = `${Math.floor(shownNs / 1e9)}.${String(shownNs % 1e9).padStart(9, "0")}`;
    const line = `${word(name ?? "<...>")}-${pid} [${String(cpu).padStart(3, "0")}] .... ${seconds}: ${event.name}: ${fields.join(" ")}\n`;
    if (pid === null) return;
    this.piece.length = 0;
    this.piece.text(toJson(this.isEmpty ? `# tracer: nop\n${line}` : line).slice(1, -1));
    this.spool.append(this.text, this.piece);
    this.isEmpty = false;
  }

  *read(): Generator<Uint8Array> {
    yield* this.spool.read(this.text);
    this.spool.close();
  }
}
