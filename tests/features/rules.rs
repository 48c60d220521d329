//! Which changes fire which rules.

use crate::support::*;

on_both!(
    any_change_fires_when_the_hash_moves,
    new_items_counts_ids_that_appeared,
    field_change_tests_the_change,
    threshold_fires_on_the_crossing,
    count_is_a_field,
    what_is_not_a_number_never_fires,
    matched_rules_name_the_items,
    editing_rules_neither_invents_nor_misses_an_alert,
);

/// Serves each answer in turn, and expects the rule to fire on those at the given positions.
async fn check(world: &World, rule: Value, answers: &[Value], fires_at: &[usize]) {
    let monitor = world.monitor(answers[0].clone(), json!({"rules": [rule]})).await;
    let mut fired = vec![];
    for (at, answer) in answers.iter().enumerate().skip(1) {
        fired.extend((monitor.sees(answer.clone()).await["matched_rules"] != json!([])).then_some(at));
    }
    assert_eq!((&fired[..], monitor.webhooks().len()), (fires_at, fires_at.len()), "{rule}");
}

fn values(numbers: &[f64]) -> Vec<Value> {
    numbers.iter().map(|n| json!({"n": n, "other": n})).collect()
}

fn lists(ids: &[&[u32]]) -> Vec<Value> {
    ids.iter().map(|ids| ids.iter().map(|id| json!({"id": id})).collect()).collect()
}

async fn any_change_fires_when_the_hash_moves(world: &World) {
    check(world, json!({"on": "any_change"}), &[json!("a"), json!("a"), json!("b"), json!("a")], &[2, 3]).await;
}

async fn new_items_counts_ids_that_appeared(world: &World) {
    let answers = lists(&[&[1], &[1, 2], &[2], &[3, 4], &[4, 3]]);
    check(world, json!({"on": "new_items"}), &answers, &[1, 3]).await;
    check(world, json!({"on": "new_items", "min_count": 2}), &answers, &[3]).await;
}

async fn field_change_tests_the_change(world: &World) {
    let rule = |op: &str, value: f64| json!({"on": "field_change", "field": "n", "op": op, "value": value});
    let steps = values(&[100.0, 110.0, 119.0, 130.0, 120.0]);
    check(world, rule("gte", 10.0), &steps, &[1, 3]).await;
    check(world, rule("gt", 10.0), &steps, &[3]).await;
    check(world, rule("lte", -10.0), &steps, &[4]).await;
    check(world, rule("lt", 10.0), &steps, &[2, 4]).await;
    check(world, rule("gte", 0.2), &values(&[0.1, 0.3]), &[1]).await;
    check(world, rule("changed_by_pct", 5.0), &values(&[100.0, 105.0, 110.249_99, 100.0, 0.0, 0.001]), &[1, 3, 4, 5])
        .await;

    let others_move = [json!({"n": 1, "m": 1}), json!({"n": 1, "m": 2}), json!({"n": 2, "m": 2})];
    check(world, json!({"on": "field_change", "field": "n"}), &others_move, &[2]).await;
    check(world, rule("lt", 5.0), &others_move, &[2]).await;
    check(world, json!({"on": "field_change", "field": "id"}), &lists(&[&[1], &[2]]), &[]).await;
}

async fn threshold_fires_on_the_crossing(world: &World) {
    let rule = |op: &str| json!({"on": "threshold", "field": "n", "op": op, "value": 100});
    let steps = values(&[99.0, 100.0, 101.0, 102.0, 100.0, 99.0, 101.0]);
    check(world, rule("gte"), &steps, &[1, 6]).await;
    check(world, rule("gt"), &steps, &[2, 6]).await;
    check(world, rule("lte"), &steps, &[4]).await;
    check(world, rule("lt"), &steps, &[5]).await;

    let arrivals = [
        json!([]),
        json!([{"id": 1, "n": 5}]),
        json!([{"id": 1, "n": 5}, {"id": 2, "n": 500}]),
        json!([{"id": 2, "n": 600}]),
    ];
    check(world, rule("gte"), &arrivals, &[2]).await;
    check(world, rule("gte"), &[json!({"n": null}), json!({"n": 100})], &[1]).await;
}

async fn count_is_a_field(world: &World) {
    let answers = lists(&[&[1], &[2], &[1, 2], &[1, 2, 3], &[]]);
    check(world, json!({"on": "field_change", "field": "$count"}), &answers, &[2, 3, 4]).await;
    check(world, json!({"on": "threshold", "field": "$count", "op": "gte", "value": 2}), &answers, &[2]).await;
}

async fn what_is_not_a_number_never_fires(world: &World) {
    let answers =
        [json!({"n": "low"}), json!({"n": "high"}), json!({"n": true}), json!({"n": [5]}), json!({"n": null})];
    check(world, json!({"on": "field_change", "field": "n"}), &answers, &[]).await;
    check(world, json!({"on": "threshold", "field": "n", "op": "gte", "value": 0}), &answers, &[]).await;
}

async fn matched_rules_name_the_items(world: &World) {
    let rules = json!([
        {"on": "any_change"}, {"on": "new_items", "min_count": 5}, {"on": "new_items"},
        {"on": "field_change", "field": "n"}, {"on": "threshold", "field": "n", "op": "gt", "value": 5},
    ]);
    let monitor = world.monitor(json!([{"id": 1, "n": 1}]), json!({"rules": rules})).await;
    let run = monitor
        .sees(json!([{"id": 1, "n": 2}, {"id": 2, "n": 9, "title": "Two", "url": "https://example.com/2"}]))
        .await;
    let expected = json!([
        {"index": 0, "rule": rules[0], "items": []},
        {"index": 2, "rule": rules[2], "items": [{"id": "id=2", "title": "Two", "url": "https://example.com/2"}]},
        {"index": 3, "rule": rules[3], "items": [{"id": "id=1", "field": "n", "from": 1, "to": 2}]},
        {"index": 4, "rule": rules[4], "items": [{"id": "id=2", "title": "Two", "url": "https://example.com/2", "field": "n", "to": 9}]},
    ]);
    assert_eq!((&run["matched_rules"], &monitor.last_run().await["matched_rules"]), (&expected, &expected));
    assert_eq!(each(&monitor.events(), "/matched_rules"), json!([expected]));
}

async fn editing_rules_neither_invents_nor_misses_an_alert(world: &World) {
    let below = |field: &str| json!({"rules": [{"on": "threshold", "field": field, "op": "lt", "value": 10}]});
    // A price in text was not a numeric field until the rule named it.
    for (before, after, alerts) in [("5.00", "5.00", 0), ("5.00", "4.00", 0), ("12.00", "9.00", 1)] {
        let monitor = world.monitor(json!({"price": before}), json!({})).await;
        monitor.change(below("price")).await.data();
        let run = monitor.sees(json!({"price": after})).await;
        assert_eq!(
            (run["status"] == "changed", monitor.webhooks().len()),
            (before != after, alerts),
            "{before} to {after}"
        );
    }
    // The seventieth number was not kept at all.
    let wide = |last: i64| (0..70).map(|n| (format!("f{n}"), json!(if n == 69 { last } else { n }))).collect::<Value>();
    for next in [5, 4] {
        let monitor = world.monitor(wide(5), json!({})).await;
        monitor.change(below("f69")).await.data();
        for (last, alerts) in [(next, 0), (20, 0), (3, 1)] {
            monitor.sees(wide(last)).await;
            assert_eq!(monitor.webhooks().len(), alerts);
        }
    }
}
