import type { Call, Note } from "../model/call.ts";
import { PerTask } from "../model/task.ts";
import type { ByteBuffer } from "./byte-buffer.ts";
import { Spool, Strand } from "./spool.ts";
import type { Runner } from "./style.ts";

/** A piece of the output that reads from top to bottom. */
export interface Page {
  readonly heading: string | null;
  /** Whose run was written last. */
  last: Runner | null;
  write(bytes: Uint8Array): void;
}

/** Decides where each outermost call goes, with all that is beneath it. */
export interface Pages {
  pageOf(subject: Call | Note): Page;
  /** What has not been written to the output yet. */
  rest(): Iterable<Uint8Array>;
  close(): void;
}

/** Everything goes straight to the output. */
export function singlePage(out: ByteBuffer): Pages {
  const page: Page = { heading: null, last: null, write: (bytes) => out.raw(bytes) };
  return { pageOf: () => page, rest: () => [], close: () => {} };
}

/** Pages that are kept apart until the end, and then come out whole, in the order in which they began. */
class SpooledPages {
  private readonly spool = new Spool();
  private readonly strands: Strand[] = [];

  add(heading: string | null): Page {
    const strand = new Strand();
    this.strands.push(strand);
    return { heading, last: null, write: (bytes) => this.spool.append(strand, bytes) };
  }

  *rest(): Generator<Uint8Array> {
    for (const strand of this.strands) yield* this.spool.read(strand);
  }

  withRouting(pageOf: Pages["pageOf"]): Pages {
    return { pageOf, rest: () => this.rest(), close: () => this.spool.close() };
  }
}

export function pagePerTask(): Pages {
  const pages = new SpooledPages();
  const byTask = new PerTask(() => pages.add(null));
  return pages.withRouting(({ task }) => byTask.get(task));
}

/** `headingOf` gives the same text for all that belongs together. */
export function pagePerHeading(headingOf: (subject: Call | Note) => string): Pages {
  const pages = new SpooledPages();
  const byHeading = new Map<string, Page>();
  return pages.withRouting((subject) => {
    const heading = headingOf(subject);
    const page = byHeading.get(heading) ?? pages.add(heading);
    byHeading.set(heading, page);
    return page;
  });
}
