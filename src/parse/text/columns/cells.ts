import type { Symbols } from "../../../model/symbols.ts";
import type { TaskName } from "../../../model/task.ts";

/** `d..1.`: four characters in old kernels, five today, and more in real-time ones. Dovetail adds `*`, `#` and `~`. */
export const FLAGS = String.raw`[dDbX.*#][.nNpPlLBhHszZ~\da-f]{3,7}`;

export const flagsSayInterrupt = (flags: string | undefined): boolean => flags !== undefined && /[hHszZ]/.test(flags);

export function readComm(symbols: Symbols, comm: string | undefined): string | null {
  return comm === undefined || comm === "" || comm === "<...>" ? null : symbols.word(comm);
}

export function readTaskName(symbols: Symbols, comm: string | undefined, pid: string | undefined): TaskName {
  return { pid: Number(pid), comm: readComm(symbols, comm) };
}

/** `+ 12.480 us   |`, or only the bar. Its groups are the two halves of the number. */
export const DURATION_COLUMN = String.raw`(?:(?:[+!#*@$] *)?(\d+)(?:\.(\d+))? us *)?\|`;

/** Reads the two halves of `12.48` microseconds. */
export function microsToNs(whole: string, decimals = ""): number {
  return Number(whole) * 1000 + Number(decimals.padEnd(3, "0").slice(0, 3));
}

/** One space follows some columns and two follow others, and a level is two more. */
export const depthAfterColumn = (spaces: number): number => (spaces > 0 ? (spaces - 1) >> 1 : 0);
