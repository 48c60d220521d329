// What the account has used, by day and by request.

import { api } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { counted, formatNumber } from "./lib/numbers.js";
import { spelled } from "./lib/text.js";
import { DAY, formatTime, parseTime } from "./lib/time.js";
import { select } from "./ui/controls.js";
import { card, facts, pageHead, table, tableRow } from "./ui/layout.js";
import { pill } from "./ui/notes.js";
import { paged } from "./ui/paging.js";
import { plot } from "./ui/plot.js";

const REQUESTS_PER_PAGE = 50;

/** @param {Visit} visit @returns {Promise<Page>} */
export async function usagePage({ signal }) {
  /** @param {string} [after] @returns {Promise<Batch<LoggedRequest>>} */
  const load = async (after) => {
    const { requests, next } = await api("GET", "v1/requests", { query: { limit: REQUESTS_PER_PAGE, after }, signal });
    return { items: requests, next };
  };
  /** @type {[Account, Batch<LoggedRequest>]} */
  const [account, first] = await Promise.all([api("GET", "account", { signal }), load()]);
  const rows = h("tbody");
  const more = paged(first, load, (requests) => rows.append(...requests.map(requestRow)), "Show older requests");
  const log = first.items.length
    ? [table(["When", "Call", "Result", "Credits"], rows), more]
    : h("p", "empty", "Runs and priced calls will be listed here.");
  const content = [
    pageHead("Usage", `Account: ${account.name ?? account.id}`),
    usageFigures(account),
    usageByDay(account.usage_by_day),
    card("Request log", null, log),
  ];
  return { title: "Usage", content };
}

/** @param {Account} account */
function usageFigures({ credits_remaining: balance, key, active_monitors, monitor_limit, watches, watch_limit }) {
  /** @type {(used: number, limit: number | null) => Child} */
  const outOf = (used, limit) => [formatNumber(used), limit !== null && h("small", {}, ` of ${formatNumber(limit)}`)];
  const overage = key.overage_credits > 0 && h("small", {}, `, ${formatNumber(key.overage_credits)} as overage`);
  return facts(
    [
      ["Credits left", balance === null ? "Unmetered" : formatNumber(balance)],
      ["Used by this key this month", [outOf(key.credits_used, key.credit_limit), overage]],
      ["Active monitors", outOf(active_monitors, monitor_limit)],
      ["Watches", outOf(watches, watch_limit)],
    ],
    "figures tiles",
  );
}

/** @param {UsageDay[]} usage */
function usageByDay(usage) {
  const measure = select(
    [
      ["credits", "Credits"],
      ["requests", "Requests"],
    ],
    "credits",
    { "aria-label": "Measure" },
  );
  const range = select(
    [
      ["30", "30 days"],
      ["90", "90 days"],
    ],
    "30",
    { "aria-label": "Range" },
  );
  const body = h("div");
  const timeLabel = (/** @type {number} */ time) =>
    new Date(time).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
  const draw = () => {
    const [today, days] = [Math.floor(Date.now() / DAY), Number(range.value)];
    const points = Array.from({ length: days }, (_, at) => {
      const time = (today - days + 1 + at) * DAY;
      const { credits, requests } = usage.find(({ date }) => Date.parse(date) === time) ?? { credits: 0, requests: 0 };
      const text = `${counted(credits, "credit")} · ${counted(requests, "request")} · ${timeLabel(time)}, UTC`;
      return { time, value: measure.value === "credits" ? credits : requests, text };
    });
    fill(body, plot({ label: `${spelled(measure.value)} by day`, points, timeLabel, bars: true }));
  };
  for (const choice of [measure, range]) choice.addEventListener("change", draw);
  draw();
  return card("By day", [measure, range], body);
}

/** @param {LoggedRequest} request */
function requestRow({ at, endpoint, monitor_id, watch_id, credits_charged, cached, error_type }) {
  const href = monitor_id ? `#/monitors/${monitor_id}` : watch_id && `#/watches/${watch_id}`;
  const result = error_type ? pill("bad", spelled(error_type)) : cached ? "Cached" : "Done";
  return tableRow(
    formatTime(parseTime(at)),
    href ? h("a", { href }, endpoint) : endpoint,
    result,
    formatNumber(credits_charged),
  );
}
