type Numbers = Uint8Array | Int32Array | Uint32Array | Float32Array | Float64Array;

/** `array` itself if it has `length` items, or else a longer copy. */
export function grown<Typed extends Numbers>(array: Typed, length: number): Typed {
  if (length <= array.length) return array;
  const copy = new (array.constructor as new (length: number) => Typed)(Math.max(length, 2 * array.length));
  copy.set(array);
  return copy;
}
