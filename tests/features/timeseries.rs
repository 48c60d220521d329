//! A metric over a monitor's runs.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::*;

on_both!(
    without_a_metric_it_lists_what_exists,
    one_record_gives_a_point_for_each_run_with_stats,
    a_list_is_folded_or_narrowed_to_an_item,
    points_that_need_unstored_numbers_are_incomplete,
    a_field_that_was_not_yet_kept_is_not_invented,
    bad_queries_say_what_would_be_right,
    complete_points_equal_the_values_that_were_served,
);

async fn column(monitor: &Monitor<'_>, query: &str, field: &str) -> Value {
    each(&monitor.get(&format!("/timeseries?{query}")).await.data()["points"], field)
}

fn list(items: &[(&str, f64)]) -> Value {
    items.iter().map(|(id, n)| json!({"id": id, "n": n})).collect()
}

async fn without_a_metric_it_lists_what_exists(world: &World) {
    let monitor =
        world.new_monitor(&world.user, json!([{"id": "a", "n": 1}, {"id": "b", "m": [2], "t": "3"}]), json!({})).await;
    assert_eq!(
        monitor.get("/timeseries").await.data(),
        json!({"monitor_id": monitor.id, "metrics": ["$count"], "items": []})
    );
    assert_eq!(column(&monitor, "metric=n", "/value").await, json!([]));
    world.settle().await;
    let available = monitor.get("/timeseries").await.data();
    assert_eq!(
        (&available["metrics"], &available["items"]),
        (&json!(["n", "m.0", "$count"]), &json!(["id=a", "id=b"]))
    );
}

async fn one_record_gives_a_point_for_each_run_with_stats(world: &World) {
    let monitor = world.monitor(json!({"n": 8}), json!({})).await;
    for answer in [
        json!({"n": 8}).into(),
        json!({"n": 2.5}).into(),
        Reply::status(500),
        json!({"n": null}).into(),
        json!({"n": 10}).into(),
    ] {
        monitor.sees(answer).await;
    }
    let (series, runs) = (monitor.get("/timeseries?metric=n").await.data(), monitor.runs().await);
    assert_eq!(each(&series["points"], "/value"), json!([8, 8, 2.5, null, null, 10]));
    assert_eq!(each(&series["points"], "/complete"), json!([true, true, true, false, true, true]));
    assert_eq!(each(&series["points"], "/status"), each(&runs, "/status"));
    let first = json!({"seq": 1, "run_id": runs[0]["id"], "at": runs[0]["started_at"], "status": "baseline", "value": 8, "items_with_value": 1, "complete": true});
    assert_eq!(series["points"][0], first);
    assert_eq!(series["stats"], json!({"first": 8, "last": 10, "min": 2.5, "max": 10, "change": 2, "change_pct": 25}));
    assert_eq!(column(&monitor, "metric=n&limit=2", "/seq").await, json!([5, 6]));

    while monitor.post("/run").await.data()["seq"] != 205 {}
    assert_eq!(column(&monitor, "metric=n", "/seq").await, json!((6..=205).collect::<Vec<_>>()));
    assert_eq!(column(&monitor, "metric=n&limit=1000", "/value").await[0], 8);
}

async fn a_list_is_folded_or_narrowed_to_an_item(world: &World) {
    let monitor = world.monitor(list(&[("a", 0.1), ("b", 0.2)]), json!({})).await;
    monitor.sees(list(&[("a", 1.0), ("b", 0.2), ("c", 4.0)])).await;
    let cases = [
        ("metric=n", json!([0.3, 5.2])),
        ("metric=n&agg=avg", json!([0.15, 1.7333333333])),
        ("metric=n&agg=min", json!([0.1, 0.2])),
        ("metric=n&agg=max", json!([0.2, 4])),
        ("metric=n&agg=count", json!([2, 3])),
        ("metric=$count", json!([2, 3])),
        ("metric=n&item=id%3Da", json!([0.1, 1])),
        ("metric=n&item=id%3Dc", json!([null, 4])),
    ];
    for (query, expected) in cases {
        assert_eq!(
            (column(&monitor, query, "/value").await, column(&monitor, query, "/complete").await),
            (expected, json!([true, true])),
            "{query}"
        );
    }
}

async fn points_that_need_unstored_numbers_are_incomplete(world: &World) {
    let monitor = world.monitor(list(&[("a", 1.0), ("b", 10.0)]), json!({})).await;
    monitor.sees(list(&[("a", 2.0)])).await;
    let series = monitor.get("/timeseries?metric=n").await.data();
    assert_eq!(
        (each(&series["points"], "/complete"), each(&series["points"], "/items_with_value")),
        (json!([false, true]), json!([1, 1]))
    );
    assert_eq!((&series["stats"]["first"], &series["stats"]["change"]), (&json!(2), &json!(0)));
    assert_eq!(column(&monitor, "metric=n&item=id%3Db", "/complete").await, json!([false, true]));
    assert_eq!(column(&monitor, "metric=n&item=id%3Da", "/complete").await, json!([true, true]));

    let all = |n: u32| (0..101).map(|id| json!({"id": id, "n": n})).collect::<Value>();
    let monitor = world.monitor(all(1), json!({})).await;
    monitor.sees(all(2)).await;
    for (query, complete) in [
        ("metric=n", false),
        ("metric=n&item=id%3D100", false),
        ("metric=n&item=id%3D99", true),
        ("metric=$count", true),
    ] {
        assert_eq!(column(&monitor, query, "/complete").await, json!([complete, true]), "{query}");
    }
}

