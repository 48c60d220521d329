//! `ignore`, `rank` and `max_items`, and editing them.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::support::*;

on_both!(
    an_item_without_an_id_is_new_on_the_run_after_an_edit,
    an_ignored_id_is_still_the_key,
    a_rolling_timestamp_is_ignored,
    an_ignored_field_is_in_neither_the_delta_nor_the_rules,
    order_counts_only_with_rank,
    max_items_moves_the_cut,
    a_change_that_comes_with_an_edit_is_reported,
    no_edit_causes_an_alert_by_itself,
    bad_options_are_refused_like_bad_rules,
);

async fn a_rolling_timestamp_is_ignored(world: &World) {
    let document = |n: u32| json!({"o": [{"until": format!("t{n}"), "p": 1}], "meta.id": n, "seen_at": n, "ads": vec![n; n as usize]});
    let ignore = json!(["o.*.until", "meta.id", "*_at", "ads.*", "o.until"]);
    let monitor = world.monitor(document(1), json!({"options": {"ignore": ignore}})).await;
    assert_eq!(monitor.sees(document(2)).await["status"], "unchanged");
    let read = monitor.read().await;
    assert_eq!(
        (&read["options"], each(&read["notices"], "/type")),
        (&json!({"ignore": ignore}), json!(["ignore_not_found"]))
    );
    assert!(read["notices"][0]["message"].as_str().unwrap().contains("ignore[4] ignores nothing: no item has o.until"));

    let edited = monitor.change(json!({"options": null})).await.data();
    assert_eq!((edited.get("options"), &edited["notices"]), (None, &json!([])));
}

async fn an_ignored_field_is_in_neither_the_delta_nor_the_rules(world: &World) {
    let rules = json!([{"on": "any_change"}, {"on": "field_change", "field": "views"}]);
    let monitor =
        world.monitor(json!({"p": 9, "views": 1}), json!({"options": {"ignore": ["views"]}, "rules": rules})).await;
    let run = monitor.sees(json!({"p": 8, "views": 2})).await;
    assert_eq!(Vec::from_iter(run["delta"]["changed"][0]["fields"].as_object().unwrap().keys()), ["p"]);
    assert_eq!((each(&run["matched_rules"], "/index"), &monitor.events()[0]["data"]["views"]), (json!([0]), &json!(2)));
}

async fn order_counts_only_with_rank(world: &World) {
    let rules = json!([{"on": "threshold", "field": "rank", "op": "lte", "value": 1}, {"on": "new_items"}]);
    let monitor = world
        .monitor(json!([{"id": 1, "rank": 7}, {"id": 2}, "plain"]), json!({"options": {"rank": true}, "rules": rules}))
        .await;
    let run = monitor.sees(json!(["plain", {"id": 2}, {"id": 1, "rank": 7}])).await;
    assert_eq!(
        (each(&run["delta"]["changed"], "/fields/rank/to"), &run["delta"]["added"]),
        (json!([1, 3]), &json!([]))
    );
    assert_eq!(each(&run["matched_rules"], "/items/0/title"), json!(["plain"]));
    let own = monitor.sees(json!(["plain", {"id": 2}, {"id": 1, "rank": 8}])).await;
    assert_eq!(own["delta"]["changed"][0]["fields"]["source_rank"]["to"], 8);

    let record = world.monitor(json!({"n": 1}), json!({"options": {"rank": true}})).await;
    assert_eq!(record.read().await["notices"][0]["type"], "rank_on_record");
}

async fn max_items_moves_the_cut(world: &World) {
    let list = |moved: usize| Value::from_iter((0..10_001).map(|id| json!({"id": id, "n": u8::from(id == moved)})));
    let monitor = world
        .monitor(
            list(0),
            json!({"rules": [{"on": "new_items"}, {"on": "field_change", "field": "n", "op": "gt", "value": 0}]}),
        )
        .await;
    monitor.change(json!({"options": {"max_items": 10_000}})).await.data();
    assert_eq!(monitor.sees(list(0)).await["status"], "unchanged");
    assert_eq!(each(&monitor.sees(list(9_999)).await["matched_rules"], "/items/0/id"), json!(["id=9999"]));
    assert!(monitor.read().await["notices"][0]["message"].as_str().unwrap().contains("first 10000 of 10001"));
    assert_eq!(monitor.events().len(), 1);
}

