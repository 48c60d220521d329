//! Each Lambda function from its start to its first reply, beside a Node handler that makes the same AWS calls.

use std::collections::VecDeque;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use watchbell_app::SystemClock;

use crate::aws::{Aws, TABLE};
use crate::latency::percentile;
use crate::peer::{Pace, Peer, locked, serve};
use crate::server::{Running, ms, peak_memory_mib, thread_cpu};

const STARTS: usize = 15;
const FULL_MESSAGE: usize = 50;
const FUNCTIONS: [&str; 5] = ["api", "scheduler", "runner", "deliverer", "indexer"];
const NODE_HANDLER: &str = "target/bench-node/handler.cjs";

struct Call {
    target: String,
    request: Value,
    answer: (u16, Value),
}

struct Cloud {
    aws: Aws,
    calls: Mutex<Vec<Call>>,
    /// While it has any, they are the answers.
    replayed: Mutex<VecDeque<(u16, Value)>>,
}

struct Start {
    took: Duration,
    cpu: Duration,
    peak_mib: u64,
    log_bytes: u64,
    reply: Value,
}

struct Stack<'a> {
    peer: &'a Peer,
    cloud: Arc<Cloud>,
    endpoint: String,
    key: String,
}

pub async fn cold_starts(peer: &Peer) -> Result<()> {
    let stack = Stack::new(peer).await?;
    let mut starts: [(Vec<Start>, Vec<Start>); 5] = Default::default();
    let mut calls = [0; 5];
    for number in 0..STARTS as u64 {
        let created = stack.request("POST", "/v1/monitors", &stack.monitor(number)).await?;
        let path = format!("/v1/monitors/{}", created["id"].as_str().context("no id")?);
        stack.request("POST", &format!("{path}/run"), &Value::Null).await?;
        peer.begin_pass(Pace::Prompt);
        let run = stack.take_messages("runs")?;
        for (at, function) in FUNCTIONS.into_iter().enumerate() {
            let event = match function {
                "api" => stack.gateway_event("GET", &path, &Value::Null),
                "runner" => run.clone(),
                "deliverer" => stack.take_messages("deliveries")?,
                _ => json!({}),
            };
            starts[at].0.push(stack.start_function(function, &event).await?);
            calls[at] = locked(&stack.cloud.calls).len();
            starts[at].1.push(stack.start_node().await?);
        }
        peer.expect(1, 1)?;
    }
    println!(
        "\n| start to first reply | AWS calls | ms | Node's ms | ratio | MiB | Node's MiB |\n{}|",
        "| --- ".repeat(7)
    );
    for ((function, (ours, node)), calls) in FUNCTIONS.iter().zip(&starts).zip(calls) {
        let [time, node_time] =
            [ours, node].map(|starts| percentile(&mut Vec::from_iter(starts.iter().map(|start| start.took)), 50));
        let (ratio, peak, node_peak) = (time / node_time, ours[0].peak_mib, node[0].peak_mib);
        println!("| {function} | {calls} | {time:.1} | {node_time:.0} | {ratio:.2} | {peak} | {node_peak} |");
    }

    stack.take_messages("runs")?;
    for number in 0..FULL_MESSAGE as u64 {
        stack.request("POST", "/v1/monitors", &stack.monitor(number)).await?;
    }
    let full = stack.start_function("runner", &stack.take_messages("runs")?).await?;
    println!(
        "\nA cold runner with a message of {FULL_MESSAGE} first runs: {:.0} CPU-ms, {} MiB, {} bytes of log each",
        ms(full.cpu),
        full.peak_mib,
        full.log_bytes / FULL_MESSAGE as u64
    );
    Ok(())
}

impl<'a> Stack<'a> {
    async fn new(peer: &'a Peer) -> Result<Self> {
        let aws = Aws::new(Arc::new(SystemClock));
        locked(&aws.state).parameters.push(("/bench/WATCHBELL_ADMIN_TOKEN".into(), "token".into()));
        let cloud = Arc::new(Cloud { aws, calls: Mutex::default(), replayed: Mutex::default() });
        let endpoint = peer.identity.serve(axum::Router::new().fallback(answer).with_state(cloud.clone()))?;
        let mut stack = Self { peer, cloud, endpoint, key: String::new() };
        let account =
            stack.request("POST", "/admin/accounts", &json!({"trusted": true, "monitor_limit": 1_000})).await?;
        let keys = format!("/admin/accounts/{}/keys", account["id"].as_str().context("no id")?);
        stack.key = stack.request("POST", &keys, &json!({})).await?["key"].as_str().context("no key")?.into();
        Ok(stack)
    }

    fn monitor(&self, number: u64) -> Value {
        let text = self.peer.monitor("moving", number).to_string();
        text.replace(&self.peer.origin, &self.peer.secure_origin).parse().unwrap_or_default()
    }

    async fn request(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        let reply = self.start_function("api", &self.gateway_event(method, path, body)).await?.reply;
        Ok(reply["body"].as_str().context("no body")?.parse::<Value>()?["data"].take())
    }

    fn gateway_event(&self, method: &str, path: &str, body: &Value) -> Value {
        let headers = json!({"x-api-key": self.key, "authorization": "Bearer token", "host": "127.0.0.1"});
        let body = (!body.is_null()).then(|| body.to_string());
        json!({"httpMethod": method, "path": path, "headers": headers, "body": body, "requestContext": {"httpMethod": method}})
    }

