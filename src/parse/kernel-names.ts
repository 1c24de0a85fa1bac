import { formatTaskState, taskStateBits } from "../kernel/task-states.ts";
import { namedValue, numberOf, stringValue, type Value } from "../model/value.ts";

const SOFTIRQS = ["HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU"];

/** Gives a value both its number and the kernel's name for it, so that one filter works on every form of a recording. */
export function addKernelNames(name: string, fields: Map<string, Value>): Map<string, Value> {
  if (name === "sched_switch") {
    const state = fields.get("prev_state");
    const bits = numberOf(state);
    if (!Number.isNaN(bits)) fields.set("prev_state", namedValue(bits, formatTaskState(bits)));
    else if (state !== undefined) fields.set("prev_state", namedValue(taskStateBits(state.text), state.text));
  } else if (name.startsWith("softirq_") && !fields.has("action")) {
    const action = SOFTIRQS[numberOf(fields.get("vec"))];
    if (action !== undefined) fields.set("action", stringValue(action));
  } else if (name === "irq_handler_exit") {
    const handled = numberOf(fields.get("ret"));
    if (!Number.isNaN(handled)) fields.set("ret", namedValue(handled, handled === 0 ? "unhandled" : "handled"));
  }
  return fields;
}

const MINOR_BITS = 20n;

/** `254,16` */
export const formatDevice = (dev: bigint): string => `${dev >> MINOR_BITS},${dev & ((1n << MINOR_BITS) - 1n)}`;

export const deviceNumber = (major: string, minor: string): bigint => (BigInt(major) << MINOR_BITS) | BigInt(minor);

/** The arguments of a system call are in hex, but for the digits that are the same in decimal. */
export const formatSyscallNumber = (value: bigint): string => (value < 10n ? String(value) : `0x${value.toString(16)}`);
