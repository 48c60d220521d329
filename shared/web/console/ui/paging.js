import { fill, h } from "../lib/dom.js";
import { button } from "./controls.js";

/**
 * Shows `first`, and gives a button that adds the next batch for as long as there is one.
 * @template Item
 * @param {Batch<Item>} first
 * @param {(after: string) => Promise<Batch<Item>>} load
 * @param {(items: Item[]) => void} add
 * @param {string} label
 */
export function paged(first, load, add, label) {
  const footer = h("div", { class: "more", tabindex: -1 });
  let next = first.next;
  const more = button(label, async () => {
    const batch = await load(next ?? "");
    add(batch.items);
    next = batch.next;
    if (next) return;
    // The focus would otherwise fall back to the top of the page.
    footer.focus({ preventScroll: true });
    fill(footer);
  });
  add(first.items);
  fill(footer, next ? more : null);
  return footer;
}
