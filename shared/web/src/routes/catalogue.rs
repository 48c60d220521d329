//! The list of endpoints, and direct calls to them.

use axum::http::Method;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use watchbell_domain::problem::Kind;
use watchbell_domain::target::{Params, Source, TargetRequest};
use watchbell_engine::ports::catalogue::{Listing, ParamListing};
use watchbell_engine::{Error, Result, Session};

use crate::ask::{Anyone, Ask};
use crate::reply::{Charged, Data};
use crate::route::Route;

/// The OpenAPI document has one operation for each listing in place of this.
pub const CALL_PATH: &str = "/v1/{platform}/{endpoint}";

pub const CALL_ERRORS: [Kind; 9] = [
    Kind::PayloadTooLarge,
    Kind::InsufficientCredits,
    Kind::KeyBudgetExceeded,
    Kind::NotFound,
    Kind::UnsupportedUrl,
    Kind::UnsupportedPlatform,
    Kind::UpstreamError,
    Kind::UpstreamRateLimited,
    Kind::Unavailable,
];

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/v1/platforms", platforms)
            .named("listPlatforms", "Every endpoint and recipe, with parameters and prices"),
        // Before the route below, whose listing of this path then replaces it in the document.
        Route::new(Method::GET, "/v1/lookup", call).refusing(&CALL_ERRORS),
        Route::new(Method::GET, CALL_PATH, call).refusing(&CALL_ERRORS),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Catalogue {
    platforms: Vec<Platform>,
    /// `endpoint` is the name to give as a target's `recipe`. The price is that of the default platforms.
    recipes: Vec<Endpoint>,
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
    let (mut platforms, mut recipes) = (Vec::<Platform>::new(), vec![]);
    for Listing { source, summary, price, params, missing_settings } in ask.api.listings().await? {
        let (path, credits, credits_max) = (format!("/v1/{source}"), price.list, price.max);
        let named = |endpoint| Endpoint {
            endpoint,
            path,
            summary,
            credits,
            credits_max,
            params,
            features: FEATURES,
            missing_settings,
        };
        match source {
            Source::Recipe(recipe) => recipes.push(named(recipe)),
            Source::Endpoint { platform, endpoint } => {
                match platforms.iter_mut().find(|known| known.platform == platform) {
                    Some(known) => known.endpoints.push(named(endpoint)),
                    None => platforms.push(Platform { platform, endpoints: vec![named(endpoint)] }),
                }
            }
        }
    }
    Ok(Data(Catalogue { platforms, recipes }))
}

/// A list is {"items": [...]}. Anything else is one record.
#[derive(Serialize, JsonSchema)]
struct ServedData(#[schemars(with = "Map<String, Value>")] Box<RawValue>);

async fn call(ask: Ask<Session, Map<String, Value>>) -> Result<Charged<ServedData>> {
    let source = match &ask.path[..] {
        [platform, endpoint] => Source::Endpoint { platform: platform.clone(), endpoint: endpoint.clone() },
        _ => Source::Recipe("lookup".into()),
    };
    let called = ask
        .api
        .call(&ask.caller, &ask.request_id, TargetRequest { source, params: Params(ask.query), url: None })
        .await;
    let Charged { data, call, balance } = called.map(Charged::from).map_err(|error| match error {
        // Here the endpoint is the path, so an unknown one is a missing route.
        Error::Refused(problem) if problem.kind == Kind::InvalidTarget => {
            Kind::NotFound.because(problem.message).into()
        }
        other => other,
    })?;
    Ok(Charged { data: ServedData(data), call, balance })
}
