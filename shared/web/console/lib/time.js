// Times, as the two halves of the API write them and as people read them.

import { h } from "./dom.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** @param {string} text ISO 8601, or the news routes' YYYYMMDDHHMMSS. */
export function parseTime(text) {
  return Date.parse(text.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$/, "$1-$2-$3T$4:$5:$6Z"));
}

/** @param {number} time */
export function formatTime(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** Such as "5 min ago". It keeps up by itself, and has the full time as its tooltip. @param {string} text */
export function relativeTime(text) {
  const time = parseTime(text);
  return h("time", { datetime: new Date(time).toISOString(), title: formatTime(time) }, fromNow(time));
}

export function keepTimesCurrent() {
  setInterval(() => {
    for (const element of document.querySelectorAll("time"))
      element.textContent = fromNow(Date.parse(element.dateTime));
  }, MINUTE / 2);
}

/**
 * Runs `work` after a delay, or when the tab is next looked at, unless the page has been left by then.
 * @param {number} delay @param {AbortSignal} signal @param {() => unknown} work
 */
export function later(delay, signal, work) {
  const whenVisible = () => {
    if (signal.aborted) return;
    if (document.hidden) document.addEventListener("visibilitychange", whenVisible, { once: true, signal });
    else work();
  };
  return setTimeout(whenVisible, delay);
}

/** @param {number} minutes */
export function formatMinutes(minutes) {
  if (minutes % 60 !== 0) return `${minutes} minutes`;
  return minutes === 60 ? "hour" : `${minutes / 60} hours`;
}

/** @param {number} time */
function fromNow(time) {
  const span = Math.abs(time - Date.now());
  if (span < MINUTE) return time > Date.now() + 5 * SECOND ? "in a moment" : "just now";
  const [unit, name] = span < HOUR - MINUTE ? [MINUTE, "min"] : span < 2 * DAY ? [HOUR, "h"] : [DAY, "days"];
  const amount = `${Math.round(span / unit)} ${name}`;
  return time > Date.now() ? `in ${amount}` : `${amount} ago`;
}
