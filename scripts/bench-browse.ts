import { spawn } from "node:child_process";
import { once } from "node:events";
import { shellQuote } from "../src/base/shell-quote.ts";

/** Into the first function's calls and its slowest call's graph, why, a search, a sort, and through every view. */
const KEYS = [
  "j",
  "k",
  "\r",
  "j",
  "k",
  "\r",
  ".",
  "G",
  "g",
  "w",
  "\x7f",
  "\x7f",
  "\x7f",
  "s",
  "G",
  "g",
  "\t",
  ".",
  "\t",
  "\t",
  "\t",
];
/** A key that changes nothing draws nothing. */
const GIVE_UP_MS = 3000;

/**
 * Runs `command` on a terminal of its own, and times the first screen and the answer to each key. Where it
 * ends before that, this gives its last words.
 */
export async function timeBrowsing(command: string[]): Promise<{ openSeconds: number; keyMs: number[] } | string> {
  const startMs = performance.now();
  const line = `stty rows 40 cols 120; ${command.map(shellQuote).join(" ")}`;
  const child = spawn("script", ["-qefc", line, "/dev/null"], { env: { ...process.env, TERM: "xterm" } });
  const closed = once(child, "close").then(() => null);
  const output = () =>
    Promise.race([closed, once(child.stdout, "data", { signal: AbortSignal.timeout(GIVE_UP_MS) }).catch(() => null)]);
  for (let text = ""; !text.includes("? help"); text += (await output()) ?? "")
    if (child.exitCode !== null) return text.slice(text.lastIndexOf("fgraph: ")).trim();
  const openSeconds = (performance.now() - startMs) / 1000;
  const keyMs: number[] = [];
  for (const key of KEYS) {
    const pressedMs = performance.now();
    child.stdin.write(key);
    if ((await output()) !== null) keyMs.push(performance.now() - pressedMs);
    // The rest of this screen must not pass for the answer to the next key.
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  child.stdin.write("q");
  await closed;
  return { openSeconds, keyMs };
}
