// A monitor's rules, as a list that can be edited.

import { fill, h } from "../lib/dom.js";
import { button, uniqueId } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { ruleRow } from "./rule_row.js";

const RULES_MAX = 10;

/** Any edit, adding and removing included, sends an `input` event from `node`. @param {Rule[]} rules */
export function ruleEditor(rules) {
  const [numbers, texts] = [h("datalist", { id: uniqueId() }), h("datalist", { id: uniqueId() })];
  const list = h("ul", "rules");
  /** @type {Map<ReturnType<typeof ruleRow>, HTMLElement>} */
  const rows = new Map();
  const addButton = button([icon("plus"), "Add a rule"], () => add({ on: "threshold" }), "quiet");
  const none = h("p", "muted", "Without a rule, any change is an alert.");
  const node = h("fieldset", "stack tight", h("legend", {}, "Alert when"), list, none, addButton, numbers, texts);

  const edited = () => {
    [addButton.hidden, none.hidden] = [rows.size >= RULES_MAX, rows.size > 0];
    node.dispatchEvent(new Event("input", { bubbles: true }));
  };
  /** @param {Rule} rule */
  const append = (rule) => {
    const row = ruleRow(rule, { numbers: numbers.id, texts: texts.id });
    const remove = () => {
      rows.delete(row);
      entry.remove();
      edited();
      addButton.focus();
    };
    const entry = h(
      "li",
      "rule",
      row.kind,
      button(icon("close"), remove, { class: "quiet", "aria-label": "Remove this rule" }),
      row.details,
    );
    rows.set(row, entry);
    list.append(entry);
    return row;
  };
  /** @param {Rule} rule */
  const add = (rule) => {
    if (rows.size >= RULES_MAX) throw new Error(`A monitor can have ${RULES_MAX} rules. Remove one first.`);
    append(rule).kind.focus();
    edited();
  };
  /** @param {string} path */
  const removeFor = (path) => {
    for (const [row, entry] of rows) if (row.read().field === path && rows.delete(row)) entry.remove();
    edited();
  };
  /** @param {Field[]} fields */
  const offer = (fields) => {
    const options = (/** @type {boolean} */ isNumber) =>
      fields.filter(({ type }) => (type === "number") === isNumber).map(({ path }) => h("option", { value: path }));
    fill(numbers, options(true));
    fill(texts, options(false));
  };

  rules.forEach(append);
  edited();
  return { node, add, offer, removeFor, read: () => [...rows.keys()].map((row) => row.read()) };
}
