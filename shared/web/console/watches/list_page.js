// The account's watches.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { relativeTime } from "../lib/time.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { hero, pageHead } from "../ui/layout.js";
import { note } from "../ui/notes.js";
import { paged } from "../ui/paging.js";
import { askToDeleteWatch } from "./watch_page.js";
import { queryText, watchName, watchPill, watchSchedule } from "./words.js";

const WATCHES_PER_PAGE = 25;

/** @param {Visit} visit @returns {Promise<Page>} */
export async function watchesPage({ signal }) {
  /** @param {string} [after] */
  const load = async (after) => {
    const {
      watches,
      unreadable = [],
      next_after,
      count,
    } = await api("GET", "watches", { query: { limit: WATCHES_PER_PAGE, after }, signal });
    return { items: /** @type {(Watch | string)[]} */ ([...unreadable, ...watches]), next: next_after, count };
  };
  const first = await load();
  const create = h("a", { class: "button primary", href: "#/watches/new" }, icon("plus"), "New watch");
  if (!first.items.length) {
    const text =
      "A watch is a saved news query. It tells you when a story is new, and again as it spreads to more outlets.";
    return { title: "Watches", content: hero("Follow the news", text, create) };
  }
  const list = h("ul", { class: "rows listing", "aria-label": "Watches" });
  const more = paged(first, load, (watches) => list.append(...watches.map(watchRow)), "Show more");
  return {
    title: "Watches",
    content: [pageHead("Watches", counted(first.count, "saved news query", "saved news queries"), create), list, more],
  };
}

/** @param {Watch | string} watch A damaged one is known only by its id. @returns {HTMLElement} */
function watchRow(watch) {
  if (typeof watch === "string") {
    const remove = button("Delete", async () => (await askToDeleteWatch(watch, watch)) && row.remove());
    const row = h("li", {}, note("bad", `The stored record of ${watch} is damaged.`, remove));
    return row;
  }
  const checked = watch.last_run_at ? ["Checked ", relativeTime(watch.last_run_at)] : "Not checked yet";
  return h(
    "li",
    {},
    h(
      "a",
      { class: "watch-row", href: `#/watches/${watch.id}` },
      h("div", "what", h("strong", {}, watchName(watch)), h("small", {}, watchSchedule(watch))),
      h("div", "news", h("span", {}, queryText(watch)), h("small", {}, checked)),
      watchPill(watch),
    ),
  );
}
