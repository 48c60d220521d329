//! Every route, tool, page and command, on a small server, a usual one, and one ten times that.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use crate::latency::percentile;
use crate::peer::Peer;
use crate::stage::Stage;

const CASES: &str = include_str!("../wide_cases.txt");
const SIZES: [u64; 3] = [1, 10, 100];
const SAMPLES: usize = 9;

pub async fn everything(binary: &str, peer: &Peer) -> Result<()> {
    let cases = Vec::from_iter(CASES.lines().filter(|line| !line.is_empty() && !line.starts_with('#')));
    let mut results = vec![vec![]; cases.len()];
    for size in SIZES {
        let stage = Stage::new(binary, peer, size).await?;
        check_coverage(binary, &stage, &cases).await?;
        for (case, results) in cases.iter().zip(&mut results) {
            let (mut times, mut bytes) = (vec![], 0);
            for _ in 0..SAMPLES {
                let took;
                (took, bytes) =
                    time(binary, &stage, &stage.fill(case).await?).await.with_context(|| case.to_string())?;
                times.push(took);
            }
            results.push((percentile(&mut times, 50), bytes));
        }
    }
    println!("\n| median ms | small | usual | 10 × usual | growth | KB at 10 × |\n{}|", "| --- ".repeat(6));
    for (case, results) in cases.iter().zip(results) {
        let [(small, _), (usual, _), (large, bytes)] = results[..] else { continue };
        let label = case.split(if case.starts_with("page") { " /" } else { " {\"" }).next().unwrap_or(case);
        println!(
            "| {label} | {small:.1} | {usual:.1} | {large:.1} | {:.1} | {} |",
            large / usual,
            bytes.div_ceil(1_000)
        );
    }
    Ok(())
}

/// How long it took, and the bytes that came back.
async fn time(binary: &str, stage: &Stage<'_>, case: &str) -> Result<(Duration, usize)> {
    let ((kind, rest), server) = (case.split_once(' ').context("an empty case")?, &stage.server);
    let (name, arguments) = rest.split_once(' ').unwrap_or((rest, "null"));
    let started = Instant::now();
    let bytes = match kind {
        "$" => {
            let mut command = Command::new(binary);
            command.args(rest.split(' ')).env_clear().stdin(Stdio::null());
            command.args(
                (!["--version", "completions"].contains(&name))
                    .then(|| ["--data".as_ref(), server.folder()])
                    .into_iter()
                    .flatten(),
            );
            let output = command.output()?;
            ensure!(output.status.success() || name == "mcp", "{}", String::from_utf8_lossy(&output.stderr));
            output.stdout.len()
        }
        "tool" => {
            let params = json!({"name": name, "arguments": arguments.parse::<Value>()?});
            let answer = server.call(&Method::POST, "/mcp", &rpc("tools/call", params)).await?;
            let (took, result) = (started.elapsed(), serde_json::from_slice::<Value>(&answer)?);
            ensure!(result["result"]["isError"] == false, "{result}");
            return Ok((took, answer.len()));
        }
        // With nothing cached, and one request after the other.
        "page" => {
            let page = String::from_utf8(server.call(&Method::GET, "/console", &Value::Null).await?.into())?;
            let assets = page.split('"').filter(|text| text.starts_with("console/")).map(|asset| format!("/{asset}"));
            let (assets, mut bytes) = (Vec::from_iter(assets), page.len());
            ensure!(!assets.is_empty(), "the page names no script");
            for path in assets.iter().map(String::as_str).chain(arguments.split(' ')) {
                bytes += server.call(&Method::GET, path, &Value::Null).await?.len();
            }
            bytes
        }
        method => server.call(&method.parse()?, name, &arguments.parse()?).await?.len(),
    };
    Ok((started.elapsed(), bytes))
}

fn rpc(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

/// The catalogue's endpoints are left to the `sources` section.
async fn check_coverage(binary: &str, stage: &Stage<'_>, cases: &[&str]) -> Result<()> {
    let mut wanted = vec![];
    let document = stage.server.json(&Method::GET, "/openapi.json", &Value::Null).await?;
    for (path, operations) in document["paths"].as_object().context("no paths")? {
        for (method, operation) in operations.as_object().context("no operations")? {
            let is_endpoint = operation["operationId"].as_str().is_some_and(|id| id.starts_with("call"));
            wanted.extend((!is_endpoint).then(|| format!("{} {path}", method.to_uppercase())));
        }
    }
    let tools = stage.server.json(&Method::POST, "/mcp", &rpc("tools/list", json!({}))).await?;
    let tools = tools["result"]["tools"].as_array().context("no tools")?;
    wanted.extend(tools.iter().filter_map(|tool| Some(format!("tool {}", tool["name"].as_str()?))));
    wanted.extend(commands(binary, "$")?);

    let covers = |case: &str, wanted: &str| {
        let words = wanted.split(' ').count();
        let head = Vec::from_iter(case.split([' ', '?']).take(words).flat_map(|word| word.split('/')));
        let parts = Vec::from_iter(wanted.split([' ', '/']));
        head.len() == parts.len()
            && head.iter().zip(parts).all(|(part, wanted)| *part == wanted || wanted.starts_with('{'))
    };
    wanted.retain(|wanted| !cases.iter().any(|case| covers(case, wanted)));
    ensure!(wanted.is_empty(), "wide_cases.txt has no case for {wanted:?}");
    Ok(())
}

/// Every command under `line`, which starts with `$`, that has none under it.
fn commands(binary: &str, line: &str) -> Result<Vec<String>> {
    let help = String::from_utf8(Command::new(binary).args(line.split(' ').skip(1)).arg("--help").output()?.stdout)?;
    let names =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let mut found = vec![];
    for name in names.filter(|name| !["serve", "help"].contains(name)) {
        found.extend(commands(binary, &format!("{line} {name}"))?);
    }
    Ok(if found.is_empty() { vec![line.into()] } else { found })
}
