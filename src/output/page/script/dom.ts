/** Strings become text nodes, so a traced name can never be markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** A part of the page. */
export interface View {
  readonly section: HTMLElement;
  /** `term` is in lower case, and empty for no search. Gives a few words on what was found. */
  search(term: string): string;
}