    /// All the work in a queue, as one message.
    fn take_messages(&self, queue: &str) -> Result<Value> {
        let mut work = std::collections::BTreeSet::<(String, String, i64)>::new();
        for (_, (_, body)) in locked(&self.cloud.aws.state).messages.extract_if(.., |_, (url, _)| url.ends_with(queue))
        {
            work.extend(serde_json::from_str::<Vec<_>>(&body)?);
        }
        Ok(json!({"Records": [{"messageId": "1", "body": json!(work).to_string()}]}))
    }

    async fn start_function(&self, name: &str, event: &Value) -> Result<Start> {
        locked(&self.cloud.calls).clear();
        let mut command = Command::new(Path::new("target/lambda").join(format!("watchbell-{name}/bootstrap")));
        command.env_clear().env("SSL_CERT_FILE", self.peer.identity.roots.path()).envs([
            ("WATCHBELL_TABLE", TABLE),
            ("WATCHBELL_RUNS_QUEUE", &format!("{}/0/runs", self.endpoint)),
            ("WATCHBELL_DELIVERIES_QUEUE", &format!("{}/0/deliveries", self.endpoint)),
            ("WATCHBELL_EVENT_BUS", "bench"),
            ("WATCHBELL_BUCKET", "bench"),
            ("WATCHBELL_PARAMETER_PATH", "/bench"),
            ("WATCHBELL_GDELT", "off"),
            ("WATCHBELL_ALLOW_ORIGINS", &self.peer.secure_origin),
        ]);
        let start = self.start(command, event).await?;
        let has_failed =
            start.reply["statusCode"].as_u64() > Some(299) || start.reply["batchItemFailures"][0].is_object();
        ensure!(!has_failed, "{name}: {}", start.reply);
        Ok(start)
    }

    /// It makes the last function's calls in turn on one connection for each service, and gets the same answers.
    async fn start_node(&self) -> Result<Start> {
        let calls = std::mem::take(&mut *locked(&self.cloud.calls));
        let event = Value::from_iter(calls.iter().map(|call| json!([call.target, call.request])));
        locked(&self.cloud.replayed).extend(calls.into_iter().map(|call| call.answer));
        let mut command = Command::new("node");
        command.arg(NODE_HANDLER).env_clear().envs(std::env::var("PATH").map(|path| ("PATH", path)));
        command.env("NODE_EXTRA_CA_CERTS", self.peer.identity.certificate.path());
        let start = self.start(command, &event).await?;
        ensure!(locked(&self.cloud.replayed).is_empty(), "Node left out a call");
        Ok(start)
    }

    /// Plays Lambda's Runtime API for one event.
    async fn start(&self, mut command: Command, event: &Value) -> Result<Start> {
        let ((reply, mut replies), event) = (mpsc::unbounded_channel(), Arc::new(Mutex::new(Some(event.to_string()))));
        let next = async move || {
            let Some(event) = locked(&event).take() else { return std::future::pending().await };
            ([("lambda-runtime-aws-request-id", "1"), ("lambda-runtime-deadline-ms", "9999999999999")], event)
        };
        let runtime = axum::Router::new().route("/2018-06-01/runtime/invocation/next", get(next)).route(
            "/2018-06-01/runtime/invocation/1/response",
            post(async move |body: String| reply.send(body).map_or(StatusCode::GONE, |()| StatusCode::ACCEPTED)),
        );
        let log = tempfile::tempfile()?;
        command.stdout(Stdio::null()).stderr(log.try_clone()?).envs([
            ("AWS_LAMBDA_RUNTIME_API", serve(runtime)?.trim_start_matches("http://")),
            ("AWS_LAMBDA_FUNCTION_NAME", "bench"),
            ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "1024"),
            ("AWS_LAMBDA_FUNCTION_VERSION", "1"),
            ("AWS_ENDPOINT_URL", &self.endpoint),
            ("AWS_REGION", "us-east-1"),
            ("AWS_ACCESS_KEY_ID", "none"),
            ("AWS_SECRET_ACCESS_KEY", "none"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ]);
        let (started, function) = (Instant::now(), Running(command.spawn()?));
        let reply = tokio::time::timeout(Duration::from_secs(30), replies.recv()).await;
        let (took, pid) = (started.elapsed(), function.0.id());
        let reply =
            reply.ok().flatten().with_context(|| format!("{:?} did not reply", command.get_program()))?.parse()?;
        Ok(Start {
            took,
            cpu: thread_cpu(&format!("/proc/{pid}"))?,
            peak_mib: peak_memory_mib(pid)?,
            log_bytes: log.metadata()?.len(),
            reply,
        })
    }
}

async fn answer(State(cloud): State<Arc<Cloud>>, headers: HeaderMap, body: String) -> impl IntoResponse {
    let target = headers.get("x-amz-target").and_then(|target| target.to_str().ok()).unwrap_or_default();
    let replayed = locked(&cloud.replayed).pop_front();
    let (status, body) = replayed.unwrap_or_else(|| {
        let request: Value = body.parse().unwrap_or_default();
        let answer = cloud.aws.answer(target.rsplit('.').next().unwrap_or_default(), request.clone());
        locked(&cloud.calls).push(Call { target: target.into(), request, answer: answer.clone() });
        answer
    });
    (
        StatusCode::from_u16(status).unwrap_or_default(),
        [("content-type", "application/x-amz-json-1.0")],
        body.to_string(),
    )
}
