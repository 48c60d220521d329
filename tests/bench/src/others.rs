//! urlwatch and changedetection.io on the same documents. Neither signs, retries or compares items.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use crate::peer::{Pace, Peer, listen};
use crate::runs::{Cost, PASSES};
use crate::server::{Running, children_cpu, ms, peak_memory_mib, process_cpu};

const STUCK_AFTER: Duration = Duration::from_mins(5);
/// They keep changedetection.io on loopback.
const CHANGEDETECTION_SETTINGS: [(&str, &str); 5] = [
    ("DISABLE_VERSION_CHECK", "true"),
    ("LLM_FEATURES_DISABLED", "true"),
    ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
    ("ALLOW_IANA_RESTRICTED_ADDRESSES", "true"),
    ("LOGGER_LEVEL", "WARNING"),
];

/// It is one process for each pass, as cron runs it. Without `filters` it compares bytes, and its diff of JSON is one line.
pub async fn urlwatch(peer: &Peer, kind: &str, count: u64, filters: &[&str]) -> Result<Cost> {
    let folder = TempDir::new()?;
    let jobs = Vec::from_iter(
        (0..count).map(|number| format!("{}\n", json!({"url": peer.url(kind, number), "filter": filters}))),
    );
    fs::write(folder.path().join("urls.yaml"), jobs.join("---\n"))?;
    // Long enough that it sends a list's diff in one request.
    let slack =
        json!({"enabled": true, "webhook_url": format!("{}/hook/0", peer.origin), "max_message_length": 1_000_000});
    let report = json!({"stdout": {"enabled": false}, "text": {"separate": true}, "slack": slack});
    fs::write(folder.path().join("config.yaml"), json!({"display": {"new": false}, "report": report}).to_string())?;

    let mut command = program("urlwatch", &folder);
    command.args(["--urls", "urls.yaml", "--config", "config.yaml", "--cache", "cache.db"]);
    ensure!(command.status()?.success(), "urlwatch failed");
    let (before, mut peak_mib) = (children_cpu()?, 0);
    for _ in 0..PASSES {
        peer.begin_pass(Pace::Prompt);
        let mut child = command.spawn()?;
        while child.try_wait()?.is_none() {
            peak_mib = peak_mib.max(peak_memory_mib(child.id()).unwrap_or(0));
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        peer.expect(count, count / 10)?;
    }
    Ok(Cost { cpu_ms: ms(children_cpu()? - before) / (PASSES * count) as f64, peak_mib })
}

/// Its start-up is left out.
pub async fn changedetection(peer: &Peer, kind: &str, count: u64) -> Result<Cost> {
    let (folder, port) = (TempDir::new()?, listen()?.local_addr()?.port());
    let hook = format!("{}/hook/0", peer.origin.replace("http:", "post:"));
    let mut prepare = program("python", &folder);
    prepare.args(["-c", include_str!("../changedetection_store.py"), &hook]);
    ensure!(prepare.args((0..count).map(|number| peer.url(kind, number))).status()?.success(), "no store was made");

    peer.begin_pass(Pace::Prompt);
    let mut command = program("changedetection.io", &folder);
    let server = Running(command.args(["-h", "127.0.0.1", "-p", &port.to_string(), "-d", "."]).spawn()?);
    let (pid, client) = (server.0.id(), reqwest::Client::builder().no_proxy().build()?);
    let finish = async |webhooks| {
        let (started, mut last) = (Instant::now(), Duration::ZERO);
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            let cpu = process_cpu(&pid.to_string())?;
            if peer.done().0 >= count && peer.done().1 >= webhooks && cpu - last <= Duration::from_millis(50) {
                // It fetches a few twice, and those count as checks.
                return peer.expect(peer.done().0, webhooks).map(|()| cpu);
            }
            ensure!(started.elapsed() < STUCK_AFTER, "changedetection.io stopped at {:?}", peer.done());
            last = cpu;
        }
    };
    let before = finish(0).await?;
    let (mut after, mut checks) = (before, 0);
    for _ in 0..PASSES {
        peer.begin_pass(Pace::Prompt);
        client.get(format!("http://127.0.0.1:{port}/api/v1/watch?recheck_all=1")).send().await?.error_for_status()?;
        after = finish(count / 10).await?;
        checks += peer.done().0;
    }
    Ok(Cost { cpu_ms: ms(after - before) / checks as f64, peak_mib: peak_memory_mib(pid)? })
}

/// Without the environment, so that no proxy is used.
fn program(name: &str, folder: &TempDir) -> Command {
    let mut command = Command::new(name);
    command.env_clear().envs(std::env::var("PATH").map(|path| ("PATH", path))).env("HOME", folder.path());
    command.envs(CHANGEDETECTION_SETTINGS).current_dir(folder.path()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}
