// What a pasted URL turned out to hold.

import { externalLink, h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { card } from "../ui/layout.js";
import { pill } from "../ui/notes.js";
import { monitorNotices } from "./notices.js";
import { sourceKind } from "./words.js";

/** @param {Suggestion} suggestion */
export function previewCard({ target, is_list, count, items, notices, rules }) {
  const found = [pill("good", sourceKind(target)), h("span", "muted", is_list ? counted(count, "item") : "One record")];
  const rows = items.map(({ id, title, url, data }) => {
    const text =
      typeof data?.content?.text === "string" ? data.content.text : !title && data !== null && JSON.stringify(data);
    const excerpt = text && (!is_list || !title) && h("p", "excerpt", text);
    return h("li", {}, (title || is_list) && externalLink(url, title ?? id), excerpt);
  });
  const rest = count > items.length && h("li", "muted", `and ${counted(count - items.length, "more item")}`);
  const empty = count === 0 && h("li", "muted", "The list is empty now. Items that appear will be new.");
  return card("Preview", found, monitorNotices({ notices, rules }), h("ul", "rows", rows, rest, empty));
}
