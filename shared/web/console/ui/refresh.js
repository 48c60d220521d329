import { Refusal } from "../lib/api.js";
import { MINUTE, later } from "../lib/time.js";
import { report } from "./notes.js";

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
