// npm run fuzz -- [CASES [SEED]]: mutates the samples, written trace.dat files, their print formats and BTF, and event filters.
// Case N depends only on SEED + N, so `npm run fuzz -- 1 THAT_SUM` repeats a finding.
import { readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { graphRecords, writeDat } from "./support/dat-writer.ts";
import { BTF, datWithArguments, datWithEvent, PRINT_FORMATS } from "./support/described-dat.ts";
import { dice, mutate, readSample, tryFilter, tryTrace, VIEWS } from "./support/mutate.ts";
import { machines } from "./support/random-trace.ts";

const [cases = 20_000, firstSeed = 1] = process.argv.slice(2).map(Number);
/** A hundred times what any case needs. */
const HANG_MS = 10_000;

const branch = (flags: string, from: string, to: string): string =>
  `app 1 [000] 5.000000100: 1 branches:u: ${flags} 401000 ${from} (app) => 402000 ${to} (app)\n`;
const texts = [
  ...readdirSync("samples")
    .filter((name) => /\.txt/.test(name))
    .map(readSample),
  Buffer.from(
    "f+0x1/0x9 -> a (10 ns)\nirq+0x1/0x9 -> b (20 ns)\nf+0x5/0x9 -> f (10 ns)\ng+0x1/0x9 -> f (90 ns)\n".repeat(9),
  ),
  Buffer.from(
    (
      branch("call", "m+0x4", "f+0x0") +
      branch("jmp", "f+0x9", "g+0x0") +
      branch("tr strt", "[unknown]", "t+0x0") +
      branch("iret", "t+0x9", "g+0x4") +
      branch("return", "g+0x9", "m+0x9")
    ).repeat(9),
  ),
];
const events = [
  {
    cpu: 0,
    pid: 1,
    comm: "a",
    timeNs: 9e11,
    name: "demo",
    fields: { comm: "x", path: 0x40020 },
    tail: () => ["abc\0"],
  },
  {
    cpu: 0,
    pid: 1,
    comm: "a",
    timeNs: 9e11,
    name: "bprint",
    fields: { ip: "f", fmt: 0x1234 },
    tail: () => [Buffer.alloc(24, 1)],
  },
  {
    cpu: 0,
    pid: 1,
    comm: "a",
    timeNs: 9e11,
    name: "kernel_stack",
    fields: { size: 2 },
    tail: () => [Buffer.alloc(16, 1)],
    lost: 3,
  },
];
const dats = fc.sample(machines, { seed: 1, numRuns: 12 }).map(({ records }, index) =>
  writeDat([graphRecords(records), events], {
    version: 6 + (index % 2),
    compression: index % 4 === 3 ? "zlib" : "none",
    littleEndian: index % 3 > 0,
    longSize: index < 6 ? 8 : 4,
  }),
);
dats.push(datWithArguments(), ...PRINT_FORMATS.map(([format]) => datWithEvent(format)));
const realDat = readSample("thresh.dat");
const filter = Buffer.from('s:a/pid != 0 && (comm ~ "W[a-e]b *" || !(prio & 0x8))/key=pid/,b');

let failed = 0;
for (let seed = firstSeed; seed < firstSeed + cases; seed++) {
  const roll = dice(seed);
  const pick = <Item>(items: Item[]): Item => items[roll(items.length)];
  const kind = roll(100);
  const isDat = kind >= 10 && kind < 40;
  const original = kind < 10 ? filter : kind === 10 ? realDat : pick(isDat ? dats : texts);
  let input = mutate(original, pick(texts), roll, isDat);
  // A change anywhere in a whole file would seldom hit these two.
  const formatOf = () => Buffer.from(pick(PRINT_FORMATS)[0]);
  if (kind >= 40 && kind < 55) input = datWithEvent(mutate(formatOf(), formatOf(), roll, roll(2) === 0).toString());
  else if (kind >= 55 && kind < 65) input = datWithArguments(mutate(BTF, BTF, roll, true));
  const startMs = performance.now();
  try {
    if (original === filter) tryFilter(input.toString());
    else await tryTrace(input, pick(VIEWS));
    if (performance.now() - startMs > HANG_MS) throw new Error("it hangs");
  } catch (error) {
    const path = join(tmpdir(), `fgraph-fuzz-${seed}`);
    writeFileSync(path, input);
    console.error(`seed ${seed}, input in ${path}: ${String(error.stack).slice(0, 600)}`);
    failed++;
  }
}
console.log(`${cases - failed} passed, ${failed} failed`);
process.exitCode = Math.min(1, failed);
