//! `watchbell run`, `pause`, `resume` and `rm`.

use anyhow::Result;
use serde_json::{Value, json};
use watchbell_client::Method;

use super::{describe, find, path_of};
use crate::failure::Exit;
use crate::remote::Remote;
use crate::terminal::{list, text, words};

#[derive(clap::Args)]
pub struct One {
    /// Its id or name
    pub monitor: String,
}

#[derive(clap::Args)]
pub struct Several {
    /// Their ids or names
    #[arg(required = true, value_name = "MONITOR")]
    monitors: Vec<String>,
}

pub fn run(remote: &Remote, One { monitor }: One) -> Result<()> {
    let path = path_of(remote, &monitor)?;
    let (monitor, run) = (remote.get(&path)?, remote.post(&format!("{path}/run"), json!({}))?);
    let printed = remote.print(&run, |run| told(&monitor, run));
    match run["error"]["message"].as_str() {
        Some(error) => Err(Exit::OtherEndFailed.because(format!("run {} failed: {error}", run["seq"]))),
        None => printed,
    }
}

fn told(monitor: &Value, run: &Value) -> String {
    let (seq, outcome) = (&run["seq"], describe::outcome(run));
    match run["status"].as_str().unwrap_or_default() {
        "changed" if list(&run["matched_rules"]).is_empty() => {
            format!("Run {seq} changed, but no rule fired: {outcome}")
        }
        "changed" => {
            let (delta, rules) = (&run["delta"], &run["matched_rules"]);
            let event = json!({"type": "monitor.changed", "monitor": monitor, "delta": delta, "matched_rules": rules});
            let held = if run["suppressed"] == true { ", held by the cooldown" } else { "" };
            format!("Run {seq}{held}: {}", words::event(&event))
        }
        "baseline" => format!("Run {seq} took the baseline that later runs are compared with."),
        "unchanged" if outcome.is_empty() => format!("Run {seq} found no change."),
        "unchanged" => format!("Run {seq}: {outcome}."),
        _ => String::new(),
    }
}

pub fn pause(remote: &Remote, monitors: Several) -> Result<()> {
    set_status(remote, monitors, "paused", "Paused")
}

pub fn resume(remote: &Remote, monitors: Several) -> Result<()> {
    set_status(remote, monitors, "active", "Resumed")
}

fn set_status(remote: &Remote, monitors: Several, status: &str, done: &str) -> Result<()> {
    remote.for_each(
        &monitors.ids(remote)?,
        |id| remote.send(Method::PATCH, &format!("/v1/monitors/{id}"), json!({"status": status})),
        |monitor| format!("{done} {} ({})", text(&monitor["id"]), describe::name(monitor)),
    )
}

pub fn remove(remote: &Remote, monitors: Several) -> Result<()> {
    remote.for_each(&monitors.ids(remote)?, |id| remote.delete(&format!("/v1/monitors/{id}")), words::deleted)
}

impl Several {
    /// All are found before any is touched, so that a mistyped name changes nothing.
    fn ids(&self, remote: &Remote) -> Result<Vec<String>> {
        self.monitors.iter().map(|given| find(remote, given)).collect()
    }
}
