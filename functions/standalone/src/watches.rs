//! `watchbell watch`.

use anyhow::Result;
use serde_json::{Value, json};
use watchbell_domain::news::watch::WatchId;
use watchbell_domain::options::duration;

use crate::flags::{self, WebhookFlags};
use crate::names::the_one_named;
use crate::remote::{Group, Remote, given};
use crate::stories::Query;
use crate::terminal::words::{self, pairs, when};
use crate::terminal::{details, list, table, text};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Save a story query, to be told of new and growing stories
    Add(NewWatch),
    /// List watches
    #[command(visible_alias = "ls")]
    List,
    /// Show a watch
    Show(Named),
    /// Delete watches, with their events
    Rm {
        /// Their ids or labels
        #[arg(required = true, value_name = "WATCH")]
        watches: Vec<String>,
    },
    /// List a watch's events, newest first
    Events {
        #[command(flatten)]
        named: Named,
        /// How many to show
        #[arg(long, value_name = "N", default_value_t = 20, value_parser = flags::count)]
        limit: usize,
    },
    /// Send again the events that its webhook missed
    Replay {
        #[command(flatten)]
        named: Named,
        /// A time, or how long ago, such as 6h
        #[arg(long, value_name = "TIME", value_parser = flags::time)]
        since: String,
    },
}

#[derive(clap::Args)]
pub struct Named {
    /// Its id or label
    watch: String,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").args(["words", "filter"]).required(true).multiple(true))]
pub struct NewWatch {
    #[command(flatten)]
    query: Query,
    /// Its name in your lists
    #[arg(long)]
    label: Option<String>,
    /// How often to look, up to 24h
    #[arg(long, short, value_name = "TIME", default_value = "1h", value_parser = minutes)]
    interval: u64,
    /// How many outlets a story needs [default: 2]
    #[arg(long, value_name = "N")]
    min_outlets: Option<u32>,
    /// Report only one kind of event
    #[arg(long, value_name = "KIND", value_parser = ["new_story", "story_growth"])]
    only: Option<String>,
    #[command(flatten)]
    webhook: WebhookFlags,
}

pub fn run(remote: &Remote, Group { command }: Group<Command>) -> Result<()> {
    let path_of = |named: Named| find(remote, &named.watch).map(|id| format!("/watches/{id}"));
    match command {
        Command::Add(watch) => remote.print(&remote.post_once("/watches", watch.body()?)?, described),
        Command::List => remote.print(&remote.all("/watches", "watches", None)?.into(), listed),
        Command::Show(named) => remote.print(&remote.get(&path_of(named)?)?, described),
        Command::Rm { watches } => {
            let ids = watches.iter().map(|given| find(remote, given)).collect::<Result<Vec<_>>>()?;
            remote.for_each(&ids, |id| remote.delete(&format!("/watches/{id}")), words::deleted)
        }
        Command::Events { named, limit } => {
            let path = format!("{}/events?limit={}", path_of(named)?, limit.min(100));
            remote.print(&remote.all(&path, "events", Some(limit))?.into(), events)
        }
        Command::Replay { named, since } => remote
            .print(&remote.post(&format!("{}/replay", path_of(named)?), json!({"since": since}))?, words::replayed),
    }
}

impl NewWatch {
    fn body(self) -> Result<Value> {
        let mut body = given(json!({
            "label": self.label,
            "interval_minutes": self.interval,
            "minimum_outlets": self.min_outlets,
            "notify_on": self.only.map(|kind| [kind]),
            "webhook_url": self.webhook.url()?,
            "webhook_format": self.webhook.webhook_format,
        }));
        self.query.parameters().for_each(|(name, value)| body[name] = value.into());
        Ok(body)
    }
}

fn minutes(text: &str) -> Result<u64, &'static str> {
    let seconds = duration(text).map(|time| time.as_secs()).filter(|seconds| seconds % 60 == 0);
    seconds.map(|seconds| seconds / 60).ok_or("it must be whole minutes or hours, such as 15m or 6h")
}

pub fn find(remote: &Remote, given: &str) -> Result<String> {
    match WatchId::parse(given) {
        Some(_) => Ok(given.into()),
        None => the_one_named(given, &remote.all("/watches", "watches", None)?, "label", "watch"),
    }
}

fn described(watch: &Value) -> String {
    let field = |name: &str| text(&watch[name]);
    let unless_zero = |name: &str| if watch[name] == 0 { String::new() } else { format!("{} in a row", watch[name]) };
    let too_broad = (watch["truncated"] == true).then(|| ("Notice", "The last run found over 100 stories.".into()));
    let secret = if watch["webhook_url"].is_null() { &Value::Null } else { &watch["webhook_secret"] };
    let rows = [
        ("Watch", field("id")),
        ("Label", field("label")),
        ("Status", field("status")),
        ("Query", pairs(&watch["query"])),
        ("Every", format!("{}m", watch["interval_minutes"])),
        ("Alerts on", format!("{}, from {} outlets", field("notify_on"), watch["minimum_outlets"])),
        ("Webhook", field("webhook_url")),
        words::signing_secret(secret, &watch["webhook_format"]),
        ("Last run", when(&watch["last_run_at"])),
        ("Next run", when(&watch["next_run_at"])),
        ("Undelivered", unless_zero("consecutive_failures")),
        ("Incomplete runs", unless_zero("consecutive_incomplete")),
    ];
    details(rows.into_iter().chain(words::notices(watch)).chain(too_broad))
}

fn listed(watches: &Value) -> String {
    let row = |watch: &Value| {
        let [id, label, status] = ["id", "label", "status"].map(|name| text(&watch[name]));
        [
            id,
            label,
            format!("{}m", watch["interval_minutes"]),
            status,
            when(&watch["last_run_at"]),
            pairs(&watch["query"]),
        ]
    };
    match list(watches) {
        [] => "No watches yet. `watchbell watch add QUERY` makes one.".into(),
        watches => table(["ID", "LABEL", "EVERY", "STATUS", "LAST RUN", "QUERY"], watches.iter().map(row)),
    }
}

fn events(events: &Value) -> String {
    let told = |event: &Value| {
        let delivery = match (event["delivery"]["status"].as_str(), &event["delivery"]["last_error"]) {
            (Some("none") | None, _) => String::new(),
            (Some(status), Value::Null) => format!("\n  Webhook: {status}"),
            (Some(status), error) => format!("\n  Webhook: {status}, {}", text(error)),
        };
        format!("{}: {}{delivery}", when(&event["recorded_at"]), words::event(event))
    };
    match list(events) {
        [] => "No events in the last seven days.".into(),
        events => Vec::from_iter(events.iter().map(told)).join("\n"),
    }
}
