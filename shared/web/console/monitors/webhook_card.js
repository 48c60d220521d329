// Where a monitor's alerts go.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { button } from "../ui/controls.js";
import { ask, showSecret } from "../ui/dialog.js";
import { card } from "../ui/layout.js";
import { pill, toast } from "../ui/notes.js";
import { askToReplay, webhookFields, webhookFormatName } from "../ui/webhook.js";
import { monitorPath } from "./actions.js";

/** @param {Monitor} monitor @param {() => Promise<void>} refresh */
export function webhookCard({ id, webhook }, refresh) {
  const path = monitorPath(id);
  /**
   * Asks, makes the call, and shows the new secret if there is one.
   * @param {{ title: string, action: string, danger?: boolean }} question
   * @param {() => Promise<Monitor>} call
   * @param {Child} content
   */
  const change = async (question, call, content) => {
    /** @type {string | undefined} */
    let secret;
    if (!(await ask({ ...question, work: async () => (secret = (await call()).webhook?.secret) }, content))) return;
    await showSecret(secret);
    await refresh();
  };
  const edit = () => {
    const fields = webhookFields(
      webhook ? "Leave it empty to change only the format." : "Slack, Discord, ntfy or your own receiver.",
      webhook,
    );
    return change(
      { title: "Send alerts to", action: "Save" },
      () => api("PATCH", path, { body: { webhook: fields.read() } }),
      fields.node,
    );
  };
  if (!webhook) {
    const add = button("Add a webhook", edit, { id: "webhook" });
    return card("Webhook", null, h("p", "muted", "Without one, nobody is told."), h("div", "actions", add));
  }

  const test = async () => {
    /** @type {Delivery} */
    const {
      attempts: [{ ok, status_code, error }],
    } = await api("POST", `${path}/webhook/test`);
    await refresh();
    toast(ok ? `The test was delivered, with status ${status_code}` : `The test failed: ${error}`, ok ? "good" : "bad");
  };
  const replay = async () => (await askToReplay(`${path}/webhook/replay`)) && refresh();
  const rotate = () => {
    const effect =
      "Onekey-Signature uses the new secret at once. The Standard Webhooks signature carries both for 24 hours.";
    return change(
      { title: "Replace the signing secret?", action: "Rotate" },
      () => api("POST", `${path}/webhook/rotate`),
      h("p", {}, effect),
    );
  };
  const remove = () => {
    const question = { title: "Remove the webhook?", action: "Remove", danger: true };
    return change(
      question,
      () => api("PATCH", path, { body: { webhook: null } }),
      h("p", {}, "Its secret and pending deliveries go with it."),
    );
  };
  const failures = webhook.consecutive_failures;
  const standing = webhook.disabled
    ? pill("bad", "Switched off")
    : failures > 0 && pill("warn", `${counted(failures, "failure")} in a row`);
  return card(
    "Webhook",
    button("Change", edit, { class: "quiet", id: "webhook" }),
    h("p", {}, h("code", {}, webhook.url)),
    h("p", "muted", webhookFormatName(webhook.format), " ", standing),
    h(
      "div",
      "actions small",
      button("Send a test", test, { id: "test" }),
      button("Replay", replay, { id: "replay" }),
      button("Rotate secret", rotate, { id: "rotate" }),
      button("Remove", remove, { id: "remove" }),
    ),
  );
}
