// The parts that pages are laid out with.

import { h } from "../lib/dom.js";
import { uniqueId } from "./controls.js";

/** @param {string} title @param {Child} [subtitle] @param {...Child} actions */
export function pageHead(title, subtitle, ...actions) {
  const text = h("div", {}, h("h1", {}, title), subtitle ? h("p", "subtitle", subtitle) : null);
  return h("header", "page-head", text, h("div", "actions", actions));
}

/** @param {string} title @param {Child} actions @param {...Child} children */
export function card(title, actions, ...children) {
  const id = uniqueId();
  const head = h("header", {}, h("h2", { id }, title), actions ? h("div", "actions", actions) : null);
  return h("section", { class: "card", "aria-labelledby": id }, head, children);
}

/** @param {Child} wide @param {Child} narrow */
export function columns(wide, narrow) {
  return h("div", "columns", h("div", "stack", wide), h("div", "stack", narrow));
}

/** @param {[term: string, value: Child][]} entries @param {string} [kind] */
export function facts(entries, kind = "facts") {
  return h(
    "dl",
    kind,
    entries.map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))),
  );
}

/** @param {string[]} headings @param {HTMLTableSectionElement} body */
export function table(headings, body) {
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((heading) => h("th", { scope: "col" }, heading)),
      ),
    ),
    body,
  );
}

/** @param {...Child} cells */
export function tableRow(...cells) {
  return h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );
}

/** @param {string} title @param {string} text @param {...Child} children */
export function hero(title, text, ...children) {
  return h("div", "hero", h("h1", {}, title), h("p", "subtitle", text), children);
}
