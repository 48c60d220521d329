//! A run with its delta, matched rules and deliveries, as callers and webhooks see it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::Value;
use watchbell_domain::canonical::ContentHash;
use watchbell_domain::delta::{Count, Delta, Summary};
use watchbell_domain::id::{MonitorId, RunId};
use watchbell_domain::identity::ItemKey;
use watchbell_domain::matching::{MatchedItem, MatchedRule};
use watchbell_domain::number::Number;
use watchbell_domain::problem::Problem;
use watchbell_domain::text::TextMove;
use watchbell_domain::time::Timestamp;

use super::RuleView;
use crate::records::delivery::{Delivery, DeliveryStatus, EventType};
use crate::records::history::{Run, RunStatus, Trigger};
use crate::records::webhook::Webhook;
use crate::store::Stored;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Run")]
pub struct RunView {
    pub id: RunId,
    /// Counts the monitor's runs from 1.
    pub seq: u64,
    pub trigger: Trigger,
    pub status: RunStatus,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
    pub credits_charged: u64,
    pub cached: bool,
    pub content_hash: Option<ContentHash>,
    pub previous_hash: Option<ContentHash>,
    /// Null for the baseline and for a failed run.
    pub delta: Option<DeltaView>,
    pub matched_rules: Vec<MatchedRuleView>,
    pub error: Option<Problem>,
    /// Its matches came during a cooldown, and are told in the event that sums that up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    suppressed: bool,
    /// The result differed, but options.confirm does not let that count yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    unconfirmed: Option<UnconfirmedView>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Unconfirmed")]
struct UnconfirmedView {
    /// The runs in a row that have differed.
    runs: u32,
    delta: DeltaView,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunWithDeliveries {
    #[serde(flatten)]
    pub run: RunView,
    pub deliveries: Vec<DeliveryView>,
    /// Only with `brief=true`: some of the run's entries were left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub abridged: bool,
}

impl RunView {
    pub(crate) fn new(monitor: &MonitorId, run: &Run) -> Self {
        Self {
            id: RunId::new(monitor, run.seq),
            seq: run.seq,
            trigger: run.trigger,
            status: run.status,
            started_at: run.started_at,
            finished_at: run.finished_at,
            credits_charged: run.credits,
            cached: run.cached,
            content_hash: run.hash,
            previous_hash: run.previous_hash,
            delta: run.reported_delta().map(|delta| DeltaView::from(&*delta)),
            matched_rules: run.matched.iter().map(MatchedRuleView::from).collect(),
            error: run.error.clone(),
            suppressed: run.suppressed.is_some(),
            unconfirmed: run
                .unconfirmed
                .as_ref()
                .map(|held| UnconfirmedView { runs: held.runs, delta: (&held.delta).into() }),
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "Delta")]
pub struct DeltaView {
    #[schemars(with = "Vec<String>")]
    added: Vec<ItemKey>,
    #[schemars(with = "Vec<String>")]
    removed: Vec<ItemKey>,
    changed: Vec<ChangeView>,
    count: Count,
    summary: Summary,
    /// Present when a list was cut to 100 entries.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// The platforms of a recipe whose leg failed, and which keep their previous items.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    partial_platforms: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "ChangedItem")]
struct ChangeView {
    #[schemars(with = "String")]
    id: ItemKey,
    #[serde(serialize_with = "as_map")]
    #[schemars(with = "BTreeMap<String, MoveView>")]
    fields: Vec<(String, MoveView)>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "FieldChange")]
struct MoveView {
    from: Number,
    to: Number,
    delta: Number,
    /// Null when `from` is 0.
    pct: Option<Number>,
}

fn as_map<S: Serializer>(fields: &[(String, MoveView)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|(path, step)| (path, step)))
}

impl From<&Delta> for DeltaView {
    fn from(delta: &Delta) -> Self {
        let step = |(path, from, to): (&str, &Number, &Number)| {
            (
                path.to_owned(),
                MoveView { from: from.clone(), to: to.clone(), delta: to.minus(from), pct: from.percent_to(to) },
            )
        };
        let changed = delta.changed.iter();
        Self {
            added: delta.added.clone(),
            removed: delta.removed.clone(),
            changed: changed
                .map(|change| ChangeView { id: change.key.clone(), fields: delta.moved(change).map(step).collect() })
                .collect(),
            count: delta.count,
            summary: delta.summary,
            truncated: delta.is_truncated(),
            partial_platforms: delta.partial_platforms.clone(),
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "MatchedRule")]
pub struct MatchedRuleView {
    index: usize,
    rule: RuleView,
    /// At most 50.
    items: Vec<MatchedItemView>,
    /// How many it fired on, where that is more than are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "MatchedItem")]
struct MatchedItemView {
    #[schemars(with = "String")]
    id: ItemKey,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// Left out when the item or the number is new. Text that is not there is null.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<Side>,
    /// In place of those two for a long text: its removed and added lines, after - and +.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Side {
    Number(Number),
    Text(Value),
}

impl From<&MatchedRule> for MatchedRuleView {
    fn from(MatchedRule { index, rule, items, more }: &MatchedRule) -> Self {
        let view = |MatchedItem { key, title, url, from, to, text }| {
            let (from, to, diff) = match text {
                None => (from.map(Side::Number), to.map(Side::Number), None),
                Some(TextMove::Short { from, to }) => {
                    (Some(Side::Text(from.to_json())), Some(Side::Text(to.to_json())), None)
                }
                Some(TextMove::Diff(diff)) => (None, None, Some(diff)),
            };
            MatchedItemView { id: key, title, url, field: rule.field().map(str::to_owned), from, to, diff }
        };
        let count = (*more > 0).then(|| items.len() as u64 + more);
        Self { index: *index, rule: rule.into(), items: items.iter().cloned().map(view).collect(), count }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Delivery")]
pub struct DeliveryView {
    /// The `id` of the event's body, and its `Onekey-Delivery-Id`.
    id: String,
    #[serde(rename = "type")]
    event_type: EventType,
    status: DeliveryStatus,
    created_at: Timestamp,
    next_attempt_at: Option<Timestamp>,
    attempts: Vec<AttemptView>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Attempt")]
struct AttemptView {
    attempt: u32,
    at: Timestamp,
    status_code: Option<u16>,
    error: Option<String>,
    ok: bool,
}

impl DeliveryView {
    pub(crate) fn new(Stored { record: delivery, due, .. }: Stored<Delivery>, webhook: &Webhook) -> Self {
        let dropped = delivery.status == DeliveryStatus::Pending && delivery.is_outdated_by(webhook);
        let attempts = delivery.attempts.into_iter().map(|attempt| AttemptView {
            attempt: attempt.number,
            at: attempt.at,
            status_code: attempt.status_code,
            ok: attempt.error.is_none(),
            error: attempt.error,
        });
        Self {
            id: delivery.event,
            event_type: delivery.event_type,
            status: if dropped { DeliveryStatus::Dropped } else { delivery.status },
            created_at: delivery.created_at,
            next_attempt_at: due.filter(|_| !dropped),
            attempts: attempts.collect(),
        }
    }
}
