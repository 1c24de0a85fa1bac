import { isInterruptEntry } from "../../kernel/roles.ts";
import { type Part, part, type SomeFacts, USER_MODE } from "./part.ts";
import { handlerIn, type Path, withoutEntryCode } from "./paths.ts";

type Ticks = readonly (readonly [path: Path, count: number])[];

/** A place with this share of the ticks stands for all of them. */
const NEARLY_ALL = 0.9;

const countOf = (ticks: Ticks): number => ticks.reduce((sum, [, count]) => sum + count, 0);

/** The ticks by one name of each path, the commonest first. */
function grouped(ticks: Ticks, nameOf: (path: Path) => string | undefined): [string | undefined, Ticks][] {
  const groups = new Map<string | undefined, Ticks[number][]>();
  for (const tick of ticks) {
    const group = groups.get(nameOf(tick[0])) ?? [];
    group.push(tick);
    groups.set(nameOf(tick[0]), group);
  }
  return [...groups].sort(([, a], [, b]) => countOf(b) - countOf(a));
}

/** The longest path that more than half of the ticks were in. */
function commonestPath(ticks: Ticks): Path {
  const path: string[] = [];
  for (let here = ticks; ; ) {
    const [name, group = []] = grouped(here, (frames) => frames[path.length])[0] ?? [];
    if (name === undefined || 2 * countOf(group) <= countOf(ticks)) return path;
    path.push(name);
    here = group;
  }
}

/** A tick can hit the softirq of an earlier interrupt, which is no work of the task. */
const interruptIn = (path: Path): Path | null =>
  path.some(isInterruptEntry) ? path.slice(path.findLastIndex(isInterruptEntry)) : null;

function factsOf(ticks: Ticks): SomeFacts {
  const [first = []] = ticks[0] ?? [];
  const interrupt = interruptIn(first);
  if (interrupt !== null) return { kind: "interrupts", what: handlerIn(interrupt) };
  return first.length === 0 ? { kind: "running", what: USER_MODE } : { kind: "running", path: commonestPath(ticks) };
}

/** Splits the time that a task ran by where the ticks found it: in user mode, or in one system call or another. */
export function sampledPart(whole: Part, ticksByPath: ReadonlyMap<Path, number>): Part {
  const ticks = [...ticksByPath].map(([path, count]) => [interruptIn(path) ?? withoutEntryCode(path), count] as const);
  const all = countOf(ticks);
  const groups = grouped(ticks, (path) => (interruptIn(path) === null ? path[0] : `in ${handlerIn(path)}`));
  const parts = groups.map(([, group]) =>
    part(Math.floor((whole.ns * countOf(group)) / all), {
      ...whole,
      ...factsOf(group),
      count: 1,
      samples: countOf(group),
    }),
  );
  const [first] = parts;
  // One tick says where the task was at one moment, and nothing of the rest.
  if (all < 2 || first === undefined) return whole;
  if (first.kind !== "running" || first.ns < NEARLY_ALL * whole.ns) return part(whole.ns, { ...whole, parts });
  return { ...whole, path: first.path, what: first.what };
}
