//! Helps map a platform's answer to a record. Any field may be missing or of another type, and is then left out.

use serde_json::Value;
use watchbell_domain::problem::Problem;

use crate::html;
use crate::response::upstream_error;

/// An id, as text.
pub fn id(value: &Value) -> Option<String> {
    match value {
        Value::Number(number) => Some(number.to_string()),
        other => text(other).map(str::to_owned),
    }
}

pub fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// A count, which some platforms send as text.
pub fn count(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// RFC 3339 in UTC, to the second, from that format or from epoch seconds.
pub fn time(value: &Value) -> Option<String> {
    let seconds = match value {
        Value::String(text) => text.parse::<jiff::Timestamp>().ok()?.as_second(),
        other => other.as_f64()? as i64,
    };
    Some(jiff::Timestamp::from_second(seconds).ok()?.to_string())
}

/// The text of a piece of HTML.
pub fn plain(value: &Value) -> Option<String> {
    html::fragment_text(text(value)?)
}

/// Drops nulls, and the objects that they leave empty.
pub fn tidy(mut record: Value) -> Value {
    if let Value::Object(fields) = &mut record {
        fields.retain(|_, value| {
            *value = tidy(value.take());
            !value.is_null() && value.as_object().is_none_or(|fields| !fields.is_empty())
        });
    }
    record
}

/// Without this, an error document sent with status 200 would read as a record that had lost every field.
pub fn required<T>(found: Option<T>, what: &str) -> Result<T, Problem> {
    found.ok_or_else(|| upstream_error(format!("the source's answer has no {what}")))
}

/// Maps each entry of the list that an answer must hold.
pub fn each(
    list: Option<&mut Value>,
    what: &str,
    map: impl Fn(&Value) -> Result<Value, Problem>,
) -> Result<Vec<Value>, Problem> {
    required(list.and_then(Value::as_array_mut), what)?.drain(..).map(|entry| map(&entry)).collect()
}

/// Drops later items with the same `content.id`, as when a feed holds a post and also its repost.
pub fn distinct(mut items: Vec<Value>) -> Vec<Value> {
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| seen.insert(item["content"]["id"].to_string()));
    items
}
