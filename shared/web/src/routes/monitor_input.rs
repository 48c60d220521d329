//! The bodies that create and change a monitor. Fields with an error type of their own are read in a second step.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use watchbell_domain::address::URL_BYTES_MAX;
use watchbell_domain::chat::{Format, WebhookSettings};
use watchbell_domain::interval::Interval;
use watchbell_domain::options::Options;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::rule::{RULES_MAX, Rule, parse_rules};
use watchbell_domain::target::{Params, Source, TargetRequest};
use watchbell_engine::monitors::{MonitorChanges, NewMonitor, Status, WebhookChange};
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
    #[schemars(with = "Option<Options>")]
    options: Option<Value>,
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
            target: target(body.target)?,
            interval: Interval::parse(&body.interval.unwrap_or_default())?,
            rules: parse_rules(&body.rules.unwrap_or_default())?,
            options: Options::parse(&body.options.unwrap_or_default())?,
            webhook: body.webhook.map(new_webhook).transpose()?,
        })
    }
}

/// The same as for creating, of which only the target is required.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(!transparent, with = "PreviewFields")]
pub struct PreviewBody(CreateBody);

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only describes the body")]
struct PreviewFields {
    target: TargetInput,
    rules: Option<Vec<RuleView>>,
    options: Option<Options>,
}

impl JsonBody for PreviewBody {
    const MALFORMED: Kind = Kind::InvalidTarget;
}

impl PreviewBody {
    pub fn read(self) -> Result<(TargetRequest, Vec<Rule>, Options), Problem> {
        let CreateBody { target: given, rules, options, .. } = self.0;
        Ok((target(given)?, parse_rules(&rules.unwrap_or_default())?, Options::parse(&options.unwrap_or_default())?))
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
    /// Replaces them all.
    #[serde(default, deserialize_with = "present", skip_serializing)]
    #[schemars(with = "Option<Options>")]
    options: Option<Value>,
    /// Replaces the target, headers and secrets included, and takes a new baseline. History and the secret stay.
    #[schemars(with = "Option<TargetInput>")]
    target: Option<Value>,
    /// Moves the monitor to the calling key.
    key: Option<CurrentKey>,
    /// Any URL, even the same one, switches a disabled webhook on again. Null removes the webhook.
    #[serde(default, deserialize_with = "present", skip_serializing)]
    #[schemars(with = "Option<WebhookInput>")]
    webhook: Option<Option<Value>>,
    status: Option<Status>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum CurrentKey {
    Current,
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
            options: body.options.as_ref().map(Options::parse).transpose()?,
            target: body.target.map(target).transpose()?,
            to_current_key: body.key.is_some(),
            webhook: body.webhook.map(|given| given.map(webhook).transpose()).transpose()?,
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
    /// The URL that the endpoint was found from. It is only shown.
    #[schemars(length(max = URL_BYTES_MAX))]
    url: Option<String>,
}

impl TryFrom<TargetInput> for TargetRequest {
    type Error = Problem;

    fn try_from(target: TargetInput) -> Result<Self, Problem> {
        let source = match (target.platform, target.endpoint, target.recipe) {
            (Some(platform), Some(endpoint), None) => Source::Endpoint { platform, endpoint },
            (None, None, Some(recipe)) => Source::Recipe(recipe),
            _ => return Err(Kind::InvalidTarget.because("target must have either platform and endpoint, or recipe")),
        };
        if target.url.as_ref().is_some_and(|url| url.len() > URL_BYTES_MAX) {
            return Err(Kind::InvalidTarget.because(format!("target.url must be at most {URL_BYTES_MAX} bytes long")));
        }
        Ok(Self {
            source,
            url: target.url,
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
    /// https, on port 443 of a public host. Only a change of format alone may leave it out.
    url: Option<String>,
    /// The default follows the URL's host.
    format: Option<Format>,
}

fn target(target: Value) -> Result<TargetRequest, Problem> {
    object::<TargetInput>(target, "target", Kind::InvalidTarget)?.try_into()
}

fn webhook(webhook: Value) -> Result<WebhookChange, Problem> {
    match object(webhook, "webhook", Kind::InvalidTarget)? {
        WebhookInput { url: None, format: None } => Err(lacks_url()),
        WebhookInput { url, format } => Ok(WebhookChange { url, format }),
    }
}

fn new_webhook(given: Value) -> Result<WebhookSettings, Problem> {
    let WebhookChange { url, format } = webhook(given)?;
    Ok(WebhookSettings { url: url.ok_or_else(lacks_url)?, format })
}

fn lacks_url() -> Problem {
    Kind::InvalidTarget.because("webhook: missing field `url`")
}
