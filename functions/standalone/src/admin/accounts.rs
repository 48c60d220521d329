//! `watchbell admin accounts`.

use anyhow::Result;
use serde_json::{Value, json};
use watchbell_client::Method;
use watchbell_domain::id::AccountId;

use crate::account::described;
use crate::flags;
use crate::names::the_one_named;
use crate::remote::{Remote, given};
use crate::terminal::{list, table, text, text_or};

const PATH: &str = "/admin/accounts";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List accounts, newest first
    #[command(visible_alias = "ls")]
    List,
    /// Make an account. `watchbell admin keys add` then gives it a key
    Add(Settings),
    /// Show an account
    Show {
        /// Its id or name
        account: String,
    },
    /// Change an account
    Set {
        /// Its id or name
        account: String,
        #[command(flatten)]
        settings: Settings,
    },
}

#[derive(clap::Args)]
pub struct Settings {
    /// What to call it
    #[arg(long)]
    name: Option<String>,
    /// Its balance, or none for unmetered, which a new account is
    #[arg(long, value_name = "N", value_parser = flags::credits)]
    credits: Option<Value>,
    /// Whether it may use WATCHBELL_ALLOW_ORIGINS
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    trusted: Option<bool>,
    /// How many active monitors it may have: 25 at first
    #[arg(long, value_name = "N")]
    monitor_limit: Option<u64>,
    /// How many watches it may have: 10 at first
    #[arg(long, value_name = "N")]
    watch_limit: Option<u64>,
    /// The shortest interval of its watches: 15 at first
    #[arg(long, value_name = "N")]
    watch_floor_minutes: Option<u64>,
}

pub fn run(remote: &Remote, command: Command) -> Result<()> {
    let account = match command {
        Command::List => return remote.print(&remote.all(PATH, "accounts", None)?.into(), listed),
        Command::Add(settings) => remote.post(PATH, settings.body())?,
        Command::Show { account } => remote.get(&path_of(remote, &account)?)?,
        Command::Set { account, settings } => {
            remote.send(Method::PATCH, &path_of(remote, &account)?, settings.body())?
        }
    };
    remote.print(&account, described)
}

pub fn path_of(remote: &Remote, given: &str) -> Result<String> {
    let id = match AccountId::parse(given) {
        Some(_) => given.into(),
        None => the_one_named(given, &remote.all(PATH, "accounts", None)?, "name", "account")?,
    };
    Ok(format!("{PATH}/{id}"))
}

impl Settings {
    fn body(self) -> Value {
        let mut body = given(json!({
            "name": self.name,
            "trusted": self.trusted,
            "monitor_limit": self.monitor_limit,
            "watch_limit": self.watch_limit,
            "watch_floor_minutes": self.watch_floor_minutes,
        }));
        self.credits.into_iter().for_each(|credits| body["credits"] = credits);
        body
    }
}

fn listed(accounts: &Value) -> String {
    let row = |account: &Value| {
        let of = |count: &str, limit: &str| format!("{} of {}", account[count], account[limit]);
        let [id, name, trusted] = ["id", "name", "trusted"].map(|field| text(&account[field]));
        let credits = text_or(&account["credits_remaining"], "unmetered");
        [id, name, credits, of("active_monitors", "monitor_limit"), of("watches", "watch_limit"), trusted]
    };
    table(["ID", "NAME", "CREDITS", "MONITORS", "WATCHES", "TRUSTED"], list(accounts).iter().map(row))
}
