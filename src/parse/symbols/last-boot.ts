/** Moves an address of the boot that a persistent buffer was recorded in to where the same code is in this one. */
export type AddressMover = (address: bigint) => bigint;

/**
 * `bootInfo` has the earlier addresses: `ffffffffa6000000<tab>[kernel]`, and a line for each module.
 * `modules` is /proc/modules of now. Null for a buffer of this boot, whose info is `# Current`.
 */
export function lastBootMover(bootInfo: string, modules: string, kernelText: bigint | null): AddressMover | null {
  const now = new Map(
    Array.from(modules.matchAll(/^(\S+) .* (0x[\da-f]{1,16})\b/gm), ([, name, address = ""]) => [
      name,
      BigInt(address),
    ]),
  );
  const parts = Array.from(bootInfo.matchAll(/^([\da-f]{1,16})\t(\S+)$/gm), ([, address, name]) => ({
    before: BigInt(`0x${address}`),
    now: name === "[kernel]" ? kernelText : (now.get(name) ?? null),
  })).sort((a, b) => Number(b.before - a.before));
  if (parts.length === 0) return null;
  return (address) => {
    const part = parts.find(({ before }) => before <= address);
    // Code that is not loaded now has no name, and must not get that of whatever is in its place.
    return part === undefined || part.now === null ? 0n : address - part.before + part.now;
  };
}
