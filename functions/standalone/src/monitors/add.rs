//! `watchbell add`. The server detects what the URL is and suggests the defaults, as it does for the console.

use anyhow::Result;
use serde_json::{Value, json};
use watchbell_client::{ClientError, StatusCode};

use super::describe;
use crate::failure::Exit;
use crate::flags::alerts::{OptionFlags, RuleFlags};
use crate::flags::{INTERVALS, WebhookFlags, pair, secrets};
use crate::remote::{Remote, given};
use crate::terminal::{list, paragraphs, table, text};

const ITEMS_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// What to monitor. Without rules, a list alerts on new items, a page on its text, and a record on its main fields
    #[arg(value_name = "URL")]
    address: String,
    /// [default: the source's title]
    #[arg(long)]
    name: Option<String>,
    /// How often to check [default: 1h, or 6h for a profile or repository]
    #[arg(long, short, value_parser = INTERVALS)]
    interval: Option<String>,
    /// Show what it would see, and the fields that rules can name. Save nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    options: OptionFlags,
    #[command(flatten)]
    webhook: WebhookFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Source")]
struct SourceFlags {
    /// Read the URL this way, whatever it looks like
    #[arg(long = "as", value_name = "FORMAT", value_parser = ["json", "feed", "page"])]
    format: Option<String>,
    /// The part to watch: a JSONPath such as '$.items', or a CSS selector
    #[arg(long, value_name = "QUERY")]
    select: Option<String>,
    /// Make a page a list of the elements that this CSS selector matches
    #[arg(long, value_name = "CSS")]
    each: Option<String>,
    /// The CSS selector of the price that a page shows
    #[arg(long, value_name = "CSS")]
    price: Option<String>,
    /// The field that identifies an item of a JSON list
    #[arg(long, value_name = "FIELD")]
    id: Option<String>,
    /// Any other parameter of the endpoint, such as prereleases=true or method=POST
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    param: Vec<(String, String)>,
    /// A request header. Its value may be env:NAME or @FILE
    #[arg(long, short = 'H', value_name = "NAME:VALUE")]
    header: Vec<String>,
    /// A value for {{NAME}} in the URL, a header or the body. It may be env:NAME or @FILE
    #[arg(long, value_name = "NAME=VALUE")]
    secret: Vec<String>,
}

pub fn run(
    remote: &Remote,
    Args { address, name, interval, dry_run, source, rules, options, webhook }: Args,
) -> Result<()> {
    let (params, options, webhook) = (source.params()?, options.options(), webhook.of_monitor()?);
    let asked =
        json!({"url": address, "as": source.format, "params": params, "rules": rules.rules(), "options": options});
    let mut suggestion = remote.post("/v1/monitors/suggest", given(asked)).map_err(blame_the_source)?;
    for (field, chosen) in [("name", name), ("interval", interval)] {
        chosen.into_iter().for_each(|chosen| suggestion[field] = chosen.into());
    }
    if dry_run {
        return remote.print(&suggestion, |found| paragraphs([describe::monitor(found), items(found), fields(found)]));
    }

    let mut body = given(json!({"options": options, "webhook": webhook}));
    for field in ["name", "target", "interval", "rules"] {
        body[field] = suggestion[field].clone();
    }
    // The server never repeats these.
    for private in ["headers", "secrets"].into_iter().filter(|name| params[name].is_object()) {
        body["target"]["params"][private] = params[private].clone();
    }
    remote.print(&remote.post_once("/v1/monitors", body)?, |monitor| {
        // The monitor has its own only after its first run.
        let mut monitor = monitor.clone();
        monitor["notices"] = suggestion["notices"].take();
        let hint = "It has no webhook. `watchbell tail` prints its alerts.".to_owned();
        paragraphs([
            describe::monitor(&monitor),
            items(&suggestion),
            if webhook.is_null() { hint } else { String::new() },
        ])
    })
}

impl SourceFlags {
    fn params(&self) -> Result<Value> {
        let mut params = given(json!({
            "select": self.select,
            "each": self.each,
            "price": self.price,
            "id": self.id,
            "headers": secrets::named(&self.header, ':', "--header")?,
            "secrets": secrets::named(&self.secret, '=', "--secret")?,
        }));
        for (name, value) in &self.param {
            if ["headers", "secrets"].contains(&name.as_str()) {
                return Err(Exit::BadInput.because(format!("give {name} with --header and --secret")));
            }
            params[name] = value.as_str().into();
        }
        Ok(params)
    }
}

/// Here it is the source that has no such page, and not the server.
fn blame_the_source(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(ClientError::Refused { status: StatusCode::NOT_FOUND, message, .. }) if message.contains("source") => {
            Exit::OtherEndFailed.because(message)
        }
        _ => error,
    }
}

fn items(found: &Value) -> String {
    if found["is_list"] != true {
        return String::new();
    }
    let line =
        |item: &Value| format!("\n  {}", text(if item["title"].is_null() { &item["id"] } else { &item["title"] }));
    let first = String::from_iter(list(&found["items"]).iter().take(ITEMS_SHOWN).map(line));
    format!("Items now: {}{first}", found["count"])
}

fn fields(found: &Value) -> String {
    let row = |field: &Value| ["path", "type", "example"].map(|name| text(&field[name]));
    table(["FIELD", "TYPE", "EXAMPLE"], list(&found["fields"]).iter().map(row))
}
