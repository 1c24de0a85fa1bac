/** A print format uses C that fgraph does not interpret. Its event is then shown as its fields. */
export class UnsupportedFormat extends Error {}

const TOKEN = /\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|\w+|->|<<|>>|[<>=!]=|&&|\|\||\S)/gy;
const MAX_TOKENS = 20_000;

export const unescapeC = (text: string): string =>
  text.replace(/\\([nt"'\\])/g, (_, letter: string) => (letter === "n" ? "\n" : letter === "t" ? "\t" : letter));

/** The words of a print format, read from left to right. */
export class CTokens {
  private readonly tokens: readonly string[];
  private at = 0;

  constructor(text: string) {
    this.tokens = Array.from(text.matchAll(TOKEN), ([, token = ""]) => token);
    if (this.tokens.length > MAX_TOKENS) throw new UnsupportedFormat();
  }

  /** The next word, or one further on, without taking it. It is empty at the end. */
  peek(ahead = 0): string {
    return this.tokens[this.at + ahead] ?? "";
  }

  next(): string {
    if (this.peek() === "") throw new UnsupportedFormat();
    return this.tokens[this.at++] as string;
  }

  take(token: string): boolean {
    return this.peek() === token && ++this.at > 0;
  }

  expect(token: string): void {
    if (!this.take(token)) throw new UnsupportedFormat();
  }

  /** Neighbouring literals are one string. */
  string(): string {
    if (!/^".*"$/s.test(this.peek())) throw new UnsupportedFormat();
    let text = "";
    while (/^".*"$/s.test(this.peek())) text += unescapeC(this.next().slice(1, -1));
    return text;
  }
}
