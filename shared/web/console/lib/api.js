// Calls to the REST API. The key goes in a header and never in a cookie, so another site cannot borrow it.

import { parseExactly } from "./numbers.js";
import { recall } from "./storage.js";
import { capitalised } from "./text.js";

export class Refusal extends Error {
  /** @param {string} message @param {number} status 0 if there was no answer. */
  constructor(message, status) {
    super(capitalised(message));
    this.status = status;
  }
}

/** @typedef {{ query?: Query, body?: unknown, signal?: AbortSignal, key?: string, once?: string }} Call */

/**
 * The answer's data, without its envelope.
 * @param {string} method
 * @param {string} path Relative, so that it stays under a stage's prefix.
 * @param {Call} [call] `once` is an idempotency key.
 * @returns {Promise<any>}
 */
export async function api(method, path, call) {
  const answer = parseExactly(await (await request(method, path, call)).text());
  return path.startsWith("v1/") ? answer.data : answer;
}

/** @param {string} method @param {string} path @param {Call} [call] */
export async function request(method, path, { query = {}, body, signal, key, once } = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  const headers = new Headers({ "x-api-key": key ?? recall("key") ?? "", "content-type": "application/json" });
  if (once) headers.set("idempotency-key", once);
  const options = { method, headers, signal, body: JSON.stringify(body) };
  const response = await fetch(search ? `${path}?${search}` : path, { ...options, redirect: "error" }).catch(
    (cause) => {
      throw signal?.aborted
        ? cause
        : new Refusal("the server cannot be reached; check that it is running, and try again", 0);
    },
  );
  if (response.ok) return response;
  if (response.status === 401 && key === undefined) dispatchEvent(new Event("keyrefused"));
  const problem = await response.json().catch(() => null);
  throw new Refusal(
    problem?.error?.message ?? problem?.detail ?? `the server answered ${response.status}`,
    response.status,
  );
}

/** `randomUUID` would need https. */
export function idempotencyKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * Gives a signal for each call, and aborts the one before, so that a slow answer cannot replace a newer one.
 * @param {AbortSignal} signal
 */
export function latestOnly(signal) {
  let current = new AbortController();
  signal.addEventListener("abort", () => current.abort());
  return () => {
    current.abort();
    current = new AbortController();
    return current.signal;
  };
}
