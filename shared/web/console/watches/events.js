// A watch's events, gathered by story so that each one's growth shows.

import { fill, h, svg } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { relativeTime } from "../lib/time.js";
import { deliveryPill } from "../monitors/deliveries.js";
import { storyEntry } from "./story.js";

/** Gives a function that takes more events, each time older ones. @param {Element} list */
export function storyFeed(list) {
  /** Newest first. @type {Map<string, { events: WatchEvent[], growth: Element }>} */
  const stories = new Map();
  return (/** @type {WatchEvent[]} */ events) => {
    for (const event of events) {
      const story = stories.get(event.story.story_id) ?? { events: [], growth: h("ol", "growth") };
      if (!story.events.length) list.append(storyEntry(event.story, event.match, story.growth));
      stories.set(event.story.story_id, story);
      story.events.push(event);
      const widest = Math.max(...story.events.map((step) => step.story.outlets));
      fill(story.growth, story.events.map((step) => growthStep(step, widest)));
    }
  };
}

/** @param {WatchEvent} event @param {number} widest */
function growthStep({ story: { outlets }, previous_outlets: before, recorded_at, delivery }, widest) {
  const bar = svg("svg", { viewBox: "0 0 64 6", "aria-hidden": "true" }, svg("rect", { width: Math.max(4, (64 * outlets) / widest), height: 6, rx: 3 }));
  const { status, attempts, last_error, next_attempt_at: next } = delivery;
  const trouble = last_error && h("small", "bad", `Attempt ${attempts}: ${last_error}`, next && [" · next ", relativeTime(next)]);
  return h(
    "li",
    {},
    bar,
    h("span", {}, before === undefined ? `New in ${counted(outlets, "outlet")}` : `Grew from ${before} to ${outlets} outlets`),
    h("small", {}, relativeTime(recorded_at)),
    status !== "none" && deliveryPill(status),
    trouble,
  );
}
