// Editing a monitor, with a backtest of its rules as they are typed.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { form, submitButton } from "../ui/controls.js";
import { card, pageHead } from "../ui/layout.js";
import { toast } from "../ui/notes.js";
import { monitorPath } from "./actions.js";
import { backtestCard } from "./backtest.js";
import { fieldPicker } from "./field_picker.js";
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
    const edits = Object.entries(settings.read()).filter(([name, value]) => JSON.stringify(value) !== untouched.get(name));
    if (edits.length) await api("PATCH", path, { body: Object.fromEntries(edits) });
    location.hash = back;
    toast("Saved");
  };
  const actions = h("div", "actions", h("a", { class: "button", href: back }, "Cancel"), submitButton("Save"));
  const editor = card("Settings", null, form("stack", save, settings.node, h("div", "form-foot", settings.cost, actions)));
  const numbers = card("Numbers", null, fieldPicker(metrics.map((metric) => ({ path: metric, type: "number" })), settings));
  const title = `Edit ${monitorName(monitor)}`;
  const content = h("div", "columns even", editor, h("div", "stack", backtestCard(path, settings, signal), numbers));
  return { title, content: [pageHead(title, sourceLink(monitor.target)), content] };
}
