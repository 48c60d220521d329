//! `watchbell show`.

use anyhow::Result;
use serde_json::Value;

use super::{describe, path_of};
use crate::remote::Remote;
use crate::terminal::words::when;
use crate::terminal::{list, paragraphs, table, text};

#[derive(clap::Args)]
pub struct Args {
    /// Its id or name
    monitor: String,
    /// How many of its latest runs to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    runs: usize,
}

pub fn run(remote: &Remote, Args { monitor, runs }: Args) -> Result<()> {
    let path = path_of(remote, &monitor)?;
    let mut monitor = remote.get(&format!("{path}?include=recent"))?;
    monitor["latest_runs"] =
        remote.all(&format!("{path}/runs?limit={}", runs.clamp(1, 50)), "runs", Some(runs))?.into();
    remote.print(&monitor, |monitor| {
        let runs = list(&monitor["latest_runs"]);
        let table = (!runs.is_empty()).then(|| table(["RUN", "WHEN", "STATUS", "ALERT", "WHAT"], runs.iter().map(row)));
        paragraphs([describe::monitor(monitor)].into_iter().chain(table))
    })
}

fn row(run: &Value) -> [String; 5] {
    let delivery = &run["deliveries"][0];
    let alert = match list(&delivery["attempts"]).last().and_then(|attempt| attempt["error"].as_str()) {
        Some(error) => format!("{}: {}", text(&delivery["status"]), text(&error.into())),
        None if delivery.is_object() => text(&delivery["status"]),
        None if run["suppressed"] == true => "held".into(),
        None if list(&run["matched_rules"]).is_empty() => String::new(),
        None => "fired".into(),
    };
    [text(&run["seq"]), when(&run["started_at"]), text(&run["status"]), alert, describe::outcome(run)]
}
