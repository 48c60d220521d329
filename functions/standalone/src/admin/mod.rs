//! `watchbell admin`: the operator's commands.

mod accounts;
mod endpoints;
mod feeds;
mod keys;

use anyhow::Result;
use serde_json::json;

use crate::account::described;
use crate::remote::{Group, Remote};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List, make and change accounts
    #[command(subcommand)]
    Accounts(accounts::Command),
    /// Add to an account's balance
    Credits {
        /// Its id or name
        account: String,
        /// How many credits to add
        amount: u64,
    },
    /// List, make, change and revoke API keys
    #[command(subcommand)]
    Keys(keys::Command),
    /// Choose the news feeds that the story index reads
    #[command(subcommand)]
    Feeds(feeds::Command),
    /// Offer your own JSON endpoints, and reprice built-in ones
    #[command(subcommand)]
    Endpoints(endpoints::Command),
}

pub fn run(remote: &Remote, Group { command }: Group<Command>) -> Result<()> {
    match command {
        Command::Accounts(command) => accounts::run(remote, command),
        Command::Credits { account, amount } => {
            let path = format!("{}/credits", accounts::path_of(remote, &account)?);
            remote.print(&remote.post_once(&path, json!({"amount": amount}))?, described)
        }
        Command::Keys(command) => keys::run(remote, command),
        Command::Feeds(command) => feeds::run(remote, command),
        Command::Endpoints(command) => endpoints::run(remote, command),
    }
}
