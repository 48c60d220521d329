// What can be done to a monitor as a whole.

import { api, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { MINUTE } from "../lib/time.js";
import { button, disclosure, field, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/notes.js";

/** @type {Record<string, string>} */
const RUN_OUTCOMES = { baseline: "Took the first result", changed: "It changed", unchanged: "Nothing has changed" };

/** @param {string} id */
export function monitorPath(id) {
  return `v1/monitors/${id}`;
}

/** @param {Monitor} monitor @param {() => Promise<void>} refresh */
export function monitorActions({ id, status }, refresh) {
  const run = async () => {
    /** @type {Run} */
    const { status: outcome, error } = await api("POST", `${monitorPath(id)}/run`).finally(refresh);
    toast(error ? `The run failed: ${error.message}` : RUN_OUTCOMES[outcome], error ? "bad" : "good");
  };
  const isPaused = status === "paused";
  const toggle = async () => {
    await api("PATCH", monitorPath(id), { body: { status: isPaused ? "active" : "paused" } });
    await refresh();
  };
  return [
    button([icon("play"), "Run now"], run, { class: "primary", id: "run" }),
    button(isPaused ? [icon("play"), "Resume"] : [icon("pause"), "Pause"], toggle, { id: "pause" }),
    h("a", { class: "button", id: "edit", href: `#/monitors/${id}/edit` }, icon("edit"), "Edit"),
    button([icon("download"), "Export"], () => askToExport(id), { id: "export" }),
  ];
}

/** @param {string} id @param {string} name */
export function askToDeleteMonitor(id, name) {
  return ask(
    { title: "Delete this monitor?", action: "Delete", danger: true, work: () => api("DELETE", monitorPath(id)) },
    h("p", {}, h("strong", {}, name), " goes for good, with its history, its secret and its pending deliveries."),
  );
}

/** @param {string} id */
function askToExport(id) {
  const kind = select(
    [
      ["runs", "One for each run"],
      ["changes", "One for each change"],
    ],
    "runs",
  );
  const format = select(
    [
      ["csv", "CSV"],
      ["json", "JSON"],
    ],
    "csv",
  );
  const [from, to] = ["The first", "The latest"].map((placeholder) =>
    h("input", { type: "number", min: 1, placeholder }),
  );
  // A plain link could not carry the key.
  const work = async () => {
    const query = { kind: kind.value, format: format.value, from_seq: from.value, to_seq: to.value };
    const href = URL.createObjectURL(await (await request("GET", `${monitorPath(id)}/export`, { query })).blob());
    h("a", { href, download: `${id}-${kind.value}.${format.value}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), MINUTE);
  };
  return ask(
    { title: "Export", action: "Download", work },
    h("div", "pair even", field("Rows", kind), field("Format", format)),
    disclosure("Only some runs", false, h("div", "pair even", field("From run", from), field("To run", to))),
  );
}
