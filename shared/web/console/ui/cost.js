import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { report } from "./notes.js";

const MINUTES_A_MONTH = 30 * 24 * 60;

/** What a schedule costs, and what the account has once that is known. @param {Promise<Account>} account */
export function costLine(account) {
  const [total, detail] = [h("strong"), h("small")];
  /** @param {number} price @param {number} minutes */
  const show = (price, minutes) => {
    const monthly = price * Math.round(MINUTES_A_MONTH / minutes);
    fill(total, `${counted(monthly, "credit")} a month`);
    fill(detail, `${price} a run. `);
    account.then(
      ({ credits_remaining: balance }) => fill(detail, `${price} a run. `, balanceText(balance, monthly)),
      report,
    );
  };
  return { node: h("p", { class: "cost", "aria-live": "polite" }, total, detail), show };
}

/** @param {number | null} balance @param {number} monthly */
function balanceText(balance, monthly) {
  if (balance === null) return "This account is not metered.";
  const have = `You have ${counted(balance, "credit")}`;
  return balance < monthly
    ? h("span", "bad", `${have}, enough for ${counted(Math.floor((30 * balance) / monthly), "day")}.`)
    : `${have}.`;
}
