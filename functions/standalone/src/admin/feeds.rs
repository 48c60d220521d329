//! `watchbell admin feeds`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::flags::{self, secrets};
use crate::remote::Remote;
use crate::terminal::words::{self, when};
use crate::terminal::{list, table, text};

const PATH: &str = "/admin/feeds";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the feeds, and why any fails
    #[command(visible_alias = "ls")]
    List,
    /// Read an RSS, Atom or JSON feed into the index
    Add {
        /// It may be env:NAME or @FILE
        #[arg(value_name = "URL")]
        address: String,
    },
    /// Stop reading feeds
    Rm {
        /// Their ids
        #[arg(required = true, value_name = "FEED", value_parser = flags::id)]
        feeds: Vec<String>,
    },
}

pub fn run(remote: &Remote, command: Command) -> Result<()> {
    match command {
        Command::List => remote.print(&remote.all(PATH, "feeds", None)?.into(), |feeds| listed(list(feeds))),
        Command::Add { address } => {
            let feed = remote.post(PATH, json!({"url": secrets::read(&address)?}))?;
            remote.print(&feed, |feed| listed(std::slice::from_ref(feed)))
        }
        Command::Rm { feeds } => remote.for_each(&feeds, |id| remote.delete(&format!("{PATH}/{id}")), words::deleted),
    }
}

fn listed(feeds: &[Value]) -> String {
    let row =
        |feed: &Value| [text(&feed["id"]), text(&feed["url"]), when(&feed["last_read_at"]), text(&feed["last_error"])];
    table(["ID", "URL", "LAST READ", "ERROR"], feeds.iter().map(row))
}
