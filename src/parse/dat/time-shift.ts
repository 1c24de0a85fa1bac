import { firstIndexWhere } from "../../base/search.ts";
import { type Cursor, repeat } from "./bytes.ts";

const INTERPOLATE = 1;

interface Sample {
  readonly time: bigint;
  readonly offset: bigint;
  readonly scaling: bigint;
  fractionBits: bigint;
}

/** Puts a guest's clock on its host's, from the offsets that were measured while both were traced. */
export class TimeShift {
  private readonly interpolates: boolean;
  private readonly byCpu: Sample[][];

  constructor(option: Cursor) {
    // The host's trace id.
    option.skip(8);
    this.interpolates = (option.u32() & INTERPOLATE) !== 0;
    this.byCpu = repeat(option.count(4), () => {
      const count = option.count(24);
      const [times = [], offsets = [], scalings = []] = repeat(3, () => repeat(count, () => option.i64()));
      return times.map((time, index) => ({
        time,
        offset: offsets[index] ?? 0n,
        scaling: scalings[index] ?? 1n,
        fractionBits: 0n,
      }));
    });
    // Later versions of trace-cmd append these.
    if (option.offset < option.store.size)
      for (const sample of this.byCpu.flat()) sample.fractionBits = option.i64() & 63n;
    for (const samples of this.byCpu) samples.sort((a, b) => Number(a.time - b.time));
  }

  apply(cpu: number, ticks: bigint): bigint {
    const samples = this.byCpu[cpu] ?? [];
    if (samples.length < 2) return ticks + (samples[0]?.offset ?? 0n);
    // Before the first sample and after the last, the nearest pair counts.
    const next = 1 + firstIndexWhere(samples.length - 2, (index) => (samples[index + 1] as Sample).time > ticks);
    const [before, after] = [samples[next - 1], samples[next]] as [Sample, Sample];
    const span = after.time - before.time;
    const drift =
      this.interpolates && span > 0n ? ((ticks - before.time) * (after.offset - before.offset) + span / 2n) / span : 0n;
    return BigInt.asUintN(64, ((ticks * before.scaling) >> before.fractionBits) + before.offset + drift);
  }
}
