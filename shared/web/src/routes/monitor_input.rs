//! The bodies that create and change a monitor. Fields with an error type of their own are read in a second step.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use watchbell_domain::interval::Interval;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::rule::{RULES_MAX, parse_rules};
use watchbell_domain::target::{Params, Source, TargetRequest};
use watchbell_engine::monitors::{MonitorChanges, NewMonitor, Status};
use watchbell_engine::view::RuleView;

use crate::body::JsonBody;
use crate::input::{Name, object, present};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NewMonitor", extend("required" = ["target", "interval"]))]
pub struct CreateBody {
    name: Option<Name>,
    #[schemars(with = "TargetInput")]
    target: Value,
    #[schemars(with = "Interval")]
    interval: Option<Value>,
    /// A webhook is sent when any of them fires. The default is any change.
    #[schemars(with = "Option<Vec<RuleView>>", length(max = RULES_MAX))]
    rules: Option<Value>,
    #[schemars(with = "Option<WebhookInput>")]
    webhook: Option<Value>,
}

impl JsonBody for CreateBody {
    const MALFORMED: Kind = Kind::InvalidTarget;
}

impl TryFrom<CreateBody> for NewMonitor {
    type Error = Problem;

    fn try_from(body: CreateBody) -> Result<Self, Problem> {
        Ok(Self {
            name: body.name.map(|name| name.0),
            target: object::<TargetInput>(body.target, "target", Kind::InvalidTarget)?.try_into()?,
            interval: Interval::parse(&body.interval.unwrap_or_default())?,
            rules: parse_rules(&body.rules.unwrap_or_default())?,
            webhook_url: body.webhook.map(webhook_url).transpose()?,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "MonitorChanges")]
pub struct ChangeBody {
    #[serde(default, deserialize_with = "present")]
    name: Option<Option<Name>>,
    #[serde(default, deserialize_with = "present", skip_serializing)]
    #[schemars(with = "Interval")]
    interval: Option<Value>,
    #[serde(default, deserialize_with = "present", skip_serializing)]
    #[schemars(with = "Option<Vec<RuleView>>", length(max = RULES_MAX))]
    rules: Option<Value>,
    /// Any URL, even the same one, switches a disabled webhook on again. Null removes the webhook.
    #[serde(default, deserialize_with = "present", skip_serializing)]
    #[schemars(with = "Option<WebhookInput>")]
    webhook: Option<Option<Value>>,
    status: Option<Status>,
}

impl JsonBody for ChangeBody {
    const MALFORMED: Kind = Kind::InvalidTarget;
}

impl TryFrom<ChangeBody> for MonitorChanges {
    type Error = Problem;

    fn try_from(body: ChangeBody) -> Result<Self, Problem> {
        Ok(Self {
            name: body.name.map(|name| name.map(|name| name.0)),
            interval: body.interval.as_ref().map(Interval::parse).transpose()?,
            rules: body.rules.as_ref().map(parse_rules).transpose()?,
            webhook_url: body.webhook.map(|webhook| webhook.map(webhook_url).transpose()).transpose()?,
            status: body.status,
        })
    }
}

/// Either `platform` and `endpoint`, or `recipe`. GET /v1/platforms lists them with their parameters.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = serde_json::json!({"platform": "github", "endpoint": "repo", "params": {"owner": "facebook", "repo": "react"}}))]
struct TargetInput {
    platform: Option<String>,
    endpoint: Option<String>,
    recipe: Option<String>,
    #[schemars(with = "Option<Map<String, Value>>")]
    params: Option<Value>,
}

impl TryFrom<TargetInput> for TargetRequest {
    type Error = Problem;

    fn try_from(target: TargetInput) -> Result<Self, Problem> {
        let source = match (target.platform, target.endpoint, target.recipe) {
            (Some(platform), Some(endpoint), None) => Source::Endpoint { platform, endpoint },
            (None, None, Some(recipe)) => Source::Recipe(recipe),
            _ => return Err(Kind::InvalidTarget.because("target must have either platform and endpoint, or recipe")),
        };
        Ok(Self {
            source,
            params: Params(
                target
                    .params
                    .map(|params| object(params, "target.params", Kind::InvalidTarget))
                    .transpose()?
                    .unwrap_or_default(),
            ),
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WebhookInput {
    /// https, on port 443 of a public host.
    url: String,
}

fn webhook_url(webhook: Value) -> Result<String, Problem> {
    object::<WebhookInput>(webhook, "webhook", Kind::InvalidTarget).map(|webhook| webhook.url)
}
