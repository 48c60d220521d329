//! A monitor, as callers see it.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use watchbell_domain::chat::Format;
use watchbell_domain::findings::{Notice, NoticeKind};
use watchbell_domain::id::{KeyId, MonitorId};
use watchbell_domain::interval::Interval;
use watchbell_domain::options::Options;
use watchbell_domain::signature::SigningSecret;
use watchbell_domain::target::{Price, Source, Target};
use watchbell_domain::time::Timestamp;

use super::RuleView;
use crate::monitors::{Recent, Status};
use crate::records::history::RunStatus;
use crate::records::monitor::{Definition, PausedReason, State};
use crate::records::webhook::{WEBHOOK_FAILURES_MAX, Webhook};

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
    /// Those that are set. Left out if none is.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Options>")]
    pub options: Option<Value>,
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
    /// Only with `include=recent`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recent: Option<Recent>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Webhook")]
pub struct WebhookView {
    /// Of a chat URL, only the origin.
    pub url: String,
    /// Left out for JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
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
            url: receiver.shown_url(),
            format: webhook.chat_format(),
        });
        let disabled = webhook.as_ref().filter(|webhook| webhook.disabled).map(|_| Notice {
            kind: NoticeKind::WebhookDisabled,
            message: format!(
                "The webhook was switched off after {WEBHOOK_FAILURES_MAX} failed attempts in a row. Runs go on. \
                 PATCH webhook.url, with the same URL or another, to switch it on. Replay does so too, and sends what was missed."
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
            options: definition.options.to_json(),
            webhook,
            estimated_credits_per_run: price.list,
            estimated_monthly_credits: price.list * runs_per_month,
            estimated_monthly_credits_max: price.max * runs_per_month,
            next_run_at: due,
            last_run_at: state.last_run.map(|(at, _)| at),
            last_run_status: state.last_run.map(|(_, status)| status),
            runs: state.runs,
            credits_spent: state.credits_spent,
            notices: disabled
                .into_iter()
                .chain(state.findings.notices(&definition.rules, &definition.options))
                .collect(),
            id: definition.id,
            name: definition.name,
            key_id: definition.key,
            created_at: definition.created_at,
            recent: None,
        }
    }

    pub(crate) fn with_secret(mut self, secret: Option<&SigningSecret>) -> Self {
        self.webhook.iter_mut().for_each(|webhook| webhook.secret = secret.map(|secret| secret.expose().to_owned()));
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
