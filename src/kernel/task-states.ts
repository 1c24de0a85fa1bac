/** The letter of each bit of a task's state, from Linux 4.14 on. */
const LETTERS = "SDTtXZPI";
const PREEMPTED = 1 << LETTERS.length;
/** Letters that only older kernels print, with the bits that they had there. */
const OLD_BITS: Readonly<Record<string, number>> = { x: 64, K: 128, W: 256, N: 1024 };

export function formatTaskState(state: number): string {
  const letters = [...LETTERS].filter((_, bit) => state & (1 << bit));
  // The bit that means "preempted" has moved between kernels, but has always been above these.
  return letters.join("|") || (state === 0 ? "R" : "R+");
}

/** The number behind `D|K` or `R+`, which is what the kernel's own filters take. */
export function taskStateBits(letters: string): number {
  const bitOf = (letter: string): number => {
    if (LETTERS.includes(letter)) return 1 << LETTERS.indexOf(letter);
    return letter === "+" ? PREEMPTED : (OLD_BITS[letter] ?? 0);
  };
  return [...letters].reduce((bits, letter) => bits | bitOf(letter), 0);
}

/** Whether a task that left its CPU in this state still wanted it. */
export const isRunnableState = (letters: string): boolean => letters === "R" || letters === "R+";

/** The flags column for a record's `common_flags` and `common_preempt_count`: interrupts off, resched, context, depth, pinned. */
function formatFlags(flags: number, preemptCount: number): string {
  const [isHard, isSoft, isNmi, isBhOff] = [0x08, 0x10, 0x40, 0x80].map((bit) => (flags & bit) !== 0);
  const off = flags & 1 ? (isBhOff ? "D" : "d") : isBhOff ? "b" : ".";
  const resched = flags & 4 ? (flags & 0x20 ? "N" : "n") : flags & 0x20 ? "p" : ".";
  const context = isNmi ? (isHard ? "Z" : "z") : isHard ? (isSoft ? "H" : "h") : isSoft ? "s" : ".";
  const digit = (count: number): string => (count === 0 ? "." : count.toString(16));
  return `${off}${resched}${context}${digit(preemptCount & 15)}${digit(preemptCount >> 4)}`;
}

const FLAGS_TEXTS = new Array<string | undefined>(1 << 16);

/** The flags column of `common_flags`, with `common_preempt_count` in the byte above it. */
export function flagsText(bits: number): string {
  FLAGS_TEXTS[bits] ??= formatFlags(bits & 255, bits >> 8);
  return FLAGS_TEXTS[bits];
}

export const hasIrqsOff = (flags: string): boolean => /^[dD*#]/.test(flags);

/** Real-time kernels have one more letter before the counts. */
export const preemptDepthIn = (flags: string): number =>
  Number.parseInt(flags[flags.length > 5 ? 4 : 3] ?? "", 16) || 0;

/** The same two, of the bits that `flagsText` takes. */
export const IRQS_OFF_BIT = 1;
export const PREEMPT_DEPTH_BITS = 15 << 8;

/** The inverse of `flagsText`. For the layout of another kernel it keeps whether interrupts and preemption are off. */
export function flagsBits(flags: string): number {
  const others = Array.from({ length: 128 }, (_, half) => 2 * half).filter((bits) => (bits & 0x02) === 0);
  const known = Number(hasIrqsOff(flags)) | (preemptDepthIn(flags) << 8);
  const migration = flags.length === 5 ? (Number.parseInt(flags[4] ?? "", 16) || 0) << 12 : 0;
  const fits = (bits: number): boolean => formatFlags((known | bits) & 255, 0).startsWith(flags.slice(0, 3));
  return known | migration | (others.find(fits) ?? 0);
}

/** Whether a sched_switch's prev_state is that of a task that has exited. Before Linux 4.14 it is `x`. */
export const isDeadState = (state: string): boolean => /[XZx]/.test(state);

/** The last function that a task calls. It switches away for good. */
export const LAST_FUNCTION = "do_task_dead";
