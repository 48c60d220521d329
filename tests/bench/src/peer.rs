//! The sources and the receiver, on a thread of their own.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use md5::{Digest, Md5};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Counts {
    /// A tenth of the documents change each time this rises.
    pub pass: AtomicU64,
    pub fetches: AtomicU64,
    pub webhooks: AtomicU64,
    /// The answer on every other path, as a platform.
    sample: Mutex<bytes::Bytes>,
    /// GDELT's lists and its newest file.
    gdelt: Mutex<(String, bytes::Bytes)>,
}

pub struct Peer {
    pub origin: String,
    pub counts: Arc<Counts>,
}

impl Peer {
    pub fn start() -> Result<Self> {
        let (listener, counts) = (std::net::TcpListener::bind("127.0.0.1:0")?, Arc::new(Counts::default()));
        listener.set_nonblocking(true)?;
        let origin = format!("http://{}", listener.local_addr()?);
        let router = axum::Router::new()
            .route("/nothing", get(async || "{}"))
            .route("/documents/{kind}/{number}", get(document))
            .route("/data.gdeltproject.org/gdeltv2/{file}", get(gdelt))
            .fallback(sample)
            .route(
                "/hook",
                post(async |State(counts): State<Arc<Counts>>, _: bytes::Bytes| {
                    counts.webhooks.fetch_add(1, SeqCst).to_string()
                }),
            )
            .with_state(counts.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                let listener =
                    tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
                axum::serve(listener, router).await
            })
        });
        Ok(Self { origin, counts })
    }

    pub fn serve_sample(&self, text: &str) {
        *self.counts.sample.lock().unwrap_or_else(PoisonError::into_inner) = text.to_owned().into();
    }

    pub fn publish_gkg(&self, slot: &str, archive: Vec<u8>) {
        let list = format!("{} {} http://gdelt/{slot}.gkg.csv.zip", archive.len(), hex::encode(Md5::digest(&archive)));
        *self.counts.gdelt.lock().unwrap_or_else(PoisonError::into_inner) = (list, archive.into());
    }

    pub fn url(&self, kind: &str, number: u64) -> String {
        format!("{}/documents/{kind}/{number}", self.origin)
    }

    pub fn monitor(&self, kind: &str, number: u64) -> Value {
        let target = json!({"platform": "web", "endpoint": "json", "params": {"url": self.url(kind, number)}});
        json!({"interval": "24h", "target": target, "webhook": {"url": format!("{}/hook", self.origin)}})
    }
}

/// `record` is 2 KB and `list` 30 KB. `restless-…` differs in white space every time, so it must always be parsed.
/// In `busy` every item moves on every request, and in `calm` a tenth of them.
async fn document(State(counts): State<Arc<Counts>>, Path((kind, number)): Path<(String, u64)>) -> String {
    let (fetch, pass) = (counts.fetches.fetch_add(1, SeqCst), counts.pass.load(SeqCst));
    let changes = (pass + number) / 10;
    let item = |id: u64, likes: u64, words: u64| {
        let text: String = (0..words)
            .map(|word| format!("{:x} ", (number + id * 31 + word).wrapping_mul(0x9e37_79b9) % 0xfff_ffff))
            .collect();
        format!(
            r#"{{"id":"{number}-{id}","title":"Item {id}","url":"https://example.com/{id}","text":"{text}","price":{id}.99,"engagement":{{"likes":{likes},"comments":{id}}}}}"#
        )
    };
    let list = |likes: &dyn Fn(u64) -> u64| {
        format!("[{}]", (0..100).map(|id| item(id, likes(id), 21)).collect::<Vec<_>>().join(","))
    };
    let body = match kind.trim_start_matches("restless-") {
        "list" => list(&|id| if id < 5 { changes } else { id }),
        "busy" => list(&|id| fetch + id),
        "calm" => list(&|id| (fetch + id) / 10),
        _ => {
            let fields: String = (0..30)
                .map(|field| {
                    format!(r#""count_{field}":{},"name_{field}":"value {field} of {number}","#, field * number)
                })
                .collect();
            format!(r#"{{{fields}"latest":{}}}"#, item(0, changes, 85))
        }
    };
    if kind.starts_with("restless-") { body + &" ".repeat(pass as usize) } else { body }
}

/// A POST is a login.
async fn sample(State(counts): State<Arc<Counts>>, method: axum::http::Method) -> bytes::Bytes {
    match method {
        axum::http::Method::POST => r#"{"access_token": "t", "accessJwt": "t"}"#.into(),
        _ => counts.sample.lock().unwrap_or_else(PoisonError::into_inner).clone(),
    }
}

async fn gdelt(State(counts): State<Arc<Counts>>, Path(file): Path<String>) -> bytes::Bytes {
    let (list, archive) = counts.gdelt.lock().unwrap_or_else(PoisonError::into_inner).clone();
    if file.ends_with(".zip") { archive } else { list.into() }
}
