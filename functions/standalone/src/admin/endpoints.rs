//! `watchbell admin endpoints`.

use anyhow::Result;
use serde_json::{Value, json};
use watchbell_client::Method;

use crate::flags::{self, secrets};
use crate::remote::{Remote, given};
use crate::terminal::{list, table, text, text_or};

const PATH: &str = "/admin/endpoints";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List your endpoints, and the built-in ones that you have changed
    #[command(visible_alias = "ls")]
    List,
    /// Add or replace an endpoint of your own. A built-in one takes only --price and --off, and neither restores it
    Set(Settings),
    /// Remove an endpoint of your own, or switch a built-in one off
    Rm(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// Such as acme/orders
    #[arg(value_name = "PLATFORM/NAME", value_parser = endpoint)]
    endpoint: String,
}

#[derive(clap::Args)]
pub struct Settings {
    #[command(flatten)]
    named: Named,
    /// Its URL, with {name} where a parameter goes. It may be env:NAME or @FILE
    #[arg(value_name = "URL")]
    template: Option<String>,
    /// Credits for one call
    #[arg(long, value_name = "N")]
    price: Option<u64>,
    /// Refuse calls to it
    #[arg(long)]
    off: bool,
    /// What it serves
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
    /// A parameter: the name of a required one, or JSON such as '{"name": "state", "default": "open"}'
    #[arg(long, value_name = "NAME|JSON", value_parser = parameter)]
    param: Vec<Value>,
    /// A request header. Its value may be env:NAME or @FILE
    #[arg(long, short = 'H', value_name = "NAME:VALUE")]
    header: Vec<String>,
    /// The JSONPath of the part to serve
    #[arg(long, value_name = "QUERY")]
    select: Option<String>,
    /// The field that identifies an item
    #[arg(long, value_name = "FIELD")]
    id: Option<String>,
}

pub fn run(remote: &Remote, command: Command) -> Result<()> {
    match command {
        Command::List => remote.print(&remote.all(PATH, "endpoints", None)?.into(), |all| listed(list(all))),
        Command::Set(settings) => {
            let endpoint =
                remote.send(Method::PUT, &format!("{PATH}/{}", settings.named.endpoint), settings.body()?)?;
            remote.print(&endpoint, |endpoint| listed(std::slice::from_ref(endpoint)))
        }
        Command::Rm(Named { endpoint }) => {
            remote.print(&remote.delete(&format!("{PATH}/{endpoint}"))?, |_| format!("{endpoint} is no longer offered"))
        }
    }
}

impl Settings {
    fn body(&self) -> Result<Value> {
        Ok(given(json!({
            "url": self.template.as_deref().map(secrets::read).transpose()?,
            "price": self.price,
            "enabled": !self.off,
            "summary": self.summary,
            "params": Some(&self.param).filter(|params| !params.is_empty()),
            "headers": secrets::named(&self.header, ':', "--header")?,
            "select": self.select,
            "id": self.id,
        })))
    }
}

fn endpoint(text: &str) -> Result<String, &'static str> {
    let (platform, name) = text.split_once('/').ok_or("it must be like acme/orders")?;
    Ok(format!("{}/{}", flags::id(platform)?, flags::id(name)?))
}

fn parameter(text: &str) -> serde_json::Result<Value> {
    if text.trim_start().starts_with('{') { text.parse() } else { Ok(text.into()) }
}

fn listed(endpoints: &[Value]) -> String {
    let row = |endpoint: &Value| {
        let name = format!("{}/{}", text(&endpoint["platform"]), text(&endpoint["endpoint"]));
        [name, text(&endpoint["enabled"]), text_or(&endpoint["price"], "usual"), text_or(&endpoint["url"], "built in")]
    };
    table(["ENDPOINT", "ENABLED", "PRICE", "URL"], endpoints.iter().map(row))
}
