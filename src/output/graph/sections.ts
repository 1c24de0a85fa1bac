import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { PerTask } from "../../model/task.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { Spool, SpooledText } from "../spool.ts";
import type { RunHeading } from "./style.ts";

/** A piece of the output that reads from top to bottom. */
export interface Section {
  readonly heading: string | null;
  /** The task whose run was written last in this section. */
  last: RunHeading | null;
  write(lines: ByteBuffer): void;
}

/** Decides where each outermost call goes, with all that is beneath it. */
export interface Sections {
  sectionOf(subject: Call | Note): Section;
  /** What has not been written to the output yet. */
  rest(): Iterable<Uint8Array>;
  close(): void;
}

/** Everything goes straight to the output. */
export function singleSection(out: ByteBuffer): Sections {
  const section: Section = { heading: null, last: null, write: (lines) => out.append(lines) };
  return { sectionOf: () => section, rest: () => [], close: () => {} };
}

/** Sections that are kept apart until the end, and then come out whole, in the order in which they began. */
class SpooledSections {
  private readonly spool = new Spool();
  private readonly texts: SpooledText[] = [];

  add(heading: string | null): Section {
    const text = new SpooledText();
    this.texts.push(text);
    return { heading, last: null, write: (lines) => this.spool.append(text, lines) };
  }

  *rest(): Generator<Uint8Array> {
    for (const text of this.texts) yield* this.spool.read(text);
  }

  withRouting(sectionOf: Sections["sectionOf"]): Sections {
    return { sectionOf, rest: () => this.rest(), close: () => this.spool.close() };
  }
}

export function sectionPerTask(): Sections {
  const sections = new SpooledSections();
  const byTask = new PerTask(() => sections.add(null));
  return sections.withRouting(({ task }) => byTask.get(task));
}

/** A section for each text that `headingOf` gives for an outermost call. */
export function sectionPerHeading(headingOf: (subject: Call | Note) => string): Sections {
  const sections = new SpooledSections();
  const byHeading = new Map<string, Section>();
  return sections.withRouting((subject) => {
    const heading = headingOf(subject);
    const section = byHeading.get(heading) ?? sections.add(heading);
    byHeading.set(heading, section);
    return section;
  });
}
