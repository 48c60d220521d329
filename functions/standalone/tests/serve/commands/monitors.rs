//! From `add` to `rm`.

use serde_json::{Value, json};

use super::{Desk, Outcome};

fn jobs(titles: &[&str]) -> Value {
    json!({"jobs": Value::from_iter(titles.iter().map(|title| json!({"id": title, "title": title})))})
}

#[test]
fn a_pasted_url_becomes_a_monitor_that_can_be_run_listed_paused_and_removed() {
    let desk = Desk::new();
    desk.run(&["list"]).says(&["No monitors yet"]);
    let url = desk.publish("/jobs", jobs(&["Welder"]));
    desk.run(&["add", &url, "--dry-run"]).says(&["select=$.jobs", "new items, not seen in 30 days", "Welder", "FIELD"]);
    assert_eq!(desk.json(&["list"]), json!([]));

    desk.run(&["add", &url, "--name", "jobs", "-i", "6h"]).says(&["mon_", "120 a month", "watchbell tail"]);
    let id = desk.after_first_run(&desk.json(&["list"])[0]);
    desk.run(&["run", &id]).says(&["Run 2 found no change"]);
    desk.sees("jobs", jobs(&["Welder", "Pilot"])).says(&["jobs: 1 new item\n  New: Pilot"]);
    desk.run(&["list"]).says(&[&id, "6h", "ok", "New: Pilot"]);
    desk.sees("jobs", jobs(&["Pilot"])).says(&["no rule fired", "Gone: id=Welder"]);
    desk.run(&["show", "JOBS"]).says(&["web/json", "baseline", "fired", "New: Pilot"]);
    assert_eq!(desk.json(&["show", "jobs", "--runs", "2"])["latest_runs"].as_array().unwrap().len(), 2);

    desk.run(&["export", "jobs", "--kind", "changes"]).says(&["added,id=Pilot", "removed,id=Welder"]);
    desk.run(&["export", "jobs", "--json", "--from-seq", "4", "-o", "runs.json"]).says(&[]);
    let rows: Value = serde_json::from_slice(&std::fs::read(desk.path("runs.json")).unwrap()).unwrap();
    assert_eq!((&rows[0]["seq"], &rows[1]), (&json!(4), &Value::Null));

    desk.withdraw("/jobs");
    desk.run(&["run", "jobs"]).fails(7, &["run 5 failed", "no such page or record"]);
    desk.run(&["list"]).says(&["failing", "error: the source has no such page or record"]);
    desk.run(&["add", &url]).fails(7, &["no such page or record"]);
    assert_eq!(desk.json(&["pause", "jobs"])[0]["status"], "paused");
    desk.run(&["resume", "jobs"]).says(&["Resumed", &id]);

    desk.run(&["rm", "jobs", "job"]).fails(5, &["no monitor has the id or name job", &id]);
    desk.run(&["rm", "jobs"]).says(&["Deleted", &id]);
    desk.run(&["show", &id]).fails(5, &["MONITOR_NOT_FOUND", "watchbell list"]);
}

