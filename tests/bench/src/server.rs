//! The binary under measurement.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde_json::Value;
use tempfile::TempDir;

use crate::peer::Peer;

pub struct Server {
    command: Command,
    child: Option<Child>,
    folder: TempDir,
    credentials: Value,
    pub client: reqwest::Client,
}

impl Server {
    pub fn start(binary: &str, peer: &Peer) -> Result<Self> {
        let (mut command, folder) = (Command::new(binary), TempDir::new()?);
        command.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(folder.path()).env_clear();
        command.env("WATCHBELL_ALLOW_ORIGINS", &peer.origin).env("WATCHBELL_UPSTREAM_BASE", &peer.origin);
        let credentials =
            ["YOUTUBE_KEY", "REDDIT_CLIENT_ID", "REDDIT_CLIENT_SECRET", "BLUESKY_HANDLE", "BLUESKY_PASSWORD"];
        command.envs(credentials.map(|name| (format!("WATCHBELL_{name}"), "none"))).env("WATCHBELL_CACHE_SECONDS", "0");
        command.env("WATCHBELL_GDELT", "off");
        command.stdout(Stdio::piped()).stderr(fs::File::create(folder.path().join("log"))?);
        let client = reqwest::Client::builder().no_proxy().build()?;
        let mut server = Self { command, child: None, folder, credentials: Value::Null, client };
        server.spawn()?;
        Ok(server)
    }

    pub fn spawn(&mut self) -> Result<()> {
        let child = self.child.insert(self.command.spawn()?);
        ensure!(
            BufReader::new(child.stdout.as_mut().context("no output")?).read_line(&mut String::new())? > 0,
            "it did not start"
        );
        self.credentials = serde_json::from_slice(&fs::read(self.folder.path().join("credentials.json"))?)?;
        Ok(())
    }

    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
    }

    pub fn stop(&mut self) -> Result<()> {
        let Some(mut child) = self.child.take() else { return Ok(()) };
        child.kill()?;
        Ok(child.wait().map(drop)?)
    }

    /// Stands in for waiting out an interval: restarts with every monitor due at some moment within `spread`.
    pub fn restart_with_all_due(&mut self, spread: Duration) -> Result<()> {
        self.stop()?;
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as i64;
        let database = rusqlite::Connection::open(self.folder.path().join("watchbell.db"))?;
        database.execute(
            "UPDATE items SET due = ? + abs(random()) % ? WHERE sort = 'state'",
            [now, spread.as_millis() as i64],
        )?;
        drop(database);
        self.spawn()
    }

    pub async fn call(&self, method: &Method, path: &str, body: &Value) -> Result<Bytes> {
        let text = |name: &str| self.credentials[name].as_str().unwrap_or_default();
        let request = self.client.request(method.clone(), format!("{}{path}", text("url")));
        let request = request.header("x-api-key", text("api_key")).bearer_auth(text("admin_token"));
        let request =
            request.header("accept", "application/json, text/event-stream").header("content-type", "application/json");
        let response = match body {
            Value::Null => request,
            Value::String(text) => request.body(text.clone()),
            json => request.body(json.to_string()),
        }
        .send()
        .await?;
        let (status, bytes) = (response.status(), response.bytes().await?);
        ensure!(status.is_success(), "{method} {path}: {}", String::from_utf8_lossy(&bytes));
        Ok(bytes)
    }

    /// Returns the monitors' paths once all have their baseline.
    pub async fn create(&self, peer: &Peer, kind: &str, count: u64) -> Result<Vec<String>> {
        let create = async |number| {
            let created: Value =
                serde_json::from_slice(&self.call(&Method::POST, "/v1/monitors", &peer.monitor(kind, number)).await?)?;
            anyhow::Ok(format!("/v1/monitors/{}", created["data"]["id"].as_str().context("no id")?))
        };
        let paths = stream::iter(0..count).map(create).buffered(32).try_collect().await?;
        self.wait_until_quiet().await?;
        Ok(paths)
    }

    pub async fn wait_until_quiet(&self) -> Result<()> {
        loop {
            let before = self.cpu()?;
            tokio::time::sleep(Duration::from_millis(300)).await;
            if self.cpu()? - before < Duration::from_millis(1) {
                return Ok(());
            }
        }
    }

    /// User and system time of all its threads since it started.
    pub fn cpu(&self) -> Result<Duration> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.pid()?))?;
        threads.map(|thread| thread_cpu(&thread?.path().to_string_lossy())).sum()
    }

    pub fn peak_memory_mib(&self) -> Result<u64> {
        Ok(process_figure(&self.pid()?.to_string(), "status", "VmHWM:")? / 1_024)
    }

    pub fn pid(&self) -> Result<u32> {
        Ok(self.child.as_ref().context("it is not running")?.id())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.stop());
    }
}

pub fn process_figure(process: &str, file: &str, label: &str) -> Result<u64> {
    let text = fs::read_to_string(format!("/proc/{process}/{file}"))?;
    Ok(text
        .lines()
        .find_map(|line| line.strip_prefix(label)?.split_whitespace().next())
        .context("no such figure")?
        .parse()?)
}

/// Coarser than [`Server::cpu`], but it includes threads that have ended.
pub fn process_cpu(process: &str) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let ticks = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2).map(str::parse::<u64>);
    Ok(Duration::from_millis(10 * ticks.sum::<Result<u64, _>>()?))
}

pub fn thread_cpu(proc_folder: &str) -> Result<Duration> {
    let stats = fs::read_to_string(format!("{proc_folder}/schedstat"))?;
    Ok(Duration::from_nanos(stats.split(' ').next().unwrap_or_default().parse()?))
}

pub fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1_000.0
}
