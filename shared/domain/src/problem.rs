//! What a caller is told when a request is refused or a run fails.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[schemars(rename = "ErrorType")]
pub enum Kind {
    MissingApiKey,
    InvalidApiKey,
    InsufficientCredits,
    KeyBudgetExceeded,
    KeyRevoked,
    MonitorNotFound,
    NotFound,
    MethodNotAllowed,
    MonitorLimitReached,
    MonitorRunInProgress,
    WebhookDisabled,
    PayloadTooLarge,
    ExportTooLarge,
    InvalidInterval,
    InvalidRule,
    InvalidTarget,
    InvalidParams,
    UnsupportedUrl,
    UnsupportedPlatform,
    WebhookUrlRejected,
    UpstreamError,
    UpstreamRateLimited,
    Unavailable,
    InternalError,
    InvalidParameter,
    UnknownParameter,
    UnknownSignal,
    MaxCreditsExceeded,
    WatchLimit,
    IdempotencyKeyReused,
}

impl Kind {
    /// As `error.type` spells it.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    pub fn because(self, message: impl Into<String>) -> Problem {
        Problem { kind: self, message: shorten(&message.into(), 1_000) }
    }
}

/// Cuts text that a caller or a source supplied, so that it cannot swell a message or a record.
pub fn shorten(text: &str, chars_max: usize) -> String {
    match text.char_indices().nth(chars_max) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A caller's value, as a message repeats it.
pub fn quote(value: &Value) -> String {
    shorten(&value.to_string(), 60)
}

/// Ends a message about an unknown name with the likely one, or else with all that are known.
pub fn suggest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let given = shorten(given, 60).to_lowercase();
    let known: Vec<&str> = known.into_iter().collect();
    let nearest = known.iter().map(|name| (strsim::damerau_levenshtein(&given, name), name)).min();
    match nearest {
        Some((distance, name)) if distance <= 2 && distance * 2 < name.len() => format!("did you mean {name}?"),
        Some(_) => format!("use {}", known.join(", ")),
        None => "there are none".to_owned(),
    }
}
