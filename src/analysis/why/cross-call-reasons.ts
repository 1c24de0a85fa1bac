// A task that has asked other CPUs to run a function spins until the last has done so. A CPU with its interrupts off
// does not answer, and its next tick lands where they came on again.

import { CALLS_OTHER_CPUS } from "../../kernel/handoffs.ts";
import { roleOf } from "../../kernel/roles.ts";
import { baseNameOf } from "../../model/symbols.ts";
import type { Sample } from "../events/handoff-events.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import { INTERRUPTS_OFF } from "./part.ts";
import { has, type Path, withoutEntryCode } from "./paths.ts";
import type { Reason, Span } from "./reason.ts";
import { PROMPT_NS } from "./reason.ts";

/** The longest time between two ticks of a busy CPU, at HZ=100. */
const TICK_NS = 10_000_000;

/** The CPU that answered last, and when. */
interface Answer {
  readonly cpu: number | null;
  readonly pid: number | null;
  readonly timeNs: number;
  /** When it was asked. Null where no event says so, and then that it was this CPU is a guess. */
  readonly askedNs: number | null;
}

/** From the first to the last of each row of ticks that found the task waiting for other CPUs. */
function spinsIn(samples: readonly Sample[]): Span[] {
  const spins: Span[] = [];
  for (const [index, { timeNs, path }] of samples.entries()) {
    if (!has(path, CALLS_OTHER_CPUS)) continue;
    const goesOn = index > 0 && has((samples[index - 1] as Sample).path, CALLS_OTHER_CPUS);
    spins.push({ fromNs: (goesOn ? spins.pop()?.fromNs : null) ?? timeNs, toNs: timeNs });
  }
  return spins;
}

/** The task's request that was open at every tick of a spin, and that was answered last. */
function recordedAnswer(pid: number, { fromNs, toNs }: Span, { handoffs }: WaitEvidence): Answer | null {
  const asked = new Map<string, number>();
  let answer: Answer | null = null;
  for (const timed of handoffs.of("csd").between(fromNs - TICK_NS, toNs + TICK_NS)) {
    const { event, timeNs, cpu } = timed;
    const isRequest = event.name === "csd_queue_cpu";
    const key = `${isRequest ? timed.text("cpu") : cpu} ${timed.text("csd")}`;
    const askedNs = asked.get(key);
    asked.delete(key);
    if (isRequest && timed.pid === pid && timeNs <= fromNs) asked.set(key, timeNs);
    if (!isRequest && askedNs !== undefined && timeNs >= toNs) answer = { cpu, pid: timed.pid, timeNs, askedNs };
  }
  return answer;
}

/** The CPU that kept one task in the kernel, and missed all its ticks, until the spin ended. */
function silentCpu({ fromNs, toNs }: Span, { handoffs, schedule }: WaitEvidence): Answer | null {
  if (toNs - fromNs < TICK_NS) return null;
  const suspects = handoffs.timersByCpu.tags().flatMap((cpu) => {
    const [timers, switches] = [handoffs.timersByCpu.of(cpu), schedule.switchesOn(cpu)];
    const late = timers.get(timers.indexAt(fromNs + TICK_NS / 2));
    if (!late?.pid || late.timeNs < fromNs + TICK_NS || Math.abs(late.timeNs - toNs) > TICK_NS) return [];
    const isInKernel = (handoffs.samplesOf(late.pid).lastBy(late.timeNs)?.path.length ?? 0) > 0;
    const hasKeptCpu = switches.between(fromNs + TICK_NS / 2, late.timeNs).length === 0;
    return isInKernel && hasKeptCpu ? { cpu, pid: late.pid, timeNs: late.timeNs, askedNs: null } : [];
  });
  return suspects.length === 1 ? (suspects[0] ?? null) : null;
}

/** The function that turned the interrupts on again, above the unlock that did it. */
const aboveUnlock = (path: Path): Path =>
  withoutEntryCode(path.slice(0, path.findLastIndex((name) => roleOf(baseNameOf(name)) !== "noise") + 1));

export function crossCallReasons(pid: number, fromNs: number, toNs: number, evidence: WaitEvidence): Reason[] {
  const { handoffs } = evidence;
  return spinsIn(handoffs.samplesOf(pid).between(fromNs, toNs)).flatMap((spin) => {
    const answer = recordedAnswer(pid, spin, evidence) ?? silentCpu(spin, evidence);
    if (!answer?.pid) return [];
    const span = { fromNs: answer.askedNs ?? spin.fromNs, toNs: answer.timeNs };
    const task = { pid: answer.pid, comm: evidence.nameOf(answer.pid, null, answer.timeNs) };
    const [tick] = handoffs.samplesOf(answer.pid).between(answer.timeNs - PROMPT_NS, answer.timeNs + PROMPT_NS);
    const place = {
      kind: "running",
      ...task,
      what: INTERRUPTS_OFF,
      path: aboveUnlock(tick?.path ?? []),
      inferred: true,
    } as const;
    const facts = { kind: "cpu", ...task, what: `CPU ${answer.cpu}`, inferred: answer.askedNs === null } as const;
    return { ...span, facts, next: place.path.length === 0 ? [] : [{ ...span, facts: place }] };
  });
}
