// The box that a URL is pasted into, and the examples that teach what it takes.

import { h } from "../lib/dom.js";
import { button, form, submitButton, textInput } from "../ui/controls.js";

const EXAMPLES = [
  ["New releases", "Each new version of a project", "https://github.com/rust-lang/rust/releases"],
  ["Stars on a repository", "A number, with a chart and thresholds", "https://github.com/rust-lang/rust"],
  ["The Hacker News front page", "Stories that you have not seen", "https://news.ycombinator.com/"],
  ["A blog's feed", "New posts from RSS, Atom or JSON", "https://blog.rust-lang.org/feed.xml"],
  ["A status API", "Any field of any JSON", "https://www.githubstatus.com/api/v2/status.json"],
  ["A web page", "Its text, as a diff of lines", "https://www.python.org/downloads/"],
];

/** Held here and not in the address, so that a link from another site cannot start a paid fetch. */
let pastedUrl = "";

/** @param {string} url */
export function startMonitor(url) {
  pastedUrl = url;
  location.hash = "#/monitors/new";
}

export function takePastedUrl() {
  const url = pastedUrl;
  pastedUrl = "";
  return url;
}

/** @param {(url: string) => unknown} look @param {string} [value] */
export function pasteBox(look, value) {
  const placeholder = "Paste any URL: a page, a feed, an API or a profile";
  const input = textInput({ value, placeholder, required: true, inputmode: "url", "aria-label": "URL to monitor" });
  const node = form("paste", () => look(input.value.trim()), input, submitButton("Preview"));
  /** @param {string} url */
  const submit = (url) => {
    input.value = url;
    node.requestSubmit();
  };
  return { node, input, submit };
}

/** @param {(url: string) => unknown} choose */
export function examples(choose) {
  /** @param {string[]} example */
  const choice = ([title, text, url]) => {
    const label = [
      h("strong", {}, title),
      h("span", {}, text),
      h("code", {}, url.replace(/https:\/\/(www\.)?|\/$/g, "")),
    ];
    return h(
      "li",
      {},
      button(label, () => choose(url), "example-card"),
    );
  };
  return h("section", "examples", h("h2", {}, "Or start from an example"), h("ul", {}, EXAMPLES.map(choice)));
}
