// Telling the user how things stand.

import { fill, h } from "../lib/dom.js";
import { SECOND } from "../lib/time.js";

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {string} message @param {Tone} [tone] */
export function toast(message, tone = "good") {
  const shown = h("p", `toast ${tone}`, message);
  fill(toasts, shown);
  setTimeout(() => shown.remove(), (tone === "bad" ? 12 : 5) * SECOND);
}

/** @param {Tone} tone @param {...Child} children */
export function note(tone, ...children) {
  return h("div", { class: `note ${tone}`, role: tone === "bad" && "alert" }, children);
}

/** @param {Problem[]} [notices] */
export function noticeNotes(notices = []) {
  return notices.map((notice) => note("warn", notice.message));
}

/** @param {Tone} tone @param {...Child} children */
export function pill(tone, ...children) {
  return h("span", `pill ${tone}`, children);
}

/**
 * Shows why something failed, in `place` or else as a toast. Leaving a page aborts its calls, which is no failure.
 * @param {unknown} error @param {Element} [place]
 */
export function report(error, place) {
  if (error instanceof DOMException && error.name === "AbortError") return;
  const message = error instanceof Error ? error.message : String(error);
  if (place) fill(place, note("bad", message));
  else toast(message, "bad");
}
