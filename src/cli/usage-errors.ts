import { existsSync } from "node:fs";
import { distance } from "fastest-levenshtein";
import { UsageError } from "../base/errors.ts";
import { type Flag, flagsOf } from "../base/option.ts";
import { didYouMean, nearNames } from "../base/suggest.ts";
import { COMMANDS } from "./commands.ts";

/** What uftrace, trace-cmd and perf call things that fgraph has under another name. */
const OTHER_TOOLS_WORDS = new Map([
  ["replay", "`fgraph FILE`, which draws the graph"],
  ["graph", "`fgraph FILE`, which draws the graph, or `fgraph tree FILE`, which sums it by call path"],
  ["script", "`fgraph export --format jsonl`"],
  ["dump", "`fgraph export`"],
  ["tui", "`fgraph browse`"],
  ["live", "`fgraph record`"],
  ["stream", "`fgraph record`"],
  ["stat", "`fgraph report`"],
  ["hist", "`fgraph tree`"],
  ["profile", "`fgraph report`"],
  ["flamegraph", "`fgraph html`"],
  ["version", "`fgraph --version`"],
]);

/** Throws if the first word, which is no command, is no file either and looks as if it was meant as a command. */
export function checkIsNoCommand(word: string): void {
  if (!/^[a-z]+$/.test(word) || existsSync(word)) return;
  const near = Object.keys(COMMANDS).find((name) => distance(word, name) <= (name.length > 4 ? 2 : 1));
  const meant = OTHER_TOOLS_WORDS.get(word) ?? (near && `\`fgraph ${near}\``);
  if (meant !== undefined) throw new UsageError(`${word} is neither a command nor a file; did you mean ${meant}?`);
}

export const isCalled = ({ name, letters }: Flag, word: string): boolean => name === word || letters.includes(word);

export function unknownOption(word: string, commandName: string): UsageError {
  const flag = word.length === 1 ? `-${word}` : `--${word}`;
  const owners = Object.entries(COMMANDS).flatMap(([name, { options }]) =>
    flagsOf(options).some((one) => isCalled(one, word)) ? `fgraph ${name}` : [],
  );
  const help = commandName === "show" ? "fgraph --help" : `fgraph ${commandName} --help`;
  if (owners.length > 0)
    return new UsageError(`${flag} is an option of ${owners.join(", ")}, not of fgraph ${commandName}; see ${help}`);
  const flags = flagsOf(COMMANDS[commandName]?.options ?? {}).map(({ name }) => `--${name}`);
  return new UsageError(
    `unknown option: ${flag}${(word.length > 1 && didYouMean(nearNames(flag, flags))) || `; see ${help}`}`,
  );
}
