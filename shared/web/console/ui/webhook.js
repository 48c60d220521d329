// What monitors and watches share of webhooks.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { spelled } from "../lib/text.js";
import { DAY, MINUTE } from "../lib/time.js";
import { field, select, textInput } from "./controls.js";
import { ask } from "./dialog.js";
import { pill, toast } from "./notes.js";

/** @type {[string, string][]} */
const WEBHOOK_FORMATS = [
  ["", "Automatic"],
  ["json", "Signed JSON"],
  ["slack", "Slack"],
  ["discord", "Discord"],
  ["ntfy", "ntfy"],
];

/** @param {string} hint @param {Webhook | null} [current] */
export function webhookFields(hint, current) {
  const url = textInput({ inputmode: "url", placeholder: current?.url ?? "https://ntfy.sh/your-topic" });
  const format = select(WEBHOOK_FORMATS, current?.format);
  return {
    node: h("div", "field", h("div", "pair", field("Webhook URL", url), field("Format", format)), h("small", {}, hint)),
    read: () => ({ url: url.value.trim() || undefined, format: format.value || undefined }),
  };
}

/** @param {string} [format] */
export function webhookFormatName(format = "json") {
  return WEBHOOK_FORMATS.find(([value]) => value === format)?.[1] ?? format;
}

/** @param {string} status Of a monitor's delivery or a watch's. */
export function deliveryPill(status) {
  return pill(
    status === "delivered" ? "good" : status === "failed" || status === "dropped" ? "bad" : "warn",
    spelled(status),
  );
}

/** @param {string} path */
export function askToReplay(path) {
  const localYesterday = new Date(Date.now() - DAY - new Date().getTimezoneOffset() * MINUTE);
  const since = h("input", {
    type: "datetime-local",
    required: true,
    value: localYesterday.toISOString().slice(0, 16),
  });
  const work = async () => {
    const { queued, continuing } = await api("POST", path, { body: { since: new Date(since.value).toISOString() } });
    const sending = `Sending ${counted(queued, "event")} again${continuing ? ", with more to follow" : ""}`;
    toast(queued || continuing ? sending : "Nothing was missed since then");
  };
  return ask(
    { title: "Replay missed events", action: "Replay", work },
    h("p", {}, "Each event that was not delivered is sent again, and a webhook that was switched off is switched on."),
    field("Since", since),
  );
}
