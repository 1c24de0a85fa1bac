import { firstIndexWhere } from "../../base/search.ts";

/** A stretch of time in which events were lost. */
interface Loss {
  readonly fromNs: number;
  toNs: number;
}

/** When each CPU lost events: after its last one before the kernel's report of the loss, and until the next of any CPU. */
export class Losses {
  /** The CPU is null for a loss that can be of any. */
  private readonly byCpu = new Map<number | null, Loss[]>();
  private readonly lastSeenNs = new Map<number | null, number>();
  private latestNs = Number.NEGATIVE_INFINITY;
  private unended: Loss[] = [];

  seeEvent(cpu: number | null, timeNs: number): void {
    this.lastSeenNs.set(cpu, timeNs);
    this.latestNs = Math.max(this.latestNs, timeNs);
    if (this.unended.length === 0) return;
    for (const loss of this.unended) loss.toNs = this.latestNs;
    this.unended = [];
  }

  add(cpu: number | null): void {
    const fromNs = cpu === null ? this.latestNs : (this.lastSeenNs.get(cpu) ?? Number.NEGATIVE_INFINITY);
    const [loss, losses] = [{ fromNs, toNs: Number.POSITIVE_INFINITY }, this.byCpu.get(cpu) ?? []];
    losses.push(loss);
    this.byCpu.set(cpu, losses);
    this.unended.push(loss);
  }

  /** From the start of the first loss that reaches into this span to the end of the last, on `cpu` or else on any. */
  between(fromNs: number, toNs: number, cpu: number | null = null): Loss | null {
    let [firstNs, lastNs] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    for (const [itsCpu, losses] of this.byCpu) {
      if (cpu !== null && itsCpu !== null && itsCpu !== cpu) continue;
      const first = firstIndexWhere(losses.length, (index) => (losses[index] as Loss).toNs > fromNs);
      const last = firstIndexWhere(losses.length, (index) => (losses[index] as Loss).fromNs >= toNs) - 1;
      if (first > last) continue;
      firstNs = Math.min(firstNs, (losses[first] as Loss).fromNs);
      lastNs = Math.max(lastNs, (losses[last] as Loss).toNs);
    }
    return lastNs < firstNs ? null : { fromNs: firstNs, toNs: lastNs };
  }

  forgetBefore(timeNs: number): void {
    for (const [cpu, losses] of this.byCpu)
      this.byCpu.set(
        cpu,
        losses.filter(({ toNs }) => toNs >= timeNs),
      );
  }
}
