const NEWLINE = 0x0a;

/** The start of a part of the script's output, or some of its bytes. */
export type Piece = { readonly name: string; readonly words: string } | Buffer;

/** How many bytes at the end may be the start of the token. */
function partialToken(bytes: Buffer, token: Buffer): number {
  let length = Math.min(token.length - 1, bytes.length);
  while (length > 0 && !bytes.subarray(-length).equals(token.subarray(0, length))) length--;
  return length;
}

/** Splits the script's output at its marks: `TOKEN name words`, up to a newline. */
export async function* splitParts(output: AsyncIterable<Buffer>, mark: string): AsyncGenerator<Piece, void> {
  const token = Buffer.from(`${mark} `);
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of output) {
    rest = rest.length === 0 ? chunk : Buffer.concat([rest, chunk]);
    for (;;) {
      const start = rest.indexOf(token);
      const safe = start < 0 ? rest.length - partialToken(rest, token) : start;
      if (safe > 0) yield rest.subarray(0, safe);
      rest = rest.subarray(safe);
      const end = start < 0 ? -1 : rest.indexOf(NEWLINE);
      if (end < 0) break;
      const [name = "", ...words] = rest.toString("utf8", token.length, end).split(" ");
      yield { name, words: words.join(" ") };
      rest = rest.subarray(end + 1);
    }
  }
}
