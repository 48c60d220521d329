//! CPU per scheduled run, for the whole process, and the cost of doing nothing.

use std::time::Duration;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::others;
use crate::peer::{Pace, Peer};
use crate::server::{Server, ms, thread_cpu};

pub const PASSES: u64 = 3;
/// A pass falls due within this long. Its runs come in full messages, as the other monitors' come all at once.
const SPREAD: Duration = Duration::from_secs(5);

pub struct Cost {
    pub cpu_ms: f64,
    pub peak_mib: u64,
}

pub async fn cpu_per_run(binary: &str, peer: &Peer, with_others: bool) -> Result<()> {
    println!("\n| a tenth changed and delivered | CPU-ms a check | peak MiB | reference |\n| --- | --- | --- | --- |");
    let workloads = [
        ("1,000 records of 2 KB", "record", 1_000),
        ("10,000 records of 2 KB", "record", 10_000),
        ("1,000 lists of 30 KB", "list", 1_000),
        ("1,000 records, bytes never the same", "restless-record", 1_000),
        ("1,000 lists, bytes never the same", "restless-list", 1_000),
    ];
    for (label, kind, count) in workloads {
        let mut server = Server::start(binary, peer)?;
        let paths = server.create(peer, kind, count).await?;
        let ours = cost_of_passes(&mut server, peer, &paths, count / 10).await?;
        let times_bare = ours.cpu_ms / bare_fetch_ms(&server, peer, kind).await?;
        println!("| {label} | {:.3} | {} | {times_bare:.1} × a bare fetch |", ours.cpu_ms, ours.peak_mib);
        if with_others && count == 1_000 && !kind.starts_with("restless-") {
            for (name, Cost { cpu_ms, peak_mib }) in [
                ("urlwatch", others::urlwatch(peer, kind, count, &[]).await?),
                ("urlwatch with format-json", others::urlwatch(peer, kind, count, &["format-json"]).await?),
                ("changedetection.io", others::changedetection(peer, kind, count).await?),
            ] {
                println!("| … {name} | {cpu_ms:.1} | {peak_mib} | {:.1} × Watchbell |", cpu_ms / ours.cpu_ms);
            }
        }
    }
    Ok(())
}

/// Fails unless each pass makes one fetch for each monitor, and this many webhooks.
pub async fn cost_of_passes(server: &mut Server, peer: &Peer, paths: &[String], webhooks: u64) -> Result<Cost> {
    let (mut cpu, mut peak_mib, count) = (Duration::ZERO, 0, paths.len() as u64);
    for _ in 0..PASSES {
        peer.begin_pass(Pace::Prompt);
        server.pass(paths, SPREAD).await?;
        peer.expect(count, webhooks)?;
        (cpu, peak_mib) = (cpu + server.cpu()?, peak_mib.max(server.peak_memory_mib()?));
    }
    Ok(Cost { cpu_ms: ms(cpu) / (PASSES * count) as f64, peak_mib })
}

/// The reference: fetch, parse and hash one document, and store nothing.
async fn bare_fetch_ms(server: &Server, peer: &Peer, kind: &str) -> Result<f64> {
    let before = thread_cpu("/proc/thread-self")?;
    for number in 0..1_000 {
        let body = server.client.get(peer.url(kind, number)).send().await?.bytes().await?;
        std::hint::black_box(Sha256::digest(serde_json::from_slice::<serde_json::Value>(&body)?.to_string()));
    }
    Ok(ms(thread_cpu("/proc/thread-self")? - before) / 1_000.0)
}

pub async fn idle(binary: &str, peer: &Peer) -> Result<()> {
    let server = Server::start(binary, peer)?;
    server.create(peer, "record", 1_000).await?;
    let before = server.cpu()?;
    tokio::time::sleep(Duration::from_secs(60)).await;
    println!("\nIdle with 1,000 monitors: {:.1} CPU-ms a minute", ms(server.cpu()?.saturating_sub(before)));
    Ok(())
}
