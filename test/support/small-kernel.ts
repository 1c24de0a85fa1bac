import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lines, scratch } from "./run.ts";

const FILES = {
  "init/main.c": lines`
    const char linux_banner[] = "Linux version 6.9.0-small (a@b) #1";
    static int helper(void) { return 1; }
    int vfs_read(int n);
    int start_kernel(void) { return vfs_read(helper()); }
    void do_exit(void) {}
  `,
  "fs/read.c": lines`
    static int helper(void) { return 2; }
    int verify(int n) { return n; }
    static inline __attribute__((always_inline)) int checked(int n) {
      return verify(n) + 1;
    }
    int vfs_read(int n) {
      n += helper();
      n += verify(n);
      return checked(n);
    }
    int vfs_sync(int n) {
      verify(n);
      return 0;
    }
  `,
  "drivers/my-disk.c": lines`
    int disk_read(void) { return 3; }
    __attribute__((section(".init.text"))) int disk_init(void) { return 4; }
  `,
};

/** Compiles a tree into a vmlinux and a module. */
export function smallKernel(flags = ["-g"]) {
  const tree = scratch();
  const run = (program, ...words) => execFileSync(program, words, { cwd: tree, encoding: "utf8" });
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(tree, path)), { recursive: true });
    writeFileSync(join(tree, path), text);
  }
  run("gcc", ...flags, "-nostdlib", "-static", "-Wl,-e,start_kernel", "-o", "vmlinux", "init/main.c", "fs/read.c");
  run("gcc", ...flags, "-c", "-o", "drivers/my-disk.ko", "drivers/my-disk.c");
  const addresses = Object.fromEntries(
    [...run("nm", "vmlinux").matchAll(/^(\w+) [tT] (\w+)$/gm)].map(([, hex, name]) => [name, BigInt(`0x${hex}`)]),
  );
  // Where the calls of verify() in vfs_read() return to.
  const code = run("objdump", "--disassemble=vfs_read", "--no-show-raw-insn", "vmlinux");
  const returns = [...code.matchAll(/<verify>\n +(\w+):/g)].map(([, hex]) => BigInt(`0x${hex}`) - addresses.vfs_read);
  const synced = BigInt(
    `0x${/<verify>\n +(\w+):/.exec(run("objdump", "--disassemble=vfs_sync", "--no-show-raw-insn", "vmlinux"))[1]}`,
  );
  return { lastReturn: synced - addresses.vfs_sync, tree, vmlinux: join(tree, "vmlinux"), addresses, returns, run };
}