#[test]
fn flags_become_rules_and_options() {
    let desk = Desk::new();
    let url = desk.publish("/shelf", json!([{"id": 1, "price": 5, "state": "new"}]));
    let long = "0.10000000000000000000001";
    let cases = [
        ("--any-change", json!({"on": "any_change"})),
        ("--new-items", json!({"on": "new_items", "remember_days": 30})),
        ("--new-items=3 --remember-days 0", json!({"on": "new_items", "min_count": 3})),
        ("--removed-items", json!({"on": "removed_items"})),
        ("--when $count>=10", json!({"on": "threshold", "field": "$count", "op": "gte", "value": 10})),
        (
            &format!("--when price<{long}"),
            json!({"on": "threshold", "field": "price", "op": "lt", "value": long.parse::<Value>().unwrap()}),
        ),
        ("--moves price", json!({"on": "field_change", "field": "price"})),
        ("--moves price<=-2", json!({"on": "field_change", "field": "price", "op": "lte", "value": -2})),
        (
            "--moves price:5% --since-last-alert",
            json!({"on": "field_change", "field": "price", "op": "changed_by_pct", "value": 5, "since": "last_alert"}),
        ),
        ("--text state", json!({"on": "text_change", "field": "state"})),
        ("--contains state=a=b", json!({"on": "text_change", "field": "state", "contains": "a=b"})),
        ("--matches state=^n", json!({"on": "text_change", "field": "state", "matches": "^n"})),
        (r#"--rule {"on":"any_change"}"#, json!({"on": "any_change"})),
    ];
    for (flags, rule) in cases {
        let arguments = Vec::from_iter(["add", &url, "--dry-run"].into_iter().chain(flags.split(' ')));
        assert_eq!(desk.json(&arguments)["rules"], json!([rule]), "{flags}");
    }
    desk.run(&["add", &url, "--when", "price"]).fails(2, &["in quotes"]);
    desk.run(&["add", &url, "--when", "price<1,5"]).fails(2, &["1,5 is not a number"]);
    desk.run(&["add", &url, "--cooldown", "soon"]).fails(2, &["cooldown must be"]);
    desk.run(&["add", &url, "--name", "shelf", "--when", "cost<3", "--confirm", "2"]).says(&["cost < 3", "Notice"]);

    let edited = desk.json(&["edit", "shelf", "--moves", "price", "--ignore", "state", "--rank", "-i", "15m"]);
    assert_eq!(edited["options"], json!({"ignore": ["state"], "rank": true, "confirm": 2}));
    assert_eq!((&edited["rules"][0]["on"], &edited["interval"]), (&json!("field_change"), &json!("15m")));
    let ignoring_more = desk.json(&["edit", "shelf", "--ignore", "views", "--ignore", "state"]);
    assert_eq!(ignoring_more["options"]["ignore"], json!(["views", "state"]));
    assert_eq!(desk.json(&["edit", "shelf", "--ignore", "at"])["options"]["ignore"], json!(["views", "state", "at"]));
    desk.run(&["edit", "shelf", "--moves", "price<=-10%"]).fails(2, &["price:10%"]);
    assert_eq!(desk.json(&["edit", "shelf", "--reset-options"]).get("options"), None);
    desk.run(&["edit", "shelf"]).fails(2, &["nothing to change"]);
}

#[test]
fn secrets_come_from_variables_and_files_and_are_never_repeated() {
    let desk = Desk::new();
    let (url, hook) = (desk.publish("/stock", 1) + "?k={{k}}", desk.publish("/hook", ""));
    std::fs::write(desk.path("token"), "\u{feff}Bearer hush-header\r\n").unwrap();
    let add =
        ["add", &url, "--name", "stock", "--secret", "k=env:K", "-H", "Authorization: @token", "--webhook", "env:HOOK"];
    desk.run(&add).fails(2, &["K is not set"]);
    let added = Outcome::of(desk.command(&add).envs([("K", "hush-query"), ("HOOK", &hook)])).says(&["whsec_"]);
    desk.after_first_run(&desk.json(&["list"])[0]);
    let run = desk.requests_for("/stock").remove(1);
    assert_eq!(
        (run.uri.query(), run.headers["authorization"].to_str().ok()),
        (Some("k=hush-query"), Some("Bearer hush-header"))
    );

    let malformed = desk.run(&["add", &url, "--secret", "hush-typo"]);
    malformed.fails(2, &["--secret must be"]);
    let shown = desk.run(&["show", "stock"]).says(&[&hook]);
    let log = std::fs::read_to_string(desk.path("log")).unwrap();
    assert!(![added, malformed.err, shown.clone(), log].concat().contains("hush") && !shown.contains("whsec_"));

    desk.run(&["webhook", "test", "stock"]).says(&["Delivered"]);
    desk.run(&["webhook", "rotate", "stock"]).says(&["whsec_"]);
    desk.run(&["webhook", "replay", "stock", "--since", "1h"]).says(&["queued again: 0"]);
    desk.withdraw("/hook");
    desk.run(&["webhook", "test", "stock"]).fails(7, &["not delivered", "404"]);
    assert_eq!(desk.json(&["edit", "stock", "--no-webhook"])["webhook"], Value::Null);
    desk.run(&["webhook", "test", "stock"]).fails(2, &["--webhook URL"]);
}

#[test]
fn a_sources_text_cannot_steer_the_terminal_or_forge_a_line() {
    let desk = Desk::new();
    let title = "日本\u{1b}[2J\u{9b}31m\u{7}\u{202e}\r\nmon_forged";
    let url = desk.publish("/notes", json!({"title": title, "status": "a"}));
    let id = desk.after_first_run(&desk.json(&["add", &url]));
    desk.monitor("plain", 1, &[]);
    desk.publish("/notes", json!({"title": title, "status": title}));
    let commands: [&[&str]; 5] = [
        &["run", &id],
        &["list"],
        &["show", &id],
        &["add", &url, "--dry-run"],
        &["tail", "--since", "1h", "--no-follow"],
    ];
    for arguments in commands {
        for extra in [&[][..], &["--json"]] {
            let printed = desk.run(&[arguments, extra].concat()).says(&[]);
            assert!(!printed.contains(['\u{1b}', '\u{9b}', '\u{7}', '\u{202e}', '\r']), "{arguments:?}: {printed}");
            assert!(
                !printed.contains("\nmon_forged") && (printed.contains("mon_forged") || !extra.is_empty()),
                "{printed}"
            );
        }
    }
    assert_eq!(desk.json(&["add", &url, "--dry-run"])["items"][0]["title"], title);

    let table = desk.run(&["list"]).says(&[]);
    let place_of_interval = |row: &str| unicode_width::UnicodeWidthStr::width(row.split("  1h  ").next().unwrap());
    let places = Vec::from_iter(table.lines().skip(1).map(place_of_interval));
    assert_eq!(places, [places[0]; 2], "{table}");
}

#[test]
fn a_long_list_is_read_to_its_end_and_a_shared_name_is_refused() {
    let desk = Desk::new();
    let target = json!({"platform": "web", "endpoint": "json", "params": {"url": desk.publish("/n", 1)}});
    for number in 0..103 {
        let body = json!({"name": format!("n{}", number / 2), "interval": "24h", "target": target});
        desk.runtime.block_on(desk.server.post("/v1/monitors", body));
    }
    let count = |arguments: &[&str]| desk.json(arguments).as_array().unwrap().len();
    assert_eq!([count(&["list"]), count(&["list", "--limit", "101"]), count(&["list", "n50"])], [103, 101, 2]);
    desk.run(&["rm", "n50"]).fails(2, &["more than one monitor is called n50", "mon_"]);
    desk.run(&["rm", "n51"]).says(&["Deleted"]);
}
