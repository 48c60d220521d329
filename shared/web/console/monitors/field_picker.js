// A source's fields, each of which can get a rule or be ignored.

import { h } from "../lib/dom.js";
import { formatNumber } from "../lib/numbers.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { fieldName } from "./words.js";

/** @param {Field[]} fields @param {import("./settings.js").SettingsFields} settings */
export function fieldPicker(fields, { rules, ignored }) {
  rules.offer(fields);
  const rows = fields.map(({ path, type, example = "" }) => {
    const rule = { on: type === "number" ? "field_change" : "text_change", field: path };
    const alert = button([icon("bell"), "Alert"], () => rules.add(rule), {
      class: "quiet",
      "aria-label": `Alert on ${path}`,
    });
    const toggleIgnored = () => {
      if (!ignored.has(path)) rules.removeFor(path);
      ignored.set(path, !ignored.has(path));
    };
    const ignore = button("Ignore", toggleIgnored, {
      class: "quiet",
      "aria-label": `Ignore ${path}`,
    });
    const showIgnored = () => ignore.setAttribute("aria-pressed", String(ignored.has(path)));
    ignored.input.addEventListener("input", showIgnored);
    showIgnored();
    const shown = typeof example === "number" ? formatNumber(example) : String(example);
    return h("li", {}, h("code", {}, fieldName(path)), h("span", "example", shown), alert, path !== "$count" && ignore);
  });
  return h("ul", "rows fields", rows);
}

/** @param {Suggestion} preview @returns {Field[]} */
export function fieldsOf({ fields, is_list, count }) {
  return is_list ? [...fields, { path: "$count", type: "number", example: count }] : fields;
}
