//! A server with some amount of everything, for the `wide` section.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};
use watchbell_app::SystemClock;
use watchbell_engine::ports::clock::Clock;

use crate::peer::Peer;
use crate::server::Server;
use crate::watches::marked_articles;

pub struct Stage<'a> {
    pub server: Server,
    peer: &'a Peer,
    names: HashMap<&'static str, String>,
}

impl<'a> Stage<'a> {
    /// For each unit of `size`: 100 monitors, 10 runs of one list, 300 articles, 9 watches and keys, 10 accounts,
    /// a feed and an endpoint.
    pub async fn new(binary: &str, peer: &'a Peer, size: u64) -> Result<Self> {
        let (server, start) =
            (Server::start(binary, peer)?, jiff::Timestamp::from_millisecond(SystemClock.now().millis())?);
        let folder = server.folder().display().to_string();
        let names = HashMap::from([
            ("start", start.to_string()),
            ("origin", peer.origin.clone()),
            ("target", peer.monitor("list", 1)["target"].to_string()),
            ("articles_file", format!("{folder}/articles.jsonl")),
            ("folder", folder),
        ]);
        let mut stage = Self { server, peer, names };
        stage.server.create(peer, "record", 100 * size).await?;
        let long = stage.make("/v1/monitors", peer.monitor("calm", 0)).await?;
        stage.server.wait_until_quiet().await?;
        for _ in 0..10 * size {
            stage.server.call(&Method::POST, &format!("/v1/monitors/{long}/run"), &Value::Null).await?;
        }
        let account = stage.make("/admin/accounts", json!({"credits": 1})).await?;
        stage.names.extend([("long", long), ("account", account)]);
        stage.add_news(size).await?;
        // An account has room for 1,000 watches and keys, and the cases add some.
        for (count, kind) in [(9, "watch"), (10, "account"), (9, "key"), (1, "feed"), (1, "endpoint")] {
            for _ in 0..count * size {
                stage.fill(&format!("{{new_{kind}}}")).await?;
            }
        }
        stage.server.wait_until_quiet().await?;
        Ok(stage)
    }

    async fn add_news(&mut self, size: u64) -> Result<()> {
        let settings = json!({"interval_minutes": 60, "minimum_outlets": 1, "webhook_url": format!("{}/hook/0", self.peer.origin)});
        let (followed, articles) = (self.make("/watches", settings).await?, marked_articles(300 * size as usize)?);
        for batch in articles.chunks(1_000) {
            let lines = String::from_iter(batch.iter().map(|article| format!("{}\n", article.to_json())));
            self.server.call(&Method::POST, "/admin/articles", &lines.as_str().into()).await?;
            std::fs::write(&self.names["articles_file"], String::from_iter(lines.split_inclusive('\n').take(300)))?;
        }
        // A run records up to 100 events.
        for _ in 0..size.div_ceil(10) {
            self.server.pass(std::slice::from_ref(&followed), Duration::ZERO).await?;
        }
        let found = self.server.json(&Method::GET, "/stories?sort=outlets", &Value::Null).await?;
        let story = found["stories"][0]["story_id"].as_str().context("no story")?;
        self.names.extend([("followed", followed), ("story", story.into())]);
        Ok(())
    }

    /// Puts a value in place of each `{name}`.
    pub async fn fill(&self, case: &str) -> Result<String> {
        let (origin, n) = (&self.peer.origin, rand::random::<u32>());
        let named = |text: String, (name, value): (&&str, &String)| text.replace(&format!("{{{name}}}"), value);
        let case = self.names.iter().fold(case.replace("{n}", &n.to_string()), named);
        let Some((before, (kind, after))) =
            case.split_once("{new_").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        else {
            return Ok(case);
        };
        let made = match kind {
            "monitor" => {
                let id = self.make("/v1/monitors", self.peer.monitor("record", 0)).await?;
                // Its first run holds it for a moment.
                while self.server.json(&Method::GET, &format!("/v1/monitors/{id}"), &Value::Null).await?["runs"] == 0 {}
                id
            }
            "watch" => self.make("/watches", json!({"interval_minutes": 60, "q": "nowhere"})).await?,
            "account" => self.make("/admin/accounts", json!({})).await?,
            "key" => self.make(&format!("/admin/accounts/{}/keys", self.names["account"]), json!({})).await?,
            "feed" => self.make("/admin/feeds", json!({"url": format!("{origin}/feed/{n}")})).await?,
            _ => {
                let settings = json!({"url": format!("{origin}/nothing")});
                self.server.call(&Method::PUT, &format!("/admin/endpoints/acme/e{n}"), &settings).await?;
                format!("e{n}")
            }
        };
        Ok(format!("{before}{made}{after}"))
    }

    async fn make(&self, path: &str, body: Value) -> Result<String> {
        Ok(self.server.json(&Method::POST, path, &body).await?["id"].as_str().context("no id")?.into())
    }
}
