// The main file of analysis/events/, which finds facts in the kernel's events: pairs of them, and each task's waits.

import { tooManyHeld } from "../../model/limits.ts";
import type { Unpaired } from "../../model/notices.ts";
import { RunningTasks } from "../../model/running-tasks.ts";
import { numberOf, PrintedValue, type Value } from "../../model/value.ts";
import type { PairingRules, Trigger } from "./pairing-rules.ts";
import type { TimedEvent } from "./timed-event.ts";

/** A start that waits for its end. */
export interface OpenPair {
  readonly start: TimedEvent;
  readonly step: number;
  readonly key: Value;
  /** Only a loss on its own CPU can have touched it. */
  readonly isKeyedByCpu: boolean;
  readonly isStandIn: boolean;
}

export interface PairSink {
  pair(wait: OpenPair, end: TimedEvent): void;
  unpaired(wait: OpenPair, reason: Unpaired): void;
}

/** `target_cpu=001` and `cpu=1` are one key. Every CPU has an idle task of its own, all with pid 0. */
function canonicalKey(fields: string, timed: TimedEvent): string {
  const partOf = (field: string): string => {
    const value = timed.required(field);
    // Some printers leave the 0x off a number.
    const key = String(value.integer ?? new PrintedValue(`0x${value.text}`).integer ?? value.text);
    return field.endsWith("pid") && (key === "0" || key === "?") ? `${key} on ${timed.cpu}` : key;
  };
  return fields.includes(",") ? fields.split(",").map(partOf).join("\n") : partOf(fields);
}

/** The pairing engine: it matches each start with the next end that has the same key. */
export class Pairing {
  /** The steps whose events have been seen, whether or not their filters let them by. */
  readonly seenSteps = new Set<number>();
  /** For each step, the waits that it began, the oldest first. */
  private readonly waiting: Map<string, OpenPair>[];
  private readonly triggersByEvent = new Map<string, Trigger[][]>();
  private readonly running = new RunningTasks();

  constructor(
    private readonly rules: PairingRules,
    private readonly maxWaiting: number,
    private readonly sink: PairSink,
  ) {
    this.waiting = rules.steps.slice(0, rules.cycle ? undefined : -1).map(() => new Map());
  }

  /** The time of the oldest start that still waits. */
  oldestNs(): number {
    return Math.min(
      ...this.waiting.map((waits) => waits.values().next().value?.start.timeNs ?? Number.POSITIVE_INFINITY),
    );
  }

  add(timed: TimedEvent): void {
    this.running.follow(timed);
    const { steps } = this.rules;
    const fired = this.triggersFor(timed.event.name).map((triggers, step) => {
      if (triggers.length > 0) this.seenSteps.add(step);
      return triggers.filter(({ when }) => when?.(timed, this.running) ?? true);
    });
    // One event can be both an end and a start, and must not end the wait that it begins.
    for (const [step, waits] of this.waiting.entries()) {
      for (const trigger of fired[(step + 1) % steps.length] ?? []) this.end(waits, trigger, timed, false);
      for (const trigger of fired[steps.length] ?? []) this.end(waits, trigger, timed, true);
    }
    for (const [step, waits] of this.waiting.entries()) {
      for (const trigger of fired[step] ?? []) this.begin(waits, step, trigger, timed);
    }
  }

  /** Events of `cpu` were lost, or of any CPU where it is null. */
  lose(cpu: number | null): void {
    this.running.forget(cpu);
    this.dropAll("lost", (wait) => cpu === null || !wait.isKeyedByCpu || wait.start.cpu === cpu);
  }

  /** The recording has ended. */
  finish(): void {
    this.running.forget(null);
    this.dropAll("open", () => true);
  }

  /** The triggers for an event of this name, by step, with the cancelling ones last. */
  private triggersFor(name: string): Trigger[][] {
    let triggers = this.triggersByEvent.get(name);
    if (triggers === undefined) {
      const { steps, cancels = [] } = this.rules;
      const matches = ({ event }: Trigger): boolean => (typeof event === "string" ? event === name : event.test(name));
      triggers = [...steps, cancels].map((step) => step.filter(matches));
      this.triggersByEvent.set(name, triggers);
    }
    return triggers;
  }

  private end(waits: Map<string, OpenPair>, { key: field }: Trigger, end: TimedEvent, cancels: boolean): void {
    const key = canonicalKey(field, end);
    const wait = waits.get(key);
    if (wait === undefined) return;
    waits.delete(key);
    if (cancels) this.sink.unpaired(wait, "cancelled");
    else if (end.timeNs < wait.start.timeNs) this.sink.unpaired(wait, "out of order");
    else this.sink.pair(wait, end);
  }

  private begin(
    waits: Map<string, OpenPair>,
    step: number,
    { key: field, isStandIn = false }: Trigger,
    start: TimedEvent,
  ): void {
    const key = canonicalKey(field, start);
    const value = start.key(field) as Value;
    const earlier = waits.get(key);
    if (earlier?.start === start) return;
    if (earlier !== undefined && !earlier.isStandIn) this.sink.unpaired(earlier, "replaced");
    waits.delete(key);
    const isOwnCpu = (name: string): boolean => name === "cpu" || name === "common_cpu";
    const ends = this.rules.steps[(step + 1) % this.rules.steps.length] ?? [];
    const isKeyedByCpu = isOwnCpu(field) && numberOf(value) === start.cpu && ends.every((end) => isOwnCpu(end.key));
    waits.set(key, { start, step, key: value, isKeyedByCpu, isStandIn });
    if (waits.size > this.maxWaiting) throw tooManyHeld("starts wait for their ends", this.maxWaiting);
  }

  private dropAll(reason: Unpaired, isTouched: (wait: OpenPair) => boolean): void {
    for (const waits of this.waiting) {
      for (const [key, wait] of waits) {
        if (!isTouched(wait)) continue;
        waits.delete(key);
        this.sink.unpaired(wait, reason);
      }
    }
  }
}
