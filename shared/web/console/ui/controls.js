// Buttons, fields and forms.

import { fill, h } from "../lib/dom.js";
import { report } from "./notes.js";

let idsMade = 0;

export function uniqueId() {
  return `id${++idsMade}`;
}

/** @param {Child} label @param {() => unknown} work @param {Attributes | string} [attributes] */
export function button(label, work, attributes = {}) {
  const own = typeof attributes === "string" ? { class: attributes } : attributes;
  const made = h("button", { type: "button", ...own }, label);
  made.addEventListener("click", () => whileBusy(made, work));
  return made;
}

/** @param {Child} label @param {string} [kind] */
export function submitButton(label, kind = "primary") {
  return h("button", { type: "submit", class: kind }, label);
}

/**
 * A failure is shown at the end of the form, which keeps what was typed.
 * @param {string} kind @param {() => unknown} submit @param {...Child} children
 */
export function form(kind, submit, ...children) {
  const failure = h("div", "form-error");
  const made = h("form", kind, children, failure);
  made.addEventListener("submit", async (event) => {
    event.preventDefault();
    fill(failure);
    await whileBusy(made.querySelector("[type=submit]") ?? made, submit, failure);
    failure.firstElementChild?.scrollIntoView({ block: "nearest" });
  });
  return made;
}

/** @param {string} label @param {HTMLElement} control @param {Child} [hint] */
export function field(label, control, hint) {
  control.id = uniqueId();
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint ? h("small", { id: `${control.id}-hint` }, hint) : null;
  return h("div", "field", h("label", { for: control.id }, label), control, help);
}

/** @param {Attributes} [attributes] */
export function textInput(attributes) {
  return h("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
}

/** @param {string} label @param {boolean} checked */
export function checkbox(label, checked) {
  const box = h("input", { type: "checkbox", checked });
  return { box, node: h("label", "check", box, label) };
}

/**
 * @param {[value: string, label: string][]} choices
 * @param {string | null | undefined} chosen
 * @param {Attributes} [attributes]
 */
export function select(choices, chosen, attributes) {
  return h(
    "select",
    attributes,
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/** @param {string} summary @param {boolean} open @param {...Child} children */
export function disclosure(summary, open, ...children) {
  return h("details", { open }, h("summary", {}, summary), h("div", "stack", children));
}

/**
 * A second press is ignored. The control is not disabled, since that would drop the keyboard's focus.
 * @param {Element} control @param {() => unknown} work @param {Element} [failure]
 */
async function whileBusy(control, work, failure) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    report(error, failure);
  } finally {
    control.removeAttribute("aria-busy");
  }
}
