/** The API's messages start in lower case. @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** An API's name for something, such as `held_credits`, as words. @param {string} name */
export function spelled(name) {
  return capitalised(name.toLowerCase().replaceAll("_", " "));
}
