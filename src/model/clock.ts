const NS_PER_SECOND = 1_000_000_000;

/**
 * Converts timestamps to and from whole nanoseconds since the trace's first second.
 * A double holds only 104 days of nanoseconds exactly, and machines stay up for longer.
 */
export class Clock {
  private originSeconds: number | null = null;
  /** The first timestamp that was read, or null while there has been none. */
  firstNs: number | null = null;

  toNs(seconds: number, fractionNs: number): number {
    if (this.originSeconds === null) {
      this.originSeconds = seconds;
      this.firstNs = fractionNs;
    }
    return (seconds - this.originSeconds) * NS_PER_SECOND + fractionNs;
  }

  /** Reads the two halves of `812.000104`. */
  parse(seconds: string, decimals: string): number {
    return this.toNs(Number(seconds), Number(decimals.padEnd(9, "0").slice(0, 9)));
  }

  /** Reads the latency layouts' microseconds since the start of the trace. */
  fromMicros(micros: number): number {
    return this.toNs(Math.floor(micros / 1e6), (micros % 1e6) * 1000);
  }

  /** Nanoseconds on the recording's own clock, as exact digits. */
  absoluteDigits(ns: number): string {
    const [seconds, fractionNs] = this.split(ns);
    return seconds <= 0
      ? String(seconds * NS_PER_SECOND + fractionNs)
      : `${seconds}${String(fractionNs).padStart(9, "0")}`;
  }

  /** Nanoseconds on the recording's own clock as a number, for JSON. It rounds after 104 days of uptime. */
  absoluteNs(ns: number): number;
  absoluteNs(ns: number | null): number | null;
  absoluteNs(ns: number | null): number | null {
    if (ns === null) return null;
    const sum = (this.originSeconds ?? 0) * NS_PER_SECOND + ns;
    return sum < Number.MAX_SAFE_INTEGER && ns >= 0 ? sum : Number(this.absoluteDigits(ns));
  }

  /** Seconds on the recording's own clock, as the kernel prints them. */
  format(ns: number): string {
    const [seconds, fractionNs] = this.split(ns);
    return `${seconds}.${String(Math.floor(fractionNs / 1000)).padStart(6, "0")}`;
  }

  /** A time on the recording's own clock, as whole seconds and the nanoseconds beyond them. */
  split(ns: number): [seconds: number, fractionNs: number] {
    const seconds = Math.floor(ns / NS_PER_SECOND);
    return [seconds + (this.originSeconds ?? 0), ns - seconds * NS_PER_SECOND];
  }
}
