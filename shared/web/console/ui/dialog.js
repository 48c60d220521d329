// Questions that must be answered before going on.

import { h } from "../lib/dom.js";
import { button, field, form, submitButton, textInput, uniqueId } from "./controls.js";

/**
 * Resolves with whether `work` was done. If it fails, the dialog stays open and says why.
 * @param {{ title: string, action: string, work?: () => unknown, danger?: boolean, cancel?: string | null }} question
 * @param {...Child} children
 * @returns {Promise<boolean>}
 */
export function ask({ title, action, work, danger = false, cancel = "Cancel" }, ...children) {
  const id = uniqueId();
  const dialog = h("dialog", { "aria-labelledby": id });
  const submit = async () => {
    await work?.();
    dialog.close("done");
  };
  const choices = [cancel && button(cancel, () => dialog.close()), submitButton(action, danger ? "danger" : "primary")];
  dialog.append(form("stack", submit, h("h2", { id }, title), children, h("div", "actions", choices)));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    });
  });
}

/** The secret is in the page only while this is open. @param {string | undefined} secret */
export async function showSecret(secret) {
  if (!secret) return;
  const shown = textInput({ value: secret, readonly: true, class: "mono", onfocus: () => shown.select() });
  const copy = button("Copy", async () => {
    shown.select();
    // The clipboard needs https or localhost.
    const copied = await navigator.clipboard?.writeText(secret).then(
      () => true,
      () => false,
    );
    copy.textContent = copied ? "Copied" : "Press Ctrl+C";
  });
  await ask(
    { title: "Keep this signing secret", action: "Done", cancel: null },
    h(
      "p",
      {},
      "It is shown only this once. Your receiver verifies webhooks with it. Slack, Discord and ntfy do not need it.",
    ),
    h("div", "inline", field("Signing secret", shown), copy),
  );
}
