import type { FunctionTable } from "./function-table.ts";

/** KASLR moves the kernel by whole pages. */
const PAGE = 4096n;
/** ftrace gives the address of the call to itself, which can follow a landing pad and the saving of a register. */
const ENTRY_OFFSETS = [0n, 2n, 4n, 8n];
const LEAST_AGREEING = 3;

/**
 * How far the traced kernel lay from the addresses in its vmlinux, or null where that is not certain. Each of `entries`
 * is the start of some function, and votes for every shift that would make it one. With tens of thousands of functions
 * a wrong shift gets some votes too, so the winner must be far ahead.
 */
export function findShift(entries: readonly bigint[], functions: FunctionTable): bigint | null {
  const voters = new Map<bigint, Set<bigint>>();
  const byPageOffset = new Map<bigint, bigint[]>();
  for (const entry of entries) {
    for (const offset of ENTRY_OFFSETS) {
      const place = (entry - offset) % PAGE;
      byPageOffset.set(place, [...(byPageOffset.get(place) ?? []), entry]);
    }
  }
  for (const { address } of functions.all) {
    for (const entry of byPageOffset.get(address % PAGE) ?? []) {
      const shift = entry - address - ((((entry - address) % PAGE) + PAGE) % PAGE);
      voters.set(shift, (voters.get(shift) ?? new Set<bigint>()).add(entry));
    }
  }
  // Without KASLR there is only one shift to try, so chance cannot explain a match.
  if (voters.get(0n)?.size === entries.length) return 0n;
  const [best, second] = [...voters].sort((a, b) => b[1].size - a[1].size);
  const needed = Math.max(LEAST_AGREEING, entries.length / 2, 2 * (second?.[1].size ?? 0));
  return best !== undefined && best[1].size >= needed ? best[0] : null;
}
