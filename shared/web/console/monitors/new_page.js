// From a pasted URL to a monitor.

import { api, idempotencyKey } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { form, submitButton } from "../ui/controls.js";
import { showSecret } from "../ui/dialog.js";
import { card, columns, pageHead } from "../ui/layout.js";
import { webhookFields } from "../ui/webhook.js";
import { fieldPicker, fieldsOf } from "./field_picker.js";
import { sourceFinder } from "./finder.js";
import { examples, takePastedUrl } from "./paste.js";
import { previewCard } from "./preview.js";
import { settingsFields } from "./settings.js";

/** @param {Visit} visit @returns {Promise<Page>} */
export async function newMonitorPage({ query, signal }) {
  const [result, pasted] = [h("div"), takePastedUrl()];
  // It outlives each preview, so that trying another selector does not clear it.
  const webhook = webhookFields(
    "Slack, Discord, ntfy or your own receiver. Without one, changes are only listed here.",
  );
  const finder = sourceFinder({ url: query.get("url") }, signal, (found) =>
    fill(result, draft(found, webhook, signal)),
  );
  if (!pasted) fill(result, examples(finder.submit));
  const content = [pageHead("New monitor"), finder.node, result];
  return { title: "New monitor", content, shown: () => pasted && finder.submit(pasted) };
}

/** @param {Suggestion} suggestion @param {ReturnType<typeof webhookFields>} webhook @param {AbortSignal} signal */
function draft(suggestion, webhook, signal) {
  const settings = settingsFields(suggestion, signal);
  const once = idempotencyKey();
  const create = async () => {
    const receiver = webhook.read();
    const body = { ...settings.read(), target: suggestion.target, webhook: receiver.url && receiver };
    /** @type {Monitor} */
    const monitor = await api("POST", "v1/monitors", { body, once });
    await showSecret(monitor.webhook?.secret);
    location.hash = `#/monitors/${monitor.id}`;
  };
  const fields = fieldsOf(suggestion);
  const footer = h("div", "form-foot", settings.cost, submitButton("Create monitor"));
  return columns(
    [previewCard(suggestion), fields.length > 0 && card("Fields", null, fieldPicker(fields, settings))],
    card("Your alert", null, form("stack", create, settings.basics, webhook.node, settings.tuning, footer)),
  );
}
