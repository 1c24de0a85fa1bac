import { printable, toJson } from "../printable.ts";
import type { Text } from "./page-data.ts";

const MAX_TEXT_LENGTH = 120;
const OVERLONG = new RegExp(`(?<=^.{${MAX_TEXT_LENGTH}}).+`, "u");

export const shortened = (text: string): string =>
  text.length > MAX_TEXT_LENGTH ? printable(text).replace(OVERLONG, "...") : printable(text);

/** The page's table of strings. */
export class PageTexts {
  readonly all: string[] = [];
  /** What they take as JSON, where a `<` takes six bytes. */
  bytes = 0;
  private readonly indexes = new Map<string, Text>();

  of(whole: string): Text {
    const text = shortened(whole);
    let index = this.indexes.get(text);
    if (index === undefined) {
      index = this.all.push(text) - 1;
      this.indexes.set(text, index);
      this.bytes += embedded(this.all[index]).length;
    }
    return index;
  }
}

/** JSON that cannot end the script element that it stands in. */
export const embedded = (value: unknown): Buffer => Buffer.from(toJson(value).replaceAll("<", "\\u003c"));
