//! Calls a Watchbell server, on this machine or on AWS.

use std::time::Duration;

use bytes::Bytes;
use http::header::AUTHORIZATION;
pub use http::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const DEADLINE: Duration = Duration::from_secs(120);

pub struct Client {
    http: reqwest::Client,
    /// With the stage's name, behind API Gateway.
    base: Url,
    api_key: Option<SecretString>,
    admin_token: Option<SecretString>,
}

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("cannot reach {url}: {cause}")]
    Unreachable { url: Url, cause: String },
    #[error("the server answered HTTP {status}: {message}")]
    Refused { status: StatusCode, message: String },
    #[error("{0} does not answer like a Watchbell server")]
    Unexpected(Url),
}

impl Client {
    pub fn new(base: Url, api_key: Option<SecretString>, admin_token: Option<SecretString>) -> reqwest::Result<Self> {
        // A redirect could take the key elsewhere.
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let is_local = matches!(base.host_str(), Some("127.0.0.1" | "[::1]" | "localhost"));
        let http = if is_local { http.no_proxy() } else { http };
        let http = http.connect_timeout(CONNECT_DEADLINE).timeout(DEADLINE).build()?;
        Ok(Self { http, base, api_key, admin_token })
    }

    /// Any status is an answer. `path` starts with a slash, and may end in a query.
    pub async fn send(&self, method: Method, path: &str, body: Bytes) -> Result<(StatusCode, Bytes), ClientError> {
        let request = self.http.request(method, format!("{}{path}", self.base.as_str().trim_end_matches('/')));
        let request = match (path.starts_with("/admin/"), &self.admin_token, &self.api_key) {
            (true, Some(token), _) => request.header(AUTHORIZATION, format!("Bearer {}", token.expose_secret())),
            (false, _, Some(key)) => request.header("x-api-key", key.expose_secret()),
            _ => request,
        };
        let exchange = async {
            let response = request.body(body).send().await?;
            Ok((response.status(), response.bytes().await?))
        };
        exchange.await.map_err(|error: reqwest::Error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |&error| error.source());
            ClientError::Unreachable {
                url: self.base.clone(),
                cause: causes.last().map(ToString::to_string).unwrap_or_default(),
            }
        })
    }

    /// The `data` of a route that answers in the envelope.
    pub async fn data<T: DeserializeOwned>(&self, method: Method, path: &str, body: Bytes) -> Result<T, ClientError> {
        let (status, answer) = self.send(method, path, body).await?;
        let mut answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
        if !status.is_success() {
            let message = answer["error"]["message"].as_str().unwrap_or("it gave no reason").to_owned();
            return Err(ClientError::Refused { status, message });
        }
        let data = answer.get_mut("data").map(Value::take).unwrap_or_default();
        serde_json::from_value(data).map_err(|_| ClientError::Unexpected(self.base.clone()))
    }
}

impl ClientError {
    /// Whether the same request might succeed a moment later.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Refused { status, .. } if status.is_server_error() || *status == StatusCode::TOO_MANY_REQUESTS)
    }
}
