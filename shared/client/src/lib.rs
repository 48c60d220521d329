//! Calls a Watchbell server, on this machine or on AWS.

mod error;

use std::time::Duration;

use bytes::Bytes;
use http::header::AUTHORIZATION;
pub use http::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

pub use self::error::ClientError;

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const DEADLINE: Duration = Duration::from_secs(120);
const WAITS: [Duration; 3] = [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];

pub struct Client {
    http: reqwest::Client,
    /// With the stage's name, behind API Gateway.
    base: Url,
    api_key: Option<SecretString>,
    admin_token: Option<SecretString>,
}

pub struct Call {
    pub method: Method,
    /// It starts with a slash, and may end in a query.
    pub path: String,
    pub body: Bytes,
    pub idempotency_key: Option<String>,
    /// Doing it twice does no harm, so it is sent again even if the server may have acted on it.
    pub is_repeatable: bool,
    /// Before each further try.
    pub waits: &'static [Duration],
}

impl Call {
    pub fn new(method: Method, path: impl Into<String>, body: impl Into<Bytes>) -> Self {
        let is_repeatable = matches!(method, Method::GET | Method::PUT);
        Self { method, path: path.into(), body: body.into(), idempotency_key: None, is_repeatable, waits: &WAITS }
    }
}

impl Client {
    pub fn new(base: Url, api_key: Option<SecretString>, admin_token: Option<SecretString>) -> reqwest::Result<Self> {
        // A redirect could take the key elsewhere.
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = match (base.scheme(), base.host_str()) {
            // A proxy would read the key, and loading the system's roots takes longer than the rest of a command.
            ("http", _) => http.no_proxy().tls_certs_only([]),
            (_, Some("127.0.0.1" | "[::1]" | "localhost")) => http.no_proxy(),
            _ => http,
        };
        let http = http.connect_timeout(CONNECT_DEADLINE).timeout(DEADLINE).build()?;
        Ok(Self { http, base, api_key, admin_token })
    }

    /// Without a slash at the end.
    pub fn base(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    pub fn api_key(&self) -> Option<&SecretString> {
        self.api_key.as_ref()
    }

    /// One try, and any status is an answer.
    pub async fn send(&self, call: &Call) -> Result<(StatusCode, Bytes), ClientError> {
        let request = self.http.request(call.method.clone(), format!("{}{}", self.base(), call.path));
        let request = match (call.path.starts_with("/admin/"), &self.admin_token, &self.api_key) {
            (true, Some(token), _) => request.header(AUTHORIZATION, format!("Bearer {}", token.expose_secret().trim())),
            (false, _, Some(key)) => request.header("x-api-key", key.expose_secret().trim()),
            _ => request,
        };
        let request = call.idempotency_key.iter().fold(request, |request, key| request.header("idempotency-key", key));
        let exchange = async {
            let response = request.body(call.body.clone()).send().await?;
            Ok((response.status(), response.bytes().await?))
        };
        exchange.await.map_err(|error: reqwest::Error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |&error| error.source());
            ClientError::Unreachable {
                url: self.base().into(),
                cause: causes.last().map(ToString::to_string).unwrap_or_default(),
            }
        })
    }

    /// The body of a success. A refusal that may pass is tried again, where that is safe.
    pub async fn bytes(&self, call: &Call) -> Result<Bytes, ClientError> {
        let mut waits = call.waits.iter();
        loop {
            let refusal = match self.send(call).await? {
                (status, body) if status.is_success() => return Ok(body),
                (status, body) => ClientError::refusal(status, &parse(&body).unwrap_or_default()),
            };
            match waits.next().filter(|_| refusal.was_turned_away() || (call.is_repeatable && refusal.may_pass())) {
                Some(wait) => tokio::time::sleep(*wait).await,
                None => return Err(refusal),
            }
        }
    }

    /// The answer, out of its envelope if it has one.
    pub async fn data(&self, call: &Call) -> Result<Value, ClientError> {
        match parse(&self.bytes(call).await?).filter(Value::is_object) {
            Some(mut answer) if answer["success"] == true => Ok(answer["data"].take()),
            Some(answer) if !call.path.starts_with("/v1/") && !call.path.starts_with("/admin/") => Ok(answer),
            _ => Err(ClientError::Unexpected(self.base().into())),
        }
    }
}

/// A source's data can be as deep as the parser's usual limit before it is put in an answer.
fn parse(body: &[u8]) -> Option<Value> {
    let mut reader = serde_json::Deserializer::from_slice(body);
    reader.disable_recursion_limit();
    Value::deserialize(&mut reader).ok()
}
