/** The kernel's list of task names, as it stood at several times. The latest name of each pid counts. */
export function mergeCmdlines(lists: readonly Buffer[]): Buffer {
  const lines = lists.flatMap((list) => list.toString("latin1").match(/^\d+ .*\n/gm) ?? []);
  return Buffer.from([...new Map(lines.map((line) => [Number.parseInt(line, 10), line])).values()].join(""), "latin1");
}

/**
 * /proc/kallsyms, and later lists of the modules' symbols alone. A module can take the place of one that was unloaded.
 * An address there could be in either, so neither names it.
 */
export function mergeSymbols(lists: readonly Buffer[]): Buffer {
  const lines = lists.flatMap((list) => list.toString("latin1").match(/^[\da-f]+ .*\n/gm) ?? []);
  const ofModules = [...new Set(lines.filter((line) => line.endsWith("]\n")))];
  const moduleOf = (line: string): string => line.slice(line.lastIndexOf("["));
  const pageOf = (line: string): string => line.slice(0, line.indexOf(" ") - 3);
  const owners = new Map<string, Set<string>>();
  // BPF programs and trampolines share their pages.
  for (const line of ofModules.filter((one) => / [tT] (?!.*\[(?:bpf|__builtin__\w+)\])/.test(one)))
    owners.set(pageOf(line), (owners.get(pageOf(line)) ?? new Set<string>()).add(moduleOf(line)));
  const named = ofModules.filter((line) => (owners.get(pageOf(line))?.size ?? 1) === 1);
  return Buffer.from([...lines.filter((line) => !line.endsWith("]\n")), ...named].join(""), "latin1");
}
