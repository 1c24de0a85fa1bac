import { isTracerFrame } from "../../kernel/roles.ts";
import { switchIn, taskIn } from "../../model/event.ts";
import type { Trace } from "../../model/trace.ts";
import { numberOf } from "../../model/value.ts";
import type { PairingRules, Trigger } from "../events/pairing-rules.ts";
import type { TimedEvent } from "../events/timed-event.ts";
import { irqsOffEvents } from "./irqs-off.ts";

function syscalls(trace: Trace): PairingRules {
  const nameOf = (start: TimedEvent): string =>
    start.event.name === "sys_enter"
      ? trace.machine.syscallName(numberOf(start.field("id")))
      : start.event.name.slice("sys_enter_".length);
  // Where both raw_syscalls and syscalls are recorded, each call is there twice.
  let usesRaw: boolean | null = null;
  const isOfFamily = ({ event }: TimedEvent): boolean => {
    const isRaw = event.name === "sys_enter" || event.name === "sys_exit";
    usesRaw ??= isRaw;
    return isRaw === usesRaw;
  };
  const returns = (start: TimedEvent): boolean => isOfFamily(start) && !/^exit(?:_group)?$/.test(nameOf(start));
  return {
    steps: [
      [{ event: /^sys_enter(?:_|$)/, key: "common_pid", when: returns }],
      [{ event: /^sys_exit(?:_|$)/, key: "common_pid", when: isOfFamily }],
    ],
    cancels: [{ event: /^sched_process_(?:exit|free)$/, key: "pid" }],
    rowName: nameOf,
    failed: (end) => (end.field("ret")?.errno ?? null) !== null,
    needs: "raw_syscalls:* or syscalls:*",
  };
}

function rundelay(): PairingRules {
  const isOffCpu: Trigger["when"] = (wakeup, running) => !running.isRunning(numberOf(wakeup.field("pid")));
  // sched_waking comes a little before sched_wakeup, and is all that `perf sched record` saves.
  let hasWakeups = false;
  return {
    steps: [
      [
        {
          event: "sched_waking",
          key: "pid",
          isStandIn: true,
          when: (waking, running) => !hasWakeups && isOffCpu(waking, running),
        },
        {
          event: /^sched_wakeup(?:_new)?$/,
          key: "pid",
          when: (wakeup, running) => {
            hasWakeups ||= wakeup.event.name === "sched_wakeup";
            return isOffCpu(wakeup, running);
          },
        },
        {
          event: "sched_switch",
          key: "prev_pid",
          when: ({ event }) => {
            const change = switchIn(event);
            return change?.staysRunnable === true && change.previous.pid !== 0;
          },
        },
      ],
      [{ event: "sched_switch", key: "next_pid" }],
    ],
    rowName: () => "rundelay",
    taskOf: ({ event }) => switchIn(event)?.previous ?? taskIn(event),
    followsTask: true,
    caveat: (names) => (names.has("sched_wakeup") || names.has("sched_waking") ? null : ["noWakeups"]),
    needs: "sched:sched_switch, sched:sched_wakeup and sched:sched_wakeup_new",
  };
}

const onOneCpu = (prefix: string, rowName: PairingRules["rowName"]): PairingRules => ({
  steps: [[{ event: `${prefix}_entry`, key: "common_cpu" }], [{ event: `${prefix}_exit`, key: "common_cpu" }]],
  rowName,
  needs: `irq:${prefix}_entry and irq:${prefix}_exit`,
});

function kmem({ diagnostics }: Trace, byStack: boolean): PairingRules {
  const isObject = (timed: TimedEvent): boolean => {
    const pointer = timed.field("ptr");
    if (pointer === undefined) return false;
    // NULL, and the 0x10 that an allocation of no bytes gives.
    if (pointer.integer !== null) return pointer.integer !== 0n && pointer.integer !== 0x10n;
    if (pointer.text.includes("ptrval")) diagnostics.notice("hiddenPointers");
    // (nil), (null), (____ptrval____)
    return !pointer.text.startsWith("(");
  };
  const siteOf = (start: TimedEvent): string =>
    start.field("call_site")?.text.replace(/\/0x[\da-f]+| \[.*/g, "") ?? "?";
  return {
    steps: [
      [{ event: /^(?:kmalloc|kmem_cache_alloc)(?:_node)?$/, key: "ptr", when: isObject }],
      [{ event: /^(?:kfree|kmem_cache_free)$/, key: "ptr", when: isObject }],
    ],
    rowName: (start) => {
      if (byStack && start.stack === null) diagnostics.notice("allocationsWithoutStack");
      const frames = byStack ? start.stack?.filter((frame) => !isTracerFrame(frame)) : null;
      return frames?.join(" <- ") ?? siteOf(start);
    },
    bytesOf: (start) => numberOf(start.field("bytes_alloc")) || 0,
    needs: "kmem:kmalloc and kmem:kfree, or kmem:kmem_cache_alloc and kmem:kmem_cache_free",
  };
}

function irqsoff(): PairingRules {
  return {
    steps: [[{ event: "irqs_off", key: "cpu" }], [{ event: "irqs_on", key: "cpu" }]],
    rowName: (start) => start.field("function")?.text ?? "?",
    source: irqsOffEvents,
    needsFlags: true,
    needs: "of function_graph, with timestamps and the flags of latency-format",
  };
}

export const PRESETS = {
  syscalls,
  rundelay,
  softirq: () => onOneCpu("softirq", (start) => start.field("action")?.text ?? `vec ${start.field("vec")?.text}`),
  irq: () => onOneCpu("irq_handler", (start) => start.field("name")?.text ?? `irq ${start.field("irq")?.text}`),
  kmem,
  irqsoff,
} satisfies Record<string, (trace: Trace, byStack: boolean) => PairingRules>;
