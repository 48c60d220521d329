// What changed in a run, made readable.

import { externalLink, h } from "../lib/dom.js";
import { formatNumber, percentMove } from "../lib/numbers.js";
import { icon } from "../ui/icons.js";
import { fieldName, ruleText } from "./words.js";

/** Each rule that fired, with the items that it fired on. @param {MatchedRule[]} matched */
export function matchLists(matched) {
  return matched.map(({ rule, items, count = items.length }) => {
    const lines = items.map((item) => matchLine(rule, item));
    return h("div", "match", h("p", "alerted", icon("bell"), ruleText(rule)), changeList(lines, count - items.length));
  });
}

/** What the rules that fired have not already said. @param {Delta} delta @param {MatchedRule[]} [matched] */
export function deltaList({ added, removed, changed, summary }, matched = []) {
  const hasFired = (/** @type {string} */ on) => matched.some(({ rule }) => rule.on === on);
  const told = matched.flatMap(({ items }) => items);
  /** @param {Delta["changed"][number]} change */
  const moves = ({ id, fields }) => {
    if (!Object.keys(fields).length && !told.some((item) => item.id === id)) {
      return [
        changeLine("edited", id === "item" ? "Text changed. A rule on its field would show how." : [id, " was edited"]),
      ];
    }
    const untold = Object.entries(fields).filter(
      ([path]) => !told.some((item) => item.id === id && item.field === path),
    );
    return untold.map(([path, { from, to }]) =>
      changeLine("edited", itemName({ id }), h("code", {}, path), numberMove(from, to)),
    );
  };
  /** @type {[Child[], number][]} */
  const parts = [[changed.flatMap(moves), summary.changed - changed.length]];
  if (!hasFired("new_items")) parts.unshift([added.map((id) => changeLine("added", id)), summary.added - added.length]);
  if (!hasFired("removed_items"))
    parts.push([removed.map((id) => changeLine("removed", id)), summary.removed - removed.length]);
  return changeList(
    parts.flatMap(([lines]) => lines),
    parts.reduce((sum, [, more]) => sum + more, 0),
  );
}

/** @param {Rule} rule @param {MatchedItem} item */
function matchLine({ on }, item) {
  if (on === "new_items") return changeLine("added", itemName(item));
  if (on === "removed_items") return changeLine("removed", itemName(item));
  const subject = [itemName(item), h("code", {}, fieldName(item.field ?? ""))];
  if (on !== "text_change") return changeLine("edited", subject, numberMove(item.from, item.to));
  const side = (/** @type {string} */ sign, /** @type {unknown} */ text) =>
    text == null
      ? []
      : String(text)
          .split("\n")
          .map((line) => sign + line);
  const lines = item.diff?.replace(/\n$/, "").split("\n") ?? [...side("- ", item.from), ...side("+ ", item.to)];
  return changeLine("edited", subject, textDiff(lines));
}

/** A record is its monitor's only item, and needs no name. @param {MatchedItem} item */
function itemName({ id, title, url }) {
  return id === "item" || id === "$count" ? null : externalLink(url, title ?? id);
}

/** @param {Exact | undefined} from @param {Exact} to */
function numberMove(from, to) {
  const change = h("span", "muted", percentMove(from, to));
  return h(
    "span",
    "move",
    from === undefined ? "none" : formatNumber(from),
    " → ",
    h("strong", {}, formatNumber(to)),
    " ",
    change,
  );
}

/**
 * A removed line that is followed by one added line is an edit, and its differing words are marked.
 * @param {string[]} lines
 */
function textDiff(lines) {
  const signs = lines.map((line) => line.slice(0, 2));
  const rows = lines.map((line, at) => {
    if (signs[at] !== "- " && signs[at] !== "+ ") return h("span", "muted", line);
    const removedAt = signs[at] === "- " ? at : at - 1;
    const isEdit = signs[removedAt] === "- " && signs[removedAt + 1] === "+ " && signs[removedAt - 1] !== "- ";
    const text = isEdit
      ? markEdit(line.slice(2), lines[at === removedAt ? at + 1 : removedAt].slice(2))
      : line.slice(2);
    return h(signs[at] === "- " ? "del" : "ins", {}, text);
  });
  return h("div", "diff", rows);
}

/** @param {string} line @param {string} other */
function markEdit(line, other) {
  const [words, others] = [line.split(/(\s+)/), other.split(/(\s+)/)];
  const shared = Math.min(words.length, others.length);
  let [head, tail] = [0, 0];
  while (head < shared && words[head] === others[head]) head++;
  while (head + tail < shared && words.at(-1 - tail) === others.at(-1 - tail)) tail++;
  if (head + tail === 0) return line;
  const end = words.length - tail;
  return [words.slice(0, head).join(""), h("mark", {}, words.slice(head, end).join("")), words.slice(end).join("")];
}

/** @param {"added" | "removed" | "edited"} kind @param {...Child} children */
function changeLine(kind, ...children) {
  return h("li", kind, kind !== "edited" && h("span", "sign", kind === "added" ? "New" : "Gone"), children);
}

/** @param {Child[]} lines @param {number} more */
function changeList(lines, more) {
  return lines.length > 0 && h("ul", "changes", lines, more > 0 && h("li", "muted", `and ${formatNumber(more)} more`));
}
