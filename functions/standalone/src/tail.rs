//! `watchbell tail`: follows the account's feed of events.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use watchbell_client::ClientError;
use watchbell_domain::id::MonitorId;
use watchbell_domain::news::moment::Moment;
use watchbell_domain::news::watch::WatchId;

use crate::failure::Exit;
use crate::remote::{Remote, with_query};
use crate::terminal::{self, list, text, words};
use crate::{flags, monitors, watches};

const WAIT: Duration = Duration::from_millis(500);
/// On AWS each look is paid for.
const WAIT_OVER_TLS: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    /// Only these: the ids or names of monitors and watches
    #[arg(value_name = "MONITOR|WATCH")]
    of: Vec<String>,
    /// Begin with the events since a time, or since how long ago, such as 6h
    #[arg(long, value_name = "TIME", value_parser = flags::time)]
    since: Option<String>,
    /// End after this many events
    #[arg(long, short = 'n', value_name = "N", value_parser = flags::count)]
    count: Option<usize>,
    /// End when there are no more, instead of waiting
    #[arg(long, requires = "since")]
    no_follow: bool,
}

pub fn run(remote: &Remote, Args { of, since, count, no_follow }: Args) -> Result<()> {
    let ids = of.iter().map(|given| id_of(remote, given)).collect::<Result<Vec<_>>>()?;
    let path = with_query("/v1/events", [("of", Some(ids.join(",")).filter(|ids| !ids.is_empty()))]);
    let wait = if remote.client.base().starts_with("https") { WAIT_OVER_TLS } else { WAIT };

    let mut page = remote.get(&with_query(&path, [("since", since)]))?;
    if !no_follow {
        terminal::note("Following events. Ctrl-C stops.");
    }
    let (mut unsettled, mut printed) = (HashSet::new(), 0);
    loop {
        for entry in list(&page["events"]) {
            // An event that is not settled comes exactly once more.
            let id = text(&entry["id"]);
            let is_new = if entry["settled"] == true { !unsettled.remove(&id) } else { unsettled.insert(id) };
            if is_new {
                print(remote, &entry["event"])?;
                printed += 1;
            }
            if Some(printed) == count {
                return Ok(());
            }
        }
        match (page["more"] == true, no_follow) {
            (true, _) => {}
            (false, true) => return Ok(()),
            (false, false) => std::thread::sleep(wait),
        }
        let next = with_query(&path, [("after", page["next"].as_str())]);
        page = if no_follow { remote.get(&next)? } else { patiently(remote, &next, wait)? };
    }
}

/// An id is looked up too, or a mistyped one would be waited on for ever.
fn id_of(remote: &Remote, given: &str) -> Result<String> {
    match (MonitorId::parse(given), WatchId::parse(given)) {
        (Some(_), _) => Ok(text(&remote.get(&format!("/v1/monitors/{given}"))?["id"])),
        (_, Some(_)) => Ok(text(&remote.get(&format!("/watches/{given}"))?["id"])),
        _ => monitors::find(remote, given).or_else(|error| match Exit::of(&error) {
            Exit::NotFound => watches::find(remote, given).map_err(|_| error),
            _ => Err(error),
        }),
    }
}

/// The cursor keeps the place, so nothing is lost while the server is away.
fn patiently(remote: &Remote, path: &str, wait: Duration) -> Result<Value> {
    let mut was_away = false;
    loop {
        match remote.get(path) {
            Err(error) if error.downcast_ref().is_some_and(ClientError::may_pass) => {
                if !std::mem::replace(&mut was_away, true) {
                    terminal::note(format!("watchbell: {error}; waiting for it"));
                }
                std::thread::sleep(wait);
            }
            Ok(page) if was_away => {
                terminal::note("Following again.");
                return Ok(page);
            }
            page => return page,
        }
    }
}

fn print(remote: &Remote, event: &Value) -> Result<()> {
    if remote.wants_json {
        return terminal::say_json(&event.to_string());
    }
    let time = event["created_at"].as_str().or(event["recorded_at"].as_str()).and_then(Moment::parse);
    let owner = event["monitor"]["id"].as_str().or(event["watch_id"].as_str()).unwrap_or_default();
    let time = time.unwrap_or_default().to_string().replace("+00:00", "Z");
    terminal::say(format!("{time}  {owner}  {}", words::event(event)))
}
