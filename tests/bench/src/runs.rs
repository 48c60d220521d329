//! CPU per scheduled run, for the whole process, and the cost of doing nothing.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::peer::Peer;
use crate::server::{Server, ms, thread_cpu};

const PASSES: u64 = 3;
/// Each pass is spread over this long, so that runs do not all share a few syncs.
const SPREAD: Duration = Duration::from_secs(5);

pub async fn cpu_per_run(binary: &str, peer: &Peer) -> Result<()> {
    println!(
        "\n| scheduled runs, a tenth changed and delivered | CPU-ms a run | × bare fetch | peak MiB |\n| --- | --- | --- | --- |"
    );
    let workloads = [
        ("1,000 records of 2 KB", "record", 1_000),
        ("10,000 records of 2 KB", "record", 10_000),
        ("1,000 lists of 30 KB", "list", 1_000),
        ("1,000 records, bytes never the same", "restless-record", 1_000),
        ("1,000 lists, bytes never the same", "restless-list", 1_000),
    ];
    for (label, kind, count) in workloads {
        let mut server = Server::start(binary, peer)?;
        server.create(peer, kind, count).await?;
        let (mut cpu, mut peak) = (Duration::ZERO, 0);
        for _ in 0..PASSES {
            let counts = &peer.counts;
            counts.pass.fetch_add(1, SeqCst);
            counts.fetches.store(0, SeqCst);
            counts.webhooks.store(0, SeqCst);
            server.restart_with_all_due(SPREAD)?;
            tokio::time::sleep(SPREAD).await;
            server.wait_until_quiet().await?;
            let done = (counts.fetches.load(SeqCst), counts.webhooks.load(SeqCst));
            ensure!(done == (count, count / 10), "expected {count} fetches and a tenth as many webhooks, got {done:?}");
            (cpu, peak) = (cpu + server.cpu()?, peak.max(server.peak_memory_mib()?));
        }
        let per_run = ms(cpu) / (PASSES * count) as f64;
        println!("| {label} | {per_run:.3} | {:.1} | {peak} |", per_run / bare_fetch_ms(&server, peer, kind).await?);
    }
    Ok(())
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
