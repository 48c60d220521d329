//! A product page's price and stock, as its markup states them.

use std::sync::LazyLock;

use regex::Regex;
use scraper::Html;
use serde::Serialize;
use serde_json::Value;
use watchbell_domain::json;
use watchbell_domain::number::Number;

use crate::html::selector;
use crate::record::text;

const IN_STOCK: [&str; 7] =
    ["instock", "limitedavailability", "onlineonly", "instoreonly", "madetoorder", "available", "availablefororder"];
const NOT_IN_STOCK: [&str; 8] =
    ["outofstock", "oos", "soldout", "discontinued", "preorder", "presale", "backorder", "pending"];
/// Prices that are stated beside the one that is asked.
const OTHER_PRICES: [&str; 4] = ["ListPrice", "StrikethroughPrice", "MSRP", "InvoicePrice"];
/// Things with an offer that are not what the page sells.
const SITE_TYPES: [&str; 4] = ["MobileApplication", "Organization", "WebSite", "ItemList"];

/// What shops leave in and around JSON-LD that JSON does not allow.
static LITTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:/[/*])?\s*(?:<!\[CDATA\[|\]\]>)\s*(?:\*/)?|;\s*$|,\s*([\]}])").expect("it is valid")
});

#[derive(Default, Serialize)]
pub struct Offer {
    pub price: Option<Number>,
    pub currency: Option<String>,
    pub in_stock: Option<bool>,
}

impl Offer {
    /// JSON-LD comes first, and OpenGraph fills in what it lacks.
    pub fn in_markup(page: &Html) -> Self {
        let scripts = selector("script[type='application/ld+json' i]");
        let read = |source: String| json::parse(&LITTER.replace_all(&source.replace(char::is_control, " "), "$1")).ok();
        let documents = page.select(&scripts).filter_map(|script| read(script.text().collect()));
        let linked = documents.map(|document| Self::in_json_ld(&document)).fold(Self::default(), Self::or);

        let tags: Vec<_> = page.select(&selector("meta[content]")).collect();
        let meta = |name: &str| {
            let is_named =
                |property: &str| property.strip_prefix("product:").or(property.strip_prefix("og:")) == Some(name);
            tags.iter().find(|tag| tag.attr("property").or(tag.attr("name")).is_some_and(is_named))?.attr("content")
        };
        linked.or(Self {
            price: meta("price:amount").and_then(Number::from_text),
            currency: meta("price:currency").and_then(currency),
            in_stock: meta("availability").and_then(in_stock),
        })
    }

    /// The first price of the page's own product, which is in stock if any of its offers is.
    fn in_json_ld(node: &Value) -> Self {
        let get = |wanted: &str| {
            node.as_object()
                .and_then(|fields| fields.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)))
                .map(|(_, value)| value)
        };
        let is_one_of = |name, kinds: &[&str]| {
            get(name).and_then(text).is_some_and(|kind| kinds.iter().any(|known| kind.ends_with(known)))
        };
        if let Value::Array(nodes) = node {
            let offers: Vec<Self> = nodes.iter().map(Self::in_json_ld).collect();
            let in_stock = offers.iter().filter_map(|offer| offer.in_stock).max();
            return Self { in_stock, ..offers.into_iter().fold(Self::default(), Self::or) };
        }
        if is_one_of("@type", &SITE_TYPES) || is_one_of("priceType", &OTHER_PRICES) {
            return Self::default();
        }
        let amount = |value: &Value| {
            value
                .as_number()
                .map_or_else(|| Number::from_text(value.as_str()?), |number| Number::parse(number.as_str()))
        };
        let own = Self {
            price: ["price", "lowPrice"].into_iter().find_map(|name| amount(get(name)?)),
            currency: get("priceCurrency").and_then(text).and_then(currency),
            in_stock: get("availability").and_then(|stock| text(stock).or(text(&stock["@id"]))).and_then(in_stock),
        };
        // A PHP array with gaps is written as an object with the key "0".
        let nested =
            ["priceSpecification", "0", "offers", "hasVariant", "mainEntity", "@graph"].into_iter().filter_map(get);
        nested.map(Self::in_json_ld).fold(own, Self::or)
    }

    fn or(self, other: Self) -> Self {
        Self {
            price: self.price.or(other.price),
            currency: self.currency.or(other.currency),
            in_stock: self.in_stock.or(other.in_stock),
        }
    }
}

fn currency(code: &str) -> Option<String> {
    Some(code.trim().to_uppercase()).filter(|code| !code.is_empty())
}

fn in_stock(availability: &str) -> Option<bool> {
    let word = availability
        .trim_end_matches('/')
        .rsplit(['/', ':'])
        .next()?
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphabetic(), "");
    [(&IN_STOCK[..], true), (&NOT_IN_STOCK[..], false)]
        .into_iter()
        .find(|(words, _)| words.contains(&word.as_str()))
        .map(|(_, is_in)| is_in)
}
