// Shows the page that the address's fragment names.

import { Refusal, latestOnly } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { recall, remember } from "./lib/storage.js";
import { keepTimesCurrent } from "./lib/time.js";
import { editMonitorPage } from "./monitors/edit_page.js";
import { monitorsPage } from "./monitors/list_page.js";
import { monitorPage } from "./monitors/monitor_page.js";
import { newMonitorPage } from "./monitors/new_page.js";
import { sourcePage } from "./monitors/source_page.js";
import { buildShell } from "./shell.js";
import { signInByLink, signInPage, takeLinkedKey } from "./sign_in.js";
import { button } from "./ui/controls.js";
import { hero } from "./ui/layout.js";
import { toast } from "./ui/notes.js";
import { usagePage } from "./usage_page.js";
import { watchesPage } from "./watches/list_page.js";
import { newWatchPage } from "./watches/new_page.js";
import { watchPage } from "./watches/watch_page.js";

/**
 * An id has no dot or slash, so a link cannot steer a call to another route.
 * @type {[RegExp, (visit: Visit) => Promise<Page>][]}
 */
const ROUTES = [
  [/^(?:monitors)?$/, monitorsPage],
  [/^monitors\/new$/, newMonitorPage],
  [/^monitors\/(mon_[\w-]+)$/, monitorPage],
  [/^monitors\/(mon_[\w-]+)\/edit$/, editMonitorPage],
  [/^monitors\/(mon_[\w-]+)\/source$/, sourcePage],
  [/^watches$/, watchesPage],
  [/^watches\/new$/, newWatchPage],
  [/^watches\/(w-[\w-]+)$/, watchPage],
  [/^usage$/, usagePage],
];

const shell = buildShell(signOut);
const nextVisit = latestOnly(new AbortController().signal);

async function navigate() {
  const signal = nextVisit();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const linkedKey = takeLinkedKey();
  if (linkedKey !== null) await signInByLink(linkedKey);
  const [, path, search] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const isSignedIn = recall("key") !== null;
  shell.main.ariaBusy = "true";
  const page = isSignedIn ? await pageAt(path, new URLSearchParams(search), signal) : signInPage(navigate);
  if (signal.aborted) return;

  shell.showSection(isSignedIn ? path.split("/")[0] || "monitors" : null);
  document.title = `${page.title} · Watchbell`;
  fill(shell.main, page.content);
  shell.main.ariaBusy = null;
  scrollTo(0, 0);
  /** @type {HTMLElement} */ (shell.main.querySelector("[autofocus]") ?? shell.main).focus({ preventScroll: true });
  page.shown?.();
}

/** @param {string} path @param {URLSearchParams} query @param {AbortSignal} signal @returns {Promise<Page>} */
async function pageAt(path, query, signal) {
  try {
    const [pattern, page] = ROUTES.find(([route]) => route.test(path)) ?? [];
    if (!pattern || !page) throw new Refusal("there is no such page", 404);
    return await page({ id: pattern.exec(path)?.[1] ?? "", query, signal });
  } catch (error) {
    const isMissing = error instanceof Refusal && error.status === 404;
    const title = isMissing ? "Not found" : "This page could not be loaded";
    const way = isMissing ? h("a", { class: "button", href: "#/" }, "Back to monitors") : button("Try again", navigate);
    return { title, content: hero(title, error instanceof Error ? error.message : "", way) };
  }
}

function signOut() {
  remember("key", null);
  navigate();
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const search = shell.main.querySelector("input");
  if (event.key === "n") location.hash = "#/monitors/new";
  else if (event.key === "/" && search) search.focus();
  else return;
  event.preventDefault();
}

addEventListener("hashchange", navigate);
addEventListener("keydown", shortcut);
// Another tab signed in or out.
addEventListener("storage", (event) => event.key?.endsWith(`${location.pathname}:key`) && navigate());
addEventListener("keyrefused", () => {
  if (recall("key") === null) return;
  signOut();
  toast("Your key is no longer accepted. Sign in again.", "bad");
});
keepTimesCurrent();
navigate();
