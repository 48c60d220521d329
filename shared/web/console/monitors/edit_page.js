// Editing a monitor, with a backtest of its rules as they are typed.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { button, form, submitButton } from "../ui/controls.js";
import { card, pageHead } from "../ui/layout.js";
import { toast } from "../ui/notes.js";
import { monitorPath } from "./actions.js";
import { backtestCard } from "./backtest.js";
import { fieldPicker, fieldsOf } from "./field_picker.js";
import { settingsFields } from "./settings.js";
import { monitorName, sourceLink } from "./words.js";

/** @param {Visit} visit @returns {Promise<Page>} */
export async function editMonitorPage({ id, signal }) {
  const [path, back] = [monitorPath(id), `#/monitors/${id}`];
  /** @type {[Monitor, Chart]} */
  const [monitor, { metrics }] = await Promise.all([
    api("GET", path, { signal }),
    api("GET", `${path}/chart`, { query: { limit: 1 }, signal }),
  ]);
  const settings = settingsFields(monitor, signal);
  const untouched = new Map(Object.entries(settings.read()).map(([name, value]) => [name, JSON.stringify(value)]));
  const save = async () => {
    // Only what was edited is sent, so that a change made elsewhere meanwhile is not undone.
    const edits = Object.entries(settings.read()).filter(
      ([name, value]) => JSON.stringify(value) !== untouched.get(name),
    );
    if (edits.length) await api("PATCH", path, { body: Object.fromEntries(edits) });
    location.hash = back;
    toast("Saved");
  };
  const actions = h("div", "actions", h("a", { class: "button", href: back }, "Cancel"), submitButton("Save"));
  const editor = card(
    "Settings",
    null,
    form("stack", save, settings.basics, settings.tuning, h("div", "form-foot", settings.cost, actions)),
  );
  const title = `Edit ${monitorName(monitor)}`;
  const content = h(
    "div",
    "columns even",
    editor,
    h("div", "stack", backtestCard(path, settings, signal), fieldsCard(monitor, metrics, settings)),
  );
  return { title, content: [pageHead(title, sourceLink(monitor.target)), content] };
}

/**
 * Only numbers are stored, so the other fields take a fetch.
 * @param {Monitor} monitor @param {string[]} metrics @param {ReturnType<typeof settingsFields>} settings
 */
function fieldsCard({ target, estimated_credits_per_run: price }, metrics, settings) {
  const list = h(
    "div",
    {},
    fieldPicker(
      metrics.map((path) => ({ path, type: "number" })),
      settings,
    ),
  );
  const fetchAll = async () => {
    const preview = await api("POST", "v1/monitors/preview", { query: { brief: true }, body: { target } });
    fill(list, fieldPicker(fieldsOf(preview), settings));
  };
  return card("Fields", button(`Fetch them all, for ${counted(price, "credit")}`, fetchAll, "quiet"), list);
}
