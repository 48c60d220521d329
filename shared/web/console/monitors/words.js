// What a monitor and its rules are called.

import { externalLink } from "../lib/dom.js";
import { counted, formatNumber, negated } from "../lib/numbers.js";
import { pill } from "../ui/notes.js";

/** In minutes. @type {Record<string, number>} */
export const INTERVALS = { "15m": 15, "1h": 60, "6h": 360, "12h": 720, "24h": 1440 };

/** @type {Record<string, string>} */
export const CROSSINGS = { gte: "reaches", gt: "rises above", lte: "falls to", lt: "falls below" };

/** @type {Record<string, string>} */
export const MOVEMENTS = {
  changed_by_pct: "by a percentage",
  gte: "up by at least",
  gt: "up by more than",
  lte: "down by at least",
  lt: "down by more than",
};

/** @type {Record<string, [Tone, string]>} */
const HEALTH = {
  ok: ["good", "Healthy"],
  waiting: ["idle", "Starting"],
  attention: ["warn", "Needs a look"],
  failing: ["bad", "Failing"],
  paused: ["idle", "Paused"],
};

/** @param {Monitor} monitor */
export function healthPill({ recent, paused_reason }) {
  const [tone, label] = HEALTH[recent.health];
  return pill(paused_reason && paused_reason !== "user" ? "bad" : tone, label);
}

/** @param {Monitor} monitor */
export function monitorName({ name, target }) {
  return name?.trim() || sourceName(target);
}

/** A URL's query can hold a token, so it is left out. @param {Target} target */
export function sourceName(target) {
  const address = target.url ?? target.params.url;
  if (typeof address === "string") return address.replace(/^https?:\/\/(www\.)?|\/?([?#].*)?$/g, "");
  const given = Object.values(target.params).filter((value) => typeof value !== "object");
  return [sourceKind(target), ...given].join(" ");
}

/** @param {Target} target */
export function sourceKind({ recipe, platform, endpoint }) {
  return recipe ?? `${platform}/${endpoint}`;
}

/** @param {Target} target */
export function sourceLink(target) {
  return externalLink(target.url ?? target.params.url, sourceName(target));
}

/** @param {string} path */
export function fieldName(path) {
  return path === "$count" ? "item count" : path;
}

/** The API writes a fall as a negative difference. @param {string | undefined} op */
export function isFall(op) {
  return op === "lt" || op === "lte";
}

/** @param {Rule} rule */
export function ruleText({ on, field = "", op, value, since, min_count = 1, remember_days, contains, matches }) {
  const name = fieldName(field);
  const items = min_count === 1 ? "An item is" : `At least ${counted(min_count, "item")} are`;
  switch (on) {
    case "new_items":
      return `${items} new${remember_days ? `, not seen in ${counted(remember_days, "day")}` : ""}`;
    case "removed_items":
      return `${items} removed`;
    case "threshold":
      return `${name} ${CROSSINGS[op ?? ""]} ${formatNumber(value)}`;
    case "field_change": {
      const from = since ? " since the last alert" : "";
      if (op === "changed_by_pct") return `${name} moves by at least ${formatNumber(value)} %${from}`;
      return op
        ? `${name} goes ${MOVEMENTS[op]} ${isFall(op) ? negated(value) : value}${from}`
        : `${name} moves${from}`;
    }
    case "text_change":
      return `${name} changes${contains ? ` and contains “${contains}”` : matches ? ` and matches ${matches}` : ""}`;
    default:
      return "Anything changes";
  }
}
