/** The first index below `length` at which `holds` does, or `length`. From there on it must hold for all. */
export function firstIndexWhere(length: number, holds: (index: number) => boolean): number {
  let first = 0;
  for (let end = length; first < end; ) {
    const middle = (first + end) >>> 1;
    if (holds(middle)) end = middle;
    else first = middle + 1;
  }
  return first;
}
