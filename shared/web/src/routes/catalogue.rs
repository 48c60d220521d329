//! The list of endpoints, and direct calls to them.

use std::borrow::Cow;
use std::sync::Arc;

use axum::http::Method;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use watchbell_domain::problem::Kind;
use watchbell_domain::served::Served;
use watchbell_domain::target::{Params, Source, TargetRequest};
use watchbell_engine::ports::catalogue::{Listing, ParamListing};
use watchbell_engine::{Called, Error, Result, Session};

use crate::ask::{Anyone, Ask};
use crate::reply::{CallMetadata, Charged, Data};
use crate::route::Route;

/// The OpenAPI document has one operation for each listing in place of this.
pub const CALL_PATH: &str = "/v1/{platform}/{endpoint}";

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/v1/platforms", platforms)
            .named("listPlatforms", "Every endpoint, with its parameters and price"),
        Route::new(Method::GET, CALL_PATH, call).refusing(&[
            Kind::InsufficientCredits,
            Kind::KeyBudgetExceeded,
            Kind::NotFound,
            Kind::UpstreamError,
            Kind::UpstreamRateLimited,
            Kind::Unavailable,
        ]),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Catalogue {
    platforms: Vec<Platform>,
}

#[derive(Serialize, JsonSchema)]
struct Platform {
    platform: String,
    endpoints: Vec<Endpoint>,
}

#[derive(Serialize, JsonSchema)]
struct Endpoint {
    endpoint: String,
    path: String,
    summary: String,
    credits: u64,
    /// The most that one call can cost.
    credits_max: u64,
    params: Vec<ParamListing>,
    features: Features,
    /// Settings that the operator must give before this can be called.
    missing_settings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Features {
    monitors: bool,
}

/// Whatever can be called can be monitored.
pub const FEATURES: Features = Features { monitors: true };

async fn platforms(ask: Ask<Anyone>) -> Result<Data<Catalogue>> {
    let mut platforms: Vec<Platform> = vec![];
    for Listing { source, summary, price, params, missing_settings } in ask.api.listings().await? {
        let path = format!("/v1/{source}");
        let Source::Endpoint { platform, endpoint } = source else { continue };
        let endpoint = Endpoint {
            endpoint,
            path,
            summary,
            credits: price.list,
            credits_max: price.max,
            params,
            features: FEATURES,
            missing_settings,
        };
        match platforms.iter_mut().find(|known| known.platform == platform) {
            Some(known) => known.endpoints.push(endpoint),
            None => platforms.push(Platform { platform, endpoints: vec![endpoint] }),
        }
    }
    Ok(Data(Catalogue { platforms }))
}

struct ServedData(Arc<Served>);

impl Serialize for ServedData {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.data.serialize(serializer)
    }
}

impl JsonSchema for ServedData {
    fn schema_name() -> Cow<'static, str> {
        "ServedData".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "description": "A list is {\"items\": [...]}. Anything else is one record."})
    }
}

async fn call(ask: Ask<Session, Map<String, Value>>) -> Result<Charged<ServedData>> {
    let source = Source::Endpoint { platform: ask.path[0].clone(), endpoint: ask.path[1].clone() };
    let called = ask.api.call(&ask.caller, &ask.request_id, TargetRequest { source, params: Params(ask.query) }).await;
    let Called { served, credits, cached, age, balance } = called.map_err(|error| match error {
        // Here the endpoint is the path, so an unknown one is a missing route.
        Error::Refused(problem) if problem.kind == Kind::InvalidTarget => {
            Kind::NotFound.because(problem.message).into()
        }
        other => other,
    })?;
    let call =
        CallMetadata { cached, age_s: age.as_secs(), credits_used: credits, partial_platforms: served.failed_legs() };
    Ok(Charged { data: ServedData(served), call, balance })
}
