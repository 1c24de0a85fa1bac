// Controls that show one choice of the address, and change it.

import type { Choice } from "./address.ts";
import { choose, chosen, watch } from "./address.ts";
import { element } from "./dom.ts";

/** It is ticked where the address has the choice or, if it is `isOnByDefault`, where it has not. */
export function checkbox(choice: Choice, label: string, isOnByDefault = false): HTMLElement {
  const box = element("input", { id: choice, type: "checkbox" });
  box.onchange = () => choose({ [choice]: box.checked === isOnByDefault ? "" : 1 });
  watch([choice], () => {
    box.checked = (chosen(choice) === "") === isOnByDefault;
  });
  return element("label", {}, box, label);
}

/** The first of the `options` is for an address without the choice. */
export function dropdown(
  choice: Choice,
  name: string,
  options: readonly (readonly [value: string | number, text: string])[],
): HTMLElement {
  const select = element("select", { id: choice, ariaLabel: name });
  for (const [value, text] of options) select.add(new Option(text, String(value)));
  select.onchange = () => choose({ [choice]: select.value });
  watch([choice], () => {
    if (!options.some(([value]) => String(value) === chosen(choice)))
      select.add(new Option(`${name} ${chosen(choice)}`, chosen(choice)));
    select.value = chosen(choice);
  });
  return select;
}
