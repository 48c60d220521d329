//! Calls the REST API.

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, Request};
use bytes::Bytes;
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tower::ServiceExt;
use watchbell_domain::time::Timestamp;

#[derive(Clone)]
pub struct Client {
    pub router: Router,
    pub header: Option<(&'static str, String)>,
    /// For a client with an API key: the ids of its account and key.
    pub account: String,
    pub key: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Bytes,
}

impl Client {
    pub fn new(router: Router, header: Option<(&'static str, String)>) -> Self {
        Self { router, header, account: String::new(), key: String::new() }
    }

    pub async fn send(&self, method: &str, path: &str, body: impl Into<Body>) -> Answer {
        self.request(Request::builder().method(method).uri(path), body).await
    }

    pub async fn request(&self, request: axum::http::request::Builder, body: impl Into<Body>) -> Answer {
        let request = self.header.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let (parts, body) = self.router.clone().oneshot(request.body(body.into()).unwrap()).await.unwrap().into_parts();
        Answer {
            status: parts.status.as_u16(),
            headers: parts.headers,
            bytes: body.collect().await.unwrap().to_bytes(),
        }
    }

    pub async fn get(&self, path: &str) -> Answer {
        self.send("GET", path, "").await
    }

    /// A direct call to an endpoint or recipe.
    pub async fn call(&self, source: &str, params: &[(&str, &str)]) -> Answer {
        self.get(&format!(
            "/v1/{source}?{}",
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(params).finish()
        ))
        .await
    }

    pub async fn put(&self, path: &str, body: Value) -> Answer {
        self.send("PUT", path, body.to_string()).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, body.to_string()).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        self.send("PATCH", path, body.to_string()).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        self.send("DELETE", path, "").await
    }

    /// Every entry of a list, through all its pages.
    pub async fn all(&self, path: &str, list: &str) -> Vec<Value> {
        let (mut entries, mut next) = (vec![], path.to_owned());
        loop {
            let page = self.get(&next).await.data();
            entries.extend(page[list].as_array().unwrap().iter().cloned());
            let Some(after) = page["next"].as_str() else { return entries };
            next = format!("{path}{}after={after}", if path.contains('?') { '&' } else { '?' });
        }
    }

    pub async fn balance(&self) -> Value {
        self.get("/account").await.json()["credits_remaining"].clone()
    }

    pub async fn log(&self) -> Vec<Value> {
        self.all("/v1/requests", "requests").await
    }

    /// As the operator: a new account, and a client with its first key.
    pub async fn new_account(&self, settings: Value) -> Client {
        let account = self.post("/admin/accounts", settings).await.data();
        self.new_key(account["id"].as_str().unwrap(), json!({})).await
    }

    pub async fn new_key(&self, account: &str, settings: Value) -> Client {
        let key = self.post(&format!("/admin/accounts/{account}/keys"), settings).await.data();
        let [id, secret] = ["id", "key"].map(|field| key[field].as_str().unwrap().to_owned());
        Client { account: account.into(), key: id, ..Client::new(self.router.clone(), Some(("x-api-key", secret))) }
    }
}

impl Answer {
    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.bytes).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_else(|_| panic!("not JSON: {}", self.text()))
    }

    /// The data of a success.
    #[track_caller]
    pub fn data(&self) -> Value {
        let mut body = self.json();
        assert!(self.status < 300 && body["success"] == true && body["error"].is_null(), "{} {body}", self.status);
        body["data"].take()
    }

    /// Asserts a failure whose message holds every one of `words`.
    #[track_caller]
    pub fn refused(&self, status: u16, kind: &str, words: &[&str]) {
        let body = self.json();
        assert_eq!((self.status, &body["error"]["type"]), (status, &json!(kind)), "{body}");
        assert_eq!((&body["success"], &body["data"]), (&json!(false), &Value::Null));
        assert!(body["metadata"]["request_id"].as_str().unwrap().starts_with("req_"));
        let message = body["error"]["message"].as_str().unwrap();
        assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
    }
}

/// What `pointer` finds in each entry of a list.
pub fn each(entries: impl AsList, pointer: &str) -> Value {
    entries.as_list().iter().map(|entry| entry.pointer(pointer).cloned().unwrap_or_default()).collect()
}

pub trait AsList {
    fn as_list(&self) -> &[Value];
}

impl AsList for &Value {
    fn as_list(&self) -> &[Value] {
        self.as_array().unwrap_or_else(|| panic!("not a list: {self}"))
    }
}

impl AsList for &Vec<Value> {
    fn as_list(&self) -> &[Value] {
        self
    }
}

pub fn time(value: &Value) -> Timestamp {
    Timestamp::from_millis(value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond())
}
