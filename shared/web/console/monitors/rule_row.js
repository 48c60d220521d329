// The controls for one rule.

import { fill, h } from "../lib/dom.js";
import { negated, typedNumber } from "../lib/numbers.js";
import { checkbox, field, select, textInput } from "../ui/controls.js";
import { CROSSINGS, MOVEMENTS, isFall } from "./words.js";

/**
 * @typedef {{ numbers: string, texts: string }} FieldLists The ids of the datalists.
 * @typedef {(rule: Rule, lists: FieldLists) => { node: Child, read: () => Partial<Rule> }} RuleControls
 */

/** @type {Record<string, [label: string, controls: RuleControls]>} */
const RULE_KINDS = {
  any_change: ["Anything changes", () => ({ node: null, read: () => ({}) })],
  new_items: ["Items are new", itemControls],
  removed_items: ["Items are removed", itemControls],
  field_change: ["A number moves", movementControls],
  threshold: ["A number crosses a line", thresholdControls],
  text_change: ["Text changes", textControls],
};

/** @param {Rule} rule @param {FieldLists} lists */
export function ruleRow(rule, lists) {
  const kind = select(
    Object.entries(RULE_KINDS).map(([on, [label]]) => [on, label]),
    rule.on,
    { "aria-label": "Alert when" },
  );
  let controls = RULE_KINDS[rule.on][1](rule, lists);
  const details = h("div", "rule-details", controls.node);
  kind.addEventListener("input", () => {
    const fresh = { on: kind.value, field: controls.read().field, remember_days: 30 };
    controls = RULE_KINDS[kind.value][1](fresh, lists);
    fill(details, controls.node);
  });
  return { kind, details, read: () => /** @type {Rule} */ ({ on: kind.value, ...controls.read() }) };
}

/** @type {RuleControls} */
function itemControls(rule) {
  const count = h("input", { type: "number", min: 1, placeholder: "1", value: rule.min_count });
  const days = h("input", { type: "number", min: 1, max: 365, placeholder: "Off", value: rule.remember_days });
  const remembers = rule.on === "new_items";
  return {
    node: [field("At least", count), remembers && field("Remember ids for days", days)],
    read: () => ({
      min_count: count.valueAsNumber || undefined,
      remember_days: (remembers && days.valueAsNumber) || undefined,
    }),
  };
}

/** @type {RuleControls} */
function movementControls(rule, lists) {
  const path = pathInput(rule, lists.numbers);
  const op = select([["", "by any amount"], ...Object.entries(MOVEMENTS)], rule.op);
  const amount = textInput({ inputmode: "decimal", value: isFall(rule.op) ? negated(rule.value) : rule.value });
  const since = checkbox("Measure from the last alert", Boolean(rule.since));
  return {
    node: [field("Field", path), field("Moves", op), neededBy(op, amount, "Amount"), since.node],
    read: () => ({
      field: path.value.trim(),
      ...(op.value && { op: op.value, value: typedNumber(isFall(op.value) ? negated(amount.value) : amount.value) }),
      since: since.box.checked ? "last_alert" : undefined,
    }),
  };
}

/** @type {RuleControls} */
function thresholdControls(rule, lists) {
  const path = pathInput(rule, lists.numbers);
  const op = select(Object.entries(CROSSINGS), rule.op);
  const value = textInput({ required: true, value: rule.value });
  return {
    node: [field("Field", path), field("Crossing", op), field("Value", value)],
    read: () => ({ field: path.value.trim(), op: op.value, value: typedNumber(value.value) }),
  };
}

/** @type {RuleControls} */
function textControls(rule, lists) {
  const path = pathInput(rule, lists.texts);
  const chosen = rule.contains ? "contains" : rule.matches && "matches";
  const test = select(
    [
      ["", "is anything"],
      ["contains", "contains"],
      ["matches", "matches a regex"],
    ],
    chosen,
  );
  const text = textInput({ value: rule.contains ?? rule.matches });
  return {
    node: [field("Field", path), field("New text", test), neededBy(test, text, "Text")],
    read: () => ({ field: path.value.trim(), ...(test.value && { [test.value]: text.value }) }),
  };
}

/** @param {Rule} rule @param {string} list */
function pathInput(rule, list) {
  return textInput({ list, required: true, class: "mono", value: rule.field });
}

/**
 * A field that is there only while `choice` is not its first, empty option.
 * @param {HTMLSelectElement} choice @param {HTMLInputElement} input @param {string} label
 */
function neededBy(choice, input, label) {
  const node = field(label, input);
  const update = () => {
    input.required = choice.value !== "";
    node.hidden = !input.required;
  };
  choice.addEventListener("input", update);
  update();
  return node;
}
