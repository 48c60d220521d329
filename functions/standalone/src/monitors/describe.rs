//! A monitor's settings and runs, for people.

use serde_json::Value;
use watchbell_domain::chat::{Labels, gist_of};

use crate::terminal::words::{self, and_more, pairs, when};
use crate::terminal::{details, list, text};

/// Also takes a suggestion, which has some of a monitor's fields.
pub fn monitor(monitor: &Value) -> String {
    let (target, webhook, recent) = (&monitor["target"], &monitor["webhook"], &monitor["recent"]);
    let mut rows = vec![
        ("Monitor", text(&monitor["id"])),
        ("Name", text(&monitor["name"])),
        ("Health", health(monitor)),
        ("Error", text(&recent["error"]["message"])),
        ("Source", format!("{}  {}", source(target), pairs(&target["params"]))),
        ("Every", text(&monitor["interval"])),
    ];
    rows.extend(list(&monitor["rules"]).iter().map(|each| ("Alerts on", rule(each))));
    rows.extend([
        ("Options", pairs(&monitor["options"])),
        ("Webhook", receiver(webhook)),
        words::signing_secret(&webhook["secret"], &webhook["format"]),
        ("Last change", last_change(monitor)),
        ("Last run", when(&monitor["last_run_at"])),
        ("Next run", when(&monitor["next_run_at"])),
        ("Credits", monitor["estimated_monthly_credits"].as_u64().map(|n| format!("{n} a month")).unwrap_or_default()),
    ]);
    details(rows.into_iter().chain(words::notices(monitor)))
}

/// A monitor without a name goes by what it watches.
pub fn name(monitor: &Value) -> String {
    let target = &monitor["target"];
    let known = [&monitor["name"], &target["url"], &target["params"]["url"]].into_iter().find(|name| name.is_string());
    known.map_or_else(|| format!("{}  {}", source(target), pairs(&target["params"])), text)
}

pub fn health(monitor: &Value) -> String {
    match monitor["paused_reason"].as_str() {
        None => text(&monitor["recent"]["health"]),
        Some("user") => "paused".into(),
        Some(reason) => format!("paused: {}", reason.replace('_', " ")),
    }
}

pub fn last_change(monitor: &Value) -> String {
    match &monitor["recent"]["last_change"] {
        Value::Null => String::new(),
        change => {
            let summary = and_more(&text(&change["summary"]), change["more"].as_u64().unwrap_or(0));
            format!("{}: {summary}", when(&change["at"]))
        }
    }
}

/// What a run found, in a line.
pub fn outcome(run: &Value) -> String {
    match run["status"].as_str() {
        Some("changed") => {
            let (summary, more) = gist_of(run, &Labels::new());
            and_more(&summary, more)
        }
        Some("unchanged") if run["unconfirmed"].is_object() => "a difference awaits confirmation".into(),
        _ => text(&run["error"]["message"]),
    }
}

fn source(target: &Value) -> String {
    match &target["recipe"] {
        Value::Null => format!("{}/{}", text(&target["platform"]), text(&target["endpoint"])),
        recipe => text(recipe),
    }
}

fn receiver(webhook: &Value) -> String {
    let state = match webhook["consecutive_failures"].as_u64() {
        _ if webhook["disabled"] == true => " (switched off)".into(),
        Some(failures @ 1..) => format!(" (failed attempts in a row: {failures})"),
        _ => String::new(),
    };
    text(&webhook["url"]) + &state
}

fn rule(rule: &Value) -> String {
    let [field, value] = [&rule["field"], &rule["value"]].map(text);
    let part = |name: &str, before: &str, after: &str| match &rule[name] {
        Value::Null => String::new(),
        given => format!("{before}{}{after}", text(given)),
    };
    let signs = [("gt", ">"), ("gte", ">="), ("lt", "<"), ("lte", "<=")];
    let sign = signs.into_iter().find(|(op, _)| rule["op"] == *op).map(|(_, sign)| sign);
    let since = if rule["since"].is_null() { "" } else { " since the last alert" };
    let count = part("min_count", "at least ", " ");
    match (rule["on"].as_str().unwrap_or_default(), sign) {
        ("any_change", _) => "any change".into(),
        ("new_items", _) => format!("{count}new items{}", part("remember_days", ", not seen in ", " days")),
        ("removed_items", _) => format!("{count}removed items"),
        ("threshold", Some(sign)) => format!("{field} {sign} {value}"),
        ("field_change", Some(sign)) => format!("{field} moving by {sign} {value}{since}"),
        ("field_change", None) => format!("{field} moving{}{since}", part("value", " by ", " %")),
        ("text_change", _) => {
            format!("{field} changing{}{}", part("contains", " to contain ", ""), part("matches", " to match ", ""))
        }
        _ => text(rule),
    }
}
