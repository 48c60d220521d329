// The fields that making a monitor and editing one have in common.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { formatMinutes } from "../lib/time.js";
import { checkbox, disclosure, field, select, textInput } from "../ui/controls.js";
import { costLine } from "../ui/cost.js";
import { ruleEditor } from "./rule_editor.js";
import { INTERVALS } from "./words.js";

/** @typedef {ReturnType<typeof settingsFields>} SettingsFields */

/** @param {Settings & { estimated_credits_per_run: number }} settings @param {AbortSignal} signal */
export function settingsFields({ name, interval, rules, options = {}, estimated_credits_per_run: price }, signal) {
  const nameInput = h("input", { value: name, maxlength: 200, autocomplete: "off" });
  const every = select(
    Object.entries(INTERVALS).map(([value, minutes]) => [value, formatMinutes(minutes)]),
    interval,
  );
  const editor = ruleEditor(rules);
  const noise = optionFields(options);
  const cost = costLine(api("GET", "account", { signal }));
  const showCost = () => cost.show(price, INTERVALS[every.value]);
  every.addEventListener("input", showCost);
  showCost();
  return {
    basics: h("div", "pair", field("Name", nameInput), field("Check every", every)),
    tuning: [editor.node, noise.node],
    cost: cost.node,
    rules: editor,
    ignored: noise.ignored,
    /** @returns {Settings} */
    read: () => ({
      name: nameInput.value.trim() || null,
      interval: every.value,
      rules: editor.read(),
      options: noise.read(),
    }),
  };
}

/** @param {Options} options */
function optionFields(options) {
  /** @type {(value: number | undefined, max: number, placeholder: string) => HTMLInputElement} */
  const whole = (value, max, placeholder) => h("input", { type: "number", min: 1, max, value, placeholder });
  const ignore = h("textarea", { class: "mono", rows: 2, spellcheck: "false" }, options.ignore?.join("\n"));
  const cooldown = textInput({ value: options.cooldown, placeholder: "Such as 6h" });
  const confirm = whole(options.confirm, 100, "1");
  const failures = whole(options.alert_after_failures, 1000, "Each one");
  const items = whole(options.max_items, 10000, "500");
  const rank = checkbox("The order of items counts", options.rank ?? false);
  const node = disclosure(
    "Keep noise out",
    Object.keys(options).length > 0,
    field("Ignored fields", ignore, "One on each line. * stands for any name or position."),
    h("div", "pair even", field("Cooldown after an alert", cooldown), field("Runs to confirm a change", confirm)),
    h("div", "pair even", field("Failures before an alert", failures), field("Items to compare", items)),
    rank.node,
  );
  const paths = () =>
    ignore.value
      .split("\n")
      .map((path) => path.trim())
      .filter(Boolean);
  const ignored = {
    input: ignore,
    has: (/** @type {string} */ path) => paths().includes(path),
    /** @param {string} path @param {boolean} isIgnored */
    set(path, isIgnored) {
      ignore.value = paths()
        .filter((other) => other !== path)
        .concat(isIgnored ? path : [])
        .join("\n");
      node.open = true;
      ignore.dispatchEvent(new Event("input", { bubbles: true }));
    },
  };
  /** @returns {Options} */
  const read = () => ({
    ignore: paths(),
    rank: rank.box.checked,
    cooldown: cooldown.value.trim() || undefined,
    confirm: confirm.valueAsNumber || undefined,
    alert_after_failures: failures.valueAsNumber || undefined,
    max_items: items.valueAsNumber || undefined,
  });
  return { node, ignored, read };
}

/** @param {Options} [options] */
export function optionTexts({
  ignore,
  cooldown,
  confirm,
  alert_after_failures: failures,
  max_items: items,
  rank,
} = {}) {
  return [
    ignore && `Ignores ${ignore.join(", ")}`,
    cooldown && `Waits ${cooldown} after an alert`,
    confirm && `Confirms a change over ${counted(confirm, "run")}`,
    failures && `Reports ${counted(failures, "failure")} in a row`,
    items && `Compares ${counted(items, "item")}`,
    rank && "The order of items counts",
  ].filter((text) => typeof text === "string");
}
