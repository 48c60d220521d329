//! Watches: many due together, and each of their routes and tools.

use std::iter::repeat_n;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};
use watchbell_app::SystemClock;
use watchbell_engine::ports::clock::Clock;

use crate::headlines::Headlines;
use crate::latency::Timer;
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
                settings["webhook_url"] = format!("{}/hook", peer.origin).into();
            }
            if is_broad {
                (settings["q"], settings["minimum_outlets"]) = (Value::Null, 100.into());
            }
            let created: Value = serde_json::from_slice(&server.call(&Method::POST, "/watches", &settings).await?)?;
            paths.push(format!("/watches/{}", created["id"].as_str().context("no id")?));
        }
        server.wait_until_quiet().await?;
        let mut lines = String::new();
        for (n, mut article) in articles(&Headlines::new().rows(3_000, SystemClock.now()))?.into_iter().enumerate() {
            article.summary = format!("mark{n}");
            if is_broad && n < 100 {
                article.title = "The one story that a hundred outlets carry".into();
                article.link.url = format!("https://outlet{n}.com/");
            }
            lines += &format!("{}\n", article.to_json());
        }
        server.call(&Method::POST, "/admin/articles", &lines.into()).await?;

        let started = Instant::now();
        server.restart_with_all_due(Duration::from_millis(1))?;
        server.wait_until_quiet().await?;
        let (cpu, took, mut events) = (process_cpu(&server.pid()?.to_string())?, started.elapsed(), 0);
        for path in &paths {
            let feed: Value =
                serde_json::from_slice(&server.call(&Method::GET, &format!("{path}/events"), &Value::Null).await?)?;
            events += feed["events"].as_array().map_or(0, Vec::len);
        }
        ensure!(events >= WATCHES, "only {events} events");
        println!("| {label} | {events} | {:.2} | {:.1} |", cpu.as_secs_f64(), took.as_secs_f64());
        if is_broad {
            routes(&server, peer, paths).await?;
        }
    }
    Ok(())
}

async fn routes(server: &Server, peer: &Peer, paths: Vec<String>) -> Result<()> {
    let timer = Timer::start("with 1,000 watches", server, peer).await?;
    let each = |rest: &'static str| paths.iter().take(200).map(move |path| (format!("{path}{rest}"), Value::Null));
    let tool = |method: &str, params: Value| {
        ("/mcp".to_owned(), json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    };
    timer.time("/watches", Method::GET, repeat_n(("/watches".into(), Value::Null), 30)).await?;
    timer.time("/watches/{id}", Method::GET, each("")).await?;
    timer.time("/watches/{id}/events", Method::GET, each("/events")).await?;
    timer.time("/mcp tools/list", Method::POST, repeat_n(tool("tools/list", json!({})), 100)).await?;
    let get_watch = json!({"name": "get_watch", "arguments": {"id": paths[0].trim_start_matches("/watches/")}});
    timer.time("/mcp get_watch", Method::POST, repeat_n(tool("tools/call", get_watch), 100)).await?;
    timer.time("/watches/{id}", Method::DELETE, each("")).await?;
    timer
        .time(
            "/watches",
            Method::POST,
            repeat_n(("/watches".into(), json!({"interval_minutes": 15, "q": "port"})), 200),
        )
        .await
}
