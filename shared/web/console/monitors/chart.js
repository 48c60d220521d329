// A monitor's chart, and the choice of what it shows.

import { api, latestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { drawable, formatNumber, percentMove } from "../lib/numbers.js";
import { DAY, SECOND, formatTime } from "../lib/time.js";
import { button, select } from "../ui/controls.js";
import { card, facts } from "../ui/layout.js";
import { report } from "../ui/notes.js";
import { plot } from "../ui/plot.js";
import { CROSSINGS, fieldName } from "./words.js";

/** @type {[string, string][]} */
const FOLDS = [
  ["sum", "Sum of items"],
  ["avg", "Average"],
  ["min", "Lowest"],
  ["max", "Highest"],
  ["count", "Items that have it"],
];

/** @param {string} path The monitor's. @param {AbortSignal} signal */
export function chartCard(path, signal) {
  const metric = select([], null, { "aria-label": "Metric" });
  const scope = select([], null, { "aria-label": "Items" });
  const range = select(
    [
      ["50", "50 runs"],
      ["200", "200 runs"],
      ["1000", "1,000 runs"],
    ],
    "200",
    { "aria-label": "Range" },
  );
  const [body, nextSignal] = [h("div", "stack tight"), latestOnly(signal)];
  /** @type {{ query: Query, rules: Rule[], allChoices?: { metrics: string[], items: string[] } }} */
  const state = { query: {}, rules: [] };

  /** @returns {Promise<Chart>} */
  const load = () =>
    api("GET", `${path}/chart`, { query: { ...state.query, limit: range.value }, signal: nextSignal() });
  /** @param {Chart} chart */
  const show = (chart) => {
    const { metrics, items } = state.allChoices ?? chart;
    offerChoices(
      metric,
      [...new Set([...metrics, chart.metric])].map((name) => [name, fieldName(name)]),
      chart.metric,
    );
    const single = [...new Set(items.concat(chart.item ?? []))].map(
      (key) => /** @type {[string, string]} */ ([`item:${key}`, key]),
    );
    offerChoices(scope, [...FOLDS, ...single], chart.agg ?? `item:${chart.item}`);
    scope.hidden = !chart.is_list || chart.metric === "$count";
    listAll.hidden = !chart.more_choices || Boolean(state.allChoices);
    // A record without numbers has nothing to draw.
    node.hidden = !chart.times.length || (!chart.is_list && chart.metric === "$count");
    if (!node.hidden) fill(body, chartFigures(chart), plot(chartPlot(chart, state.rules)), chartLegend(chart));
  };
  /** @param {Query} query */
  const choose = (query) => {
    state.query = query;
    return load().then(show, (error) => report(error, body));
  };
  const scoped = () =>
    scope.value.startsWith("item:") ? { item: scope.value.slice("item:".length) } : { agg: scope.value };
  metric.addEventListener("change", () => choose({ metric: metric.value, item: state.query.item }));
  scope.addEventListener("change", () => choose({ metric: metric.value, ...scoped() }));
  range.addEventListener("change", () => choose(state.query));
  const loadAllChoices = async () => {
    state.allChoices = await api("GET", `${path}/timeseries`, { signal });
    metric.focus();
    await choose(state.query);
  };
  const listAll = button("List all choices", loadAllChoices, "quiet");
  const node = card("Chart", [listAll, metric, scope, range], body);

  /**
   * A chart that fails says so in its own place, and leaves the rest of the page alone.
   * @param {Rule[]} rules
   */
  const refresh = (rules) => {
    state.rules = rules;
    return choose(state.query);
  };
  return { node, refresh };
}

/** @param {HTMLSelectElement} control @param {[string, string][]} choices @param {string} chosen */
function offerChoices(control, choices, chosen) {
  fill(control, [...select(choices, chosen).options]);
  control.value = chosen;
}

/** @param {Chart} chart @param {Rule[]} rules @returns {import("../ui/plot.js").PlotData} */
function chartPlot({ metric, agg, is_list, first_seq, times, values, alerts, failures }, rules) {
  const points = times.map((seconds, at) => {
    const [seq, value] = [first_seq + at, values[at]];
    /** @type {"alert" | "failure" | undefined} */
    const mark = alerts.includes(seq) ? "alert" : failures.includes(seq) ? "failure" : undefined;
    const reading = value !== null ? formatNumber(value) : mark === "failure" ? "Failed" : "Not known";
    const text = `${reading} · ${formatTime(seconds * SECOND)} · run ${seq}${mark === "alert" ? " · alert" : ""}`;
    return { time: seconds * SECOND, value: drawable(value), mark, text };
  });
  // A threshold is for one item, so it means nothing beside a total.
  const isTotal = is_list && metric !== "$count" && (agg === "sum" || agg === "count");
  const thresholds = rules
    .filter((rule) => rule.on === "threshold" && rule.field === metric && !isTotal && drawable(rule.value) !== null)
    .map(({ op = "", value }) => ({
      value: Number(value),
      text: `Alert when it ${CROSSINGS[op]} ${formatNumber(value)}`,
    }));
  const isLong = points[points.length - 1].time - points[0].time > 4 * DAY;
  /** @type {Intl.DateTimeFormatOptions} */
  const style = isLong ? { month: "short", day: "numeric" } : { weekday: "short", hour: "numeric", minute: "2-digit" };
  return {
    label: `${fieldName(metric)} over time`,
    points,
    thresholds,
    timeLabel: (time) => new Date(time).toLocaleString(undefined, style),
  };
}

/** @param {Chart} chart */
function chartFigures({ values }) {
  const known = values.filter((value) => value !== null);
  if (!known.length) return null;
  const [first, last] = [known[0], known[known.length - 1]];
  const sorted = [...known].sort((one, other) => Number(one) - Number(other));
  return facts(
    [
      ["Latest", formatNumber(last)],
      ["Change", percentMove(first, last) ?? "–"],
      ["Lowest", formatNumber(sorted[0])],
      ["Highest", formatNumber(sorted[sorted.length - 1])],
    ],
    "figures",
  );
}

/** @param {Chart} chart */
function chartLegend({ alerts, failures }) {
  return h(
    "p",
    "legend",
    alerts.length > 0 && h("span", "alert", "Alert"),
    failures.length > 0 && h("span", "failure", "Failed run"),
  );
}
