// From a pasted URL to a monitor.

import { api, idempotencyKey, latestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { form, submitButton } from "../ui/controls.js";
import { showSecret } from "../ui/dialog.js";
import { card, columns, pageHead } from "../ui/layout.js";
import { webhookFields } from "../ui/webhook.js";
import { fieldPicker } from "./field_picker.js";
import { examples, pasteBox, takePastedUrl } from "./paste.js";
import { previewCard, readingFields } from "./preview.js";
import { settingsFields } from "./settings.js";

/** @param {Visit} visit @returns {Promise<Page>} */
export async function newMonitorPage({ query, signal }) {
  const [result, nextSignal] = [h("div"), latestOnly(signal)];
  // It outlives each preview, so that trying another selector does not clear it.
  const webhook = webhookFields("Slack, Discord, ntfy or your own receiver. Without one, changes are only listed here.");

  /** @param {string} url */
  const look = async (url) => {
    const { as, params } = reading.read();
    /** @type {Suggestion} */
    const suggestion = await api("POST", "v1/monitors/suggest", { query: { brief: true }, body: { url, as, params }, signal: nextSignal() });
    // The answer never repeats headers.
    suggestion.target.params.headers = params.headers;
    fill(result, draft(suggestion, webhook, signal));
  };
  const box = pasteBox(look, query.get("url") ?? "");
  const reading = readingFields(() => box.input.reportValidity() && look(box.input.value.trim()));
  const pasted = takePastedUrl();
  if (!pasted) fill(result, examples(box.submit));
  box.input.autofocus = true;
  const content = [pageHead("New monitor"), h("div", "stack tight", box.node, reading.node), result];
  return { title: "New monitor", content, shown: () => pasted && box.submit(pasted) };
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
  const count = suggestion.is_list ? [{ path: "$count", type: "number", example: suggestion.count }] : [];
  const fields = [...suggestion.fields, ...count];
  const footer = h("div", "form-foot", settings.cost, submitButton("Create monitor"));
  return columns(
    [previewCard(suggestion), fields.length > 0 && card("Fields", null, fieldPicker(fields, settings))],
    card("Your alert", null, form("stack", create, settings.node, webhook.node, footer)),
  );
}
