//! 100,000 monitors at 15 minutes on one core, among slow and hanging sources and receivers.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use crate::latency::percentile;
use crate::peer::{Pace, Peer, source_hangs};
use crate::runs::cost_of_passes;
use crate::server::{Server, ms};

const MONITORS: u64 = 100_000;
const INTERVAL: Duration = Duration::from_mins(15);
/// Long enough for three of the scheduler's ticks. The load is the same all through an interval.
const WATCHED_FOR: Duration = Duration::from_secs(200);
/// A run that was due this long before the end must have been made and delivered.
const ALLOWED: Duration = Duration::from_secs(20);

pub async fn one_core(binary: &str, peer: &Peer) -> Result<()> {
    let mut small = Server::start_on_one_core(binary, peer)?;
    let paths = small.create(peer, "record", 1_000).await?;
    let reference = cost_of_passes(&mut small, peer, &paths, 100).await?;
    drop(small);

    let mut server = Server::start_on_one_core(binary, peer)?;
    let monitors = (0..MONITORS).map(|number| {
        let mut monitor = peer.monitor("record", number);
        monitor["interval"] = "15m".into();
        monitor
    });
    let paths = server.create_all(monitors).await?;
    // A first unchanged run has less to read than every later one.
    peer.begin_pass(Pace::Prompt);
    server.pass(&paths, Duration::ZERO).await?;
    peer.begin_pass(Pace::Ailing);
    let due = server.restart_with_all_due(&paths, INTERVAL)?;
    tokio::time::sleep(WATCHED_FOR).await;
    let (cpu, peak, (fetches, _), until) =
        (server.cpu()?, server.peak_memory_mib()?, peer.done(), SystemTime::now() - ALLOWED);

    let mut lateness = vec![];
    for (number, due) in (0..).zip(due).filter(|(number, due)| *due < until && !source_hangs(*number)) {
        let moments = peer.moments(number);
        lateness.push(moments.asked.context("a healthy monitor did not run")?.duration_since(due)?);
        ensure!(moments.heard.is_some() == peer.has_changed(number), "monitor {number} has the wrong webhooks");
    }
    let (cpu_ms, latest) = (ms(cpu) / fetches as f64, percentile(&mut lateness, 100));
    println!("\n| 100,000 monitors at 15m on one core | figure |\n| --- | --- |");
    println!("| Healthy runs watched | {} |", lateness.len());
    println!(
        "| The latest, after its due time | {:.1} s, {:.2} % of the interval |",
        latest / 1e3,
        100.0 * latest / ms(INTERVAL)
    );
    println!("| Peak memory | {peak} MiB |");
    println!(
        "| CPU-ms a check | {cpu_ms:.3}, {:.2} × the {:.3} at 1,000 |",
        cpu_ms / reference.cpu_ms,
        reference.cpu_ms
    );
    Ok(())
}
