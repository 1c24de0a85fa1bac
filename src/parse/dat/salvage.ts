import type { Cursor } from "./bytes.ts";

export interface CpuData {
  readonly cpu: number;
  readonly offset: number;
  readonly size: number;
}

/** The CPU of one of trace-cmd's statistics, such as "CPU: 2\nentries: 0\n...read events: 273601", if it has records. */
export function cpuWithRecords(statistics: string): number | null {
  const cpu = /^CPU: (\d{1,4})$/m.exec(statistics)?.[1];
  return cpu !== undefined && /^(?:entries|read events): [1-9]/m.test(statistics) ? Number(cpu) : null;
}

/**
 * Version 7 has its table of CPUs at the end, where a cut takes it first. But the compressed records follow the
 * header of their section at `cursor`, one CPU after another, each at the start of a page and with its count of chunks.
 */
export function findCpuData(cursor: Cursor, cpus: readonly number[], pageSize: number): CpuData[] {
  const found: CpuData[] = [];
  const has = (bytes: number): boolean => cursor.offset + bytes <= cursor.store.size;
  for (const cpu of cpus) {
    const offset = Math.ceil(cursor.offset / pageSize) * pageSize;
    cursor.offset = offset;
    if (!has(4)) break;
    for (let chunks = cursor.u32(); chunks > 0 && has(8); chunks--) {
      const packedSize = cursor.u32();
      cursor.offset += 4 + packedSize;
    }
    found.push({ cpu, offset, size: cursor.offset - offset });
  }
  return found;
}
