// What a watch is called, and where its news comes from.

import { externalLink, h } from "../lib/dom.js";
import { formatMinutes } from "../lib/time.js";
import { pill } from "../ui/notes.js";

/** @type {Record<string, [Tone, string]>} */
const WATCH_STATUSES = {
  active: ["good", "Active"],
  failing: ["bad", "Webhook failing"],
  paused_key: ["bad", "Key not active"],
  paused_credits: ["bad", "Out of credits"],
};

/** @param {Watch} watch */
export function watchPill({ status }) {
  return pill(...WATCH_STATUSES[status]);
}

/** @param {Watch} watch */
export function watchName(watch) {
  return watch.label?.trim() || queryText(watch);
}

/** @param {Watch} watch */
export function queryText({ query: { q, ...filters } }) {
  return (
    [q, ...Object.entries(filters).map(([name, value]) => `${name}: ${value}`)].filter(Boolean).join(" · ") ||
    "All news"
  );
}

/** @param {Watch} watch */
export function watchSchedule({ interval_minutes, minimum_outlets }) {
  return `every ${formatMinutes(interval_minutes)} · ${minimum_outlets}+ outlets`;
}

/** GDELT's terms ask for this link wherever its data is shown. */
export function newsCredit() {
  const gdelt = externalLink("https://www.gdeltproject.org/", "The GDELT Project");
  return h("p", "credit", "News comes from ", gdelt, " and from this server's own feeds.");
}
