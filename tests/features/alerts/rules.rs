//! `remember_days`, `since`, `removed_items` and `text_change`.

use crate::support::*;

on_both!(
    the_last_alert_is_remembered_across_a_gap,
    neighbouring_long_lines_each_show_their_edit,
    an_item_that_slides_back_is_not_new,
    a_repeated_id_is_remembered_by_its_title,
    slow_drift_fires_from_the_last_alert,
    removed_items_is_the_counterpart_of_new_items,
    short_text_is_reported_as_before_and_after,
    long_text_is_reported_as_a_diff,
    only_the_text_that_a_rule_names_is_kept,
    bad_rules_are_named,
);

fn ids(ids: &[u32]) -> Value {
    ids.iter().map(|id| json!({"id": id})).collect()
}

async fn an_item_that_slides_back_is_not_new(world: &World) {
    let monitor = world
        .monitor(ids(&[1, 2]), json!({"interval": "24h", "rules": [{"on": "new_items", "remember_days": 3}]}))
        .await;
    monitor.sees(ids(&[1, 3])).await;
    monitor.sees(ids(&[1, 2])).await;
    // 3 has now been away for longer, and 2 was there until a moment ago.
    world.advance(DAY * 3 + HOUR * 2).await;
    monitor.sees(ids(&[1])).await;
    monitor.sees(ids(&[1, 2, 3])).await;
    assert_eq!(each(&monitor.events(), "/matched_rules/0/items"), json!([[{"id": "id=3"}], [{"id": "id=3"}]]));
}

async fn a_repeated_id_is_remembered_by_its_title(world: &World) {
    let list = |titles: &str| Value::from_iter(titles.chars().map(|title| json!({"id": 1, "title": title})));
    let monitor = world.monitor(list("ab"), json!({"rules": [{"on": "new_items", "remember_days": 3}]})).await;
    for titles in ["a", "ac", "acb"] {
        monitor.sees(list(titles)).await;
    }
    assert_eq!(each(&monitor.events(), "/matched_rules/0/items/0/title"), json!(["c"]));
}

async fn slow_drift_fires_from_the_last_alert(world: &World) {
    let rules = json!([
        {"on": "field_change", "field": "n", "op": "changed_by_pct", "value": 2.5, "since": "last_alert"},
        {"on": "field_change", "field": "$count", "op": "gte", "value": 2, "since": "last_alert"},
    ]);
    let list = |n: u32, others: u32| {
        Value::from_iter([json!({"id": 0, "n": n})].into_iter().chain((0..others).map(|id| json!({"id": id + 1}))))
    };
    let monitor = world.monitor(list(100, 0), json!({"rules": rules})).await;
    assert_eq!(monitor.read().await["rules"], rules);
    for (n, others) in [(99, 0), (98, 1), (97, 1), (96, 2), (98, 2), (97, 3), (95, 3), (94, 3)] {
        monitor.sees(list(n, others)).await;
    }
    let moves = ["from", "to"].map(|side| each(&monitor.events(), &format!("/matched_rules/0/items/0/{side}")));
    assert_eq!(moves, [json!([100, 1, 97]), json!([97, 3, 94])]);
}

async fn removed_items_is_the_counterpart_of_new_items(world: &World) {
    let monitor = world.monitor(ids(&[1, 2, 3, 4]), json!({"rules": [{"on": "removed_items", "min_count": 2}]})).await;
    for left in [&[1, 2, 3, 5][..], &[1, 5]] {
        monitor.sees(ids(left)).await;
    }
    assert_eq!(each(&monitor.events(), "/matched_rules/0/items"), json!([[{"id": "id=2"}, {"id": "id=3"}]]));
    let record = world.monitor(json!({}), json!({"rules": [{"on": "removed_items"}]})).await;
    assert_eq!(record.read().await["notices"][0]["type"], "item_rule_on_record");
}

async fn short_text_is_reported_as_before_and_after(world: &World) {
    let rules = json!([
        {"on": "text_change", "field": "state"}, {"on": "text_change", "field": "state", "contains": "OUTAGE"},
        {"on": "text_change", "field": "state", "matches": "^v\\d+\\.0$"}, {"on": "text_change", "field": "open", "contains": "true"},
    ]);
    let monitor = world.monitor(json!({"state": "fine", "open": true, "n": 0}), json!({"rules": rules})).await;
    for (state, open, fired) in [
        (json!("fine"), false, json!([])),
        (json!("Major outage"), false, json!([0, 1])),
        (json!("v2.0"), true, json!([0, 2, 3])),
        (Value::Null, true, json!([0])),
    ] {
        assert_eq!(each(&monitor.sees(json!({"state": state, "open": open})).await["matched_rules"], "/index"), fired);
    }
    let events = monitor.events();
    assert_eq!(
        events[1]["matched_rules"][2]["items"],
        json!([{"id": "item", "field": "open", "from": false, "to": true}])
    );
    assert_eq!(
        events[2]["matched_rules"][0]["items"],
        json!([{"id": "item", "field": "state", "from": "v2.0", "to": null}])
    );
    assert!(
        monitor.read().await["notices"][0]["message"]
            .as_str()
            .unwrap()
            .contains("no item has text or a boolean at state")
    );
}

