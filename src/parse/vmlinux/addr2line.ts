import { execFileSync, spawn, spawnSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, normalize } from "node:path";

/** No code is at this address. Its answer follows the real one, whose number of lines is not known. */
const SENTINEL = "0xfffffffe";
const SENTINEL_ANSWER = /^0x0*fffffffe\n.*\n.*\n$/m;
// /src/linux/fs/read_write.c:461 (discriminator 2)          ??:0          read_write.c:?
const PLACE = /^(?!\?\?:)(.+):([1-9]\d*)(?: \(discriminator \d+\))?$/;

export interface Place {
  /** The function that it is in, which may have been inlined. */
  readonly name: string;
  /** The path as the debug information has it. */
  readonly file: string;
  readonly line: number;
}

export const isInstalled = (program: string): boolean =>
  spawnSync(program, ["--version"], { stdio: "ignore" }).error === undefined;

/**
 * One running addr2line. It takes seconds to start on a kernel and microseconds for each answer, so it stays. The stages
 * that ask cannot wait for a promise, so it is spoken to through two named pipes, on which a read can block.
 */
export class Addr2line {
  private readonly questions: number;
  private readonly answers: number;
  private hasDied = false;
  private readonly received = Buffer.alloc(16 * 1024);

  /** `section` is for a module, in which each section counts from 0. */
  constructor(program: string, file: string, section: string | null) {
    const folder = mkdtempSync(join(tmpdir(), "fgraph-"));
    try {
      const [input, output] = [join(folder, "in"), join(folder, "out")];
      execFileSync("mkfifo", [input, output]);
      // Opening one end waits for the other, unless the first is opened for both.
      this.questions = openSync(input, constants.O_RDWR);
      const stdio = [openSync(input, "r"), openSync(output, constants.O_RDWR)];
      this.answers = openSync(output, "r");
      const words = ["-a", "-f", "-i", "-e", file, ...(section === null ? [] : ["-j", section])];
      // Detached, so that it outlives the Ctrl-C which ends a live trace. It ends when its input does.
      spawn(program, words, { stdio: [...stdio, "ignore"], detached: true })
        .on("error", () => {})
        .unref();
      for (const fd of stdio) closeSync(fd);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }

  /** From the innermost inlined function to the real one. Null for a place that is not known, and in place of all once the program has died. */
  placesOf(address: bigint): (Place | null)[] | null {
    if (this.hasDied) return null;
    writeSync(this.questions, `0x${address.toString(16)}\n${SENTINEL}\n`);
    let text = "";
    while (!SENTINEL_ANSWER.test(text)) {
      const length = readSync(this.answers, this.received);
      this.hasDied = length === 0;
      if (this.hasDied) return null;
      text += this.received.toString("latin1", 0, length);
    }
    // The address, and then two lines for each function: its name and its place.
    const lines = Buffer.from(text.slice(0, text.search(SENTINEL_ANSWER)), "latin1")
      .toString()
      .split("\n");
    return lines.flatMap((line, index) =>
      index > 0 && index % 2 === 0 ? [readPlace(lines[index - 1] ?? "", line)] : [],
    );
  }

  close(): void {
    closeSync(this.questions);
    closeSync(this.answers);
  }
}

function readPlace(name: string, text: string): Place | null {
  const [, file, line] = PLACE.exec(text) ?? [];
  return file === undefined ? null : { name, file: normalize(file), line: Number(line) };
}
