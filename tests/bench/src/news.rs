//! The story index, over a generated week. It is built in this process, on a clock that is moved, as an indexer would.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use serde_json::Value;
use watchbell_app::{Adapters, Assembly, Host, Settings, SystemClock, SystemNetwork};
use watchbell_domain::news::arguments::Arguments;
use watchbell_domain::news::article::Article;
use watchbell_domain::news::moment::Moment;
use watchbell_domain::news::search::Search;
use watchbell_domain::time::{DAY, MINUTE, Timestamp};
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::stories::Stories;
use watchbell_local::{MemoryQueue, SqliteTable};
use watchbell_news::cluster::{Clusters, Headline, OPEN_FOR};
use watchbell_news::{NewsIndex, gkg};

use crate::headlines::{Headlines, word};
use crate::latency::{Timer, percentile};
use crate::peer::Peer;
use crate::server::{Server, ms, process_cpu, process_figure, thread_cpu};

const SLOT: Duration = Duration::from_mins(15);
const ROWS_A_SLOT: usize = 150_000 / 96;

struct MovedClock(AtomicI64);

#[async_trait]
impl Clock for MovedClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.0.load(SeqCst))
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

pub async fn week(binary: &str, peer: &Peer) -> Result<()> {
    let mut server = Server::start(binary, peer)?;
    server.stop();
    let end = SystemClock.now() + MINUTE * 3;
    let (clock, folder) = (Arc::new(MovedClock((end - DAY * 7).millis().into())), server.folder().to_owned());
    let table = Arc::new(SqliteTable::open(&folder.join("watchbell.db"), clock.clone())?);
    let start = |gdelt: &str| -> Result<Arc<NewsIndex>> {
        let settings = [("WATCHBELL_GDELT", gdelt), ("WATCHBELL_UPSTREAM_BASE", &peer.origin)];
        let settings =
            Settings::read(|name| settings.iter().find(|setting| setting.0 == name).map(|setting| setting.1.into()))?;
        let (queue, segments) = (Arc::new(MemoryQueue::new(clock.clone())), folder.join("news"));
        let adapters = Adapters { table: table.clone(), queue, clock: clock.clone(), network: Arc::new(SystemNetwork) };
        Ok(Assembly::new(settings, Host::OneMachine, adapters)
            .news_index(Box::new(move || watchbell_local::open_folder(&segments))))
    };

    println!("\n| a week of 150,000 articles a day | figure |\n| --- | --- |");
    let (index, mut headlines, mut longest_merge) = (start("off")?, Headlines::new(), Duration::ZERO);
    let mut last_day_cpu = Duration::ZERO;
    for slot in 0..7 * 96 {
        clock.0.fetch_add(SLOT.as_millis() as i64, SeqCst);
        let (articles, before) = (articles(&headlines.rows(ROWS_A_SLOT, clock.now()))?, process_cpu("self")?);
        index.ingest(articles).await?;
        last_day_cpu += if slot >= 6 * 96 { process_cpu("self")? - before } else { Duration::ZERO };
        longest_merge = longest_merge.max(timed(index.tick()).await?);
    }
    println!(
        "| articles clustered and stored per CPU-second | {:.0} |",
        (96 * ROWS_A_SLOT) as f64 / last_day_cpu.as_secs_f64()
    );
    let week_end = clock.now();
    println!("| longest merge | {:.1} s |", longest_merge.as_secs_f64());
    println!("| on disk | {} MB |", folder_bytes(&folder.join("news"))? / 1_000_000);
    drop(index);

    let index = start("always")?;
    for (state, copy) in [("cold", "a"), ("warm", "b")] {
        clock.0.fetch_add(SLOT.as_millis() as i64, SeqCst);
        let (source, archive) = gkg_file(&mut headlines, copy, clock.now())?;
        peer.publish_gkg(&Moment(clock.now()).to_string(), archive);
        let (before, took) = (index.open().await?.indexed_through(), timed(index.tick()).await?);
        ensure!(index.open().await?.indexed_through() > before, "the file was not indexed");
        println!("| a {state} indexer's round with {source} GKG file | {:.2} s |", took.as_secs_f64());
    }
    println!("| the indexer's peak memory | {} MiB |", process_figure("self", "status", "VmHWM:")? / 1_024);
    drop(index);

    let until = week_end;
    let windows = [("30 minutes", MINUTE * 30), ("24 hours", DAY), ("7 days", DAY * 7)];
    let cases = queries().into_iter().flat_map(|(label, query)| {
        windows.map(|(name, span)| {
            (format!("{label}, {name}"), format!("{query}&from={}&to={}", Moment(until - span), Moment(until)))
        })
    });
    let cases = Vec::from_iter(cases);
    println!("\n| finding stories | stories | cold ms | cold MB read | warm ms |\n| --- | --- | --- | --- | --- |");
    for (label, query) in &cases {
        find(&*start("off")?, label, query, until).await?;
    }
    drop(table);

    server.spawn()?;
    let timer = Timer::start("over REST, with the charge's commit", &server, peer).await?;
    for (label, query) in cases.iter().filter(|(label, _)| !label.ends_with("days")) {
        let path = format!("/stories?{}", query.replace(' ', "+").replace('"', "%22"));
        timer.time(label, reqwest::Method::GET, std::iter::repeat_n((path, Value::Null), 40)).await?;
    }
    Ok(())
}

