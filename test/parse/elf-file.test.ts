import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ElfFile } from "../../src/parse/vmlinux/elf-file.ts";
import { FunctionTable } from "../../src/parse/vmlinux/function-table.ts";
import { smallKernel } from "../support/small-kernel.ts";

/** The offsets are those of a 64-bit, little-endian file. */
function changed(path, change) {
  const bytes = readFileSync(path);
  change(bytes, Number(bytes.readBigUInt64LE(40)));
  writeFileSync(`${path}.changed`, bytes);
  return `${path}.changed`;
}

test("a table of sections whose entries are too short is damage", () => {
  const path = changed(smallKernel().vmlinux, (bytes) => bytes.writeUInt16LE(16, 58));
  expect(() => new ElfFile(path)).toThrow("is damaged");
});

test("a file has no symbols without their table, or without their names", () => {
  const { vmlinux, run } = smallKernel();
  const nameless = changed(vmlinux, (bytes, table) => {
    for (let at = table; at < bytes.length; at += 64)
      if (bytes.readUInt32LE(at + 4) === 2) bytes.writeUInt32LE(999, at + 40);
  });
  run("strip", vmlinux);
  expect([vmlinux, nameless].map((path) => [...new ElfFile(path).symbols()])).toEqual([[], []]);
});

test.each([[[]], [["-m32"]]])(
  "with %j, an address has the function that it is in, and the kernel's name for that",
  (flags) => {
    const { vmlinux, addresses, run } = smallKernel(flags);
    const { verify } = addresses;
    const offset = verify - new ElfFile(vmlinux).section(".text").address;
    run(
      "objcopy",
      `--add-symbol=__verify=.text:${offset},function,global`,
      `--add-symbol=__pfx_x=.text:${offset},function`,
      vmlinux,
    );
    const table = new FunctionTable(new ElfFile(vmlinux));
    const end = verify + BigInt(table.named("verify").size);
    expect([verify - 1n, verify, end - 1n, end, 1n << 40n].map((address) => table.around(address)?.name)).toEqual([
      "helper",
      "verify",
      "verify",
      "vfs_read",
      undefined,
    ]);
    expect([table.named("helper"), table.has("helper"), table.has("__pfx_x"), table.has("linux_banner")]).toEqual([
      null,
      true,
      false,
      false,
    ]);
    expect(table.banner).toMatch(/^Linux version 6\.9\.0-small/);
  },
);
