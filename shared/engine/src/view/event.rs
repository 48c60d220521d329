//! The body of a webhook or a bus event.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use watchbell_domain::id::{DeliveryId, MonitorId};
use watchbell_domain::interval::Interval;

use watchbell_domain::served::Served;
use watchbell_domain::time::Timestamp;

use super::run::{DeltaView, MatchedRuleView};
use super::{RunView, TargetView};
use crate::monitors::Status;
use crate::records::delivery::EventType;
use crate::records::history::Run;
use crate::records::monitor::{Definition, PausedReason, State};

/// A body that would be larger leaves out `data`.
const BODY_BYTES_MAX: usize = 64 * 1_024;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "MonitorEvent")]
pub struct EventView<'a> {
    /// The same on every attempt.
    pub(crate) id: DeliveryId,
    #[serde(rename = "type")]
    pub(crate) event_type: EventType,
    pub(crate) created_at: Timestamp,
    api_version: &'static str,
    pub(crate) monitor: EventMonitor,
    /// Null in a test event.
    run: Option<RunView>,
    /// Only in `monitor.changed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    delta: Option<DeltaView>,
    /// Only in `monitor.changed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    matched_rules: Option<Vec<MatchedRuleView>>,
    /// Only in `monitor.changed`: the result as it was served, or null if the body would pass 64 KB with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    data: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    data_omitted: bool,
    /// Only in the `monitor.changed` that ends a cooldown. Its `run` is the last that was suppressed, and its `delta` and
    /// `matched_rules` are those of them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    suppressed: Option<Suppressed>,
    /// Only in `monitor.paused`.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<PausedReason>,
    /// Only in `test`.
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct EventMonitor {
    pub id: MonitorId,
    name: Option<String>,
    target: TargetView,
    interval: Interval,
    status: Status,
    paused_reason: Option<PausedReason>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Suppressed {
    pub runs: u64,
    pub from_seq: u64,
    pub to_seq: u64,
}

impl<'a> EventView<'a> {
    pub(crate) fn new(
        id: DeliveryId,
        event_type: EventType,
        created_at: Timestamp,
        definition: &Definition,
        state: &State,
    ) -> Self {
        let monitor = EventMonitor {
            id: definition.id.clone(),
            name: definition.name.clone(),
            target: (&definition.target).into(),
            interval: definition.interval,
            status: Status::of(state),
            paused_reason: state.paused,
        };
        Self {
            id,
            event_type,
            created_at,
            api_version: "v1",
            monitor,
            run: None,
            delta: None,
            matched_rules: None,
            data: None,
            data_omitted: false,
            suppressed: None,
            reason: state.paused.filter(|_| event_type == EventType::Paused),
            message: (event_type == EventType::Test).then_some("This is a test. Your webhook is reachable."),
        }
    }

    pub(crate) fn about(mut self, run: &Run, data: Option<&'a RawValue>) -> Self {
        let run = RunView::new(&self.monitor.id, run);
        if self.event_type == EventType::Changed {
            (self.delta, self.matched_rules) = (run.delta.clone(), Some(run.matched_rules.clone()));
            (self.data, self.data_omitted) = (Some(data.unwrap_or(RawValue::NULL)), data.is_none());
        }
        Self { run: Some(run), ..self }
    }

    /// `all` is the last suppressed run, with the delta and the matches of them all.
    pub(crate) fn summing_up(self, all: &Run, suppressed: Suppressed) -> Self {
        let RunView { delta, matched_rules, .. } = RunView::new(&self.monitor.id, all);
        Self { delta, matched_rules: Some(matched_rules), suppressed: Some(suppressed), ..self }
    }

    pub(crate) fn into_body(mut self) -> Vec<u8> {
        let body = serde_json::to_vec(&self).expect("views hold nothing that JSON cannot");
        if body.len() <= BODY_BYTES_MAX || self.data.is_none() || self.data_omitted {
            return body;
        }
        (self.data, self.data_omitted) = (Some(RawValue::NULL), true);
        self.into_body()
    }
}

/// Stops writing at the limit, so a large result costs no more than a small one.
pub(crate) fn data_if_it_may_fit(data: &Served) -> Option<Box<RawValue>> {
    let mut buffer = std::io::Cursor::new(vec![0; BODY_BYTES_MAX].into_boxed_slice());
    serde_json::to_writer(&mut buffer, data).ok()?;
    let text = std::str::from_utf8(&buffer.get_ref()[..buffer.position() as usize]).ok()?;
    RawValue::from_string(text.to_owned()).ok()
}

/// The same event without its delta's entries and matched items, for a bus that cannot take it whole.
pub(crate) fn without_details(body: &[u8]) -> Vec<u8> {
    let mut event: Value = serde_json::from_slice(body).unwrap_or_else(|_| json!({}));
    for owner in ["", "/run"] {
        for list in ["added", "removed", "changed"] {
            event.pointer_mut(&format!("{owner}/delta/{list}")).into_iter().for_each(|list| *list = json!([]));
        }
        if let Some(Value::Object(delta)) = event.pointer_mut(&format!("{owner}/delta")) {
            delta.insert("truncated".into(), true.into());
        }
        let matched = event.pointer_mut(&format!("{owner}/matched_rules")).and_then(Value::as_array_mut);
        matched.into_iter().flatten().for_each(|rule| rule["items"] = json!([]));
    }
    event.to_string().into_bytes()
}
