// What the browser keeps for the console. Stages can share an origin, so each has its own names.

/** Stands in where the browser refuses storage. @type {Map<string, string>} */
const unsaved = new Map();

/** @param {"key" | "theme"} name */
export function recall(name) {
  try {
    return sessionStorage.getItem(storedName(name)) ?? localStorage.getItem(storedName(name));
  } catch {
    return unsaved.get(name) ?? null;
  }
}

/** @param {"key" | "theme"} name @param {string | null} value Null forgets it. @param {boolean} [outlivesTab] */
export function remember(name, value, outlivesTab = true) {
  if (value === null) unsaved.delete(name);
  else unsaved.set(name, value);
  try {
    sessionStorage.removeItem(storedName(name));
    localStorage.removeItem(storedName(name));
    if (value !== null) (outlivesTab ? localStorage : sessionStorage).setItem(storedName(name), value);
  } catch {
    // It lasts until the page is loaded again.
  }
}

/** @param {string} name */
function storedName(name) {
  return `watchbell:${location.pathname}:${name}`;
}
