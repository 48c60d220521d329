//! Measures the real binary on loopback. Each figure comes with a reference from the same run, to compare across machines.

mod headlines;
mod latency;
mod news;
mod peer;
mod runs;
mod server;
mod sources;
mod watches;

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
    if wanted("runs") {
        runs::cpu_per_run(&binary, &peer).await?;
    }
    if wanted("idle") {
        runs::idle(&binary, &peer).await?;
    }
    if wanted("routes") {
        latency::routes(&binary, &peer).await?;
    }
    if wanted("history") {
        latency::history(&binary, &peer).await?;
    }
    if wanted("sources") {
        sources::endpoints(&binary, &peer).await?;
    }
    Ok(())
}
