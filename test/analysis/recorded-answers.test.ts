import { expect, test } from "vitest";
import { cli } from "../support/run.ts";

const puzzle = (name) => `test/puzzles/${name}.txt.gz`;
const FSYNC = "samples/fsync-6.1.txt.gz samples/fsync-6.12.txt.gz";
const CONNECT = "test/cases/connect-plain.txt.gz test/cases/connect-syncookies.txt.gz";

// The other tests say why an answer is right. These show any change of one on a real recording.
test.each([
  ["why-evicted", `why __x64_sys_pread64 ${puzzle("evicted")}`],
  ["why-flocked", `why __x64_sys_flock ${puzzle("flocked")}`],
  ["why-starved", `why __x64_sys_clock_nanosleep ${puzzle("starved")}`],
  ["why-refreshed", `why vmstat_refresh ${puzzle("refreshed")}`],
  ["why-hungup", `why __sys_sendto --errors ${puzzle("hungup")}`],
  ["why-occupied", `why do_rmdir --errors ${puzzle("occupied")}`],
  ["why-rcu", "why __x64_sys_close test/cases/close-waits-for-rcu.txt.gz"],
  ["why-hung", "why __x64_sys_mkdir test/cases/hung-mkdir.txt.gz"],
  ["why-alone", "why __x64_sys_setsockopt --errors test/cases/setsockopt-alone.txt"],
  ["wakers", `--wakers -t 20ms ${puzzle("flocked")}`],
  ["diff", `diff ${CONNECT}`],
  ["diff-kernels", `diff --top 25 ${FSYNC}`],
  ["diff-outline", `diff --outline ${FSYNC}`],
  ["outline", "--outline --max-lines 30 samples/fsync-6.12.txt.gz"],
  ["excerpt", "--brief --max-lines 30 samples/fsync-6.12.txt.gz"],
  ["tree", "tree --brief --max-lines 20 samples/fsync-6.12.txt.gz"],
  ["tree-flow", "tree --sort flow -D 4 samples/fsync-6.12.txt.gz"],
  ["tree-callers", "tree --callers schedule --max-lines 15 samples/fsync-6.12.txt.gz"],
  ["report", "report --top 12 samples/fsync-6.12.txt.gz"],
  ["report-tasks", `report --by task ${puzzle("flocked")}`],
  ["stacks", "stacks test/cases/hung-mkdir.txt.gz"],
  ["info", `info ${puzzle("starved")}`],
  ["syscalls", "latency syscalls --slowest 3 samples/events.txt.gz"],
  ["rundelay", "latency rundelay --slowest 2 --detail test/cases/ev.txt.gz"],
  ["softirq", "latency softirq --by cpu test/cases/ev.txt.gz"],
  ["irq", "latency irq --unpaired test/cases/ev.txt.gz"],
  ["kmem", "latency kmem test/cases/ev.txt.gz"],
])("%s", async (name, words) => {
  const { stdout, stderr } = cli(words);
  await expect(`$ fgraph ${words}\n${stdout}${stderr}`).toMatchFileSnapshot(`answers/${name}.txt`);
});
