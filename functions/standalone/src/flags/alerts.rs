//! A monitor's rules and options, as flags.

use serde_json::{Number, Value, json};
use watchbell_domain::defaults::REMEMBER_DAYS;

use super::pair;
use crate::remote::given;

#[derive(clap::Args)]
#[command(next_help_heading = "Rules (an alert is sent when any fires)")]
pub struct RuleFlags {
    /// Anything changes
    #[arg(long)]
    any_change: bool,
    /// A list has new items: one, or at least N
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
    new_items: Option<Option<u32>>,
    /// An item that was seen in this many days is not new, or 0 to remember none
    #[arg(long, value_name = "DAYS", default_value_t = REMEMBER_DAYS, requires = "new_items")]
    remember_days: u32,
    /// A list loses items: one, or at least N
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
    removed_items: Option<Option<u32>>,
    /// A number crosses a line, as in 'offer.price<100', with <, <=, > or >=
    #[arg(long, value_name = "TEST", value_parser = threshold)]
    when: Vec<Value>,
    /// A number moves: 'price' at all, 'price:5%' either way, or 'price<=-10' by new minus old
    #[arg(long, value_name = "FIELD", value_parser = movement)]
    moves: Vec<Value>,
    /// Measure --moves from the last alert, so that a slow drift fires
    #[arg(long, requires = "moves")]
    since_last_alert: bool,
    /// A text or a boolean changes
    #[arg(long, value_name = "FIELD")]
    text: Vec<String>,
    /// A text changes, and then contains this, in any case
    #[arg(long, value_name = "FIELD=TEXT", value_parser = pair)]
    contains: Vec<(String, String)>,
    /// A text changes, and then matches this regular expression
    #[arg(long, value_name = "FIELD=REGEX", value_parser = pair)]
    matches: Vec<(String, String)>,
    /// A rule as the API takes it
    #[arg(long, value_name = "JSON", value_parser = |text: &str| text.parse::<Value>())]
    rule: Vec<Value>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options against noise")]
pub struct OptionFlags {
    /// Leave a field out of the comparison. * stands for any name or position
    #[arg(long, value_name = "FIELD")]
    ignore: Vec<String>,
    /// Give each item a number, rank, so that order counts
    #[arg(long)]
    rank: bool,
    /// Compare this many items instead of 500
    #[arg(long, value_name = "N")]
    max_items: Option<u32>,
    /// Count a change only once this many runs in a row differ
    #[arg(long, value_name = "RUNS")]
    confirm: Option<u32>,
    /// After an alert, hold others for this long and then sum them up, as in 6h
    #[arg(long, value_name = "TIME")]
    cooldown: Option<String>,
    /// Report a failing source once, at this many failures in a row
    #[arg(long, value_name = "RUNS")]
    alert_after_failures: Option<u32>,
}

impl RuleFlags {
    /// `None` if no flag was given.
    pub fn rules(self) -> Option<Vec<Value>> {
        let mut rules = Vec::from_iter(self.any_change.then(|| json!({"on": "any_change"})));
        let days = Some(self.remember_days).filter(|days| *days > 0);
        rules.extend(self.new_items.map(|count| json!({"on": "new_items", "min_count": count, "remember_days": days})));
        rules.extend(self.removed_items.map(|count| json!({"on": "removed_items", "min_count": count})));
        rules.extend(self.when);
        for mut rule in self.moves {
            rule["since"] = self.since_last_alert.then_some("last_alert").into();
            rules.push(rule);
        }
        rules.extend(self.text.iter().map(|field| json!({"on": "text_change", "field": field})));
        for (test, pairs) in [("contains", self.contains), ("matches", self.matches)] {
            rules.extend(pairs.iter().map(|(field, text)| json!({"on": "text_change", "field": field, test: text})));
        }
        Some(Vec::from_iter(rules.into_iter().map(given).chain(self.rule))).filter(|rules| !rules.is_empty())
    }
}

impl OptionFlags {
    /// An object of those that were given.
    pub fn options(self) -> Value {
        given(json!({
            "ignore": Some(self.ignore).filter(|paths| !paths.is_empty()),
            "rank": self.rank.then_some(true),
            "max_items": self.max_items,
            "confirm": self.confirm,
            "cooldown": self.cooldown,
            "alert_after_failures": self.alert_after_failures,
        }))
    }
}

fn threshold(text: &str) -> Result<Value, String> {
    comparison("threshold", text)?
        .ok_or_else(|| "it must be like 'price<100', in quotes so that the shell leaves < and > alone".into())
}

fn movement(text: &str) -> Result<Value, String> {
    if let Some((field, percent)) = text.trim_end().strip_suffix('%').and_then(|text| text.rsplit_once(':')) {
        return Ok(
            json!({"on": "field_change", "field": field.trim(), "op": "changed_by_pct", "value": number(percent)?}),
        );
    }
    if text.trim_end().ends_with('%') {
        return Err("a percentage counts in both directions, and is written like price:10%".into());
    }
    Ok(comparison("field_change", text)?.unwrap_or_else(|| json!({"on": "field_change", "field": text.trim()})))
}

/// `None` if the text has no operator.
fn comparison(on: &str, text: &str) -> Result<Option<Value>, String> {
    let operators = [("<=", "lte"), (">=", "gte"), ("<", "lt"), (">", "gt")];
    let found = operators.into_iter().find_map(|(sign, op)| Some((text.split_once(sign)?, op)));
    found
        .map(|((field, value), op)| Ok(json!({"on": on, "field": field.trim(), "op": op, "value": number(value)?})))
        .transpose()
}

/// Every digit is kept.
fn number(text: &str) -> Result<Number, String> {
    let digits = text.trim().trim_start_matches('+');
    digits.parse().map_err(|_| format!("{digits} is not a number such as 1299.5"))
}
