//! `watchbell webhook`.

use anyhow::Result;
use serde_json::json;

use super::actions::One;
use super::path_of;
use crate::failure::Exit;
use crate::flags;
use crate::remote::{Group, Remote};
use crate::terminal::{details, text, words};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Send a test event
    Test(One),
    /// Switch the webhook on, and send again the events that it missed
    Replay {
        #[command(flatten)]
        one: One,
        /// A time, or how long ago, such as 6h
        #[arg(long, value_name = "TIME", value_parser = flags::time)]
        since: String,
    },
    /// Replace the signing secret
    Rotate(One),
}

pub fn run(remote: &Remote, Group { command }: Group<Command>) -> Result<()> {
    let post =
        |one: One, action, body| remote.post(&format!("{}/webhook/{action}", path_of(remote, &one.monitor)?), body);
    match command {
        Command::Test(one) => {
            let delivery = post(one, "test", json!({}))?;
            let attempt = &delivery["attempts"][0];
            if attempt["ok"] == true {
                return remote.print(&delivery, |_| format!("Delivered: HTTP {}", attempt["status_code"]));
            }
            drop(remote.print(&delivery, |_| String::new()));
            Err(Exit::OtherEndFailed.because(format!("the test was not delivered: {}", text(&attempt["error"]))))
        }
        Command::Replay { one, since } => remote.print(&post(one, "replay", json!({"since": since}))?, words::replayed),
        Command::Rotate(one) => remote.print(&post(one, "rotate", json!({}))?, |monitor| {
            details([words::signing_secret(&monitor["webhook"]["secret"], &json!(null))])
        }),
    }
}
