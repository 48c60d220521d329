//! Reads a number out of text such as `"9.99"`, `"$1,299.00"` or `"1.299,00 €"`.

use crate::number::{LENGTH_MAX, Number};

const CURRENCY_SIGNS: &str = "$€£¥₹₩₽₺₪₫₴₦฿￥円";
const UNITS: [&str; 10] = ["", "%", "kr", "kr.", "zł", "Kč", "Ft", "lei", "Rs", "Rs."];
/// These are often written with a decimal comma, so `1.299` and `1,299` could each be either amount.
const COMMA_CURRENCIES: [&str; 22] = [
    "€", "R$", "₺", "₽", "₫", "₴", "kr", "kr.", "zł", "Kč", "Ft", "lei", "EUR", "BRL", "ARS", "TRY", "PLN", "CZK",
    "SEK", "NOK", "DKK", "IDR",
];

impl Number {
    /// `None` unless the whole text is one amount. `1.2k`, `5 to 9` and `1.299 €` are not.
    pub fn from_text(text: &str) -> Option<Self> {
        if text.len() > LENGTH_MAX {
            return None;
        }
        let text = text.trim();
        let first = text.find(|c: char| c.is_ascii_digit())?;
        let last = text.rfind(|c: char| c.is_ascii_digit())?;
        let (before, digits, after) = (&text[..first], &text[first..=last], text[last + 1..].trim());
        let (before, bare_fraction) = match before.strip_suffix('.') {
            Some(rest) if !rest.ends_with(char::is_alphabetic) => (rest, true),
            _ => (before, false),
        };
        let negative = before.contains(['-', '−']);
        let before = before.trim_matches(|c: char| c.is_whitespace() || matches!(c, '-' | '−' | '+'));
        if !is_unit(before) || !is_unit(after) {
            return None;
        }
        let plain = match bare_fraction {
            true => format!("0.{digits}"),
            false => without_grouping(digits, [before, after].iter().any(|unit| COMMA_CURRENCIES.contains(unit)))?,
        };
        let unpadded = plain.trim_start_matches('0');
        let zero = if unpadded.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
        let json = format!("{}{zero}{unpadded}", if negative { "-" } else { "" });
        Self::parse(json.parse::<serde_json::Number>().ok()?.as_str())
    }
}

fn is_unit(text: &str) -> bool {
    let code = text.trim_matches(|c| CURRENCY_SIGNS.contains(c));
    let capitals = code.bytes().all(|byte| byte.is_ascii_uppercase());
    UNITS.contains(&text) || (capitals && (code.len() == 3 || (code.len() < 3 && code.len() < text.len())))
}

/// Drops thousands separators and writes the decimal mark as a point.
fn without_grouping(digits: &str, may_use_comma: bool) -> Option<String> {
    let (whole, fraction) = match digits.rfind(['.', ',']) {
        Some(at) => {
            let (whole, mark, fraction) = (&digits[..at], &digits[at..=at], &digits[at + 1..]);
            let could_group = fraction.len() == 3 && whole.len() <= 3 && !whole.starts_with('0');
            if could_group && may_use_comma {
                return None;
            }
            let groups = whole.contains(mark) || (could_group && mark == ",");
            if groups { (digits, None) } else { (whole, Some(fraction)) }
        }
        None => (digits, None),
    };
    let groups: Vec<&str> = whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    if let [first, middle @ .., last] = groups.as_slice() {
        // Two digits to a middle group is the Indian way: 1,23,456.
        if first.len() > 3 || last.len() != 3 || middle.iter().any(|group| !matches!(group.len(), 2 | 3)) {
            return None;
        }
    }
    Some(groups.concat() + &fraction.map(|fraction| format!(".{fraction}")).unwrap_or_default())
}
