//! How long the routes over a long history take, one request at a time.

use std::time::{Duration, Instant};

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use crate::peer::Peer;
use crate::server::{Server, ms};

const SAMPLES: usize = 300;

pub struct Timer<'a> {
    server: &'a Server,
    bare_ms: f64,
}

impl<'a> Timer<'a> {
    /// The reference is a request to a loopback server that does nothing.
    pub async fn start(title: &str, server: &'a Server, peer: &Peer) -> Result<Self> {
        let mut times = vec![];
        for _ in 0..SAMPLES {
            let start = Instant::now();
            server.client.get(format!("{}/nothing", peer.origin)).send().await?.bytes().await?;
            times.push(start.elapsed());
        }
        println!("\n| {title} | median ms | p99 ms | × bare request | KB |\n| --- | --- | --- | --- | --- |");
        Ok(Self { server, bare_ms: percentile(&mut times, 50) })
    }

    pub async fn time(
        &self,
        label: &str,
        method: Method,
        requests: impl Iterator<Item = (String, Value)>,
    ) -> Result<()> {
        let (mut times, mut bytes) = (vec![], 0);
        for (path, body) in requests {
            let start = Instant::now();
            bytes = self.server.call(&method, &path, &body).await?.len();
            times.push(start.elapsed());
        }
        let (median, p99) = (percentile(&mut times, 50), percentile(&mut times, 99));
        println!(
            "| {method} {label} | {median:.2} | {p99:.2} | {:.0} | {} |",
            median / self.bare_ms,
            bytes.div_ceil(1_000)
        );
        Ok(())
    }
}

pub fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    ms(times[(times.len() - 1) * percent / 100])
}

pub async fn history(binary: &str, peer: &Peer) -> Result<()> {
    for (kind, title) in [
        ("calm", "1,000 runs of 100 items, 10 moving in each"),
        ("busy", "1,000 runs of 100 items, all moving in each"),
    ] {
        let server = Server::start(binary, peer)?;
        let monitor = server.create(peer, kind, 1).await?.remove(0);
        let timer = Timer::start(title, &server, peer).await?;
        timer.time("…/run", Method::POST, std::iter::repeat_n((format!("{monitor}/run"), Value::Null), 999)).await?;
        server.wait_until_quiet().await?;
        let reads = [
            "runs",
            "timeseries?metric=engagement.likes&limit=1000",
            "export",
            "export?kind=changes",
            "export?kind=changes&format=json",
        ];
        for tail in reads {
            timer
                .time(
                    &format!("…/{tail}"),
                    Method::GET,
                    std::iter::repeat_n((format!("{monitor}/{tail}"), Value::Null), 30),
                )
                .await?;
        }
        let rules = json!({"rules": [
            {"on": "field_change", "field": "engagement.likes", "op": "changed_by_pct", "value": 5, "since": "last_alert"},
            {"on": "threshold", "field": "engagement.likes", "op": "gte", "value": 60},
            {"on": "new_items", "remember_days": 7},
        ]});
        timer.time("…/backtest", Method::POST, std::iter::repeat_n((format!("{monitor}/backtest"), rules), 30)).await?;
        let preview = ("/v1/monitors/preview".into(), json!({"target": peer.monitor(kind, 1)["target"]}));
        timer.time("/v1/monitors/preview", Method::POST, std::iter::repeat_n(preview, 30)).await?;
    }
    Ok(())
}
