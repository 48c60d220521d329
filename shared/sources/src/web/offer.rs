//! A product page's price and stock: as its markup states them, or as it shows the price.

use scraper::Html;
use serde::Serialize;
use serde_json::Value;
use watchbell_domain::json;
use watchbell_domain::number::Number;

use super::page::selector;
use crate::record::text;

const IN_STOCK: [&str; 6] =
    ["instock", "limitedavailability", "onlineonly", "instoreonly", "available", "availablefororder"];
const NOT_IN_STOCK: [&str; 8] =
    ["outofstock", "oos", "soldout", "discontinued", "preorder", "presale", "backorder", "pending"];
const THREE_DECIMAL_CURRENCIES: [&str; 7] = ["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"];

#[derive(Default, Serialize)]
pub struct Offer {
    pub price: Option<Number>,
    currency: Option<String>,
    in_stock: Option<bool>,
}

impl Offer {
    /// JSON-LD comes first, and OpenGraph fills in what it lacks.
    pub fn in_markup(page: &Html) -> Self {
        let scripts = selector("script[type='application/ld+json' i]");
        // Shops paste descriptions into these with their line breaks unescaped.
        let documents = page
            .select(&scripts)
            .filter_map(|script| json::parse(&script.text().collect::<String>().replace(char::is_control, " ")).ok());
        let linked = documents.into_iter().find_map(|document| Self::in_json_ld(&document)).unwrap_or_default();

        let tags: Vec<_> = page.select(&selector("meta[content]")).collect();
        let meta = |name: &str| {
            let is_named =
                |property: &str| property.strip_prefix("product:").or(property.strip_prefix("og:")) == Some(name);
            tags.iter().find(|tag| tag.attr("property").or(tag.attr("name")).is_some_and(is_named))?.attr("content")
        };
        Self {
            price: linked.price.or_else(|| Number::from_text(meta("price:amount")?)),
            currency: linked.currency.or_else(|| currency(meta("price:currency")?)),
            in_stock: linked.in_stock.or_else(|| in_stock(meta("availability")?)),
        }
    }

    /// The first offer of the page's own product. Lists of related products are not looked into.
    fn in_json_ld(node: &Value) -> Option<Self> {
        if let Value::Array(nodes) = node {
            let offers = || nodes.iter().filter_map(Self::in_json_ld);
            return offers()
                .reduce(|first, next| if first.price.is_some() || next.price.is_none() { first } else { next });
        }
        let amount = |value: &Value| {
            value
                .as_number()
                .map_or_else(|| Number::from_text(value.as_str()?), |number| Number::parse(number.as_str()))
        };
        let specification = node["priceSpecification"].get(0).unwrap_or(&node["priceSpecification"]);
        let own = Self {
            price: [&node["price"], &node["lowPrice"], &specification["price"]].into_iter().find_map(amount),
            currency: text(&node["priceCurrency"]).or(text(&specification["priceCurrency"])).and_then(currency),
            in_stock: text(&node["availability"]).and_then(in_stock),
        };
        let nested =
            ["offers", "hasVariant", "mainEntity", "@graph"].iter().find_map(|name| Self::in_json_ld(node.get(name)?));
        let Self { price, currency, in_stock } = nested.unwrap_or_default();
        let offer = Self {
            price: own.price.or(price),
            currency: own.currency.or(currency),
            in_stock: own.in_stock.or(in_stock),
        };
        (offer.price.is_some() || offer.in_stock.is_some()).then_some(offer)
    }

    /// Takes the first amount in `shown`. If there is none, as in "Sold out", there is no price.
    pub fn with_shown_price(self, shown: &str, page: &Html) -> Self {
        let price = amounts(shown).find_map(|amount| {
            let Some((whole, thousandths)) = amount.split_once(['.', ',']).filter(|(whole, rest)| {
                (1..=3).contains(&whole.len())
                    && !whole.starts_with('0')
                    && rest.len() == 3
                    && rest.bytes().all(|byte| byte.is_ascii_digit())
            }) else {
                return Number::from_text(amount);
            };
            let (small, large) =
                (Number::parse(&format!("{whole}.{thousandths}"))?, Number::parse(&format!("{whole}{thousandths}"))?);
            Some(if self.has_three_decimals(amount, &small, page) { small } else { large })
        });
        Self { price, ..self }
    }

    /// `2.449` is either two and a bit, or thousands. The markup's price tells best, then the currency and the language.
    fn has_three_decimals(&self, amount: &str, small: &Number, page: &Html) -> bool {
        let is_english = page.root_element().attr("lang").is_some_and(|language| language.starts_with("en"));
        match (&self.price, &self.currency) {
            (Some(stated), _) if !stated.is_zero() => stated.mean_of(30).is_some_and(|thirtieth| thirtieth < *small),
            (_, Some(currency)) if THREE_DECIMAL_CURRENCIES.contains(&currency.as_str()) => true,
            _ => is_english && amount.contains('.'),
        }
    }
}

/// The runs of digits and separators in a text, less percentages.
fn amounts(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | ' ' | '\'' | '’' | '%');
    let runs = text.split(move |c| !is_part(c)).map(|run| run.rsplit('%').next().unwrap_or(run));
    let runs = runs.map(|run| run.trim_matches(|c: char| !c.is_ascii_digit())).filter(|run| !run.is_empty());
    // A space is either within one amount, as in 1 299, or between two.
    runs.flat_map(|run| [Some(run), run.split(' ').next()]).flatten()
}

fn currency(code: &str) -> Option<String> {
    Some(code.trim().to_uppercase()).filter(|code| !code.is_empty())
}

fn in_stock(availability: &str) -> Option<bool> {
    let word = availability.rsplit('/').next()?.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    [(&IN_STOCK[..], true), (&NOT_IN_STOCK[..], false)]
        .into_iter()
        .find(|(words, _)| words.contains(&word.as_str()))
        .map(|(_, is_in)| is_in)
}
