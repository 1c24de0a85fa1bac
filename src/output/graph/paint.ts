import type { Palette } from "./style.ts";

export const paint = (palette: Palette | null, role: Exclude<keyof Palette, "source">, text: string): string =>
  palette === null ? text : palette[role](text);

export const commentEnd = (text: string, palette: Palette | null): string =>
  ` ${paint(palette, "comment", `/* ${text} */`)}\n`;
