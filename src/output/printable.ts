// Controls, and the marks that reorder a line or end it in an editor.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const PLAIN = /^[ -~]*$/;

const hex = (character: string, digits: number): string => character.charCodeAt(0).toString(16).padStart(digits, "0");

/** Traced text is anybody's: a task names itself. None of it may act on a terminal. */
export function printable(text: string): string {
  if (PLAIN.test(text)) return text;
  return text.replace(UNPRINTABLE, (character) => {
    if (character === "\t") return " ";
    return character <= "\xff" ? `\\x${hex(character, 2)}` : `\\u${hex(character, 4)}`;
  });
}

/** JSON that is safe in a terminal. JSON.stringify leaves the controls from 0x7f on as they are. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  return PLAIN.test(json) ? json : json.replace(UNPRINTABLE, (character) => `\\u${hex(character, 4)}`);
}
