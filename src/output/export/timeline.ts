import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { PerTask } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { Slice } from "./slice.ts";

/** Past this many held calls, the open ones are placed without knowing their durations. */
const MAX_HELD_CALLS = 20_000;

/** Takes each task's calls top-down. Siblings never overlap, and no child outlasts its parent. */
export interface SliceSink {
  /** Begins a slice. `endNs` is null for a call that is placed before it has returned. */
  begin(slice: Slice, startNs: number, endNs: number | null): void;
  end(slice: Slice, endNs: number, wasKnown: boolean): void;
}

interface OpenCall {
  readonly call: Call;
  readonly slice: Slice;
  /** Where the call was placed, once the sink has been given its beginning. */
  startNs: number | null;
}

interface Track {
  readonly open: OpenCall[];
  /** No further call of the task may begin before this time. */
  cursorNs: number | null;
  /** How many of its calls have ended, and are not placed yet. */
  held: number;
}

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
    this.tracks.get(call.task).open.push({ call, slice: new Slice(call.task, call.fn, call.cpu), startNs: null });
  }

  override leave(call: Call): void {
    const track = this.tracks.get(call.task);
    const { slice, startNs } = track.open.pop() as OpenCall;
    this.hasDurations ||= call.durationNs !== null;
    slice.describe(call);
    if (startNs === null) {
      this.add(track, slice);
      return;
    }
    this.placeInTurn(track, slice.takeChildren());
    track.cursorNs = Math.max(track.cursorNs ?? 0, startNs + (call.durationNs ?? 0));
    this.sink.end(slice, track.cursorNs, false);
  }

  override leaf(call: Call): void {
    this.hasDurations ||= call.durationNs !== null;
    this.add(this.tracks.get(call.task), new Slice(call.task, call.fn, call.cpu).describe(call));
  }

  override finish(): void {
    const { clock, diagnostics } = this.trace;
    if (!this.hasDurations) diagnostics.notice("timelineWithoutDurations");
    else if (clock.firstNs === null) {
      diagnostics.notice("timelineWithoutTimes");
    }
  }

  private add(track: Track, slice: Slice): void {
    const outer = track.open.at(-1);
    if (outer === undefined || outer.startNs !== null) {
      this.placeInTurn(track, slice);
      return;
    }
    outer.slice.add(slice);
    if (track.held++ === 0) this.holding.add(track);
    if (++this.held > MAX_HELD_CALLS) for (const holder of this.holding) this.spill(holder);
  }

  private spill(track: Track): void {
    for (const open of track.open) {
      if (open.startNs === null) {
        open.startNs = startOf(track, open.slice.describe(open.call));
        track.cursorNs = open.startNs;
        this.sink.begin(open.slice, open.startNs, null);
      }
      this.placeInTurn(track, open.slice.takeChildren());
    }
  }

  /** Places `first` and the siblings that follow it. */
  private placeInTurn(track: Track, first: Slice | null): void {
    if (track.held > 0) this.holding.delete(track);
    this.held -= track.held;
    track.held = 0;
    for (let slice = first; slice !== null; slice = slice.next) {
      const startNs = startOf(track, slice);
      this.place(slice, startNs);
      track.cursorNs = startNs + slice.lengthNs;
    }
  }

  private place(slice: Slice, startNs: number): void {
    const endNs = startNs + slice.lengthNs;
    this.sink.begin(slice, startNs, endNs);
    if (slice.childrenNs > slice.lengthNs) slice.shrinkChildren();
    let latestNs = endNs - slice.childrenNs;
    let cursorNs = startNs;
    for (let child = slice.first; child !== null; child = child.next) {
      const childStartNs = Math.min(latestNs, Math.max(cursorNs, child.wantedNs ?? cursorNs));
      this.place(child, childStartNs);
      cursorNs = childStartNs + child.lengthNs;
      latestNs += child.lengthNs;
    }
    this.sink.end(slice, endNs, true);
  }
}

function startOf({ cursorNs }: Track, slice: Slice): number {
  const wantedNs = slice.wantedNs ?? cursorNs ?? 0;
  return cursorNs === null ? wantedNs : Math.max(cursorNs, wantedNs);
}