async fn a_change_that_comes_with_an_edit_is_reported(world: &World) {
    let list = |price: u32, note: &str, stamp: &str, ids: &[u32]| {
        Value::from_iter(ids.iter().map(|id| json!({"id": id, "p": price * id, "note": note, "stamp": stamp})))
    };
    let monitor = world.monitor(list(1, "a", "1", &[0, 1, 2]), json!({})).await;
    monitor.change(json!({"options": {"ignore": ["stamp"]}})).await.data();
    let run = monitor.sees(list(2, "a", "2", &[0, 1, 3])).await;
    let delta = &run["delta"];
    assert_eq!(
        [&delta["added"], &delta["removed"], &each(&delta["changed"], "/id")],
        [&json!(["id=3"]), &json!(["id=2"]), &json!(["id=1"])]
    );
    assert_eq!(delta["changed"][0]["fields"], json!({"p": {"from": 1, "to": 2, "delta": 1, "pct": 100}}));

    // When nothing more is hidden, a change of text is certain too.
    monitor.change(json!({"options": {"rank": true}})).await.data();
    assert_eq!(monitor.sees(list(2, "b", "3", &[0, 1, 3])).await["delta"]["summary"]["changed"], 3);
}

async fn no_edit_causes_an_alert_by_itself(world: &World) {
    let mut rng = StdRng::seed_from_u64(8);
    let rules = json!([
        {"on": "any_change"}, {"on": "new_items"}, {"on": "removed_items"}, {"on": "text_change", "field": "stamp"},
        {"on": "threshold", "field": "views", "op": "gt", "value": 0}, {"on": "threshold", "field": "rank", "op": "gt", "value": 0},
    ]);
    let mut items = vec![
        json!({"id": 1}),
        json!({"id": 1}),
        json!({"id": 2}),
        json!({"url": "u"}),
        json!({"t": "x"}),
        json!({"t": "x"}),
    ];
    items.iter_mut().for_each(|item| *item = with(item.take(), json!({"views": 1, "stamp": "0"})));
    let monitor = world.monitor(json!(items), json!({"rules": rules})).await;
    for round in 1..40 {
        let ignore = Vec::from_iter(["views", "stamp", "url", "absent"].into_iter().filter(|_| rng.random()));
        let (rank, max_items) = (rng.random::<bool>(), [500, 600][round % 2]);
        monitor.change(json!({"options": {"ignore": ignore, "rank": rank, "max_items": max_items}})).await.data();
        // Whatever is ignored from now on moves at once.
        for item in &mut items {
            for (field, noise) in [("views", json!(round)), ("stamp", json!(round.to_string()))] {
                item[field] = if ignore.contains(&field) && round % 3 == 0 { noise } else { item[field].take() };
            }
        }
        if !rank && round % 5 == 0 {
            items.shuffle(&mut rng);
        }
        let run = monitor.sees(json!(items)).await;
        assert_eq!((&run["status"], &run["matched_rules"]), (&json!("unchanged"), &json!([])), "round {round}: {run}");
    }
}

async fn bad_options_are_refused_like_bad_rules(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    for (options, words) in [
        (json!([]), "options must be an object"),
        (json!({"cooldwn": "1h"}), "did you mean cooldown?"),
        (json!({"ignore": "views"}), "options.ignore must be a list"),
        (json!({"ignore": ["a..b"]}), "dotted paths"),
        (json!({"ignore": vec!["a"; 33]}), "at most 32"),
        (json!({"rank": 1}), "true or false"),
        (json!({"max_items": 10_001}), "1 to 10000"),
        (json!({"confirm": 0}), "options.confirm"),
        (json!({"cooldown": 6}), "such as 30m"),
        (json!({"cooldown": "31d"}), "30d"),
        (json!({"alert_after_failures": 1.5}), "whole number"),
    ] {
        world.user.post("/v1/monitors", world.monitor_body("/x", json!({"options": options}))).await.refused(
            422,
            "INVALID_RULE",
            &[words],
        );
        monitor.change(json!({"options": options})).await.refused(422, "INVALID_RULE", &[words]);
    }
}

async fn an_item_without_an_id_is_new_on_the_run_after_an_edit(world: &World) {
    let list = |count: u32| Value::from_iter((0..count).map(|n| json!({"title": n.to_string(), "at": 1})));
    let monitor = world.monitor(list(2), json!({"rules": [{"on": "new_items"}]})).await;
    monitor.change(json!({"options": {"ignore": ["at"]}})).await.data();
    assert_eq!(each(&monitor.sees(list(3)).await["matched_rules"][0]["items"], "/title"), json!(["2"]));
}

async fn an_ignored_id_is_still_the_key(world: &World) {
    let settings = json!({"params": {"id": "slug"}, "options": {"ignore": ["s*"]}});
    let monitor = world.monitor(json!([{"slug": "a", "plays": 5}]), settings).await;
    let run = monitor.sees(json!([{"slug": "a", "plays": 6}])).await;
    assert_eq!(run["delta"]["summary"], json!({"added": 0, "removed": 0, "changed": 1}));
}
