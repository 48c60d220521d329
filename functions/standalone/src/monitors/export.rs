//! `watchbell export`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::path_of;
use crate::remote::{Remote, with_query};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Its id or name
    monitor: String,
    /// A row for each run, or for each added item, removed item and moved number
    #[arg(long, default_value = "runs", value_parser = ["runs", "changes"])]
    kind: String,
    /// The first run to include
    #[arg(long, value_name = "N")]
    from_seq: Option<u64>,
    /// The last run to include
    #[arg(long, value_name = "N")]
    to_seq: Option<u64>,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(remote: &Remote, Args { monitor, kind, from_seq, to_seq, output }: Args) -> Result<()> {
    let path = format!("{}/export?kind={kind}", path_of(remote, &monitor)?);
    let [from_seq, to_seq] = [from_seq, to_seq].map(|seq| seq.map(|seq| seq.to_string()));
    let path = with_query(&path, [("from_seq", from_seq), ("to_seq", to_seq)]);
    let content = match remote.wants_json {
        true => format!("{:#}\n", remote.get(&format!("{path}&format=json"))?["rows"]).into(),
        false => remote.download(&path)?,
    };
    match output {
        Some(file) => std::fs::write(&file, content).with_context(|| format!("cannot write {}", file.display())),
        None if std::io::stdout().is_terminal() => terminal::say(String::from_utf8_lossy(&content)),
        None => terminal::write(&content),
    }
}
