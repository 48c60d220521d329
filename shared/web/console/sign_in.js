// Signing in, with a pasted key or by a link that holds one.

import { Refusal, api } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { recall, remember } from "./lib/storage.js";
import { checkbox, field, form, submitButton } from "./ui/controls.js";
import { ask } from "./ui/dialog.js";
import { icon } from "./ui/icons.js";
import { report, toast } from "./ui/notes.js";

/** @param {() => void} signedIn @returns {Page} */
export function signInPage(signedIn) {
  const input = h("input", { type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  const stay = checkbox("Stay signed in on this device", true);
  const submit = async () => {
    const key = input.value.trim();
    await accountOf(key);
    remember("key", key, stay.box.checked);
    signedIn();
  };
  const hint = [
    h("code", {}, "watchbell console"),
    " prints a link that signs you in. On a shared server, its operator makes you a key.",
  ];
  const head = h(
    "header",
    {},
    icon("bell"),
    h("h1", {}, "Sign in to Watchbell"),
    h("p", "subtitle", "Tell me when it changes."),
  );
  return {
    title: "Sign in",
    content: h(
      "div",
      "sign-in",
      head,
      form("card stack", submit, field("API key", input, hint), stay.node, submitButton("Sign in")),
    ),
  };
}

/** Takes the key out of the address, and so out of the tab's history. */
export function takeLinkedKey() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key !== null) history.replaceState(null, "", "#/");
  return key;
}

/** Any site can make such a link, so it never displaces a working key without asking. @param {string} key */
export async function signInByLink(key) {
  const currentKey = recall("key");
  if (key === currentKey) return;
  try {
    const offered = await accountOf(key);
    const current = currentKey && (await accountOf(currentKey).catch(nullIfRefused));
    if (current && !(await askToSwitch(current, offered))) return;
    remember("key", key);
    toast(`Signed in to the account “${offered.name ?? offered.id}”`);
  } catch (error) {
    report(error instanceof Refusal ? new Error(`The link did not sign you in. ${error.message}`) : error);
  }
}

/** @param {Account} current @param {Account} offered */
function askToSwitch(current, offered) {
  const named = (/** @type {Account} */ { id, name }) => h("strong", {}, name ? `${name} (${id})` : id);
  return ask(
    { title: "Switch to another key?", action: "Switch", cancel: "Keep my key", danger: true },
    h("p", {}, "You are signed in to ", named(current), ". This link holds another key, of ", named(offered), "."),
    h("p", {}, "Whoever has that key can see what you create with it. Switch only if the link is your own."),
  );
}

/** @param {string} key @returns {Promise<Account>} */
async function accountOf(key) {
  // Other characters cannot go in a header.
  if (!/^[!-~]+$/.test(key)) throw new Refusal("this is not an API key", 401);
  return api("GET", "account", { key });
}

/** @param {unknown} error */
function nullIfRefused(error) {
  if (error instanceof Refusal && error.status === 401) return null;
  throw error;
}
