// Pointing a monitor at another URL, or at another part of the same one.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { form, submitButton } from "../ui/controls.js";
import { card, columns, pageHead } from "../ui/layout.js";
import { monitorPath } from "./actions.js";
import { sourceFinder } from "./finder.js";
import { previewCard } from "./preview.js";
import { monitorName } from "./words.js";

const SOURCE_EFFECT =
  "It takes a new baseline, and keeps its rules, history and secret. " +
  "The old source's request headers and other parameters are not carried over.";

/** @param {Visit} visit @returns {Promise<Page>} */
export async function sourcePage({ id, signal }) {
  /** @type {Monitor} */
  const monitor = await api("GET", monitorPath(id), { signal });
  const [result, back] = [h("div"), `#/monitors/${id}`];
  /** @param {Suggestion} suggestion */
  const found = (suggestion) => {
    const save = async () => {
      await api("PATCH", monitorPath(id), { body: { target: suggestion.target } });
      location.hash = back;
    };
    const choice = form("stack", save, h("p", {}, SOURCE_EFFECT), h("div", "actions", submitButton("Use this source")));
    fill(result, columns(previewCard(suggestion), card("What happens", null, choice)));
  };
  const { url, params } = monitor.target;
  const finder = sourceFinder({ url, ...params }, signal, found, monitor);
  const head = pageHead("Change source", monitorName(monitor), h("a", { class: "button", href: back }, "Cancel"));
  return { title: "Change source", content: [head, finder.node, result] };
}
