//! `watchbell list`.

use anyhow::Result;
use serde_json::Value;

use super::describe;
use crate::remote::{Remote, with_query};
use crate::terminal::{list, table, text};

#[derive(clap::Args)]
pub struct Args {
    /// Only monitors whose name or source has all these
    words: Vec<String>,
    /// Only the newest N
    #[arg(long, value_name = "N", value_parser = crate::flags::count)]
    limit: Option<usize>,
}

pub fn run(remote: &Remote, Args { words, limit }: Args) -> Result<()> {
    let search = Some(words.join(" ")).filter(|words| !words.is_empty());
    let query = [("search", search.clone()), ("limit", limit.map(|limit| limit.min(100).to_string()))];
    let monitors = remote.all(&with_query("/v1/monitors?include=recent", query), "monitors", limit)?;
    remote.print(&monitors.into(), |monitors| match list(monitors) {
        [] if search.is_some() => "No monitor matches.".into(),
        [] => "No monitors yet. `watchbell add URL` makes one.".into(),
        monitors => table(["ID", "NAME", "EVERY", "HEALTH", "LAST CHANGE"], monitors.iter().map(row)),
    })
}

fn row(monitor: &Value) -> [String; 5] {
    // Why it cannot be checked matters more than what it last saw.
    let news = match &monitor["recent"]["error"]["message"] {
        Value::Null => describe::last_change(monitor),
        error => format!("error: {}", text(error)),
    };
    [text(&monitor["id"]), describe::name(monitor), text(&monitor["interval"]), describe::health(monitor), news]
}
