import { fitInto } from "../../analysis/tree/weights.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { PerTask } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";

/** Past this many held calls, the open ones are placed without knowing their durations. */
const MAX_HELD_CALLS = 20_000;

/** Takes each task's calls top-down. Siblings never overlap, and no child outlasts its parent. */
export interface SliceSink {
  /** `endNs` is null for a call that is placed before it has returned. */
  begin(call: Call, startNs: number, endNs: number | null): void;
  end(call: Call, endNs: number, wasKnown: boolean): void;
}

interface Slice {
  readonly call: Call;
  children: Slice[];
  lengthNs: number;
  /** Set once it has been begun while still open. */
  startNs: number | null;
}

interface Track {
  readonly open: Slice[];
  /** Nothing more may begin before this. */
  cursorNs: number | null;
  /** How many of its calls have ended, and are not placed yet. */
  held: number;
}

const NO_SLICES: Slice[] = [];

/**
 * Lays calls out on a time axis. Timestamps are cut to microseconds and come from another clock reading than
 * durations, so a child can seem to end after its parent. Durations are kept, and start times give way.
 */
export class Timeline extends CallConsumer {
  private readonly tracks = new PerTask<Track>(() => ({ open: [], cursorNs: null, held: 0 }));
  private readonly holding = new Set<Track>();
  private held = 0;
  private hasDurations = false;

  constructor(
    private readonly trace: Trace,
    private readonly sink: SliceSink,
  ) {
    super();
  }

  override enter(call: Call): void {
    this.tracks.get(call.task).open.push({ call, children: [], lengthNs: 0, startNs: null });
  }

  override leave(call: Call): void {
    const track = this.tracks.get(call.task);
    const slice = track.open.pop() as Slice;
    this.hasDurations ||= call.durationNs !== null;
    if (slice.startNs !== null) {
      this.placeInTurn(track, slice.children);
      track.cursorNs = Math.max(track.cursorNs ?? 0, slice.startNs + (call.durationNs ?? 0));
      this.sink.end(call, track.cursorNs, false);
      return;
    }
    slice.lengthNs = call.durationNs ?? spanOf(slice);
    this.add(track, slice);
  }

  override leaf(call: Call): void {
    this.hasDurations ||= call.durationNs !== null;
    this.add(this.tracks.get(call.task), { call, children: NO_SLICES, lengthNs: call.durationNs ?? 0, startNs: null });
  }

  override finish(): void {
    const { clock, diagnostics } = this.trace;
    if (!this.hasDurations) diagnostics.notice("timelineWithoutDurations");
    else if (clock.firstNs === null) {
      diagnostics.notice("timelineWithoutTimes");
    }
  }

  private add(track: Track, slice: Slice): void {
    const outer = track.open[track.open.length - 1];
    if (outer === undefined || outer.startNs !== null) {
      this.placeInTurn(track, [slice]);
      return;
    }
    outer.children.push(slice);
    if (track.held++ === 0) this.holding.add(track);
    if (++this.held > MAX_HELD_CALLS) for (const holder of this.holding) this.spill(holder);
  }

  private spill(track: Track): void {
    for (const slice of track.open) {
      if (slice.startNs === null) {
        slice.startNs = this.startOf(track, slice);
        track.cursorNs = slice.startNs;
        this.sink.begin(slice.call, slice.startNs, null);
      }
      this.placeInTurn(track, slice.children.splice(0));
    }
  }

  private startOf({ cursorNs }: Track, slice: Slice): number {
    const wantedNs = wantedStart(slice) ?? cursorNs ?? 0;
    return cursorNs === null ? wantedNs : Math.max(cursorNs, wantedNs);
  }

  private placeInTurn(track: Track, slices: readonly Slice[]): void {
    if (track.held > 0) this.holding.delete(track);
    this.held -= track.held;
    track.held = 0;
    for (const slice of slices) {
      const startNs = this.startOf(track, slice);
      this.place(slice, startNs, slice.lengthNs);
      track.cursorNs = startNs + slice.lengthNs;
    }
  }

  private place({ call, children }: Slice, startNs: number, lengthNs: number): void {
    const endNs = startNs + lengthNs;
    this.sink.begin(call, startNs, endNs);
    let sumNs = 0;
    for (const child of children) sumNs += child.lengthNs;
    const lengths =
      sumNs <= lengthNs
        ? null
        : fitInto(
            lengthNs,
            children.map((child) => child.lengthNs),
          );
    let latestNs = endNs - (lengths?.reduce((sum, length) => sum + length) ?? sumNs);
    let cursorNs = startNs;
    for (let index = 0; index < children.length; index++) {
      const child = children[index] as Slice;
      const length = lengths?.[index] ?? child.lengthNs;
      const childStartNs = Math.min(latestNs, Math.max(cursorNs, wantedStart(child) ?? cursorNs));
      this.place(child, childStartNs, length);
      cursorNs = childStartNs + length;
      latestNs += length;
    }
    this.sink.end(call, endNs, true);
  }
}

function wantedStart({ call, children }: Slice): number | null {
  if (call.durationNs !== null || call.startNs !== null) return call.placedStartNs;
  return children[0] === undefined ? call.endNs : wantedStart(children[0]);
}

/** A call without a duration is drawn just long enough for what is beneath it. */
function spanOf(slice: Slice): number {
  const sumNs = slice.children.reduce((sum, { lengthNs }) => sum + lengthNs, 0);
  const last = slice.children.at(-1);
  const [startNs, lastStartNs] = [wantedStart(slice), last === undefined ? null : wantedStart(last)];
  return startNs === null || lastStartNs === null
    ? sumNs
    : Math.max(sumNs, lastStartNs + (last?.lengthNs ?? 0) - startNs);
}
