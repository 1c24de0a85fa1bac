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

const CONTROLS = "button";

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

/** Has `target` do these for their keys. Keys that come with Ctrl, Alt or Meta stay the browser's. */
export function onKeys(target: HTMLElement, actions: Readonly<Record<string, () => void>>): void {
  target.addEventListener("keydown", (event) => {
    const action = Object.hasOwn(actions, event.key) ? actions[event.key] : undefined;
    if (action === undefined || event.ctrlKey || event.altKey || event.metaKey) return;
    if (event.target !== target && (event.target as Element).matches("input:not([type=checkbox]), select")) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
}

export const hint = (text: string): HTMLElement => element("p", { className: "hint" }, text);

export const controlRow = (...controls: HTMLElement[]): HTMLElement =>
  element("div", { className: "toolbar" }, ...controls);

/** The height of a line, which the style sheet makes greater for fingers. */
export const linePixels = (): number => Number.parseFloat(getComputedStyle(document.body).getPropertyValue("--line"));

/** A number that gives a name its colour. */
export function hashOf(name: string): number {
  let hash = 7;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) % 1009;
  return hash;
}

export const figureList = (figures: readonly (readonly [name: string, text: string])[]): HTMLElement =>
  element(
    "dl",
    { className: "figures" },
    ...figures.map(([name, text]) => element("div", {}, element("dt", {}, name), element("dd", {}, text))),
  );
