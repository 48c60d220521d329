//! A request, once its caller, query and body have been checked.

use std::sync::Arc;

use axum::extract::{FromRequestParts, RawPathParams, Request};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use schemars::JsonSchema;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use watchbell_domain::id::RequestId;
use watchbell_domain::problem::{Kind, Problem, shorten};
use watchbell_engine::ports::secrets::ADMIN_TOKEN;
use watchbell_engine::{Api, Result, Session};

use crate::body::{Body, NoBody};
use crate::{App, input};

pub const API_KEY: &str = "x-api-key";

pub struct Ask<C, Q = NoQuery, B = NoBody> {
    pub api: Arc<Api>,
    pub request_id: RequestId,
    pub caller: C,
    /// The values of the path's placeholders, in order.
    pub path: Vec<String>,
    pub query: Q,
    pub body: B,
}

impl<C: Caller, Q: DeserializeOwned, B: Body> Ask<C, Q, B> {
    /// The caller comes first, so that nobody without a key gets a body read or learns anything from a refusal.
    pub async fn read(app: App, request: Request, request_id: RequestId) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        let caller = C::identify(&app, &parts).await?;
        let path = RawPathParams::from_request_parts(&mut parts, &()).await;
        let path = path
            .map_err(|_| Kind::NotFound.because("the path is not UTF-8"))?
            .iter()
            .map(|(_, value)| value.to_owned())
            .collect();
        let body = B::read(&parts, body).await?;
        let query = input::object(query_map(parts.uri.query().unwrap_or_default())?, "", Kind::InvalidParams)?;
        Ok(Self { api: app.api, request_id, caller, path, query, body })
    }
}

impl<C, Q, B> Ask<C, Q, B> {
    pub fn id(&self) -> &str {
        self.path.first().map_or("", String::as_str)
    }
}

fn query_map(query: &str) -> Result<Value, Problem> {
    let mut map = Map::new();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        if map.insert(name.to_string(), value.into()).is_some() {
            return Err(Kind::InvalidParams
                .because(format!("{} is given twice in the query; give it once", shorten(&name, 60))));
        }
    }
    Ok(map.into())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoQuery {}

pub trait Caller: Sized + Send + 'static {
    /// The name of the security scheme in the OpenAPI document.
    const SECURITY: Option<&'static str>;
    const ERRORS: &'static [Kind];

    fn identify(app: &App, parts: &Parts) -> impl Future<Output = Result<Self>> + Send;
}

pub struct Anyone;

impl Caller for Anyone {
    const SECURITY: Option<&'static str> = None;
    const ERRORS: &'static [Kind] = &[];

    async fn identify(_: &App, _: &Parts) -> Result<Self> {
        Ok(Self)
    }
}

impl Caller for Session {
    const SECURITY: Option<&'static str> = Some("apiKey");
    const ERRORS: &'static [Kind] = &[Kind::MissingApiKey, Kind::InvalidApiKey];

    async fn identify(app: &App, parts: &Parts) -> Result<Self> {
        let key = parts.headers.get(API_KEY).filter(|key| !key.is_empty());
        let key = key.ok_or_else(|| Kind::MissingApiKey.because("send your API key in the x-api-key header"))?;
        app.api.authenticate(key.to_str().unwrap_or_default()).await
    }
}

pub struct Operator;

impl Caller for Operator {
    const SECURITY: Option<&'static str> = Some("adminToken");
    const ERRORS: &'static [Kind] = &[Kind::MissingApiKey, Kind::InvalidApiKey];

    async fn identify(app: &App, parts: &Parts) -> Result<Self> {
        let given = parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, given)) = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(Kind::MissingApiKey
                .because("send the admin token in the header Authorization: Bearer TOKEN")
                .into());
        };
        // Digests are compared so that the time taken does not give away the token's length.
        let matches = |token: &str| Sha256::digest(token).as_slice().ct_eq(&Sha256::digest(given.trim())).into();
        match app.secrets.get(ADMIN_TOKEN).await? {
            Some(token) if matches(token.expose_secret()) => Ok(Self),
            _ => Err(Kind::InvalidApiKey.because("this is not the server's admin token").into()),
        }
    }
}
