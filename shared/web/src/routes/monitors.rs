//! The routes that manage monitors and their webhooks.

use axum::http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::id::MonitorId;
use watchbell_domain::problem::Kind;
use watchbell_engine::monitors::ListRequest;
use watchbell_engine::view::{DeliveryView, MonitorView, RunWithDeliveries};
use watchbell_engine::{Replayed, Result, Session};

use super::monitor_input::{ChangeBody, CreateBody};
use crate::ask::{Ask, NoQuery};
use crate::body::Repeatable;
use crate::input::{Name, PageQuery, Since, Whole};
use crate::reply::{CallMetadata, Charged, Created, Data, Deleted};
use crate::route::Route;

const BAD_SETTINGS: [Kind; 4] =
    [Kind::InvalidInterval, Kind::InvalidRule, Kind::WebhookUrlRejected, Kind::MonitorLimitReached];
const UNPAID: [Kind; 3] = [Kind::InsufficientCredits, Kind::KeyBudgetExceeded, Kind::KeyRevoked];

pub fn routes() -> Vec<Route> {
    let of_all = [
        Route::new(Method::POST, "/v1/monitors", create)
            .named("createMonitor", "Create a monitor")
            .described(include_str!("../openapi/monitors.md"))
            .refusing(&BAD_SETTINGS)
            .refusing(&[Kind::UnsupportedUrl, Kind::UnsupportedPlatform]),
        Route::new(Method::GET, "/v1/monitors", list).named("listMonitors", "The account's monitors, newest first"),
    ];
    let of_one = [
        Route::new(Method::GET, "/v1/monitors/{id}", read).named("getMonitor", "One monitor"),
        Route::new(Method::PATCH, "/v1/monitors/{id}", change).named("changeMonitor", "Change, pause or activate a monitor").refusing(&BAD_SETTINGS).refusing(&[Kind::UnsupportedUrl, Kind::UnsupportedPlatform, Kind::WebhookDisabled]),
        Route::new(Method::DELETE, "/v1/monitors/{id}", delete)
            .named("deleteMonitor", "Delete a monitor with its history, secret and pending deliveries"),
        Route::new(Method::POST, "/v1/monitors/{id}/run", run)
            .named("runMonitor", "Run a monitor now")
            .described("It is billed like any run, and does not move the schedule. If the source fails, the answer is a failed run.")
            .refusing(&UNPAID)
            .refusing(&[Kind::MonitorRunInProgress, Kind::Unavailable]),
        Route::new(Method::POST, "/v1/monitors/{id}/webhook/test", test)
            .named("testWebhook", "Send a signed test event, with one attempt")
            .refusing(&[Kind::WebhookDisabled]),
        Route::new(Method::POST, "/v1/monitors/{id}/webhook/replay", replay)
            .named("replayMonitor", "Send again every event that the webhook missed")
            .described("Each keeps its id. A webhook that was switched off is switched on again.")
            .refusing(&[Kind::WebhookDisabled]),
        Route::new(Method::POST, "/v1/monitors/{id}/webhook/rotate", rotate)
            .named("rotateSecret", "Replace the signing secret, and show the new one once")
            .refusing(&[Kind::WebhookDisabled]),
    ];
    of_all.into_iter().chain(of_one.map(|route| route.refusing(&[Kind::MonitorNotFound]))).collect()
}

#[derive(Serialize, JsonSchema)]
struct MonitorList {
    monitors: Vec<MonitorView>,
    next: Option<String>,
    /// Monitors on this page whose stored records are damaged. They can still be deleted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unreadable: Vec<MonitorId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    /// The `next` of the page before.
    after: Option<String>,
    /// How many to return. The default is the maximum.
    limit: Option<Whole<1, 100, true>>,
    /// `recent` adds each monitor's health, last change and latest runs.
    include: Option<Include>,
    /// Words that the name or the target must all hold. A page looks at 1,000 monitors, so it can be empty and have a `next`.
    search: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadQuery {
    /// `recent` adds its health, last change and latest runs.
    include: Option<Include>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Include {
    Recent,
}

async fn create(ask: Ask<Session, NoQuery, Repeatable<CreateBody>>) -> Result<Created<MonitorView>> {
    ask.api.create_monitor(&ask.caller, ask.body.0.try_into()?, ask.body.1).await.map(Created)
}

async fn list(ask: Ask<Session, ListQuery>) -> Result<Data<MonitorList>> {
    let ListQuery { after, limit, include, search } = ask.query;
    let page = PageQuery { after, limit }.request();
    let request = ListRequest { page, with_recent: include.is_some(), search: search.map(|search| search.0) };
    let list = ask.api.monitors(&ask.caller, request).await?;
    Ok(Data(MonitorList { monitors: list.page.items, next: list.page.next, unreadable: list.unreadable }))
}

async fn read(ask: Ask<Session, ReadQuery>) -> Result<Data<MonitorView>> {
    match ask.query.include {
        Some(Include::Recent) => ask.api.monitor_with_recent(&ask.caller, ask.id()).await.map(Data),
        None => ask.api.monitor(&ask.caller, ask.id()).await.map(Data),
    }
}

async fn change(ask: Ask<Session, NoQuery, ChangeBody>) -> Result<Data<MonitorView>> {
    let id = ask.id().to_owned();
    ask.api.change_monitor(&ask.caller, &id, ask.body.try_into()?).await.map(Data)
}

async fn delete(ask: Ask<Session>) -> Result<Data<Deleted>> {
    Ok(Data(Deleted::new(ask.api.delete_monitor(&ask.caller, ask.id()).await?)))
}

async fn run(ask: Ask<Session>) -> Result<Charged<RunWithDeliveries>> {
    let manual = ask.api.run_monitor(&ask.caller, ask.id(), &ask.request_id).await?;
    let (cached, credits_used) = (manual.run.run.cached, manual.run.run.credits_charged);
    let call = CallMetadata { cached, age_s: manual.age.as_secs(), credits_used, partial_platforms: vec![] };
    Ok(Charged { data: manual.run, call, balance: manual.balance })
}

async fn test(ask: Ask<Session>) -> Result<Data<DeliveryView>> {
    ask.api.test_webhook(&ask.caller, ask.id()).await.map(Data)
}

async fn rotate(ask: Ask<Session>) -> Result<Data<MonitorView>> {
    ask.api.rotate_secret(&ask.caller, ask.id()).await.map(Data)
}

async fn replay(ask: Ask<Session, NoQuery, Since>) -> Result<Data<Replayed>> {
    ask.api.replay_monitor(&ask.caller, ask.id(), ask.body.time()?).await.map(Data)
}
