//! Which server a command reaches, as whom, and how it ends when it cannot.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::http::StatusCode;
use serde_json::json;

use super::{Desk, Outcome, listen, watchbell};

/// Stands in for API Gateway: it serves under a stage, throttles every other request, and loses the first answer to a
/// request that creates a monitor.
fn gateway(desk: &Desk) -> String {
    let (server, seen) = (desk.server.credential("url").to_owned(), Arc::new(Mutex::new((0, false))));
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let pass_on = async move |request: Request| {
        let own = |status, message: &str| (status, json!({"message": message}).to_string());
        let (parts, body) = request.into_parts();
        let Some(path) = parts.uri.path_and_query().unwrap().as_str().strip_prefix("/prod") else {
            return own(StatusCode::FORBIDDEN, "Forbidden");
        };
        seen.lock().unwrap().0 += 1;
        if seen.lock().unwrap().0 % 2 == 1 {
            return own(StatusCode::TOO_MANY_REQUESTS, "Too Many Requests");
        }
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let answer = client
            .request(parts.method, format!("{server}{path}"))
            .headers(parts.headers)
            .body(body)
            .send()
            .await
            .unwrap();
        if answer.status() == StatusCode::CREATED && !std::mem::replace(&mut seen.lock().unwrap().1, true) {
            return own(StatusCode::GATEWAY_TIMEOUT, "Endpoint request timed out");
        }
        (answer.status(), answer.text().await.unwrap())
    };
    listen(&desk.runtime, axum::Router::new().fallback(pass_on))
}

#[test]
fn a_gateway_with_a_stage_that_throttles_and_times_out_makes_one_monitor() {
    let desk = Desk::new();
    let (gateway, key) = (gateway(&desk), desk.server.credential("api_key"));
    let through = |base: &str, arguments: &[&str]| {
        Outcome::of(
            watchbell(arguments)
                .envs([("WATCHBELL_URL", base), ("WATCHBELL_API_KEY", key)])
                .arg("--data")
                .arg(desk.path("none")),
        )
    };
    let stage = format!("{gateway}/prod/");
    through(&stage, &["add", &desk.publish("/count", 1), "--name", "count"]).says(&["mon_"]);
    assert_eq!(through(&stage, &["list"]).says(&["count"]).lines().count(), 2);
    assert_eq!(through(&stage, &["console"]).says(&[]), format!("{stage}console#key={key}\n"));
    through(&gateway, &["list"]).fails(3, &["403", "Forbidden", "stage"]);
}

#[test]
fn the_saved_key_goes_to_no_other_server() {
    let mut desk = Desk::new();
    let [url, key] = ["url", "api_key"].map(|name| desk.server.credential(name).to_owned());
    let link = format!("{url}/console#key={key}");
    assert!(desk.server.greeting.contains(&link));
    assert_eq!(desk.run(&["console"]).says(&[]), link + "\n");

    desk.publish("/v1/monitors", "<p>Some other site");
    desk.run(&["list", "--url", &desk.origin]).fails(3, &["does not answer like a Watchbell server"]);
    desk.run(&["admin", "accounts", "list", "--url", &desk.origin]).fails(3, &["404"]);
    Outcome::of(desk.command(&["list"]).env("HTTP_PROXY", &desk.origin)).says(&["No monitors"]);
    let requests = [desk.requests_for("/v1/monitors"), desk.requests_for("/admin/accounts")].concat();
    assert_eq!(requests.len(), 2);
    assert!(requests.iter().all(|request| !format!("{:?}", request.headers).contains("wb")));
    assert!(!desk.run(&["console", "--url", &desk.origin]).says(&["/console"]).contains("key"));
    desk.run(&["list", "--url", "localhost:1"]).fails(2, &["must be like"]);

    Outcome::of(desk.command(&["list"]).env("WATCHBELL_API_KEY", "wb_\n1")).fails(4, &["copy it again"]);

    desk.server.kill();
    desk.run(&["list"]).fails(3, &["cannot reach", &url, "watchbell serve"]);
    Outcome::of(watchbell(&["list", "--data"]).arg(desk.path("none"))).fails(3, &["no server is known"]);
}

/// Only there does `SSL_CERT_FILE` choose the roots.
#[cfg(target_os = "linux")]
#[test]
fn a_servers_certificate_is_verified() {
    let desk = Desk::new();
    let [(trusted, pem), (unknown, _)] =
        [(); 2].map(|()| desk.runtime.block_on(crate::peer::Peer::start_with_tls("127.0.0.1")));
    std::fs::write(desk.path("roots.pem"), pem).unwrap();
    for (peer, words) in [(trusted, "answered HTTP 404"), (unknown, "invalid peer certificate")] {
        Outcome::of(desk.command(&["list", "--url", &peer.origin]).env("SSL_CERT_FILE", "roots.pem"))
            .fails(3, &[words]);
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_and_after_its_work() {
    let desk = Desk::new();
    desk.monitor("a", 1, &[]);
    desk.monitor("b", 1, &[]);
    let commands = [
        desk.command(&["list"]),
        desk.command(&["export", "a"]),
        desk.command(&["rm", "a", "b"]),
        watchbell(&["completions", "bash"]),
    ];
    for mut command in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(command.stdout(Stdio::from(writer)));
        assert_eq!((outcome.code, &*outcome.err), (0, ""));
    }
    assert_eq!(desk.json(&["list"]), json!([]));
}

/// Generating a script also has clap check every command's declaration.
#[test]
fn every_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        Outcome::of(&mut watchbell(&["completions", shell])).says(&["watchbell", "remember-days"]);
    }
}
