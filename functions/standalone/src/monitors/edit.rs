//! `watchbell edit`.

use anyhow::Result;
use serde_json::{Value, json};
use watchbell_client::Method;

use super::{describe, path_of};
use crate::failure::Exit;
use crate::flags::alerts::{OptionFlags, RuleFlags};
use crate::flags::{INTERVALS, WebhookFlags};
use crate::remote::{Remote, given};

#[derive(clap::Args)]
#[command(after_help = "Rules that are given replace all the monitor's rules. Options that are not given stay.")]
pub struct Args {
    /// Its id or name
    monitor: String,
    /// A new name
    #[arg(long)]
    name: Option<String>,
    /// How often to check
    #[arg(long, short, value_parser = INTERVALS)]
    interval: Option<String>,
    /// Drop the options that it has
    #[arg(long)]
    reset_options: bool,
    /// Remove the webhook
    #[arg(long, conflicts_with_all = ["webhook", "webhook_format"])]
    no_webhook: bool,
    /// Charge its runs to the key that you are using
    #[arg(long)]
    use_this_key: bool,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    options: OptionFlags,
    #[command(flatten)]
    webhook: WebhookFlags,
}

pub fn run(remote: &Remote, args: Args) -> Result<()> {
    let mut changes = given(json!({
        "name": args.name,
        "interval": args.interval,
        "rules": args.rules.rules(),
        "webhook": args.webhook.of_monitor()?,
        "key": args.use_this_key.then_some("current"),
    }));
    if args.no_webhook {
        changes["webhook"] = Value::Null;
    }
    let (path, options) = (path_of(remote, &args.monitor)?, args.options.options());
    if args.reset_options || options != json!({}) {
        // The server replaces them whole.
        changes["options"] = if args.reset_options { json!({}) } else { remote.get(&path)?["options"].take() };
        for (name, value) in options.as_object().into_iter().flatten() {
            match (&mut changes["options"][name], value) {
                (Value::Array(kept), Value::Array(more)) => {
                    kept.retain(|path| !more.contains(path));
                    kept.extend(more.iter().cloned());
                }
                (option, _) => *option = value.clone(),
            }
        }
    }
    if changes == json!({}) {
        return Err(Exit::BadInput.because("nothing to change; `watchbell edit --help` lists what can be"));
    }
    remote.print(&remote.send(Method::PATCH, &path, changes)?, describe::monitor)
}
