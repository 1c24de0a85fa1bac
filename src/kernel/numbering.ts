/** Runs of consecutively numbered names, each under the number of its first name. */
export type Numbering = Record<number, string>;

export function numbered(runs: Numbering): ReadonlyMap<number, string> {
  return new Map(
    Object.entries(runs).flatMap(([first, names]) =>
      names.split(/\s+/).map((name, offset) => [Number(first) + offset, name] as const),
    ),
  );
}
