//! The requests that Watchbell sends, as OpenAPI describes them.

use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};
use watchbell_engine::view::{EventType, EventView, WatchWebhook};

use crate::reply::JSON;

const EVENTS: [(EventType, &str); 5] = [
    (EventType::Changed, "A rule fired"),
    (EventType::RunFailed, "A run failed"),
    (EventType::Recovered, "A run succeeded after options.alert_after_failures had reported a failure"),
    (EventType::Paused, "A run could not be paid for, and the monitor paused itself"),
    (EventType::Test, "The test route was called"),
];

const HEADERS: [(&str, &str); 4] = [
    ("Onekey-Event", "The event's type."),
    ("Onekey-Monitor-Id", "The monitor's id."),
    ("Onekey-Delivery-Id", "The body's id. It is the same on every attempt, so use it to drop repeats."),
    ("Onekey-Signature", "t=<unix seconds>,v1=<hex HMAC-SHA256 of \"<t>.\" and the raw body, keyed with the secret>"),
];

const WATCH_EVENTS: [(EventType, &str); 2] = [
    (EventType::NewStory, "A watch saw a story at its minimum of outlets for the first time"),
    (EventType::StoryGrowth, "A story that a watch knows crossed a step, or gained ten outlets"),
];

const WATCH_HEADERS: [(&str, &str); 3] = [
    ("x-unzoi-event", "The event's kind."),
    ("x-unzoi-delivery", "The event's id. It is the same on every attempt, so use it to drop a watch's repeats."),
    ("x-unzoi-signature", "sha256=<hex HMAC-SHA256 of the raw body, keyed with the secret>"),
];

/// Standard Webhooks.
const STANDARD_HEADERS: [(&str, &str); 3] = [
    ("webhook-id", "The same on every attempt, and unique across monitors and watches."),
    ("webhook-timestamp", "Unix seconds."),
    (
        "webhook-signature",
        "v1,<base64 HMAC-SHA256>. For 24 hours after a rotation there are two, with a space between.",
    ),
];

pub fn describe(generator: &mut SchemaGenerator) -> Map<String, Value> {
    let (monitors, watches) = (generator.subschema_for::<EventView<'_>>(), generator.subschema_for::<WatchWebhook>());
    let of_monitors = EVENTS.map(|event| webhook(event, &HEADERS, &monitors, 5));
    of_monitors.into_iter().chain(WATCH_EVENTS.map(|event| webhook(event, &WATCH_HEADERS, &watches, 10))).collect()
}

fn webhook(
    (event, summary): (EventType, &str),
    headers: &[(&str, &str)],
    body: &Schema,
    seconds: u8,
) -> (String, Value) {
    let header = |(name, description): &(&str, &str)| json!({"name": name, "in": "header", "required": true, "description": description, "schema": {"type": "string"}});
    let delivered = format!("Delivered. Anything else, or no answer within {seconds} seconds, is a failed attempt.");
    let operation = json!({
        "summary": summary,
        "parameters": Vec::from_iter(headers.iter().chain(&STANDARD_HEADERS).map(header)),
        "requestBody": {"required": true, "content": {JSON: {"schema": body}}},
        "responses": {"2XX": {"description": delivered}},
    });
    (event.name().to_owned(), json!({"post": operation}))
}
