import type { Anomaly } from "../../../model/diagnostics.ts";
import { MAX_LINE_LENGTH } from "../../../model/limits.ts";
import { readStackFrame } from "../bodies/between-records.ts";
import { isBareBody } from "../bodies/graph-body.ts";

const MAX_LINES = 256;

/** Something that may go on in the next line. */
export interface Continuation {
  /** Offers the next line. `more` and `last` use it. After `last` or `unrelated`, `end` is called. */
  take(line: string, beginsRecord: (line: string) => boolean): "more" | "last" | "unrelated";
  end(): void;
}

/** A comment that goes on. The further lines of a message come raw, and the last ends the comment. */
export function commentLines(first: string, done: (text: string) => void): Continuation {
  let text = first;
  let lines = 1;
  return {
    take(line, beginsRecord) {
      if (++lines > MAX_LINES || text.length > MAX_LINE_LENGTH || beginsRecord(line)) return "unrelated";
      const isLast = line.trimEnd().endsWith("*/");
      text += `\n${isLast ? line.trimEnd().slice(0, -2).trimEnd() : line}`;
      return isLast ? "last" : "more";
    },
    end: () => done(text),
  };
}

export function stackLines(done: (frames: string[]) => void): Continuation {
  const frames: string[] = [];
  return {
    take(line) {
      const frame = frames.length < MAX_LINES ? readStackFrame(line) : null;
      if (frame === null) return "unrelated";
      frames.push(frame);
      return "more";
    },
    end() {
      if (frames.length > 0) done(frames);
    },
  };
}

/**
 * The first part of what may be a wrapped line. A mail program breaks a line at a space, and a terminal anywhere.
 * A break in the indentation loses the depth, so that line is not rebuilt.
 */
export function wrappedLine(
  head: string,
  parse: (line: string) => boolean,
  skip: (kind: Anomaly, lines: number) => void,
): Continuation {
  let outcome: "rebuilt" | "wrapped" | "damaged" = "damaged";
  return {
    take(tail, beginsRecord) {
      if (tail.trim() === "" || beginsRecord(tail)) return "unrelated";
      const joints = /\| ?$/.test(head) ? [] : head.endsWith(" ") ? [""] : [" ", ""];
      if (joints.some((joint) => parse(head + joint + tail))) outcome = "rebuilt";
      else if (isBareBody(tail.trim()) || tail.trimStart().startsWith("/* ")) outcome = "wrapped";
      return outcome === "damaged" ? "unrelated" : "last";
    },
    end() {
      if (outcome === "wrapped") skip("wrappedLines", 2);
      // An author has folded a call away, and left `name()`.
      else if (outcome === "damaged" && !(/\| +[\w.]+\(\)\s*$/.test(head) && parse(`${head.trimEnd()};`)))
        skip("notUnderstood", 1);
    },
  };
}
