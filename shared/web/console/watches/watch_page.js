// One watch, and the stories that it has found.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { spelled } from "../lib/text.js";
import { SECOND, parseTime, relativeTime } from "../lib/time.js";
import { button } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { card, columns, facts, pageHead } from "../ui/layout.js";
import { note, noticeNotes } from "../ui/notes.js";
import { follow } from "../ui/refresh.js";
import { askToReplay } from "../ui/webhook.js";
import { eventList } from "./events.js";
import { newsCredit, queryText, watchName, watchPill, watchSchedule } from "./words.js";

const EVENTS_PER_PAGE = 40;

/** @param {Visit} visit @returns {Promise<Page>} */
export async function watchPage({ id, signal }) {
  const path = `watches/${id}`;
  const [standing, notes, feed, about] = [h("span"), h("div", "stack tight"), h("div"), h("div")];
  const replay = button("Replay", async () => (await askToReplay(`${path}/replay`)) && refresh());
  let [title, drawn] = ["", ""];
  /** @param {string} [after] @returns {Promise<Batch<WatchEvent>>} */
  const loadEvents = async (after) => {
    const { events, next_after } = await api("GET", `${path}/events`, {
      query: { limit: EVENTS_PER_PAGE, after },
      signal,
    });
    return { items: events, next: next_after };
  };
  const { start, refresh } = follow(async (current) => {
    // In this order, so that the events are never older than the run that the watch reports.
    /** @type {Watch} */
    const watch = await api("GET", path, { signal: current });
    const events = await loadEvents();
    [title, replay.hidden] = [watchName(watch), !watch.webhook_url];
    fill(standing, watchPill(watch), ` ${watchSchedule(watch)} · next `, relativeTime(watch.next_run_at));
    fill(notes, watchNotes(watch));
    fill(about, watchFacts(watch));
    if (drawn !== JSON.stringify(events)) fill(feed, eventList(events, loadEvents));
    drawn = JSON.stringify(events);
    // Each look is charged, so it waits for an attempt that is under way, and not for retries.
    const attempts = events.items.map((event) => event.delivery.next_attempt_at);
    return [watch.next_run_at, ...attempts.filter((time) => time && parseTime(time) < Date.now() + 5 * SECOND)];
  }, signal);
  await start();

  const remove = async () => {
    if (await askToDeleteWatch(id, title)) location.hash = "#/watches";
  };
  const side = card("About", null, about, h("div", "actions small", button("Delete watch", remove, "risky")));
  const head = pageHead(title, standing, button("Refresh", refresh), replay);
  return {
    title,
    content: [head, notes, columns([card("Stories of the last seven days", null, feed), newsCredit()], side)],
  };
}

/** @param {string} id @param {string} name */
export function askToDeleteWatch(id, name) {
  return ask(
    { title: "Delete this watch?", action: "Delete", danger: true, work: () => api("DELETE", `watches/${id}`) },
    h(
      "p",
      {},
      h("strong", {}, name),
      " goes for good, with its events. A new watch would report running stories as new.",
    ),
  );
}

/** @param {Watch} watch */
function watchNotes({ truncated, consecutive_incomplete: incomplete, notices }) {
  return [
    truncated && note("warn", "The last run found more than 100 stories. If that goes on, the query is too broad."),
    incomplete > 0 &&
      note(
        "warn",
        `${counted(incomplete, "run")} in a row could not read all the news. What was missed is reported late.`,
      ),
    noticeNotes(notices),
  ];
}

/** @param {Watch} watch */
function watchFacts(watch) {
  return facts([
    ["Query", queryText(watch)],
    ["Alerts on", watch.notify_on.map(spelled).join(", ")],
    ["Webhook", watch.webhook_url ? h("code", {}, watch.webhook_url) : "None"],
    ["Checked", watch.last_run_at ? relativeTime(watch.last_run_at) : "Not yet"],
    ["Id", h("code", {}, watch.id)],
  ]);
}
