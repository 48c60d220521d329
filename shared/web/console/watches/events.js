// A watch's events, gathered by story so that each one's growth shows.

import { h, svg } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { relativeTime } from "../lib/time.js";
import { paged } from "../ui/paging.js";
import { deliveryPill } from "../ui/webhook.js";
import { storyEntry } from "./story.js";

/** @param {Batch<WatchEvent>} first @param {(after: string) => Promise<Batch<WatchEvent>>} load */
export function eventList(first, load) {
  if (!first.items.length) return h("p", "empty", "No story yet. They appear here as they are found.");
  const list = h("ul", "rows");
  /** Each story's list of steps. @type {Map<string, Element>} */
  const growths = new Map();
  /** @param {WatchEvent} event */
  const add = (event) => {
    const growth = growths.get(event.story.story_id) ?? h("ol", "growth");
    if (!growth.hasChildNodes()) list.append(storyEntry(event.story, event.match, growth));
    growths.set(event.story.story_id, growth);
    growth.append(growthStep(event));
  };
  return [list, paged(first, load, (events) => events.forEach(add), "Show older events")];
}

/** @param {WatchEvent} event */
function growthStep({ story: { outlets }, previous_outlets: before, recorded_at, delivery }) {
  // It is full at 100 outlets, and small stories still differ.
  const widths = [100, Math.min(100, 10 * Math.sqrt(outlets))];
  const bar = svg(
    "svg",
    { viewBox: "0 0 100 9", "aria-hidden": "true" },
    widths.map((width) => svg("rect", { width, height: 9, rx: 4.5 })),
  );
  const { status, attempts, last_error, next_attempt_at: next } = delivery;
  const trouble =
    last_error && h("small", "bad", `Attempt ${attempts}: ${last_error}`, next && [" · next ", relativeTime(next)]);
  return h(
    "li",
    {},
    bar,
    h(
      "span",
      {},
      before === undefined ? `New in ${counted(outlets, "outlet")}` : `Grew from ${before} to ${outlets} outlets`,
    ),
    h("small", {}, relativeTime(recorded_at)),
    status !== "none" && deliveryPill(status),
    trouble,
  );
}
