//! Many watches that fall due together.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};
use watchbell_app::SystemClock;
use watchbell_domain::news::article::Article;
use watchbell_engine::ports::clock::Clock;

use crate::headlines::Headlines;
use crate::news::articles;
use crate::peer::Peer;
use crate::server::{Server, process_cpu};

const WATCHES: usize = 1_000;

pub async fn due_together(binary: &str, peer: &Peer) -> Result<()> {
    println!("\n| 1,000 watches over 3,000 articles | events | CPU-s | s |\n| --- | --- | --- | --- |");
    for (label, is_hooked, is_broad) in
        [("a word each", false, false), ("with webhooks", true, false), ("each matching everything", false, true)]
    {
        let (mut server, mut paths) = (Server::start(binary, peer)?, vec![]);
        for n in 0..WATCHES {
            let mut settings = json!({"interval_minutes": 15, "minimum_outlets": 1, "q": format!("mark{n}")});
            if is_hooked {
                settings["webhook_url"] = format!("{}/hook/{n}", peer.origin).into();
            }
            if is_broad {
                (settings["q"], settings["minimum_outlets"]) = (Value::Null, 100.into());
            }
            let created = server.json(&Method::POST, "/watches", &settings).await?;
            paths.push(format!("/watches/{}", created["id"].as_str().context("no id")?));
        }
        server.wait_until_quiet().await?;
        let mut lines = String::new();
        for (n, mut article) in marked_articles(3_000)?.into_iter().enumerate() {
            if is_broad && n < 100 {
                article.title = "The one story that a hundred outlets carry".into();
                article.link.url = format!("https://outlet{n}.com/");
            }
            lines += &format!("{}\n", article.to_json());
        }
        server.call(&Method::POST, "/admin/articles", &lines.into()).await?;

        let started = Instant::now();
        server.pass(&paths, Duration::ZERO).await?;
        let (cpu, took, mut events) = (process_cpu(&server.pid()?.to_string())?, started.elapsed(), 0);
        for path in &paths {
            let feed = server.json(&Method::GET, &format!("{path}/events"), &Value::Null).await?;
            events += feed["events"].as_array().map_or(0, Vec::len);
        }
        ensure!(events >= WATCHES, "only {events} events");
        println!("| {label} | {events} | {:.2} | {:.1} |", cpu.as_secs_f64(), took.as_secs_f64());
    }
    Ok(())
}

/// The summary of the nth is `markN`.
pub fn marked_articles(count: usize) -> Result<Vec<Article>> {
    let mut articles = articles(&Headlines::new().rows(count, SystemClock.now()))?;
    articles.iter_mut().enumerate().for_each(|(n, article)| article.summary = format!("mark{n}"));
    Ok(articles)
}
