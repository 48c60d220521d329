//! The sources and the receiver, on a thread of their own.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use md5::{Digest, Md5};
use serde_json::{Value, json};

use crate::tls::Identity;

#[derive(Default)]
struct Counts {
    /// A tenth of the documents change each time this rises.
    pass: AtomicU64,
    fetches: AtomicU64,
    webhooks: AtomicU64,
    /// The answer on every other path, as a platform.
    sample: Mutex<bytes::Bytes>,
    /// GDELT's lists and its newest file.
    gdelt: Mutex<(String, bytes::Bytes)>,
    pace: Mutex<Pace>,
    moments: Mutex<HashMap<u64, Moments>>,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Pace {
    #[default]
    Prompt,
    /// Sources take 200 to 400 ms, and one in a hundred sources and receivers never answers.
    Ailing,
    /// Sources take up to five seconds, so that runs that start together do not end together.
    Scattered,
}

/// When a document was last asked for and answered, and when its webhook came.
#[derive(Default, Clone, Copy)]
pub struct Moments {
    pub asked: Option<SystemTime>,
    pub answered: Option<SystemTime>,
    pub heard: Option<SystemTime>,
}

pub fn source_hangs(number: u64) -> bool {
    number.is_multiple_of(101)
}

fn receiver_hangs(number: u64) -> bool {
    number % 101 == 1
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Peer {
    pub origin: String,
    /// The same routes over TLS.
    pub secure_origin: String,
    pub identity: Arc<Identity>,
    counts: Arc<Counts>,
}

impl Peer {
    pub fn start() -> Result<Self> {
        let (identity, counts) = (Arc::new(Identity::new()?), Arc::new(Counts::default()));
        let router = axum::Router::new()
            .route("/nothing", get(async || "{}"))
            .route("/documents/{kind}/{number}", get(document))
            .route("/data.gdeltproject.org/gdeltv2/{file}", get(gdelt))
            .route("/feed/{number}", get(async || "<rss><channel><title>Quiet</title></channel></rss>"))
            .route("/hook/{number}", post(hook))
            .fallback(sample)
            .with_state(counts.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (origin, secure_origin) = {
            let _entered = runtime.enter();
            (serve(router.clone())?, identity.serve(router)?)
        };
        std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
        Ok(Self { origin, secure_origin, identity, counts })
    }

    /// Changes a tenth of the documents, and starts to count afresh.
    pub fn begin_pass(&self, pace: Pace) {
        *locked(&self.counts.pace) = pace;
        locked(&self.counts.moments).clear();
        self.counts.pass.fetch_add(1, SeqCst);
        self.counts.fetches.store(0, SeqCst);
        self.counts.webhooks.store(0, SeqCst);
    }

    /// The fetches and the webhooks of this pass.
    pub fn done(&self) -> (u64, u64) {
        (self.counts.fetches.load(SeqCst), self.counts.webhooks.load(SeqCst))
    }

    pub fn expect(&self, fetches: u64, webhooks: u64) -> Result<()> {
        ensure!(
            self.done() == (fetches, webhooks),
            "expected {fetches} fetches and {webhooks} webhooks, got {:?}",
            self.done()
        );
        Ok(())
    }

    pub fn moments(&self, number: u64) -> Moments {
        locked(&self.counts.moments).get(&number).copied().unwrap_or_default()
    }

    pub fn has_changed(&self, number: u64) -> bool {
        (self.counts.pass.load(SeqCst) + number).is_multiple_of(10)
    }

    pub fn serve_sample(&self, text: &str) {
        *locked(&self.counts.sample) = text.to_owned().into();
    }

    pub fn publish_gkg(&self, slot: &str, archive: Vec<u8>) {
        let list = format!("{} {} http://gdelt/{slot}.gkg.csv.zip", archive.len(), hex::encode(Md5::digest(&archive)));
        *locked(&self.counts.gdelt) = (list, archive.into());
    }

    pub fn url(&self, kind: &str, number: u64) -> String {
        format!("{}/documents/{kind}/{number}", self.origin)
    }

    pub fn monitor(&self, kind: &str, number: u64) -> Value {
        let target = json!({"platform": "web", "endpoint": "json", "params": {"url": self.url(kind, number)}});
        json!({"interval": "24h", "target": target, "webhook": {"url": format!("{}/hook/{number}", self.origin)}})
    }
}

/// Serves plain HTTP on the current runtime, and returns the origin.
pub fn serve(router: axum::Router) -> Result<String> {
    let listener = listen()?;
    let origin = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).into_future());
    Ok(origin)
}

pub fn listen() -> Result<tokio::net::TcpListener> {
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    Ok(socket.listen(1_024)?)
}

async fn hook(State(counts): State<Arc<Counts>>, Path(number): Path<u64>, _: bytes::Bytes) {
    locked(&counts.moments).entry(number).or_default().heard = Some(SystemTime::now());
    counts.webhooks.fetch_add(1, SeqCst);
    if *locked(&counts.pace) == Pace::Ailing && receiver_hangs(number) {
        std::future::pending::<()>().await;
    }
}

async fn document(State(counts): State<Arc<Counts>>, Path((kind, number)): Path<(String, u64)>) -> impl IntoResponse {
    locked(&counts.moments).entry(number).or_default().asked = Some(SystemTime::now());
    let (pace, fetch) = (*locked(&counts.pace), counts.fetches.fetch_add(1, SeqCst));
    let text = document_text(&kind, number, fetch, counts.pass.load(SeqCst));
    match pace {
        Pace::Prompt => {}
        Pace::Ailing if source_hangs(number) => std::future::pending().await,
        Pace::Ailing => tokio::time::sleep(Duration::from_millis(rand::random_range(200..400))).await,
        Pace::Scattered => tokio::time::sleep(Duration::from_millis(rand::random_range(0..5_000))).await,
    }
    locked(&counts.moments).entry(number).or_default().answered = Some(SystemTime::now());
    ([("content-type", "application/json; charset=utf-8")], text)
}

/// `record` is 2 KB and `list` 30 KB. `restless-…` differs in white space every time, so it must always be parsed.
/// In `busy` every item moves on every request, and in `calm` a tenth of them. `moving` is a record that always changes.
fn document_text(kind: &str, number: u64, fetch: u64, pass: u64) -> String {
    let changes = if kind == "moving" { pass } else { (pass + number) / 10 };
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
        _ => locked(&counts.sample).clone(),
    }
}

async fn gdelt(State(counts): State<Arc<Counts>>, Path(file): Path<String>) -> bytes::Bytes {
    let (list, archive) = locked(&counts.gdelt).clone();
    if file.ends_with(".zip") { archive } else { list.into() }
}
