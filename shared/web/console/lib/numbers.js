// Numbers, with every digit that the API gave them.

const DOUBLE_DIGITS = 15;

/** @param {Exact} value */
export function formatNumber(value) {
  if (typeof value === "string") return value;
  return value.toLocaleString("en", { maximumSignificantDigits: DOUBLE_DIGITS });
}

/** Null from zero, and for no move. @param {Exact | undefined} from @param {Exact} to */
export function percentMove(from, to) {
  const percent = (100 * (Number(to) - Number(from))) / Math.abs(Number(from));
  if (!Number.isFinite(percent) || percent === 0) return null;
  const maximumFractionDigits = Math.abs(percent) < 0.005 ? 4 : 2;
  return `${percent.toLocaleString("en", { maximumFractionDigits, signDisplay: "always" })} %`;
}

/** Null where arithmetic on it would overflow or vanish. @param {Exact | null} value */
export function drawable(value) {
  const size = Math.abs(Number(value ?? NaN));
  return size === 0 || (size > 1e-290 && size < 1e290) ? Number(value) : null;
}

/** @param {number} count @param {string} noun @param {string} [plural] */
export function counted(count, noun, plural = `${noun}s`) {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** @param {string} text @returns {any} */
export function parseExactly(text) {
  /** @type {(key: string, value: unknown, context?: { source?: string }) => unknown} */
  const keepDigits = (_, value, { source = "" } = {}) =>
    typeof value === "number" && (isLong(source) || source.includes("e")) ? source : value;
  return JSON.parse(text, keepDigits);
}

/**
 * What was typed, ready for `JSON.stringify`. Text that is no number stays text, for the API to refuse by name.
 * @param {string} typed @returns {unknown}
 */
export function typedNumber(typed) {
  const text = /^[-+]?\d{1,3}(,\d{3})+(\.\d+)?$/.test(typed.trim()) ? typed.trim().replaceAll(",", "") : typed.trim();
  if (text === "" || !Number.isFinite(Number(text))) return text;
  const { rawJSON } = /** @type {{ rawJSON?: (text: string) => unknown }} */ (JSON);
  return rawJSON && isLong(text) && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) ? rawJSON(text) : Number(text);
}

/** @param {Exact} value */
export function negated(value) {
  const text = String(value).trim().replace(/^\+/, "");
  if (text.startsWith("-")) return text.slice(1);
  return text === "" || Number(text) === 0 ? text : `-${text}`;
}

/** @param {string} number */
function isLong(number) {
  return number.length > DOUBLE_DIGITS && number.replace(/\D/g, "").length > DOUBLE_DIGITS;
}
