//! The operator's routes for the catalogue.

use std::collections::BTreeMap;

use axum::http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_engine::Result;
use watchbell_engine::endpoints::{EndpointSettings, EndpointView, OwnEndpoint, OwnParam};

use crate::ask::{Ask, NoQuery, Operator};
use crate::body::JsonBody;
use crate::input::{Name, Whole, object};
use crate::reply::Data;
use crate::route::Route;

const PATH: &str = "/admin/endpoints/{platform}/{endpoint}";

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/admin/endpoints", list)
            .named("adminListEndpoints", "The operator's endpoints, and changed built-in ones"),
        Route::new(Method::PUT, PATH, put)
            .named("adminPutEndpoint", "Add or replace an endpoint of your own, or reprice a built-in one")
            .refusing(&[Kind::NotFound]),
        Route::new(Method::DELETE, PATH, remove)
            .named("adminDeleteEndpoint", "Remove an endpoint of your own, or switch a built-in one off")
            .refusing(&[Kind::NotFound]),
    ]
}

/// A built-in endpoint takes only `price` and `enabled`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewEndpoint {
    /// Credits for one call. The default is 1, or a built-in endpoint's usual price.
    price: Option<Whole<0, 1_000_000>>,
    /// True by default.
    enabled: Option<bool>,
    /// With `{name}` where a parameter goes, in the path or the query.
    url: Option<String>,
    summary: Option<Name>,
    /// Those that the URL does not name are added to its query.
    #[schemars(with = "Option<Vec<ParamInput>>")]
    params: Option<Vec<Value>>,
    /// Sent with every request, and never shown again.
    headers: Option<BTreeMap<String, String>>,
    /// A JSONPath, as in web/json.
    select: Option<String>,
    /// The dotted path of the field that identifies an item.
    id: Option<String>,
}

impl JsonBody for NewEndpoint {}

/// A bare name is a required parameter.
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
enum ParamInput {
    Name(String),
    Full(OwnParam),
}

impl ParamInput {
    fn read((at, value): (usize, Value)) -> Result<OwnParam, Problem> {
        let input = match value {
            Value::String(name) => Self::Name(name),
            other => Self::Full(object(other, &format!("params[{at}]"), Kind::InvalidParams)?),
        };
        Ok(match input {
            Self::Name(name) => OwnParam { name, required: true, ..OwnParam::default() },
            Self::Full(param) => param,
        })
    }
}

impl TryFrom<NewEndpoint> for EndpointSettings {
    type Error = Problem;

    fn try_from(
        NewEndpoint { price, enabled, url, summary, params, headers, select, id }: NewEndpoint,
    ) -> Result<Self, Problem> {
        if url.is_none()
            && (summary.is_some() || params.is_some() || headers.is_some() || select.is_some() || id.is_some())
        {
            return Err(Kind::InvalidParams
                .because("url is required, unless only a built-in endpoint's price or enabled is set"));
        }
        let params = params.into_iter().flatten().enumerate().map(ParamInput::read).collect::<Result<_, _>>()?;
        let own = url.map(|url| OwnEndpoint {
            url,
            summary: summary.map(|text| text.0),
            params,
            headers: headers.unwrap_or_default(),
            select,
            id,
        });
        Ok(Self { enabled: enabled.unwrap_or(true), price: price.map(|price| price.0), own })
    }
}

#[derive(Serialize, JsonSchema)]
struct EndpointList {
    endpoints: Vec<EndpointView>,
}

#[derive(Serialize, JsonSchema)]
struct DeletedEndpoint {
    deleted: bool,
}

async fn list(ask: Ask<Operator>) -> Result<Data<EndpointList>> {
    Ok(Data(EndpointList { endpoints: ask.api.endpoint_settings().await? }))
}

async fn put(ask: Ask<Operator, NoQuery, NewEndpoint>) -> Result<Data<EndpointView>> {
    ask.api.put_endpoint(&ask.path[0], &ask.path[1], ask.body.try_into()?).await.map(Data)
}

async fn remove(ask: Ask<Operator>) -> Result<Data<DeletedEndpoint>> {
    ask.api.remove_endpoint(&ask.path[0], &ask.path[1]).await?;
    Ok(Data(DeletedEndpoint { deleted: true }))
}
