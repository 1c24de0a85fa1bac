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

export function svgElement(
  tag: string,
  attributes: Record<string, string | number> = {},
  ...children: (Node | string)[]
): SVGElement {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

export const button = (label: string, onclick: () => void, className = ""): HTMLButtonElement =>
  element("button", { onclick, className }, label);

const CONTROLS = "button, summary";

/** Of hundreds of rows only one takes the Tab key. */
export function makeOneTabStop(list: HTMLElement, stop: Element | null): void {
  const controls = [...list.querySelectorAll<HTMLElement>(CONTROLS)];
  for (const control of controls) control.tabIndex = control === (stop ?? controls[0]) ? 0 : -1;
}

/** The arrow keys reach the others. */
export function withArrowKeys(list: HTMLElement): void {
  list.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    const controls = [...list.querySelectorAll<HTMLElement>(CONTROLS)].filter((control) => control.checkVisibility());
    const next = step && controls[controls.indexOf(event.target as HTMLElement) + step];
    if (!next) return;
    event.preventDefault();
    makeOneTabStop(list, next);
    next.focus();
  });
}
