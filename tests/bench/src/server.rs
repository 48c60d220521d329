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

use crate::peer::{Pace, Peer};

pub struct Server {
    command: Command,
    child: Option<Running>,
    folder: TempDir,
    credentials: Value,
    pub client: reqwest::Client,
}

impl Server {
    pub fn start(binary: &str, peer: &Peer) -> Result<Self> {
        Self::start_as(Command::new(binary), peer)
    }

    pub fn start_on_one_core(binary: &str, peer: &Peer) -> Result<Self> {
        let mut command = Command::new("taskset");
        command.args(["--cpu-list", "0", binary]);
        Self::start_as(command, peer)
    }

    fn start_as(mut command: Command, peer: &Peer) -> Result<Self> {
        peer.begin_pass(Pace::Prompt);
        let folder = TempDir::new()?;
        command.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(folder.path()).env_clear();
        command.env("WATCHBELL_ALLOW_ORIGINS", format!("{},{}", peer.origin, peer.secure_origin));
        command.env("WATCHBELL_UPSTREAM_BASE", &peer.origin).env("SSL_CERT_FILE", peer.identity.roots.path());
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
        let Running(child) = self.child.insert(Running(self.command.spawn()?));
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

    pub fn stop(&mut self) {
        self.child = None;
    }

    /// Stands in for waiting out an interval: restarts with each of these monitors or watches due at some moment within
    /// `spread`. Returns those moments.
    pub fn restart_with_all_due(&mut self, paths: &[String], spread: Duration) -> Result<Vec<SystemTime>> {
        self.stop();
        let mut database = rusqlite::Connection::open(self.folder.path().join("watchbell.db"))?;
        // Leaves time for the edit and the start.
        let start = SystemTime::now() + Duration::from_millis(100 + paths.len() as u64 / 25);
        let (edit, due) =
            (database.transaction()?, Vec::from_iter(paths.iter().map(|_| start + spread.mul_f64(rand::random()))));
        for (path, at) in paths.iter().zip(&due) {
            let (at, id) = (at.duration_since(SystemTime::UNIX_EPOCH)?.as_millis() as i64, path.rsplit('/').next());
            edit.prepare_cached("UPDATE items SET due = ? WHERE part = ? AND sort = 'state'")?.execute((at, id))?;
        }
        edit.commit()?;
        drop(database);
        self.spawn()?;
        Ok(due)
    }

    /// One pass over all of them, from a restart. Its CPU time and peak memory can be read afterwards.
    pub async fn pass(&mut self, paths: &[String], spread: Duration) -> Result<()> {
        let last = self.restart_with_all_due(paths, spread)?.into_iter().max().context("nothing is due")?;
        tokio::time::sleep(last.duration_since(SystemTime::now()).unwrap_or_default()).await;
        self.wait_until_quiet().await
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

    /// Without the envelope, where there is one.
    pub async fn json(&self, method: &Method, path: &str, body: &Value) -> Result<Value> {
        let mut answer: Value = serde_json::from_slice(&self.call(method, path, body).await?)?;
        Ok(answer.get_mut("data").map(Value::take).unwrap_or(answer))
    }

    /// Returns the monitors' paths once all have their baseline.
    pub async fn create(&self, peer: &Peer, kind: &str, count: u64) -> Result<Vec<String>> {
        self.create_all((0..count).map(|number| peer.monitor(kind, number))).await
    }

    pub async fn create_all(&self, monitors: impl Iterator<Item = Value>) -> Result<Vec<String>> {
        let create = async |monitor| {
            let created = self.json(&Method::POST, "/v1/monitors", &monitor).await?;
            anyhow::Ok(format!("/v1/monitors/{}", created["id"].as_str().context("no id")?))
        };
        let paths = stream::iter(monitors).map(create).buffered(32).try_collect().await?;
        self.wait_until_quiet().await?;
        Ok(paths)
    }

    pub async fn wait_until_quiet(&self) -> Result<()> {
        loop {
            let before = self.cpu()?;
            tokio::time::sleep(Duration::from_millis(300)).await;
            if self.cpu()?.abs_diff(before) < Duration::from_millis(1) {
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
        peak_memory_mib(self.pid()?)
    }

    pub fn pid(&self) -> Result<u32> {
        Ok(self.child.as_ref().context("it is not running")?.0.id())
    }
}

/// Killed when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

pub fn peak_memory_mib(pid: u32) -> Result<u64> {
    Ok(process_figure(&pid.to_string(), "status", "VmHWM:")? / 1_024)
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
    cpu_in_stat(process, 11)
}

/// Of the children that this process has waited for.
pub fn children_cpu() -> Result<Duration> {
    cpu_in_stat("self", 13)
}

fn cpu_in_stat(process: &str, field: usize) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let ticks = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(field).take(2).map(str::parse::<u64>);
    Ok(Duration::from_millis(10 * ticks.sum::<Result<u64, _>>()?))
}

pub fn thread_cpu(proc_folder: &str) -> Result<Duration> {
    let stats = fs::read_to_string(format!("{proc_folder}/schedstat"))?;
    Ok(Duration::from_nanos(stats.split(' ').next().unwrap_or_default().parse()?))
}

pub fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1_000.0
}
