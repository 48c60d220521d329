//! The words that several commands share. What changed is worded by the domain, as for chat messages.

use serde_json::Value;
use watchbell_app::SystemClock;
use watchbell_domain::chat::{Labels, Line, Message, message_of};
use watchbell_domain::news::moment::Moment;
use watchbell_engine::ports::clock::Clock;

use super::{list, one_line, text};

/// `5 min ago` or `in 2 h`, for a time in either API's form.
pub fn when(time: &Value) -> String {
    let Some(time) = time.as_str().and_then(Moment::parse) else { return String::new() };
    let now = SystemClock.now();
    let span = match time.since(now).max(now.since(time)).as_secs() {
        0..60 => return if time > now { "now" } else { "just now" }.into(),
        seconds @ 60..5_400 => format!("{} min", (seconds + 30) / 60),
        seconds @ 5_400..172_800 => format!("{} h", (seconds + 1_800) / 3_600),
        seconds => format!("{} days", seconds / 86_400),
    };
    if time > now { format!("in {span}") } else { format!("{span} ago") }
}

/// A headline, and indented lines under it.
pub fn event(event: &Value) -> String {
    let Message { headline, lines, more } = message_of(event, &Labels::new());
    let line = |Line { before, subject, url, after }| {
        let url = url.filter(|_| after.is_empty()).map(|url| format!("  {url}")).unwrap_or_default();
        format!("\n  {}", one_line(&format!("{before}{subject}{after}{url}")))
    };
    let more = (more > 0).then(|| format!("\n  … and {more} more"));
    [one_line(&headline)].into_iter().chain(lines.into_iter().map(line)).chain(more).collect()
}

/// `name=value` for each field.
pub fn pairs(object: &Value) -> String {
    let fields = object.as_object().into_iter().flatten();
    one_line(&Vec::from_iter(fields.map(|(name, value)| format!("{name}={}", text(value)))).join("  "))
}

pub fn and_more(summary: &str, more: u64) -> String {
    if more > 0 { format!("{} (and {more} more)", one_line(summary)) } else { one_line(summary) }
}

/// As rows of [`super::details`].
pub fn notices(owner: &Value) -> impl Iterator<Item = (&'static str, String)> {
    list(&owner["notices"]).iter().map(|notice| ("Notice", text(&notice["message"])))
}

/// A chat service checks no signature, so its secret is of no use.
pub fn signing_secret(secret: &Value, chat_format: &Value) -> (&'static str, String) {
    let secret = secret.as_str().filter(|_| chat_format.is_null());
    ("Secret", secret.map(|secret| format!("{secret} (shown only this once)")).unwrap_or_default())
}

pub fn replayed(answer: &Value) -> String {
    let rest = if answer["continuing"] == true { " Older ones follow in the background." } else { "" };
    format!("Events queued again: {}.{rest}", answer["queued"])
}

pub fn deleted(answer: &Value) -> String {
    format!("Deleted {}", text(&answer["id"]))
}
