import { h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { formatTime, parseTime, relativeTime } from "../lib/time.js";
import { deliveryPill } from "../ui/webhook.js";

/** A delivery with every attempt. Those are folded away if the first one succeeded. @param {Delivery} delivery */
export function deliveryDetails({ id, type, status, attempts, next_attempt_at: next }) {
  const lines = attempts.map(({ attempt, at, ok, status_code, error }) => {
    const outcome = h("span", ok ? "" : "bad", error ?? `Answered ${status_code}`);
    return h("li", {}, `Attempt ${attempt}, ${formatTime(parseTime(at))}: `, outcome);
  });
  const summary = [
    deliveryPill(status),
    ` ${type} · ${counted(attempts.length, "attempt")}`,
    next && [" · next ", relativeTime(next)],
  ];
  const open = attempts.some((attempt) => !attempt.ok);
  return h(
    "details",
    { class: "delivery", open },
    h("summary", {}, summary),
    h("ul", {}, lines, h("li", {}, h("code", {}, id))),
  );
}
