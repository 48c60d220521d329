// The account's monitors, each with what last changed.

import { api, latestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { formatNumber } from "../lib/numbers.js";
import { capitalised } from "../lib/text.js";
import { MINUTE, SECOND, later, relativeTime } from "../lib/time.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { hero, pageHead } from "../ui/layout.js";
import { note } from "../ui/notes.js";
import { paged } from "../ui/paging.js";
import { refreshWith } from "../ui/refresh.js";
import { sparkline } from "../ui/sparkline.js";
import { askToDeleteMonitor } from "./actions.js";
import { examples, pasteBox, startMonitor } from "./paste.js";
import { healthPill, monitorName, sourceKind, sourceName } from "./words.js";

const MONITORS_PER_PAGE = 25;

/** A damaged monitor is known only by its id. @typedef {Monitor | string} Listed */

/** @param {Visit} visit @returns {Promise<Page>} */
export async function monitorsPage({ query, signal }) {
  const search = h("input", {
    type: "search",
    value: query.get("search"),
    placeholder: "Search",
    maxlength: 200,
    "aria-label": "Search monitors",
  });
  const first = await loadMonitors(search.value, null, signal);
  if (!first.items.length && !first.next && !search.value) return { title: "Welcome", content: welcome() };

  const [results, nextSignal] = [h("div"), latestOnly(signal)];
  /** @param {Batch<Listed>} batch @param {string} words @param {AbortSignal} current */
  const show = (batch, words, current) => {
    const list = h("ul", { class: "rows listing", "aria-label": "Monitors" });
    const more = paged(
      batch,
      (after) => loadMonitors(words, after, current),
      (items) => list.append(...items.map(monitorRow)),
      "Show more",
    );
    fill(results, batch.items.length ? list : h("p", "empty", "No monitor matches."), more);
    // Fresh rows would take the place of those that the user has loaded or is on.
    const isInUse = () => list.children.length > batch.items.length || results.contains(document.activeElement);
    const isStarting = batch.items.some((item) => typeof item !== "string" && item.recent.health === "waiting");
    const keepCurrent = () => later(isStarting ? 3 * SECOND : MINUTE, current, () => refreshWith(renew, current));
    const renew = async () => {
      const fresh = isInUse() ? null : await loadMonitors(words, null, current);
      if (fresh && !isInUse()) show(fresh, words, current);
      else keepCurrent();
    };
    if (!words) keepCurrent();
  };
  search.addEventListener("input", () => {
    const [words, current] = [search.value.trim(), nextSignal()];
    const find = async () => show(await loadMonitors(words, null, current), words, current);
    later(200, current, () => refreshWith(find, current));
    history.replaceState(null, "", `#/?${new URLSearchParams({ search: words })}`);
  });
  show(first, search.value, nextSignal());
  return { title: "Monitors", content: [pageHead("Monitors", null, search), pasteBox(startMonitor).node, results] };
}

/**
 * A page of a search can be empty and not the last.
 * @param {string} search @param {string | null} after @param {AbortSignal} signal @returns {Promise<Batch<Listed>>}
 */
async function loadMonitors(search, after, signal) {
  const query = { include: "recent", limit: MONITORS_PER_PAGE, search, after };
  const { monitors, unreadable = [], next } = await api("GET", "v1/monitors", { query, signal });
  const items = [...unreadable, ...monitors];
  return items.length || !next ? { items, next } : loadMonitors(search, next, signal);
}

function welcome() {
  const box = pasteBox(startMonitor);
  box.input.autofocus = true;
  const text =
    "Watchbell checks a URL on a schedule, works out what changed, and tells you in Slack, Discord, ntfy or a webhook.";
  return [hero("Tell me when it changes", text, box.node), examples(startMonitor)];
}

/** @param {Listed} monitor */
function monitorRow(monitor) {
  if (typeof monitor === "string") {
    const row = h("li");
    const remove = button("Delete", async () => (await askToDeleteMonitor(monitor, monitor)) && row.remove());
    fill(row, note("bad", `The stored record of ${monitor} is damaged.`, remove));
    return row;
  }
  const { id, name, target, interval, recent } = monitor;
  const [headline, detail] = latestNews(monitor);
  return h(
    "li",
    {},
    h(
      "a",
      { class: "monitor-row", href: `#/monitors/${id}` },
      h(
        "div",
        "what",
        h("strong", {}, monitorName(monitor)),
        h("small", {}, `${name ? sourceName(target) : sourceKind(target)} · ${interval}`),
      ),
      h("div", "news", headline, h("small", {}, detail)),
      sparkline(recent),
      healthPill(monitor),
    ),
  );
}

/** @param {Monitor} monitor @returns {[Child, Child]} */
function latestNews({ recent: { last_change: change, unchanged_since: since, error }, last_run_at }) {
  const failure = error && h("span", "bad", capitalised(error.message));
  if (change) {
    const more = change.more > 0 && ` · ${formatNumber(change.more)} more`;
    const alerted = change.alerted && h("span", "alerted", icon("bell"), "Alert");
    return [
      h("span", { title: change.summary }, change.summary),
      [alerted, relativeTime(change.at), more, failure && [" · ", failure]],
    ];
  }
  if (failure) return [failure, last_run_at && relativeTime(last_run_at)];
  if (since) return [h("span", "muted", "No change"), ["Unchanged since ", relativeTime(since)]];
  return [h("span", "muted", last_run_at ? "Its history cannot be read" : "Not checked yet"), null];
}
