//! What a new monitor starts with: a name, an interval, and rules that tell of news and not of noise.

use std::borrow::Cow;

use serde_json::Value;

use crate::field;
use crate::interval::Interval;
use crate::lens::Lens;
use crate::number::Number;
use crate::options::Options;
use crate::problem::shorten;
use crate::rule::{Movement, Rule};
use crate::served::Served;
use crate::target::{Source, Target};

pub const REMEMBER_DAYS: u32 = 30;
/// How far a count must drift from its last alert.
const DRIFT_PERCENT: &str = "5";
const RULES_OF_A_KIND_MAX: usize = 3;
const FIELDS_READ_MAX: usize = 200;
const NAME_CHARS_MAX: usize = 99;

/// Words in a field's name that say what it holds.
const STATUS_WORDS: [&str; 10] =
    ["status", "state", "indicator", "version", "tag", "available", "availability", "stock", "healthy", "archived"];
const PRICE_WORDS: [&str; 2] = ["price", "cost"];
const BOOKKEEPING_WORDS: [&str; 22] = [
    "id",
    "uuid",
    "etag",
    "nonce",
    "token",
    "cursor",
    "at",
    "date",
    "datetime",
    "time",
    "timestamp",
    "ts",
    "now",
    "created",
    "updated",
    "modified",
    "generated",
    "expires",
    "uptime",
    "took",
    "elapsed",
    "ms",
];

pub fn rules(target: &Target, served: &Served, options: &Options) -> Vec<Rule> {
    if served.items().is_some() {
        return vec![Rule::NewItems { min_count: None, remember_days: Some(REMEMBER_DAYS) }];
    }
    let (mut record, mut fields) = (Cow::Borrowed(&served.data), vec![]);
    Lens::of(&[], options).shape.strip(&mut record);
    add_fields(&record, "", &mut fields);
    fields.retain(|(path, _)| !is_about(path, &BOOKKEEPING_WORDS));
    let paths = |wanted: &dyn Fn(&str, &Value) -> bool| -> Vec<String> {
        let found = fields.iter().filter(|(path, value)| wanted(path, value));
        found.take(RULES_OF_A_KIND_MAX).map(|(path, _)| path.clone()).collect()
    };
    let is_page = target.source.to_string() == "web/page";
    let is_price = |path: &str, value: &Value| {
        is_about(path, &PRICE_WORDS) && (value.is_number() || value.as_str().and_then(Number::from_text).is_some())
    };
    let texts = paths(&|path, value| {
        !value.is_number() && (is_about(path, &STATUS_WORDS) || (is_page && path == "content.text"))
    });
    let prices = paths(&is_price);
    // A platform's record leads with the count that people follow, and the others move with it.
    let counts = match paths(&|path, value| value.is_number() && is_platform_count(path)).into_iter().next() {
        Some(headline) => vec![headline],
        None => paths(&|path, value| value.is_number() && !is_price(path, value)),
    };
    let texts = match texts.is_empty() && prices.is_empty() && counts.is_empty() {
        true => paths(&|_, _| true),
        false => texts,
    };

    let drift = Movement::ByPercent(Number::parse(DRIFT_PERCENT).expect("it is a number"));
    let texts = texts.into_iter().map(|field| Rule::TextChange { field, test: None });
    let prices =
        prices.into_iter().map(|field| Rule::FieldChange { field, movement: Movement::Any, since_last_alert: false });
    let counts =
        counts.into_iter().map(|field| Rule::FieldChange { field, movement: drift.clone(), since_last_alert: true });
    Some(Vec::from_iter(texts.chain(prices).chain(counts)))
        .filter(|rules| !rules.is_empty())
        .unwrap_or(vec![Rule::AnyChange])
}

/// The counts of a profile or a repository move slowly.
pub fn interval(target: &Target, served: &Served) -> Interval {
    if !is_web(target) && served.data["entity"]["stats"].is_object() { Interval::SixHours } else { Interval::Hour }
}

/// `title` is what the source calls itself. A URL's query can hold a token, so it is never part of a name.
pub fn name(target: &Target, title: Option<&str>) -> String {
    let params = || target.params.0.values().filter_map(Value::as_str);
    let url = target.params.0.get("url").and_then(Value::as_str).and_then(|url| url::Url::parse(url).ok());
    let name = match (title.map(str::trim).filter(|title| !title.is_empty()), url, &target.source) {
        (Some(title), ..) => title.to_owned(),
        (_, Some(url), _) => format!("{}{}", url.host_str().unwrap_or_default(), url.path().trim_end_matches('/')),
        (.., Source::Endpoint { platform, endpoint }) => match Vec::from_iter(params().take(2)).join("/") {
            subject if subject.is_empty() => format!("{platform} {endpoint}"),
            subject => format!("{subject} {endpoint}"),
        },
        (.., Source::Recipe(recipe)) => recipe.clone(),
    };
    shorten(&name.replace(char::is_control, " "), NAME_CHARS_MAX)
}

fn is_web(target: &Target) -> bool {
    matches!(&target.source, Source::Endpoint { platform, .. } if platform == "web")
}

fn is_platform_count(path: &str) -> bool {
    path.starts_with("entity.stats.") || path.starts_with("engagement.")
}

/// Arrays are left out, since what sits at one position is seldom the same thing twice.
fn add_fields<'a>(value: &'a Value, path: &str, fields: &mut Vec<(String, &'a Value)>) {
    for (name, value) in value.as_object().into_iter().flatten() {
        let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        match value {
            _ if fields.len() >= FIELDS_READ_MAX => return,
            _ if !field::is_path(&path) || path == field::COUNT => {}
            Value::Object(_) => add_fields(value, &path, fields),
            Value::Array(_) | Value::Null => {}
            _ => fields.push((path, value)),
        }
    }
}

/// Whether the last step of the path has one of the words, in `snake_case` or `camelCase`.
fn is_about(path: &str, words: &[&str]) -> bool {
    let (mut spaced, mut after_lowercase) = (String::new(), false);
    for letter in path.rsplit('.').next().unwrap_or(path).chars() {
        spaced.extend((after_lowercase && letter.is_uppercase()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
        after_lowercase = letter.is_lowercase();
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).any(|word| words.contains(&word))
}
