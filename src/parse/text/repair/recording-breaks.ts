import type { TraceRecord } from "../../../model/record.ts";

const MAX_STEP_BACK_NS = 1_000_000_000;

/**
 * Finds where one recording of events ends and another begins, in a file that has several without their headers.
 * The kernel prints no empty line between events. One alone may only be the author's emphasis, so more must be wrong.
 */
export class RecordingBreaks {
  private readonly probeKinds = new Map<string, TraceRecord["kind"]>();
  private lastLine = 0;
  private lastNs: number | null = null;

  isBefore({ kind, event, line, timeNs }: TraceRecord): boolean {
    const isProbe = event !== null && kind !== "event";
    const knownKind = isProbe ? this.probeKinds.get(event.name) : kind;
    // One name cannot be both an entry probe and a return probe.
    const isRedefined = (knownKind ?? kind) !== kind;
    const stepsBack = timeNs !== null && this.lastNs !== null && timeNs < this.lastNs - MAX_STEP_BACK_NS;
    const isBreak = line > this.lastLine + 1 && (isRedefined || stepsBack);
    if (isBreak) this.probeKinds.clear();
    if (isProbe && (isBreak || knownKind !== kind)) this.probeKinds.set(event.name, kind);
    this.lastLine = line;
    this.lastNs = timeNs;
    return isBreak;
  }
}