async fn a_field_that_was_not_yet_kept_is_not_invented(world: &World) {
    let monitor = world.monitor(json!({"price": "1.00"}), json!({})).await;
    monitor.sees(json!({"price": "2.00"})).await;
    monitor.change(json!({"rules": [{"on": "field_change", "field": "price"}]})).await.data();
    assert_eq!(monitor.sees(json!({"price": "2.00"})).await["status"], "unchanged");
    monitor.sees(json!({"price": "3.00"})).await;
    assert_eq!(column(&monitor, "metric=price", "/value").await, json!([null, null, 2, 3]));
    assert_eq!(column(&monitor, "metric=price", "/complete").await, json!([false, false, true, true]));
}

async fn bad_queries_say_what_would_be_right(world: &World) {
    let monitor = world.monitor(json!({"likes": 1}), json!({})).await;
    let cases: [(&str, &[&str]); 7] = [
        ("metric=lieks", &["metric", "did you mean likes"]),
        ("metric=likes&item=nope", &["item nope"]),
        ("metric=likes&item=item&agg=sum", &["item or agg"]),
        ("metric=likes&agg=median", &["agg", "sum", "count"]),
        ("metric=likes&limit=0", &["limit", "from 1 to 1000"]),
        ("metric=likes&limit=1001", &["limit"]),
        ("metrics=likes", &["metrics", "`metric`"]),
    ];
    for (query, words) in cases {
        monitor.get(&format!("/timeseries?{query}")).await.refused(422, "INVALID_PARAMS", words);
    }
}

/// Items come, go and return, numbers turn to null and back, runs fail, rules change, and deltas overflow.
async fn complete_points_equal_the_values_that_were_served(world: &World) {
    let (mut complete, mut incomplete) = (0, 0);
    for seed in 0..10 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let ids = if seed % 5 == 0 { 260 } else { 5 };
        let mut items: BTreeMap<u32, Option<i64>> = (0..ids).map(|id| (id, Some(0))).collect();
        let answer = |items: &BTreeMap<u32, Option<i64>>| {
            items.iter().map(|(id, n)| json!({"id": id, "n": n})).collect::<Value>()
        };
        let monitor = world.monitor(answer(&items), json!({"webhook": null})).await;
        let mut served = vec![Some(items.clone())];
        for _ in 0..14 {
            let (churn, leaving) =
                ([0.0, 0.2, 0.9][rng.random_range(0..3)], [0.0, 0.0, 0.0, 0.6][rng.random_range(0..4)]);
            for id in 0..ids {
                match (rng.random_bool(churn), id > 0 && rng.random_bool(leaving)) {
                    (true, true) => drop(items.remove(&id)),
                    (true, false) => drop(items.insert(id, rng.random_bool(0.85).then(|| rng.random_range(-9..9)))),
                    _ => {}
                }
            }
            let field = ["n", "other"][rng.random_range(0..2)];
            monitor.change(json!({"rules": [{"on": "field_change", "field": field}]})).await.data();
            let fails = rng.random_bool(0.1);
            monitor.sees(if fails { Reply::status(500) } else { answer(&items).into() }).await;
            served.push((!fails).then(|| items.clone()));
        }

        type Fold = fn(Vec<i64>) -> Option<i64>;
        let sum: Fold = |values| values.into_iter().reduce(|a, b| a + b);
        let folds: [(&str, Fold); 3] =
            [("sum", sum), ("max", |values| values.into_iter().max()), ("count", |values| Some(values.len() as i64))];
        let of_all = folds.map(|(agg, fold)| (format!("agg={agg}"), None, fold));
        let of_one = [0, 1, ids - 1].map(|id| (format!("item=id%3D{id}"), Some(id), sum));
        for (query, only, fold) in of_all.into_iter().chain(of_one) {
            let series = monitor.get(&format!("/timeseries?metric=n&{query}")).await.data();
            for (point, items) in series["points"].as_array().unwrap().iter().zip(&served) {
                let values = |items: &BTreeMap<u32, Option<i64>>| {
                    items
                        .iter()
                        .filter(|(id, _)| only.is_none_or(|only| only == **id))
                        .filter_map(|(_, n)| *n)
                        .collect()
                };
                let expected = json!(items.as_ref().and_then(|items| fold(values(items))));
                // One item's value is either right or withheld.
                if point["complete"] == true || items.is_none() || (only.is_some() && !point["value"].is_null()) {
                    assert_eq!(point["value"], expected, "seed {seed}, {query}, {point}");
                }
                *(if point["complete"] == true { &mut complete } else { &mut incomplete }) += 1;
            }
        }
    }
    assert!(complete > incomplete && incomplete > 50, "{complete} complete and {incomplete} incomplete points");
}
