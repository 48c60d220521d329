//! A monitor, as callers see it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::{Map, Value, json};
use watchbell_domain::field::PATH_BYTES_MAX;
use watchbell_domain::findings::{Notice, NoticeKind};
use watchbell_domain::id::{KeyId, MonitorId};
use watchbell_domain::interval::Interval;
use watchbell_domain::rule::Rule;
use watchbell_domain::target::{Price, Source, Target};
use watchbell_domain::time::Timestamp;

use crate::monitors::Status;
use crate::records::history::RunStatus;
use crate::records::monitor::{Definition, PausedReason, State, WEBHOOK_FAILURES_MAX, Webhook};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Monitor")]
pub struct MonitorView {
    pub id: MonitorId,
    pub name: Option<String>,
    pub status: Status,
    pub paused_reason: Option<PausedReason>,
    pub interval: Interval,
    pub interval_s: u64,
    pub target: TargetView,
    pub rules: Vec<RuleView>,
    pub webhook: Option<WebhookView>,
    /// The target's list price.
    pub estimated_credits_per_run: u64,
    /// The list price times the runs in 30 days.
    pub estimated_monthly_credits: u64,
    /// The same at the dearest price that a run can settle at.
    pub estimated_monthly_credits_max: u64,
    /// Null while paused.
    pub next_run_at: Option<Timestamp>,
    pub last_run_at: Option<Timestamp>,
    pub last_run_status: Option<RunStatus>,
    pub runs: u64,
    pub credits_spent: u64,
    /// Reasons why the monitor may not do its job, each with a remedy.
    pub notices: Vec<Notice>,
    /// The key that pays for the runs.
    pub key_id: KeyId,
    pub created_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Webhook")]
pub struct WebhookView {
    pub url: String,
    /// Shown once, when it is made or rotated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    pub disabled: bool,
    pub consecutive_failures: u32,
}

impl MonitorView {
    pub(crate) fn new(
        definition: Definition,
        state: &State,
        due: Option<Timestamp>,
        webhook: &Webhook,
        price: Price,
    ) -> Self {
        let webhook = webhook.receiver.as_ref().map(|receiver| WebhookView {
            secret: None,
            disabled: receiver.is_disabled(),
            consecutive_failures: receiver.consecutive_failures,
            url: receiver.url.clone(),
        });
        let disabled = webhook.as_ref().filter(|webhook| webhook.disabled).map(|_| Notice {
            kind: NoticeKind::WebhookDisabled,
            message: format!(
                "The webhook was switched off after {WEBHOOK_FAILURES_MAX} failed attempts in a row. Runs go on. \
                 PATCH webhook.url, with the same URL or another, to switch it on."
            ),
        });
        let runs_per_month = definition.interval.runs_per_month();
        Self {
            status: Status::of(state),
            paused_reason: state.paused,
            interval: definition.interval,
            interval_s: definition.interval.duration().as_secs(),
            target: (&definition.target).into(),
            rules: definition.rules.iter().map(RuleView::from).collect(),
            webhook,
            estimated_credits_per_run: price.list,
            estimated_monthly_credits: price.list * runs_per_month,
            estimated_monthly_credits_max: price.max * runs_per_month,
            next_run_at: due,
            last_run_at: state.last_run.map(|(at, _)| at),
            last_run_status: state.last_run.map(|(_, status)| status),
            runs: state.runs,
            credits_spent: state.credits_spent,
            notices: disabled.into_iter().chain(state.findings.notices(&definition.rules)).collect(),
            id: definition.id,
            name: definition.name,
            key_id: definition.key,
            created_at: definition.created_at,
        }
    }

    pub(crate) fn with_secret(mut self, webhook: &Webhook) -> Self {
        if let (Some(view), Some(receiver)) = (&mut self.webhook, &webhook.receiver) {
            view.secret = Some(receiver.secret.expose().to_owned());
        }
        self
    }
}

/// Either `platform` and `endpoint`, or `recipe`.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "Target")]
pub struct TargetView {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipe: Option<String>,
    /// Without `headers` and `secrets`, which are never shown.
    pub params: Map<String, Value>,
    /// The URL that `lookup` found this endpoint from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl From<&Target> for TargetView {
    fn from(target: &Target) -> Self {
        let (platform, endpoint, recipe) = match target.source.clone() {
            Source::Endpoint { platform, endpoint } => (Some(platform), Some(endpoint), None),
            Source::Recipe(recipe) => (None, None, Some(recipe)),
        };
        Self { platform, endpoint, recipe, params: target.params.0.clone(), url: target.url.clone() }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct RuleView(Value);

impl From<&Rule> for RuleView {
    fn from(rule: &Rule) -> Self {
        Self(rule.to_json())
    }
}

impl JsonSchema for RuleView {
    fn schema_name() -> Cow<'static, str> {
        "Rule".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let form = |on: &str, description: &str, mut properties: Value, optional: &[&str]| {
            properties["on"] = json!({"const": on});
            let keys = properties.as_object().into_iter().flat_map(Map::keys);
            let required: Vec<_> = keys.filter(|key| !optional.contains(&key.as_str())).collect();
            json!({
                "type": "object", "description": description, "properties": properties,
                "required": required, "additionalProperties": false,
            })
        };
        let field = json!({
            "type": "string", "minLength": 1, "maxLength": PATH_BYTES_MAX, "examples": ["entity.stats.stars"],
            "description": "A dotted path to a number within an item, or $count for the number of items.",
        });
        let compared = json!({"field": field, "op": {"enum": ["gt", "lt", "gte", "lte"]}, "value": {"type": "number"}});
        let by_percent =
            json!({"field": field, "op": {"const": "changed_by_pct"}, "value": {"type": "number", "minimum": 0}});
        let min_count = json!({"min_count": {"type": "integer", "minimum": 1, "maximum": u32::MAX, "default": 1}});
        json_schema!({"oneOf": [
            form("any_change", "The content hash differs from the previous run's.", json!({}), &[]),
            form("new_items", "At least min_count item ids appeared.", min_count, &["min_count"]),
            form("field_change", "The field moved on any item.", json!({"field": field}), &[]),
            form("field_change", "The field moved, and new minus old satisfies op against value.", compared.clone(), &[]),
            form("field_change", "The field moved by at least value percent, up or down, or from 0.", by_percent, &[]),
            form("threshold", "The new value satisfies op against value, and the previous one did not.", compared, &[]),
        ]})
    }
}
