//! A monitor under test, with a source and a receiver of its own.

use std::sync::atomic::{AtomicUsize, Ordering};

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use super::stub::Received;
use super::{Answer, Client, Reply, World};

pub struct Monitor<'a> {
    world: &'a World,
    pub owner: Client,
    pub id: String,
    /// Its path on both the source and the receiver.
    pub path: String,
    pub created: Value,
}

impl World {
    /// An hourly `web/json` monitor that has taken its baseline of `first`.
    pub async fn monitor(&self, first: impl Into<Reply>, settings: Value) -> Monitor<'_> {
        let monitor = self.new_monitor(&self.user, first, settings).await;
        self.settle().await;
        monitor
    }

    /// `settings` replace fields of the request, except that `endpoint` and `params` go into the target.
    pub async fn new_monitor(&self, owner: &Client, first: impl Into<Reply>, settings: Value) -> Monitor<'_> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let path = format!("/m{}", MADE.fetch_add(1, Ordering::Relaxed));
        self.source.set(&path, first);
        let created = owner.post("/v1/monitors", self.monitor_body(&path, settings)).await;
        assert_eq!(created.status, 201, "{}", created.text());
        let created = created.data();
        Monitor { world: self, owner: owner.clone(), id: created["id"].as_str().unwrap().into(), path, created }
    }

    /// Calls a `web` endpoint on a document.
    pub async fn read_web(&self, endpoint: &str, document: impl Into<Reply>, params: &[(&str, &str)]) -> Answer {
        self.source.set("/doc", document);
        self.user.call(&format!("web/{endpoint}"), &[&[("url", &*self.source.url("/doc"))], params].concat()).await
    }

    pub fn monitor_body(&self, path: &str, settings: Value) -> Value {
        let mut body = json!({
            "target": {"platform": "web", "endpoint": "json", "params": {"url": self.source.url(path)}},
            "interval": "1h",
            "webhook": {"url": self.receiver.url(path)},
        });
        for (name, value) in settings.as_object().unwrap().clone() {
            match name.as_str() {
                "endpoint" => body["target"]["endpoint"] = value,
                "params" => {
                    body["target"]["params"].as_object_mut().unwrap().extend(value.as_object().unwrap().clone())
                }
                _ => body[name] = value,
            }
        }
        body
    }
}

impl Monitor<'_> {
    pub fn route(&self, tail: &str) -> String {
        format!("/v1/monitors/{}{tail}", self.id)
    }

    pub async fn read(&self) -> Value {
        self.get("").await.data()
    }

    pub async fn get(&self, tail: &str) -> Answer {
        self.owner.get(&self.route(tail)).await
    }

    pub async fn post(&self, tail: &str) -> Answer {
        self.owner.send("POST", &self.route(tail), "").await
    }

    pub async fn change(&self, changes: Value) -> Answer {
        self.owner.patch(&self.route(""), changes).await
    }

    /// Oldest first.
    pub async fn runs(&self) -> Vec<Value> {
        self.owner.all(&self.route("/runs"), "runs").await.into_iter().rev().collect()
    }

    pub async fn last_run(&self) -> Value {
        self.get("/runs?limit=1").await.data()["runs"][0].take()
    }

    pub async fn statuses(&self) -> Value {
        super::each(&self.runs().await, "/status")
    }

    pub fn serve(&self, reply: impl Into<Reply>) {
        self.world.source.set(&self.path, reply);
    }

    pub fn receive_with(&self, reply: Reply) {
        self.world.receiver.set(&self.path, reply);
    }

    /// Runs it by hand against `next`, makes the first attempts, and returns the run.
    pub async fn sees(&self, next: impl Into<Reply>) -> Value {
        self.serve(next);
        let run = self.post("/run").await.data();
        self.world.settle().await;
        run
    }

    pub fn fetches(&self) -> Vec<Received> {
        self.world.source.received(&self.path)
    }

    pub fn webhooks(&self) -> Vec<Received> {
        self.world.receiver.received(&self.path)
    }

    pub fn events(&self) -> Vec<Value> {
        self.webhooks().iter().map(Received::json).collect()
    }

    pub fn secret(&self) -> &str {
        self.created["webhook"]["secret"].as_str().unwrap()
    }
}

/// The signature's time, if it verifies.
pub fn verify(secret: &str, webhook: &Received) -> Option<i64> {
    let (time, digest) = webhook.header("onekey-signature").strip_prefix("t=")?.split_once(",v1=")?;
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())
        .unwrap()
        .chain_update(format!("{time}."))
        .chain_update(&webhook.body);
    mac.verify_slice(&hex::decode(digest).ok()?).ok().and(time.parse().ok())
}
