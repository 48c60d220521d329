//! The requests that Watchbell sends, as OpenAPI describes them.

use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};
use watchbell_engine::view::{EventType, EventView};

use crate::reply::JSON;

const EVENTS: [(EventType, &str); 4] = [
    (EventType::Changed, "A rule fired"),
    (EventType::RunFailed, "A run failed"),
    (EventType::Paused, "A run could not be paid for, and the monitor paused itself"),
    (EventType::Test, "The test route was called"),
];

const HEADERS: [(&str, &str); 4] = [
    ("Onekey-Event", "The event's type."),
    ("Onekey-Monitor-Id", "The monitor's id."),
    ("Onekey-Delivery-Id", "The body's id. It is the same on every attempt, so use it to drop repeats."),
    ("Onekey-Signature", "t=<unix seconds>,v1=<hex HMAC-SHA256 of \"<t>.\" and the raw body, keyed with the secret>"),
];

pub fn describe(generator: &mut SchemaGenerator) -> Map<String, Value> {
    let headers = HEADERS.map(|(name, description)| {
        json!({"name": name, "in": "header", "required": true, "description": description, "schema": {"type": "string"}})
    });
    let body = generator.subschema_for::<EventView<'_>>();
    let describe = |(event, summary): (EventType, &str)| {
        let operation = json!({
            "summary": summary,
            "parameters": headers,
            "requestBody": {"required": true, "content": {JSON: {"schema": body}}},
            "responses": {"2XX": {"description": "Delivered. Anything else, or no answer within 5 seconds, is a failed attempt."}},
        });
        (event.name().to_owned(), json!({"post": operation}))
    };
    EVENTS.into_iter().map(describe).collect()
}
