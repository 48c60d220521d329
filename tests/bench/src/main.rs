//! Measures the real binary on loopback. Each figure comes with a reference from the same run, to compare across machines.

// A link and not a `#[path]`, so that `cargo package` takes the file along.
#[allow(dead_code, clippy::unwrap_used, reason = "it is shared with the tests")]
mod aws;
mod delivery;
mod headlines;
mod lambda;
mod latency;
mod news;
mod others;
mod peer;
mod runs;
mod scale;
mod server;
mod sources;
mod stage;
mod tls;
mod watches;
mod wide;

use anyhow::{Context, Result};

/// As the indexer has, since one section runs it in this process.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let binary = args.next().context("usage: watchbell-bench BINARY [SECTION…]")?;
    let sections: Vec<String> = args.collect();
    let wanted = |name: &str| sections.is_empty() || sections.iter().any(|section| section == name);
    let peer = peer::Peer::start()?;
    // First, since it reports this process's peak memory.
    if wanted("news") {
        news::week(&binary, &peer).await?;
    }
    if wanted("clustering") {
        news::clustering()?;
    }
    if wanted("watches") {
        watches::due_together(&binary, &peer).await?;
    }
    if wanted("runs") || wanted("peers") {
        runs::cpu_per_run(&binary, &peer, wanted("peers")).await?;
    }
    if wanted("scale") {
        scale::one_core(&binary, &peer).await?;
    }
    if wanted("delivery") {
        delivery::changed_runs(&binary, &peer).await?;
    }
    if wanted("lambda") {
        lambda::cold_starts(&peer).await?;
    }
    if wanted("idle") {
        runs::idle(&binary, &peer).await?;
    }
    if wanted("wide") {
        wide::everything(&binary, &peer).await?;
    }
    if wanted("history") {
        latency::history(&binary, &peer).await?;
    }
    if wanted("sources") {
        sources::endpoints(&binary, &peer).await?;
    }
    Ok(())
}
