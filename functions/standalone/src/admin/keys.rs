//! `watchbell admin keys`.

use anyhow::Result;
use serde_json::{Value, json};
use watchbell_client::Method;
use watchbell_domain::id;

use super::accounts::path_of;
use crate::account::described_key;
use crate::flags;
use crate::remote::{Remote, given};
use crate::terminal::{list, table, text, text_or};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List an account's keys, newest first
    #[command(visible_alias = "ls")]
    List {
        /// Its id or name
        account: String,
    },
    /// Make a key, which is shown once
    Add {
        /// The id or name of its account
        account: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change or suspend a key
    Set {
        #[command(flatten)]
        key: KeyId,
        #[command(flatten)]
        settings: Settings,
        /// A suspended key is refused until it is active again
        #[arg(long, value_parser = ["active", "suspended"])]
        status: Option<String>,
    },
    /// Revoke a key, for good
    Revoke(KeyId),
}

#[derive(clap::Args)]
pub struct KeyId {
    /// Its id, key_…, and not the key itself
    #[arg(value_name = "KEY_ID", value_parser = key_id)]
    id: String,
}

#[derive(clap::Args)]
pub struct Settings {
    /// What to call it
    #[arg(long)]
    name: Option<String>,
    /// What it may spend in a month, or none
    #[arg(long, value_name = "N", value_parser = flags::credits)]
    credit_limit: Option<Value>,
    /// Whether its stories and watches go on when credits run out
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    overage: Option<bool>,
}

pub fn run(remote: &Remote, command: Command) -> Result<()> {
    let keys_of = |account: &str| path_of(remote, account).map(|path| path + "/keys");
    let change = |key: KeyId, body| remote.send(Method::PATCH, &format!("/admin/keys/{}", key.id), body);
    let key = match command {
        Command::List { account } => {
            return remote.print(&remote.all(&keys_of(&account)?, "keys", None)?.into(), listed);
        }
        Command::Add { account, settings } => remote.post(&keys_of(&account)?, settings.body(None))?,
        Command::Set { key, settings, status } => change(key, settings.body(status))?,
        Command::Revoke(key) => change(key, json!({"status": "revoked"}))?,
    };
    remote.print(&key, described_key)
}

impl Settings {
    fn body(self, status: Option<String>) -> Value {
        let mut body = given(json!({"name": self.name, "overage": self.overage, "status": status}));
        self.credit_limit.into_iter().for_each(|limit| body["credit_limit"] = limit);
        body
    }
}

/// A key that was pasted by mistake must not end up in a URL, which a gateway logs.
fn key_id(text: &str) -> Result<String, &'static str> {
    id::KeyId::parse(text).map(|id| id.to_string()).ok_or("it must be an id that `watchbell admin keys list` shows")
}

fn listed(keys: &Value) -> String {
    let row = |key: &Value| {
        let [id, name, status, used, overage] =
            ["id", "name", "status", "credits_used", "overage"].map(|field| text(&key[field]));
        [id, name, status, used, text_or(&key["credit_limit"], "none"), overage]
    };
    table(["ID", "NAME", "STATUS", "USED", "LIMIT", "OVERAGE"], list(keys).iter().map(row))
}
