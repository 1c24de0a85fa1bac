import { decode } from "libqp";
import { MAX_LINE_LENGTH } from "../model/limits.ts";

export const QUOTED_PRINTABLE = /^Content-Transfer-Encoding: *quoted-printable/im;

/** Decodes those parts of a saved mail whose headers say that they are encoded. In any other, `pid=12` is no escape. */
export async function* decodeMail(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  let place: "plain" | "header" | "encoded" = "plain";
  let rest = "";
  const decodeLine = (line: string): Buffer => {
    if (/^--[\w=.'+/:?-]*[^-\s][\w=.'+/:?-]*\s*$|^From \S+ /.test(line)) place = "plain";
    if (place === "encoded") return decode(line);
    if (QUOTED_PRINTABLE.test(line)) place = "header";
    else if (place === "header" && line.trim() === "") place = "encoded";
    return Buffer.from(line, "latin1");
  };
  for await (const chunk of chunks) {
    const lines = (rest + chunk.toString("latin1")).split(/(?<=\n)/);
    const last = lines.at(-1) ?? "";
    rest = last.endsWith("\n") || last.length > MAX_LINE_LENGTH ? "" : (lines.pop() ?? "");
    yield Buffer.concat(lines.map(decodeLine));
  }
  yield decodeLine(rest);
}
