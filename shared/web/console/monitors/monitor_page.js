// One monitor: its chart, its runs and its settings.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted, formatNumber } from "../lib/numbers.js";
import { formatMinutes, relativeTime } from "../lib/time.js";
import { button } from "../ui/controls.js";
import { card, columns, facts, pageHead } from "../ui/layout.js";
import { note } from "../ui/notes.js";
import { follow } from "../ui/refresh.js";
import { askToDeleteMonitor, monitorActions, monitorPath } from "./actions.js";
import { chartCard } from "./chart.js";
import { monitorNotices } from "./notices.js";
import { loadRuns, runList } from "./runs.js";
import { optionTexts } from "./settings.js";
import { webhookCard } from "./webhook_card.js";
import { INTERVALS, healthPill, monitorName, ruleText, sourceKind, sourceLink } from "./words.js";

/** @type {Record<string, string>} */
const PAUSE_REASONS = {
  insufficient_credits: "It paused itself because the account ran out of credits. Resume it when there are more.",
  key_budget_exceeded: "It paused itself because its key reached its monthly limit.",
  key_revoked: "It paused itself because its key is no longer active.",
};

/** @param {Visit} visit @returns {Promise<Page>} */
export async function monitorPage({ id, signal }) {
  const path = monitorPath(id);
  const [head, timeline, side] = [h("div", "stack"), h("div"), h("div", "stack")];
  const chart = chartCard(path, signal);
  const drawn = { title: "", monitor: "", runs: "" };

  const { start, refresh } = follow(async (current) => {
    // The monitor comes first, so that a run that lands meanwhile still looks due and is looked for again.
    /** @type {Monitor} */
    const monitor = await api("GET", path, { query: { include: "recent" }, signal: current });
    const [runs] = await Promise.all([loadRuns(path, current), chart.refresh(monitor.rules)]);
    const fresh = { title: monitorName(monitor), monitor: JSON.stringify(monitor), runs: JSON.stringify(runs) };
    if (fresh.runs !== drawn.runs) fill(timeline, runList(path, runs, signal));
    if (fresh.monitor !== drawn.monitor) {
      const focused = document.activeElement?.id;
      fill(head, monitorHead(monitor, refresh));
      fill(side, rulesCard(monitor), webhookCard(monitor, refresh), aboutCard(monitor, refresh));
      if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    }
    Object.assign(drawn, fresh);
    const deliveries = runs.items.flatMap((run) => run.deliveries);
    return [monitor.next_run_at, ...deliveries.map((delivery) => delivery.next_attempt_at)];
  }, signal);
  await start();
  return { title: drawn.title, content: [head, chart.node, columns(card("Runs", null, timeline), side)] };
}

/** @param {Monitor} monitor @param {() => Promise<void>} refresh */
function monitorHead(monitor, refresh) {
  const { target, interval, next_run_at: next, paused_reason, recent } = monitor;
  const schedule = [` · every ${formatMinutes(INTERVALS[interval])}`, next && [" · next ", relativeTime(next)]];
  const reason = PAUSE_REASONS[paused_reason ?? ""];
  const failing = recent.failures > 1 ? `The last ${recent.failures} runs failed` : "The last run failed";
  return [
    pageHead(
      monitorName(monitor),
      [healthPill(monitor), " ", sourceLink(target), schedule],
      monitorActions(monitor, refresh),
    ),
    reason ? note("bad", reason) : recent.error && note("bad", `${failing}: ${recent.error.message}`),
    monitorNotices(monitor),
  ];
}

/** @param {Monitor} monitor */
function rulesCard({ id, rules, options }) {
  const texts = (rules.length ? rules : [{ on: "any_change" }]).map((rule) => h("li", {}, ruleText(rule)));
  const tune = h("a", { class: "button quiet", id: "tune", href: `#/monitors/${id}/edit` }, "Tune");
  return card(
    "Alert when",
    tune,
    h(
      "ul",
      "plain",
      texts,
      optionTexts(options).map((text) => h("li", "muted", text)),
    ),
  );
}

/** @param {Monitor} monitor @param {() => Promise<void>} refresh */
function aboutCard(monitor, refresh) {
  const remove = async () => {
    if (await askToDeleteMonitor(monitor.id, monitorName(monitor))) location.hash = "#/";
  };
  const takeOver = () =>
    api("PATCH", monitorPath(monitor.id), { body: { key: "current", status: "active" } }).then(refresh);
  return card(
    "About",
    null,
    facts([
      ["Source", sourceKind(monitor.target)],
      ["Runs", formatNumber(monitor.runs)],
      ["Cost", `${counted(monitor.estimated_monthly_credits, "credit")} a month`],
      ["Spent", counted(monitor.credits_spent, "credit")],
      ["Created", relativeTime(monitor.created_at)],
      ["Id", h("code", {}, monitor.id)],
    ]),
    h(
      "div",
      "actions small",
      h("a", { class: "button", id: "source", href: `#/monitors/${monitor.id}/source` }, "Change source"),
      monitor.paused_reason?.startsWith("key_") && button("Resume with my key", takeOver),
      button("Delete monitor", remove, { class: "risky", id: "delete" }),
    ),
  );
}
