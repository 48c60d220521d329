//! Changed runs: what one costs with its delivery, and how soon its webhook arrives.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::latency::percentile;
use crate::peer::{Pace, Peer};
use crate::runs::cost_of_passes;
use crate::server::Server;

const MONITORS: u64 = 1_000;
const CHANGES_PER_SECOND: u64 = 20;

pub async fn changed_runs(binary: &str, peer: &Peer) -> Result<()> {
    println!("\n| a changed run of 2 KB and its delivery | CPU-ms |\n| --- | --- |");
    for (label, origin) in [("plain HTTP", &peer.origin), ("a full TLS handshake each", &peer.secure_origin)] {
        let mut server = Server::start(binary, peer)?;
        let monitors = (0..MONITORS).map(|number| {
            let mut monitor = peer.monitor("moving", number);
            monitor["webhook"]["url"] = format!("{origin}/hook/{number}").into();
            monitor
        });
        let paths = server.create_all(monitors).await?;
        println!("| {label} | {:.2} |", cost_of_passes(&mut server, peer, &paths, MONITORS).await?.cpu_ms);
    }
    arrival(binary, peer).await
}

async fn arrival(binary: &str, peer: &Peer) -> Result<()> {
    let mut server = Server::start(binary, peer)?;
    let paths = server.create(peer, "moving", MONITORS).await?;
    peer.begin_pass(Pace::Scattered);
    server.pass(&paths, Duration::from_secs(MONITORS / CHANGES_PER_SECOND)).await?;
    tokio::time::sleep(Duration::from_secs(6)).await;
    peer.expect(MONITORS, MONITORS)?;

    let log = std::fs::read_to_string(server.folder().join("log"))?;
    let committed: HashMap<&str, SystemTime> = log.lines().filter_map(commit_of).collect();
    let (mut from_commit, mut from_answer) = (vec![], vec![]);
    for (number, path) in (0..).zip(&paths) {
        let (moments, id) = (peer.moments(number), path.trim_start_matches("/v1/monitors/"));
        let heard = moments.heard.context("no webhook")?;
        from_commit.push(heard.duration_since(*committed.get(id).context("no line in the log")?).unwrap_or_default());
        from_answer.push(heard.duration_since(moments.answered.context("no fetch")?)?);
    }
    println!("\n| to the webhook's arrival, at 20 changes a second | median ms | p99 ms |\n| --- | --- | --- |");
    for (label, mut times) in [("from the commit", from_commit), ("from the source's answer", from_answer)] {
        println!("| {label} | {:.2} | {:.2} |", percentile(&mut times, 50), percentile(&mut times, 99));
    }
    Ok(())
}

/// A run's line is logged as its commit returns, with the time to the microsecond.
fn commit_of(line: &str) -> Option<(&str, SystemTime)> {
    let monitor = line.split_once(" run monitor=")?.1.split(' ').next()?;
    let at: jiff::Timestamp = line.split(' ').next()?.parse().ok()?;
    Some((monitor, SystemTime::UNIX_EPOCH + at.as_duration().unsigned_abs()))
}
