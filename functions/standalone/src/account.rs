//! `watchbell account` and `watchbell console`: who you are to the server.

use anyhow::Result;
use secrecy::ExposeSecret;
use serde_json::Value;

use crate::connection::Connection;
use crate::remote::Remote;
use crate::terminal::{self, details, list, paragraphs, table, text, text_or};

const DAYS_SHOWN: usize = 7;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(remote: &Remote, _: Args) -> Result<()> {
    remote.print(&remote.get("/account")?, |account| {
        let days = list(&account["usage_by_day"]).iter().rev().take(DAYS_SHOWN);
        let days = days.map(|day| ["date", "requests", "credits"].map(|name| text(&day[name])));
        paragraphs([described(account), described_key(&account["key"]), table(["DAY", "REQUESTS", "CREDITS"], days)])
    })
}

pub fn described(account: &Value) -> String {
    details([
        ("Account", text(&account["id"])),
        ("Name", text(&account["name"])),
        ("Credits", text_or(&account["credits_remaining"], "unmetered")),
        ("Monitors", format!("{} active of {}", account["active_monitors"], account["monitor_limit"])),
        ("Watches", format!("{} of {}", account["watches"], account["watch_limit"])),
        ("Shortest watch", format!("{}m", account["watch_floor_minutes"])),
        ("Trusted", text(&account["trusted"])),
    ])
}

pub fn described_key(key: &Value) -> String {
    details([
        ("Key id", text(&key["id"])),
        ("API key", key["key"].as_str().map(|secret| format!("{secret} (shown only this once)")).unwrap_or_default()),
        ("Name", text(&key["name"])),
        ("Status", text(&key["status"])),
        ("Monthly limit", text_or(&key["credit_limit"], "none")),
        ("Used this month", text(&key["credits_used"])),
        ("Overage", if key["overage"] == true { text(&key["overage_credits"]) } else { String::new() }),
    ])
}

pub fn print_console_link(connection: Connection) -> Result<()> {
    let client = connection.required_client()?;
    if client.api_key().is_none() {
        terminal::note("No key is known for this server, so the console will ask for one.");
    }
    terminal::say(console_link(client.base(), client.api_key().map(|key| key.expose_secret().trim())))
}

/// A browser sends no fragment, so the key reaches no log.
pub fn console_link(base: &str, api_key: Option<&str>) -> String {
    format!("{base}/console{}", api_key.map(|key| format!("#key={key}")).unwrap_or_default())
}
