import { MAX_LINE_LENGTH } from "../model/limits.ts";

const LINE_START_KEPT = 100;

/** Takes the kernel's text out of a page of Android's systrace. Other lines come out empty, so that line numbers hold. */
export async function* traceInPage(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  let isInTrace = false;
  let rest = "";
  const traceIn = (line: string): string => {
    if (line.startsWith("# tracer: ")) isInTrace = true;
    else if (/^\s*<\/script>|^\\n";/.test(line)) isInTrace = false;
    // Old pages hold the trace in a JavaScript string, whose lines end in \n\.
    return isInTrace ? `${line.replace(/\\n(?:\\|";)\r?$/, "")}\n` : "\n";
  };
  for await (const chunk of chunks) {
    const lines = (rest + chunk.toString("latin1")).split("\n");
    rest = lines.pop() ?? "";
    yield Buffer.from(lines.map(traceIn).join(""), "latin1");
    // The viewer's script has lines of megabytes.
    rest = rest.slice(0, isInTrace ? MAX_LINE_LENGTH + 1 : LINE_START_KEPT);
  }
  yield Buffer.from(traceIn(rest).slice(0, -1), "latin1");
}
