// A monitor's runs, newest first.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { capitalised, spelled } from "../lib/text.js";
import { relativeTime } from "../lib/time.js";
import { button } from "../ui/controls.js";
import { paged } from "../ui/paging.js";
import { deltaList, matchLists } from "./changes.js";
import { deliveryDetails } from "./deliveries.js";

const RUNS_PER_PAGE = 15;

/**
 * @param {string} path The monitor's.
 * @param {AbortSignal} signal
 * @param {string} [after]
 * @returns {Promise<Batch<Run>>}
 */
export async function loadRuns(path, signal, after) {
  const { runs, next } = await api("GET", `${path}/runs`, {
    query: { brief: true, limit: RUNS_PER_PAGE, after },
    signal,
  });
  return { items: runs, next };
}

/** Runs that found nothing share a line. @param {string} path @param {Batch<Run>} first @param {AbortSignal} signal */
export function runList(path, first, signal) {
  if (!first.items.length) return h("p", "empty", "The first check is on its way.");
  const list = h("ol", "timeline");
  /** @type {{ entry: HTMLElement, newest: Run } | null} */
  let calm = null;
  /** @param {Run} run */
  const add = (run) => {
    const isQuiet =
      run.status === "unchanged" && !run.unconfirmed && !run.deliveries.length && !run.delta?.partial_platforms;
    if (isQuiet && calm) {
      const span = [relativeTime(calm.newest.started_at), ", back to ", relativeTime(run.started_at)];
      return fill(calm.entry, runHead(`No change in ${counted(calm.newest.seq - run.seq + 1, "run")}`, span));
    }
    const entry = list.appendChild(h("li", { class: run.status, tabindex: -1 }));
    showRun(entry, path, run);
    calm = isQuiet ? { entry, newest: run } : null;
  };
  return [
    list,
    paged(
      first,
      (after) => loadRuns(path, signal, after),
      (runs) => runs.forEach(add),
      "Show older runs",
    ),
  ];
}

/** @param {HTMLElement} entry @param {string} path @param {Run} run */
function showRun(entry, path, run) {
  const { seq, status, delta, matched_rules: matched, unconfirmed } = run;
  const showAll = async () => {
    const { runs } = await api("GET", `${path}/runs`, { query: { after: seq + 1, limit: 1 } });
    showRun(entry, path, runs[0]);
    entry.focus({ preventScroll: true });
  };
  const remark = (/** @type {string} */ text) => h("p", "muted", text);
  fill(
    entry,
    runHead(status === "unchanged" ? "No change" : matched.length ? "Alert" : spelled(status), [
      relativeTime(run.started_at),
      ` · run ${seq}${run.trigger === "manual" ? ", by hand" : ""}`,
    ]),
    status === "baseline" && remark("The first result. Later runs are compared with it."),
    run.error && h("p", "bad", capitalised(run.error.message)),
    matchLists(matched),
    delta && deltaList(delta, matched),
    unconfirmed && [
      remark(`Different for ${counted(unconfirmed.runs, "run")}, and not yet confirmed.`),
      deltaList(unconfirmed.delta),
    ],
    delta?.partial_platforms && remark(`No answer from ${delta.partial_platforms.join(", ")}.`),
    run.abridged && button("Show the whole run", showAll, "quiet"),
    run.suppressed && remark("Held by the cooldown, and summed up when that ends."),
    run.deliveries.map(deliveryDetails),
  );
}

/** @param {string} title @param {Child} detail */
function runHead(title, detail) {
  return h("p", "run-head", h("strong", {}, title), " ", h("small", {}, detail));
}
