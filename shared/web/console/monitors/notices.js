import { noticeNotes } from "../ui/notes.js";
import { ruleText } from "./words.js";

const SWITCHED_OFF =
  "The webhook was switched off after too many failures. Runs go on. Replay switches it on, and sends what was missed.";

/**
 * The API names a rule by its position, and a remedy by its request.
 * @param {{ notices: Problem[], rules: Rule[] }} monitor
 */
export function monitorNotices({ notices, rules }) {
  /** @param {string} message */
  const named = (message) =>
    message.replace(/^rules\[(\d)\]/, (text, at) => (rules[at] ? `The rule “${ruleText(rules[at])}”` : text));
  return noticeNotes(
    notices.map(({ type, message }) => ({
      type,
      message: type === "webhook_disabled" ? SWITCHED_OFF : named(message),
    })),
  );
}
