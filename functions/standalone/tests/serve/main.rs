//! `watchbell serve`, as a process.

// Helpers outside `#[test]` functions unwrap too.
#![allow(clippy::unwrap_used)]

mod commands;
mod ingest;
mod peer;
mod process;

use std::collections::BTreeSet;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};

use crate::peer::Peer;
use crate::process::{Server, command, data, eventually};

fn refusal(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn the_first_start_prints_a_key_and_a_request_that_works() {
    let (scratch, peer) = (tempfile::tempdir().unwrap(), Peer::start().await);
    let folder = scratch.path().join("data");
    let mut server = Server::start(&folder, &[("WATCHBELL_UPSTREAM_BASE", &peer.origin)]);
    assert!(
        String::from_utf8(command(&folder).arg("--help").output().unwrap().stdout)
            .unwrap()
            .contains("[default: 127.0.0.1:8787]")
    );
    assert!(["url", "api_key", "admin_token"].iter().all(|name| server.greeting.contains(server.credential(name))));
    let pasted = server.greeting.split("-d '").nth(1).unwrap().trim_end().trim_end_matches('\'');
    assert_eq!(
        server.post("/v1/monitors", serde_json::from_str(pasted).unwrap()).await["target"]["platform"],
        "github"
    );
    let accounts = data(server.request(Method::GET, "/admin/accounts").bearer_auth(server.credential("admin_token")))
        .await
        .unwrap();
    let settings =
        ["trusted", "credits_remaining", "monitor_limit", "watch_limit"].map(|name| &accounts["accounts"][0][name]);
    assert_eq!(json!(settings), json!([true, null, 100_000, 1_000]));
    assert!(refusal(&mut command(&folder)).contains("another process is using it"));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        assert!(files.chain([folder.clone()]).all(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0));
        assert!(server.terminate().success());
    }
    server.kill();

    let settings = [("WATCHBELL_UPSTREAM_BASE", &*peer.origin), ("WATCHBELL_ADMIN_TOKEN", "chosen")];
    let mut again = Server::start(&folder, &settings);
    assert!(again.greeting.contains(&format!("{}/console,", again.credential("url"))));
    assert!(again.credential("api_key") == server.credential("api_key") && !again.greeting.contains("wb_"));
    for (token, works) in [("chosen", true), (server.credential("admin_token"), false)] {
        assert_eq!(data(again.request(Method::GET, "/admin/accounts").bearer_auth(token)).await.is_some(), works);
    }
    again.kill();

    std::fs::remove_file(folder.join("credentials.json")).unwrap();
    let with_new_key = Server::start(&folder, &settings);
    assert_ne!(with_new_key.credential("api_key"), server.credential("api_key"));
    assert_eq!(with_new_key.get("/v1/monitors").await["monitors"].as_array().unwrap().len(), 1);
}

#[test]
fn a_bad_setting_is_named() {
    let scratch = tempfile::tempdir().unwrap();
    let settings = [
        ("WATCHBELL_CACHE_SECONDS", "5m"),
        ("WATCHBELL_ALLOW_ORIGINS", "http://127.0.0.1:9/path"),
        ("WATCHBELL_UPSTREAM_BASE", "x"),
    ];
    for (name, value) in settings {
        assert!(refusal(command(scratch.path()).env(name, value)).contains(&format!("{name} must be")));
    }
    std::fs::write(scratch.path().join("watchbell.db"), "these are somebody's notes, and no database at all").unwrap();
    assert!(refusal(&mut command(scratch.path())).contains("not a database"));
}

