//! The price that an element shows a shopper.

use std::sync::LazyLock;

use regex::Regex;
use scraper::node::Element;
use scraper::{ElementRef, Html};
use watchbell_domain::number::Number;

use super::offer::Offer;
use crate::html::{Treatment, text_with};

const THREE_DECIMAL_CURRENCIES: [&str; 7] = ["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"];
/// Stands before raised digits, which are the cents.
const RAISED: char = '^';

static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let whole = r"[0-9]{1,3}(?:,[0-9]{2})*(?:[ '’.,][0-9]{3})+(?-u:\b)|[0-9]+";
    let fraction = r"(?:[.,]\s?\^?|\s?\^|€)(?<cents>[0-9]{1,2})(?-u:\b)|[.,](?<more>[0-9]+)";
    let pattern = format!(
        r"(?<before>\p{{Sc}}\s?\^?)?(?:(?<whole>{whole})(?:{fraction})?|\.(?<bare>[0-9]{{2}}))(?<after>\s?[%\p{{Sc}}])?"
    );
    Regex::new(&pattern).expect("it is valid")
});

/// The first amount with a currency sign, or else the first at all. Struck-out prices and percentages do not count.
pub fn read(element: ElementRef<'_>, stated: &Offer, page: &Html) -> Option<Number> {
    let shown = text_with(element, treat);
    let amounts = AMOUNT.captures_iter(&shown).take(20).filter(|found| !found[0].ends_with('%'));
    let found = amounts.min_by_key(|found| found.name("before").or(found.name("after")).is_none())?;
    let whole = found.name("whole").map_or("0", |whole| whole.as_str());
    let fraction = ["cents", "more", "bare"].into_iter().find_map(|name| found.name(name));
    let digits = whole.replace(|c: char| !c.is_ascii_digit(), "");
    if let Some(fraction) = fraction {
        return Number::from_text(&format!("{digits}.{}", fraction.as_str()));
    }
    match Number::from_text(&whole.replace(',', "."))
        .filter(|_| whole.len() == digits.len() + 1 && whole.contains(['.', ',']))
    {
        Some(small) if has_three_decimals(whole, &small, stated, page) => Some(small),
        _ => Number::from_text(&digits),
    }
}

fn treat(element: &Element) -> Treatment {
    let is_hidden = element.attr("hidden").is_some()
        || element.attr("style").is_some_and(|style| style.replace(' ', "").contains("display:none"));
    match element.name() {
        _ if is_hidden => Treatment::Skip,
        "del" | "s" | "strike" => Treatment::Skip,
        "sup" => Treatment::Mark(RAISED),
        _ => Treatment::Usual,
    }
}

/// `2.449` is either two and a bit, or thousands. The markup's price tells best, then the currency and the language.
fn has_three_decimals(amount: &str, small: &Number, stated: &Offer, page: &Html) -> bool {
    let is_english = page.root_element().attr("lang").is_some_and(|language| language.starts_with("en"));
    match (&stated.price, &stated.currency) {
        _ if amount.starts_with('0') => true,
        (Some(price), _) if !price.is_zero() => price.mean_of(30).is_some_and(|thirtieth| thirtieth < *small),
        (_, Some(currency)) if THREE_DECIMAL_CURRENCIES.contains(&currency.as_str()) => true,
        _ => is_english && amount.contains('.'),
    }
}
