//! The AWS bill. These tests hold the counts that it comes from, and print its tables for `scripts/bench bill`.

mod counts;
mod prices;

use self::counts::{Fleet, Owner, idle_minute, news_hour};
use self::prices::{MINUTES_A_MONTH, Use, bucket_dollars, standing_dollars, table_dollars};

const FULL_MESSAGE: usize = 50;
/// A tally covers about this many log items.
const RUNS_PER_TALLY: usize = 200;
/// One run in 32 writes out its streak, and that record is deleted in the end.
const HISTORY: Use = Use {
    write_units: 2.0 / 32.0,
    read_units: 0.0,
    queue_requests: 0.0,
    invocations: 0.0,
    gb_seconds: 0.0,
    log_bytes: 0.0,
};

#[tokio::test]
async fn a_run_that_is_alone_keeps_to_its_write_units() {
    for (owner, units) in [(Owner::Unmetered, 5.0), (Owner::Metered, 9.0)] {
        let (fleet, mut used) = (Fleet::new(owner, 1).await, vec![]);
        for _ in 0..33 {
            used.push(fleet.pass().await.write_units);
        }
        // The thirty-third unchanged run also writes out the full streak.
        assert_eq!((&used[..31], &used[31..]), (&[units; 31][..], &[units + 1.0, units][..]), "{owner:?}");
    }
}

/// At 100,000 monitors every message is full.
#[tokio::test]
async fn a_million_unchanged_runs_keep_to_their_price() {
    let shared = Fleet::new(Owner::Metered, FULL_MESSAGE).await;
    for _ in 2..RUNS_PER_TALLY / FULL_MESSAGE {
        shared.pass().await;
    }
    let overhead = shared.tally().await * (1.0 / RUNS_PER_TALLY as f64) + shared.queueing().await + HISTORY;
    println!(
        "\n| an unchanged run | write units | read units | queue requests | invocations | a million |\n{}|",
        "| --- ".repeat(6)
    );
    let limits = [
        (Owner::Unmetered, 4.15, 3.2, 3.30),
        (Owner::Metered, 7.2, 2.2, 5.10),
        (Owner::UnmeteredApart, 5.1, 5.1, 4.20),
        (Owner::MeteredApart, 9.1, 5.1, 6.70),
    ];
    for (owner, writes_max, reads_max, dollars_max) in limits {
        let run = Fleet::new(owner, FULL_MESSAGE).await.pass().await + overhead;
        let (Use { write_units, read_units, queue_requests, invocations, .. }, dollars) = (run, run.dollars() * 1e6);
        println!(
            "| {owner:?} | {write_units:.2} | {read_units:.2} | {queue_requests:.2} | {invocations:.2} | ${dollars:.2} |"
        );
        assert!(write_units <= writes_max && read_units <= reads_max && dollars <= dollars_max, "{owner:?}: {run:?}");
        assert!(queue_requests <= 0.061 && invocations <= 0.021, "{owner:?}: {run:?}");
    }
}

#[tokio::test]
async fn a_month_keeps_to_its_price() {
    let (scheduler, indexer) = idle_minute().await;
    let minute = scheduler + indexer;
    assert!(minute.write_units <= 1.0 && minute.read_units <= 18.0 && minute.queue_requests == 0.0, "{minute:?}");
    let idle = minute.dollars() * MINUTES_A_MONTH + standing_dollars();
    println!(
        "\n| hourly monitors, unmetered | runs in a message | a month |\n| --- | --- | --- |\n| none | | ${idle:.2} |"
    );
    for (monitors, dollars_max) in [(10, 2.2), (1_000, 7.0), (1_000_000, 2_450.0)] {
        // Runs that fall due within eight seconds of the first share its message.
        let together = (1 + monitors * 8 / 3_600).min(FULL_MESSAGE);
        let fleet = Fleet::new(Owner::Unmetered, together).await;
        let (monitor_bytes, run) = (fleet.stored_bytes().await, fleet.pass().await + HISTORY);
        let (run_bytes, runs) = (fleet.stored_bytes().await - monitor_bytes, monitors as f64 * MINUTES_A_MONTH / 60.0);
        // History is kept for three months, and the log for less.
        let storage = table_dollars(monitor_bytes * monitors as f64 + run_bytes * runs * 3.0);
        let month = idle + (run + fleet.queueing().await).dollars() * runs + storage;
        println!("| {monitors} | {together} | ${month:.2} |");
        assert!(month <= dollars_max, "{monitors}: {month}");
    }
}

#[tokio::test]
async fn the_news_index_keeps_to_its_price() {
    /// For each segment: a download or a merge, and indexing it.
    const SECONDS: f64 = 3.0;
    /// A cold indexer reads four parts of each segment, and a week is half a gigabyte.
    const GETS: f64 = 4.0 * 80.0;
    let ((hour, segments), hours) = (news_hour().await, MINUTES_A_MONTH / 60.0);
    assert!(hour.write_units <= 22.0 && hour.read_units <= 450.0 && segments <= 5, "{hour:?}, {segments} segments");
    let work = Use { invocations: 0.0, log_bytes: 0.0, ..Use::invocation("Indexer", SECONDS) } * segments as f64;
    let month = (hour + work).dollars() * hours + bucket_dollars(segments as f64 * hours, GETS * hours, 0.5);
    println!("\n| the news index, polling GDELT | a month |\n| --- | --- |\n| on top of an idle stack | ${month:.2} |");
}
