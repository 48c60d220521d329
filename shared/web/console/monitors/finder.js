// Finding what can watch a URL, with the ways to read it otherwise.

import { api, latestOnly } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { disclosure, field, form, select, submitButton, textInput } from "../ui/controls.js";
import { pasteBox } from "./paste.js";

/**
 * @param {Record<string, any>} given The `url` and parameters to start with.
 * @param {AbortSignal} signal
 * @param {(suggestion: Suggestion) => void} found
 * @param {Partial<Settings>} [settings] The rules and options to judge the source by, in place of the suggested ones.
 */
export function sourceFinder(given, signal, found, { rules, options } = {}) {
  const nextSignal = latestOnly(signal);
  /** @param {string} url */
  const look = async (url) => {
    const { as, params } = reading.read(url);
    const call = { query: { brief: true }, body: { url, as, params, rules, options }, signal: nextSignal() };
    /** @type {Suggestion} */
    const suggestion = await api("POST", "v1/monitors/suggest", call);
    // The answer never repeats headers.
    suggestion.target.params.headers = params.headers;
    found(suggestion);
  };
  const box = pasteBox(look, given.url);
  const reading = readingFields(given, () => box.input.reportValidity() && look(box.input.value.trim()));
  box.input.autofocus = true;
  return { node: h("div", "stack tight", box.node, reading.node), submit: box.submit };
}

/** @param {Record<string, any>} given @param {() => unknown} lookAgain */
function readingFields(given, lookAgain) {
  const kind = select(
    [
      ["", "Detect it"],
      ["page", "A web page"],
      ["feed", "A feed"],
      ["json", "JSON"],
    ],
    "",
  );
  const inputs = Object.fromEntries(
    ["select", "each", "id"].map((name) => [
      name,
      textInput({ class: "mono", value: given[name] && String(given[name]) }),
    ]),
  );
  const headers = h("textarea", {
    class: "mono",
    rows: 2,
    spellcheck: "false",
    placeholder: "Authorization: Bearer …",
  });
  const fields = form(
    "stack",
    lookAgain,
    h(
      "div",
      "pair even",
      field("Read it as", kind),
      field("Only this part", inputs.select, "A CSS selector, or a JSONPath."),
    ),
    h(
      "div",
      "pair even",
      field("Each item", inputs.each, "A CSS selector that makes a page a list."),
      field("Id field", inputs.id, "What identifies an item of JSON."),
    ),
    field("Request headers", headers, "One on each line. They are never shown again."),
    h("div", "actions", submitButton("Preview again", "")),
  );
  let sent = { site: "", headers: "" };
  /** @param {string} url */
  const read = (url) => {
    // Headers hold credentials, so those that went to one site do not follow to the next.
    const site = url.replace(/^\w+:\/\/|[/?#].*/g, "");
    if (site !== sent.site && headers.value === sent.headers) headers.value = "";
    sent = { site, headers: headers.value };
    const typed = Object.entries(inputs).map(([name, input]) => [name, input.value.trim()]);
    const params = Object.fromEntries(typed.filter(([, value]) => value));
    if (headers.value.trim()) params.headers = parseHeaders(headers.value);
    if (params.each === "true") params.each = true;
    return { as: kind.value || undefined, params };
  };
  return {
    node: disclosure(
      "Read it another way",
      Object.values(inputs).some((input) => input.value),
      fields,
    ),
    read,
  };
}

/** @param {string} text */
function parseHeaders(text) {
  const entries = text
    .trim()
    .split(/\s*\n\s*/)
    .map((line, at) => {
      const colon = line.indexOf(":");
      if (colon < 1) throw new Error(`Line ${at + 1} of the request headers must look like Name: value`);
      return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    });
  return Object.fromEntries(entries);
}