/// Clustering alone, on the fourth day, when stories close as fast as they open.
pub fn clustering() -> Result<()> {
    let (mut clusters, mut headlines, mut took) = (Clusters::default(), Headlines::new(), Duration::ZERO);
    for slot in 0..4 * 96 {
        let now = SystemClock.now() + SLOT * slot as u32;
        let articles = articles(&headlines.rows(ROWS_A_SLOT, now))?;
        let batch = (slot * ROWS_A_SLOT as u64..)
            .zip(&articles)
            .map(|(number, article)| Headline::of(article, number, now, now));
        let (batch, before) = (Vec::from_iter(batch), thread_cpu("/proc/thread-self")?);
        clusters.close_before(now - OPEN_FOR);
        clusters.assign(&batch);
        took += if slot >= 3 * 96 { thread_cpu("/proc/thread-self")? - before } else { Duration::ZERO };
    }
    println!("\nHeadlines clustered per CPU-second: {:.0}", (96 * ROWS_A_SLOT) as f64 / took.as_secs_f64());
    Ok(())
}

fn queries() -> [(&'static str, String); 5] {
    let [common, usual, rare, other] = [3, 40, 900, 2_000].map(word);
    [
        ("two words", format!("q={usual} {common}")),
        ("a phrase or two words", format!("q=\"{common} {usual}\" OR {rare} OR {other}&sort=relevance")),
        ("a topic and a country", format!("topic=THEME_{usual}&country=FR")),
        (
            "six kinds of filter",
            format!(
                "q={common}&topic=THEME_{common}&name={common} {common}&near=0,0&radius_km=9000&amount_object={common}&signals=tone:1:"
            ),
        ),
        ("every story", "sort=outlets".into()),
    ]
}

/// With the articles of a first page, as a query reads them.
async fn find(index: &NewsIndex, label: &str, query: &str, now: Timestamp) -> Result<()> {
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let search = Search::parse(&Arguments(pairs.map(|(name, value)| (name.into(), value.into())).collect()), &[], now)?;
    let (before, mut times, mut stories, mut read) = (process_figure("self", "io", "rchar:")?, vec![], 0, None);
    for _ in 0..if label.ends_with("days") { 4 } else { 40 } {
        let started = Instant::now();
        let version = index.open().await?;
        let found = version.find(&search.query, search.window).await;
        version
            .articles(&Vec::from_iter(found.hits.iter().take(20).flat_map(|hit| [hit.newest, hit.matched])), false)
            .await;
        times.push(started.elapsed());
        ensure!(!found.partial, "{label} was partial");
        (stories, read) = (found.hits.len(), read.or(Some(process_figure("self", "io", "rchar:")? - before)));
    }
    let (cold, megabytes) = (ms(times.remove(0)), read.unwrap_or(0) as f64 / 1e6);
    println!("| {label} | {stories} | {cold:.0} | {megabytes:.1} | {:.2} |", percentile(&mut times, 50));
    Ok(())
}

pub fn articles(rows: &str) -> Result<Vec<Article>> {
    gkg::rows(rows.as_bytes()).map(|row| row?.1.map_err(anyhow::Error::msg)).collect()
}

/// The real file if `WATCHBELL_TEST_DATA` has it, with URLs of its own for each `copy`.
fn gkg_file(headlines: &mut Headlines, copy: &str, now: Timestamp) -> Result<(&'static str, Vec<u8>)> {
    let (mut source, mut rows) = ("a generated", headlines.rows(951, now));
    if let Ok(data) = std::env::var("WATCHBELL_TEST_DATA") {
        let file =
            std::fs::File::open(format!("{data}/news/gkg/20230702153000.gkg.csv.zip")).context("no real GKG file")?;
        rows.clear();
        gkg::each_member(file, |text| text.read_to_string(&mut rows).map(drop))?;
        (source, rows) = ("the real", rows.replace("://", &format!("://{copy}.")));
    }
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(vec![]));
    archive.start_file("slot.gkg.csv", zip::write::SimpleFileOptions::default())?;
    archive.write_all(rows.as_bytes())?;
    Ok((source, archive.finish()?.into_inner()))
}

async fn timed(work: impl Future<Output = watchbell_engine::Result<()>>) -> Result<Duration> {
    let started = Instant::now();
    work.await?;
    Ok(started.elapsed())
}

fn folder_bytes(folder: &Path) -> Result<u64> {
    std::fs::read_dir(folder)?.map(|file| Ok(file?.metadata()?.len())).sum()
}
