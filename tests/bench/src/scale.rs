//! 1,000 and 100,000 monitors at 15 minutes on one core, among slow and hanging sources and receivers.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use crate::latency::percentile;
use crate::peer::{Pace, Peer, source_hangs};
use crate::runs::cost_of_passes;
use crate::server::{Server, ms};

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
    println!(
        "\n| monitors at 15m on one core | healthy runs | latest, s | peak MiB | CPU-ms a check | × a bunched 1,000's |"
    );
    println!("{}|", "| --- ".repeat(6));
    for count in [1_000, 100_000] {
        spread_out(binary, peer, count, reference.cpu_ms).await?;
    }
    Ok(())
}

async fn spread_out(binary: &str, peer: &Peer, count: u64, bunched_cpu_ms: f64) -> Result<()> {
    let mut server = Server::start_on_one_core(binary, peer)?;
    let monitors = (0..count).map(|number| {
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
    let start_up = server.cpu()?;
    tokio::time::sleep(WATCHED_FOR).await;
    let (cpu, peak, (fetches, _), until) =
        (server.cpu()? - start_up, server.peak_memory_mib()?, peer.done(), SystemTime::now() - ALLOWED);

    let mut lateness = vec![];
    for (number, due) in (0..).zip(due).filter(|(number, due)| *due < until && !source_hangs(*number)) {
        let moments = peer.moments(number);
        lateness.push(moments.asked.context("a healthy monitor did not run")?.duration_since(due)?);
        ensure!(moments.heard.is_some() == peer.has_changed(number), "monitor {number} has the wrong webhooks");
    }
    let (cpu_ms, latest) = (ms(cpu) / fetches as f64, percentile(&mut lateness, 100));
    let times = cpu_ms / bunched_cpu_ms;
    println!("| {count} | {} | {:.1} | {peak} | {cpu_ms:.3} | {times:.2} |", lateness.len(), latest / 1e3);
    Ok(())
}
