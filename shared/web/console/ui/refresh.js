// Keeping a page current.

import { Refusal, latestOnly } from "../lib/api.js";
import { MINUTE, SECOND, later, parseTime } from "../lib/time.js";
import { report } from "./notes.js";

/**
 * Looks again when the server is next due to do something, and less and less often while that is late.
 * @param {(signal: AbortSignal) => Promise<(string | null)[]>} look Draws the page, and gives the times of that work.
 * @param {AbortSignal} signal
 */
export function follow(look, signal) {
  const nextSignal = latestOnly(signal);
  const start = async (pause = SECOND / 2) => {
    const current = nextSignal();
    const wait = Math.min(...(await look(current)).map((time) => (time ? parseTime(time) : Infinity))) - Date.now();
    const nextPause = wait > 0 ? undefined : Math.min(pause * 2, 5 * MINUTE);
    if (wait < Infinity) later(Math.max(wait, 0) + pause, current, () => refreshWith(() => start(nextPause), signal));
  };
  return { start, refresh: () => refreshWith(start, signal) };
}

/**
 * Brings a page up to date. If the server is away or busy, it says so and tries again.
 * @param {() => Promise<unknown>} load @param {AbortSignal} signal
 */
export async function refreshWith(load, signal) {
  try {
    await load();
  } catch (error) {
    report(error);
    const mayPass = error instanceof Refusal && (error.status === 0 || error.status >= 429);
    if (mayPass) later(MINUTE, signal, () => refreshWith(load, signal));
  }
}
