// What a pasted URL turned out to hold, and the ways to read it otherwise.

import { externalLink, h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { disclosure, field, form, select, submitButton, textInput } from "../ui/controls.js";
import { card } from "../ui/layout.js";
import { noticeNotes, pill } from "../ui/notes.js";
import { sourceKind } from "./words.js";

/** @typedef {{ as?: string, params: Record<string, unknown> }} Reading */

/** @param {Suggestion} suggestion */
export function previewCard({ target, is_list, count, items, notices }) {
  const found = [pill("good", sourceKind(target)), h("span", "muted", is_list ? counted(count, "item") : "One record")];
  const rows = items.map(({ id, title, url, data }) => {
    const text = typeof data?.content?.text === "string" ? data.content.text : !title && data !== null && JSON.stringify(data);
    const excerpt = text && (!is_list || !title) && h("p", "excerpt", text);
    return h("li", {}, (title || is_list) && externalLink(url, title ?? id), excerpt);
  });
  const rest = count > items.length && h("li", "muted", `and ${counted(count - items.length, "more item")}`);
  const empty = count === 0 && h("li", "muted", "The list is empty now. Items that appear will be new.");
  return card("Preview", found, noticeNotes(notices), h("ul", "rows", rows, rest, empty));
}

/** @param {() => unknown} lookAgain */
export function readingFields(lookAgain) {
  const kind = select([["", "Detect it"], ["page", "A web page"], ["feed", "A feed"], ["json", "JSON"]], "");
  const inputs = { select: textInput({ class: "mono" }), each: textInput({ class: "mono" }), id: textInput({ class: "mono" }) };
  const headers = h("textarea", { class: "mono", rows: 2, spellcheck: "false", placeholder: "Authorization: Bearer …" });
  const fields = form(
    "stack",
    lookAgain,
    h("div", "pair even", field("Read it as", kind), field("Only this part", inputs.select, "A CSS selector, or a JSONPath.")),
    h(
      "div",
      "pair even",
      field("Each item", inputs.each, "A CSS selector that makes a page a list."),
      field("Id field", inputs.id, "What identifies an item of JSON."),
    ),
    field("Request headers", headers, "One on each line. They are never shown again."),
    h("div", "actions", submitButton("Preview again", "")),
  );
  /** @returns {Reading} */
  const read = () => {
    const given = Object.entries(inputs).map(([name, input]) => [name, input.value.trim()]);
    const params = Object.fromEntries(given.filter(([, value]) => value));
    if (headers.value.trim()) params.headers = parseHeaders(headers.value);
    return { as: kind.value || undefined, params };
  };
  return { node: disclosure("Read it another way", false, fields), read };
}

/** @param {string} text */
function parseHeaders(text) {
  const entries = text.trim().split(/\s*\n\s*/).map((line, at) => {
    const colon = line.indexOf(":");
    if (colon < 1) throw new Error(`Line ${at + 1} of the request headers must look like Name: value`);
    return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
  });
  return Object.fromEntries(entries);
}
