// What the rules being edited would have done on past runs.

import { api, latestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { later, relativeTime } from "../lib/time.js";
import { button } from "../ui/controls.js";
import { card } from "../ui/layout.js";
import { note, report } from "../ui/notes.js";
import { matchLists } from "./changes.js";

const FIRINGS_SHOWN = 5;

/** @type {Record<string, string>} */
const DOUBTS = {
  delta_truncated: "too many items changed to record them all",
  text_not_kept: "text is kept only from one run to the next",
  field_not_kept: "the field was not being kept",
  value_not_kept: "an item left before its value was recorded",
  earlier_run_in_doubt: "the rule builds on an earlier run that is unknown",
};

/**
 * @param {string} path The monitor's.
 * @param {import("./settings.js").SettingsFields} settings
 * @param {AbortSignal} signal
 */
export function backtestCard(path, { rules, ignored }, signal) {
  const [body, nextSignal] = [h("div", { class: "stack tight", "aria-live": "polite" }), latestOnly(signal)];
  /** @param {number} delay */
  const judge = (delay) => {
    const current = nextSignal();
    if (rules.node.querySelector(":invalid"))
      return fill(body, h("p", "muted", "Fill in the rule to try it on past runs."));
    const call = { query: { latest: FIRINGS_SHOWN }, body: { rules: rules.read() }, signal: current };
    /** @param {Backtest} result */
    const show = (result) => fill(body, backtestOutcome(result), noisyFields(result, ignored));
    later(delay, current, () => api("POST", `${path}/backtest`, call).then(show, (error) => report(error, body)));
  };
  rules.node.addEventListener("input", () => judge(250));
  judge(0);
  return card("Backtest", h("span", "muted", "Free, and saves nothing"), body);
}

/** @param {Backtest} result */
function backtestOutcome({ runs_checked, totals, fired, unknown }) {
  const reasons = new Set(unknown.flatMap((run) => run.rules).map(({ reason }) => DOUBTS[reason] ?? reason));
  const firings = [...fired].reverse().map(({ seq, at, matched_rules }) => {
    return h(
      "li",
      "changed",
      h("p", "run-head", h("small", {}, relativeTime(at), ` · run ${seq}`)),
      matchLists(matched_rules),
    );
  });
  return [
    h("p", "verdict", h("strong", {}, counted(totals.fired, "alert")), ` in the last ${counted(runs_checked, "run")}`),
    totals.unknown > 0 &&
      note("idle", `History cannot tell for ${counted(totals.unknown, "run")}: ${[...reasons].join("; ")}.`),
    h("ol", "timeline", firings),
    totals.fired > fired.length && h("p", "muted", `and ${counted(totals.fired - fired.length, "earlier alert")}`),
  ];
}

/** @param {Backtest} result @param {import("./settings.js").SettingsFields["ignored"]} ignored */
function noisyFields({ noisy_fields }, ignored) {
  return noisy_fields
    .filter(({ field }) => !ignored.has(field))
    .slice(0, FIRINGS_SHOWN)
    .map(({ field, runs, of }) => {
      const ignore = () => {
        ignored.set(field, true);
        ignored.input.focus();
        hint.remove();
      };
      const hint = note(
        "idle",
        h("span", {}, h("code", {}, field), ` moved on ${runs} of ${of} runs.`),
        button("Ignore it", ignore, "quiet"),
      );
      return hint;
    });
}
