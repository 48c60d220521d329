//! A loopback HTTP server that plays scripted replies, as a source or a receiver, and remembers what it was sent.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::response::Response;
use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body_util::BodyExt;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Bytes,
    held: bool,
    endless: bool,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self { status, headers: vec![], body: Bytes::new(), held: false, endless: false }
    }

    pub fn ok(body: impl Into<Bytes>) -> Self {
        Self::status(200).body(body)
    }

    pub fn redirect(status: u16, to: &str) -> Self {
        Self::status(status).header("location", to)
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Not sent until `Stub::release`.
    pub fn held(self) -> Self {
        Self { held: true, ..self }
    }

    /// The body starts and never ends.
    pub fn endless(self) -> Self {
        Self { endless: true, ..self }
    }
}

impl From<Value> for Reply {
    fn from(value: Value) -> Self {
        Self::ok(value.to_string()).header("content-type", "application/json")
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Self::ok(text.to_owned())
    }
}

#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Received {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        watchbell_domain::json::parse(std::str::from_utf8(&self.body).unwrap()).unwrap()
    }
}

#[derive(Default)]
struct Script {
    replies: HashMap<String, VecDeque<Reply>>,
    received: Vec<Received>,
    releases: usize,
}

pub struct Stub {
    pub port: u16,
    script: Arc<watch::Sender<Script>>,
}

impl Stub {
    /// `otherwise` is the status for a path without a script.
    pub async fn start(otherwise: u16) -> Self {
        let (listener, script) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(watch::Sender::default()));
        let (port, shared) = (listener.local_addr().unwrap().port(), script.clone());
        let router = axum::Router::new().fallback(move |request| answer(shared.clone(), request, otherwise));
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { port, script }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn set(&self, path: &str, reply: impl Into<Reply>) {
        self.play(path, [reply.into()]);
    }

    /// The last reply repeats.
    pub fn play(&self, path: &str, replies: impl IntoIterator<Item = Reply>) {
        self.script.send_modify(|script| drop(script.replies.insert(path.into(), replies.into_iter().collect())));
    }

    pub fn release(&self) {
        self.script.send_modify(|script| script.releases += 1);
    }

    pub fn received(&self, path: &str) -> Vec<Received> {
        self.script.borrow().received.iter().filter(|request| request.path == path).cloned().collect()
    }

    pub fn all_received(&self) -> Vec<Received> {
        self.script.borrow().received.clone()
    }

    pub async fn wait_for(&self, path: &str, count: usize) {
        let has_them = |script: &Script| script.received.iter().filter(|request| request.path == path).count() >= count;
        self.script.subscribe().wait_for(has_them).await.unwrap();
    }
}

async fn answer(script: Arc<watch::Sender<Script>>, request: Request, otherwise: u16) -> Response {
    let (parts, body) = request.into_parts();
    let (path, query) = (parts.uri.path().to_owned(), parts.uri.query().unwrap_or_default().to_owned());
    let body = body.collect().await.unwrap().to_bytes();
    let (mut reply, mut releases) = (Reply::status(otherwise), 0);
    script.send_modify(|script| {
        if let Some(replies) = script.replies.get_mut(&path) {
            reply = if replies.len() > 1 { replies.pop_front().unwrap() } else { replies[0].clone() };
        }
        releases = script.releases;
        script.received.push(Received { method: parts.method.to_string(), path, query, headers: parts.headers, body });
    });
    if reply.held {
        script.subscribe().wait_for(|script| script.releases > releases).await.unwrap();
    }
    let response = reply
        .headers
        .iter()
        .fold(Response::builder().status(reply.status), |response, (name, value)| response.header(name, value));
    let body = match reply.endless {
        true => Body::from_stream(stream::iter([Ok::<_, Infallible>(reply.body)]).chain(stream::pending())),
        false => reply.body.into(),
    };
    response.body(body).unwrap()
}