async fn long_text_is_reported_as_a_diff(world: &World) {
    let lines = |count: usize, word: &str| {
        String::from_iter((0..count).map(|n| format!("line {n} is {}\n", if n == 70 { word } else { "calm" })))
    };
    let monitor =
        world.monitor(json!({"t": lines(100, "calm")}), json!({"rules": [{"on": "text_change", "field": "t"}]})).await;
    let diff = async |text: String| {
        monitor.sees(json!({"t": text})).await["matched_rules"][0]["items"][0]["diff"].as_str().unwrap().to_owned()
    };
    assert_eq!(diff(lines(101, "stormy")).await, "- line 70 is calm\n+ line 70 is stormy\n+ line 100 is calm\n");

    let rewritten = diff(lines(150_000, "stormy")).await;
    assert!(rewritten.len() < 2_500 && rewritten.ends_with("more lines\n"));
    assert!(diff(lines(150_001, "stormy")).await.contains("bytes were kept to compare"));

    diff(format!("{} costs 5 {}", "é".repeat(900), "x".repeat(900))).await;
    let within_line = diff(format!("{} costs 6 {}", "é".repeat(900), "x".repeat(900))).await;
    assert!(
        within_line.contains("costs 5") && within_line.contains("costs 6") && within_line.len() < 1_000,
        "{within_line}"
    );
}

async fn only_the_text_that_a_rule_names_is_kept(world: &World) {
    let monitor = world.monitor(json!({"a": "kept-1", "b": "private"}), json!({})).await;
    monitor.change(json!({"rules": [{"on": "text_change", "field": "a"}]})).await.data();
    assert_eq!(monitor.sees(json!({"a": "kept-1", "b": "private!"})).await["matched_rules"], json!([]));
    let snapshot = world.table.items().await.into_iter().find(|item| item.key.sort == "snapshot").unwrap();
    let stored = String::from_utf8_lossy(&snapshot.body);
    assert!(stored.contains("kept-1") && !stored.contains("private"));
    assert_eq!(monitor.sees(json!({"a": "kept-2"})).await["matched_rules"][0]["items"][0]["from"], "kept-1");
}

async fn bad_rules_are_named(world: &World) {
    let text = |more: Value| with(json!({"on": "text_change", "field": "t"}), more);
    for (rule, words) in [
        (text(json!({"matches": "(a"})), "unclosed group"),
        (text(json!({"matches": "(\\w{100}){100}"})), "size limit"),
        (text(json!({"matches": "a".repeat(501)})), "500 bytes"),
        (text(json!({"matches": "a", "contains": "a"})), "not both"),
        (text(json!({"contains": true})), "contains must be text"),
        (text(json!({"field": "$count"})), "a path to text"),
        (json!({"on": "new_items", "remember_days": 366}), "1 to 365"),
        (json!({"on": "removed_items", "remember_days": 1}), "not allowed"),
        (json!({"on": "field_change", "field": "n", "since": "baseline"}), "last_alert"),
    ] {
        world.user.post("/v1/monitors", world.monitor_body("/x", json!({"rules": [rule]}))).await.refused(
            422,
            "INVALID_RULE",
            &["rules[0]", words],
        );
    }
}

async fn the_last_alert_is_remembered_across_a_gap(world: &World) {
    let rules =
        json!([{"on": "field_change", "field": "p", "op": "changed_by_pct", "value": 5, "since": "last_alert"}]);
    let monitor = world.monitor(json!({"p": 100}), json!({"rules": rules})).await;
    for price in [None, Some(100), None, Some(50), Some(49)] {
        monitor.sees(json!({"p": price})).await;
    }
    assert_eq!(
        each(&monitor.events(), "/matched_rules/0/items/0"),
        json!([{"id": "item", "field": "p", "from": 100, "to": 50}])
    );
}

async fn neighbouring_long_lines_each_show_their_edit(world: &World) {
    let page = |end: &str| json!({"t": format!("{} {end}\n{} {end}", "a".repeat(400), "b".repeat(600))});
    let monitor = world.monitor(page("old"), json!({"rules": [{"on": "text_change", "field": "t"}]})).await;
    let diff = monitor.sees(page("new")).await["matched_rules"][0]["items"][0]["diff"].take();
    let ends = diff.as_str().unwrap().lines().map(|line| &line[line.len() - 5..]);
    assert_eq!(Vec::from_iter(ends), ["a old", "b old", "a new", "b new"]);
}
