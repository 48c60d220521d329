// Trying a query on today's stories, and saving it as a watch.

import { api, idempotencyKey, request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { formatMinutes } from "../lib/time.js";
import { button, checkbox, field, form, select, submitButton } from "../ui/controls.js";
import { costLine } from "../ui/cost.js";
import { showSecret } from "../ui/dialog.js";
import { card, columns, pageHead } from "../ui/layout.js";
import { note, noticeNotes } from "../ui/notes.js";
import { webhookFields } from "../ui/webhook.js";
import { queryFields } from "./query.js";
import { storyEntry } from "./story.js";
import { newsCredit } from "./words.js";

const QUERY_EXAMPLES = ['"interest rates" OR inflation', "ransomware NOT webinar", "earthquake OR tsunami"];

/** @param {Visit} visit @returns {Promise<Page>} */
export async function newWatchPage({ signal }) {
  const query = queryFields();
  const saving = watchForm(query.read, await api("GET", "account", { signal }));
  const tryQuery = async () => {
    const response = await request("GET", "stories", { query: { sort: "outlets", ...query.read() }, signal });
    saving.setPrice(Number(response.headers.get("x-credits-used") ?? 1));
    fill(results, storyResults(await response.json()));
  };
  const search = form("stack tight", tryQuery, h("div", "paste", query.words, submitButton("Try it")), query.filters);
  /** @param {string} words */
  const example = (words) => {
    const choose = () => {
      query.words.value = words;
      query.words.focus();
      search.requestSubmit();
    };
    return button(words, choose);
  };
  const hint = h("p", "muted", "Try a query to see what it would have caught. For example:");
  const results = h(
    "div",
    { class: "stack tight", "aria-live": "polite" },
    hint,
    h("div", "actions small", QUERY_EXAMPLES.map(example)),
  );
  const content = columns(
    [card("Stories of the last 24 hours", null, results), newsCredit()],
    card("Your watch", null, saving.node),
  );
  return { title: "New watch", content: [pageHead("New watch"), search, content] };
}

/** @param {Stories} answer */
function storyResults({ stories, total, partial, coverage, notices }) {
  const widest = total > stories.length ? `. These are the ${stories.length} most widely reported.` : "";
  return [
    coverage === "stale" &&
      note("warn", "The news index is still catching up, so stories may be missing. Try again in a few minutes."),
    partial && note("warn", "Part of the news index could not be read, so stories may be missing."),
    noticeNotes(notices),
    h(
      "p",
      "muted",
      total
        ? `${counted(total, "story", "stories")}${widest}`
        : "No story matches. You can still save the watch for what comes.",
    ),
    h(
      "ul",
      "rows",
      stories.map((story) => storyEntry(story, story.match)),
    ),
  ];
}

/** @param {() => Record<string, string>} readQuery @param {Account} account */
function watchForm(readQuery, account) {
  const label = h("input", { maxlength: 200, autocomplete: "off" });
  const floor = account.watch_floor_minutes;
  const minutes = [floor, ...[15, 30, 60, 180, 360, 720, 1440].filter((choice) => choice > floor)];
  const every = select(
    minutes.map((choice) => [String(choice), formatMinutes(choice)]),
    "60",
  );
  const outlets = h("input", { type: "number", min: 1, max: 100, value: 2, required: true });
  const kinds = {
    new_story: checkbox("A story is new", true),
    story_growth: checkbox("A story spreads to more outlets", true),
  };
  const webhook = webhookFields("Optional. Each attempt at a delivery costs 1 credit.");
  const [cost, once] = [costLine(Promise.resolve(account)), idempotencyKey()];
  let price = 1;
  const setPrice = (/** @type {number} */ credits) => cost.show((price = credits), Number(every.value));
  every.addEventListener("input", () => setPrice(price));
  setPrice(price);

  const save = async () => {
    const [query, { url, format }] = [readQuery(), webhook.read()];
    if (!Object.keys(query).length) throw new Error("Give some words or a filter first.");
    const body = {
      ...query,
      label: label.value.trim() || undefined,
      interval_minutes: Number(every.value),
      minimum_outlets: outlets.valueAsNumber,
      notify_on: Object.entries(kinds)
        .filter(([, { box }]) => box.checked)
        .map(([kind]) => kind),
      webhook_url: url,
      webhook_format: url && format,
    };
    /** @type {Watch} */
    const watch = await api("POST", "watches", { body, once });
    // A watch cannot gain a webhook later, so without one its secret is of no use.
    if (url) await showSecret(watch.webhook_secret);
    location.hash = `#/watches/${watch.id}`;
  };
  const node = form(
    "stack",
    save,
    field("Name", label),
    h("div", "pair even", field("Check every", every), field("Outlets a story needs", outlets)),
    h(
      "fieldset",
      "stack tight",
      h("legend", {}, "Alert when"),
      Object.values(kinds).map((kind) => kind.node),
    ),
    webhook.node,
    h("div", "form-foot", cost.node, submitButton("Save watch")),
  );
  return { node, setPrice };
}