/// Only there does `SSL_CERT_FILE` choose the roots.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn certificates_are_verified_proxies_ignored_and_no_secret_logged() {
    let (scratch, proxy) = (tempfile::tempdir().unwrap(), Peer::start().await);
    let ((good, good_pem), (misnamed, misnamed_pem)) =
        (Peer::start_with_tls("127.0.0.1").await, Peer::start_with_tls("other.example").await);
    let roots = scratch.path().join("roots.pem");
    std::fs::write(&roots, good_pem + &misnamed_pem).unwrap();
    let origins = format!("{},{}", good.origin, misnamed.origin);
    let settings = [
        ("SSL_CERT_FILE", roots.to_str().unwrap()),
        ("WATCHBELL_ALLOW_ORIGINS", &origins),
        ("ALL_PROXY", &proxy.origin),
        ("WATCHBELL_LOG", "trace"),
    ];
    let server = Server::start(&scratch.path().join("data"), &settings);

    for (peer, run_status, test_status) in [(&good, "baseline", "delivered"), (&misnamed, "failed", "failed")] {
        let path =
            format!("/v1/monitors/{}", server.post("/v1/monitors", peer.monitor(0)).await["id"].as_str().unwrap());
        eventually(async || server.get(&path).await["last_run_status"] == run_status).await;
        assert_eq!(server.post(&format!("{path}/webhook/test"), json!({})).await["status"], test_status);
    }
    let log = std::fs::read_to_string(scratch.path().join("log")).unwrap();
    assert!(log.contains("status=\"baseline\"") && log.contains("invalid peer certificate"), "{log}");
    assert!(["hush", "whsec_", "wb_", "wbadmin_"].iter().all(|secret| !log.contains(secret)), "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn kill_9_loses_no_committed_run_and_no_pending_delivery() {
    let (scratch, peer, rng) = (tempfile::tempdir().unwrap(), Peer::start().await, &mut StdRng::seed_from_u64(9));
    let start = || Server::start(&scratch.path().join("data"), &[("WATCHBELL_ALLOW_ORIGINS", &peer.origin)]);
    let mut server = start();
    let mut paths = vec![];
    for number in 0..8 {
        paths.push(format!(
            "/v1/monitors/{}",
            server.post("/v1/monitors", peer.monitor(number)).await["id"].as_str().unwrap()
        ));
    }
    let mut acknowledged = BTreeSet::new();
    for _ in 0..6 {
        let (sender, mut answers) = tokio::sync::mpsc::unbounded_channel();
        let mut callers = tokio::task::JoinSet::new();
        for path in &paths {
            let (request, sender) = (server.request(Method::POST, &format!("{path}/run")), sender.clone());
            callers.spawn(async move {
                while sender.send(data(request.try_clone().unwrap()).await).is_ok() {
                    tokio::task::yield_now().await;
                }
            });
        }
        let enough = acknowledged.len() + rng.random_range(30..90);
        while acknowledged.len() < enough {
            acknowledged.extend(answers.recv().await.unwrap().map(|run| run["id"].to_string()));
        }
        tokio::time::sleep(Duration::from_micros(rng.random_range(0..3_000))).await;
        server.kill();
        callers.shutdown().await;
        acknowledged.extend(std::iter::from_fn(|| answers.try_recv().ok()).flatten().map(|run| run["id"].to_string()));
        server = start();
    }

    let mut runs: Vec<Value> = vec![];
    for path in &paths {
        let rows = server.get(&format!("{path}/export?format=json")).await["rows"].take();
        assert!(rows.as_array().unwrap().iter().zip(1..).all(|(row, seq)| row["seq"] == seq));
        runs.extend(rows.as_array().unwrap().iter().cloned());
    }
    assert!(acknowledged.is_subset(&runs.iter().map(|run| run["run_id"].to_string()).collect()));
    let changed: BTreeSet<String> =
        runs.iter().filter(|run| run["status"] == "changed").map(|run| run["run_id"].to_string()).collect();
    assert!(changed.len() > 100);
    eventually(async || {
        changed.is_subset(&peer.events.lock().unwrap().iter().map(|event| event["run"]["id"].to_string()).collect())
    })
    .await;
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn ten_thousand_runs_leave_memory_flat_and_survive_a_kill() {
    let (scratch, peer) = (tempfile::tempdir().unwrap(), Peer::start().await);
    let start = || {
        Server::start(
            &scratch.path().join("data"),
            &[("WATCHBELL_ALLOW_ORIGINS", &peer.origin), ("WATCHBELL_LOG", "warn")],
        )
    };
    let (mut server, mut paths) = (start(), vec![]);
    for number in 0..20 {
        let mut monitor = peer.monitor(number);
        monitor["target"]["params"] = json!({"url": format!("{}/source?m={number}", peer.origin)});
        monitor["rules"] = json!([{"on": "new_items"}]);
        let path = paths
            .push_mut(format!("/v1/monitors/{}", server.post("/v1/monitors", monitor).await["id"].as_str().unwrap()));
        eventually(async || server.get(path).await["runs"] == 1).await;
    }
    let mut resident = vec![];
    for _ in 0..5 {
        let mut callers = tokio::task::JoinSet::new();
        for request in paths.iter().map(|path| server.request(Method::POST, &format!("{path}/run"))) {
            callers.spawn(async move {
                for _ in 0..100 {
                    data(request.try_clone().unwrap()).await.unwrap();
                }
            });
        }
        callers.join_all().await;
        resident.push(server.resident_mib());
    }
    // SQLite's cache, of 8 MiB, is still filling.
    assert!(resident[4] < resident[0] + 10, "{resident:?}");
    server.kill();
    assert!(
        start().get("/v1/monitors").await["monitors"].as_array().unwrap().iter().all(|monitor| monitor["runs"] == 501)
    );
}
