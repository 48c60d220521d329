//! Flags, and forms of their values, that several commands share. The server checks what they mean.

pub mod alerts;
pub mod secrets;

use anyhow::Result;
use serde_json::Value;
use watchbell_app::SystemClock;
use watchbell_domain::news::moment::Moment;
use watchbell_domain::options::duration;
use watchbell_engine::ports::clock::Clock;

#[derive(clap::Args)]
#[command(next_help_heading = "Webhook")]
pub struct WebhookFlags {
    /// Where to send alerts. To keep it off the command line, give env:NAME, @FILE, or @- for standard input
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// How to word them [default: by the URL's host]
    #[arg(long, value_name = "FORMAT", value_parser = ["json", "slack", "discord", "ntfy"])]
    pub webhook_format: Option<String>,
}

impl WebhookFlags {
    pub fn url(&self) -> Result<Option<String>> {
        self.webhook.as_deref().map(secrets::read).transpose()
    }

    /// A monitor's `webhook`, or null.
    pub fn of_monitor(&self) -> Result<Value> {
        let webhook = crate::remote::given(serde_json::json!({"url": self.url()?, "format": self.webhook_format}));
        Ok(if self.webhook.is_none() && self.webhook_format.is_none() { Value::Null } else { webhook })
    }
}

pub const INTERVALS: [&str; 5] = ["15m", "1h", "6h", "12h", "24h"];

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().into(), value.into())).ok_or("it must have an = in it")
}

/// A time, or how long ago.
pub fn time(text: &str) -> Result<String, String> {
    let time = duration(text).map(|ago| SystemClock.now() - ago).or_else(|| Moment::parse(text));
    time.map(|time| Moment(time).to_string())
        .ok_or_else(|| format!("it must be how long ago, such as 90m, 6h or 30d, or {}", Moment::FORMS))
}

/// Text that cannot leave its place in a path.
pub fn id(text: &str) -> Result<String, &'static str> {
    let is_id = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    is_id.then(|| text.into()).ok_or("it may hold only letters, digits, _ and -")
}

/// A number of credits, or null for `none`.
pub fn credits(text: &str) -> Result<Value, &'static str> {
    match text {
        "none" => Ok(Value::Null),
        _ => text.parse::<u64>().map(Into::into).map_err(|_| "it must be a whole number, or none"),
    }
}

pub fn count(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|count| *count > 0).ok_or("it must be a whole number from 1")
}
