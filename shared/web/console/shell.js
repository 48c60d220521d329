// The frame around every page.

import { h } from "./lib/dom.js";
import { recall, remember } from "./lib/storage.js";
import { button } from "./ui/controls.js";
import { icon } from "./ui/icons.js";
import { toasts } from "./ui/notes.js";

const SECTIONS = [
  ["monitors", "#/", "Monitors"],
  ["watches", "#/watches", "Watches"],
  ["usage", "#/usage", "Usage"],
];

/** @param {() => void} signOut */
export function buildShell(signOut) {
  const main = h("main", { tabindex: -1 });
  const links = SECTIONS.map(([, href, label]) => h("a", { href }, label));
  const bar = h(
    "header",
    { class: "top", hidden: true },
    button("Skip to the page", () => main.focus(), "skip"),
    h("a", { class: "brand", href: "#/", "aria-label": "Watchbell" }, icon("bell"), h("span", {}, "Watchbell")),
    h("nav", { "aria-label": "Sections" }, links),
    button(icon("theme"), switchTheme, { class: "quiet", title: "Switch between light and dark" }),
    button(icon("leave"), signOut, { class: "quiet", title: "Sign out" }),
  );
  document.body.append(bar, main, toasts);
  applyTheme();
  /** @param {string | null} section Null while nobody is signed in. */
  const showSection = (section) => {
    bar.hidden = section === null;
    links.forEach((link, at) => (link.ariaCurrent = SECTIONS[at][0] === section ? "page" : null));
  };
  return { main, showSection };
}

/** Switching back to the system's own theme follows the system again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (recall("theme") ?? system) === "dark" ? "light" : "dark";
  remember("theme", next === system ? null : next);
  applyTheme();
}

function applyTheme() {
  document.documentElement.dataset.theme = recall("theme") ?? "system";
}
