// The fields of a story query.

import { h } from "../lib/dom.js";
import { disclosure, field, textInput } from "../ui/controls.js";

const STORY_FILTERS = [
  ["organization", "Organisation", "Maersk"],
  ["person", "Person", ""],
  ["country", "Country", "NL,BE"],
  ["language", "Language", "eng"],
  ["source", "Outlet", "reuters.com"],
  ["topic", "Topic", ""],
];

export function queryFields() {
  const words = textInput({
    placeholder: 'port congestion OR "dock strike"',
    autofocus: true,
    "aria-label": "Words to look for",
  });
  const inputs = STORY_FILTERS.map(([, , placeholder]) => textInput({ placeholder }));
  const others = textInput({ class: "mono", placeholder: "signal=tone&signal_max=-5" });
  const filters = disclosure(
    "Filters",
    false,
    h(
      "div",
      "filters",
      STORY_FILTERS.map(([, label], at) => field(label, inputs[at])),
    ),
    field("Other filters", others, "Any parameter of /stories, written as in a URL."),
  );
  const read = () => {
    const named = [["q", words.value], ...STORY_FILTERS.map(([name], at) => [name, inputs[at].value])];
    const given = [...new URLSearchParams(others.value.trim()), ...named].map(([name, value]) => [name, value.trim()]);
    return /** @type {Record<string, string>} */ (Object.fromEntries(given.filter(([, value]) => value)));
  };
  return { words, filters, read };
}
