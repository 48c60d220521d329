//! `confirm`, `cooldown` and `alert_after_failures`.

use crate::support::*;

on_both!(
    a_summary_keeps_a_move_that_came_back,
    a_held_change_outlives_an_edit_that_ignores_more,
    a_new_target_that_fails_is_reported_afresh,
    a_change_counts_once_it_is_confirmed,
    a_bounce_is_suppressed_and_summed_up,
    a_summary_holds_every_suppressed_match,
    a_summary_outlives_edits_pauses_and_lost_messages,
    a_run_that_races_the_summary_is_not_lost,
    failures_are_reported_once_and_so_is_the_recovery,
    the_options_compose,
);

async fn a_change_counts_once_it_is_confirmed(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({"options": {"confirm": 3}})).await;
    let mut runs = vec![];
    for n in [2, 2, 1, 2, 0, 3, 3, 3] {
        runs.push(monitor.sees(if n == 0 { Reply::status(500) } else { json!({"n": n}).into() }).await);
    }
    assert_eq!(each(&runs, "/unconfirmed/runs"), json!([1, 2, null, 1, null, 2, null, null]));
    assert_eq!(
        each(&runs, "/status"),
        json!(["unchanged", "unchanged", "unchanged", "unchanged", "failed", "unchanged", "changed", "unchanged"])
    );
    assert_eq!(monitor.runs().await[1]["unconfirmed"]["delta"]["changed"][0]["fields"]["n"]["to"], 2);
    assert_eq!(each(&monitor.events(), "/delta/changed/0/fields/n/delta"), json!([null, 2]));
}

async fn a_bounce_is_suppressed_and_summed_up(world: &World) {
    let rules = json!([{"on": "threshold", "field": "n", "op": "gte", "value": 100}]);
    let monitor = world.monitor(json!({"n": 99}), json!({"rules": rules, "options": {"cooldown": "24h"}})).await;
    for n in [101, 99, 101] {
        monitor.sees(json!({"n": n})).await;
    }
    assert_eq!(each(&monitor.runs().await, "/suppressed"), json!([null, null, null, true]));
    world.advance(DAY - SECOND).await;
    assert_eq!(monitor.events().len(), 1);

    world.advance(SECOND * 10).await;
    let summary = monitor.events().remove(1);
    assert_eq!(summary["suppressed"], json!({"runs": 1, "from_seq": 4, "to_seq": 4}));
    assert_eq!(
        (&summary["type"], &summary["matched_rules"][0]["items"][0]["to"]),
        (&json!("monitor.changed"), &json!(101))
    );
    assert_eq!(each(&monitor.runs().await[3]["deliveries"], "/id"), json!([summary["id"]]));

    // One with nothing to sum up ends in silence.
    monitor.sees(json!({"n": 99})).await;
    monitor.sees(json!({"n": 101})).await;
    world.advance(DAY * 2).await;
    assert_eq!(monitor.events().len(), 3);
}

async fn a_summary_holds_every_suppressed_match(world: &World) {
    let list = |count: usize, price: u32| {
        Value::from_iter((0..count).map(|id| json!({"id": id, "p": if id == 0 { price } else { 0 }})))
    };
    let rules = json!([{"on": "new_items"}, {"on": "field_change", "field": "p"}]);
    let monitor = world.monitor(list(1, 10), json!({"rules": rules, "options": {"cooldown": "30m"}})).await;
    for (count, price) in [(2, 10), (42, 9), (42, 8), (72, 7)] {
        monitor.sees(list(count, price)).await;
    }
    world.advance(MINUTE * 31).await;
    let summary = monitor.events().remove(1);
    assert_eq!(
        [&summary["suppressed"]["runs"], &summary["run"]["seq"], &summary["matched_rules"][0]["count"]],
        [3, 5, 70]
    );
    assert_eq!(summary["matched_rules"][1]["items"], json!([{"id": "id=0", "field": "p", "from": 10, "to": 7}]));
}

async fn a_summary_outlives_edits_pauses_and_lost_messages(world: &World) {
    for edit in [
        json!({"options": null}),
        json!({"options": {"cooldown": "10m"}}),
        json!({"status": "paused", "options": {"cooldown": "20m"}}),
    ] {
        let monitor = world.monitor(json!(1), json!({"options": {"cooldown": "6h"}})).await;
        monitor.sees(json!(2)).await;
        monitor.sees(json!(3)).await;
        monitor.change(edit).await.data();
        world.lose_messages();
        world.advance(MINUTE * 25).await;
        assert_eq!(each(&monitor.events(), "/suppressed/runs"), json!([null, 1]));
        world.advance(HOUR * 6).await;
        assert_eq!(monitor.events().len(), 2);
    }
}

async fn a_run_that_races_the_summary_is_not_lost(world: &World) {
    let monitor = world.monitor(json!(1), json!({"options": {"cooldown": "10m"}})).await;
    monitor.sees(json!(2)).await;
    monitor.sees(json!(3)).await;
    let stall = world.table.stall_write_to("snapshot", 0);
    tokio::join!(monitor.sees(json!(4)), async {
        stall.reached().await;
        world.advance(MINUTE * 11).await;
        stall.release();
    });
    assert_eq!(each(&monitor.events(), "/run/seq"), json!([2, 3, 4]));
}

async fn failures_are_reported_once_and_so_is_the_recovery(world: &World) {
    let monitor = world.monitor(json!(1), json!({"options": {"alert_after_failures": 3}})).await;
    for status in [500, 500, 200, 500, 500, 500, 500, 200, 200] {
        monitor.sees(Reply::status(status).body("1")).await;
    }
    assert_eq!(each(&monitor.events(), "/type"), json!(["monitor.run_failed", "monitor.recovered"]));
    assert_eq!(each(&monitor.events(), "/run/seq"), json!([7, 9]));
    assert_eq!(monitor.runs().await[8]["deliveries"][0]["status"], "delivered");

    let unpaid =
        world.new_monitor(&world.metered(0).await, json!(1), json!({"options": {"alert_after_failures": 3}})).await;
    world.settle().await;
    assert_eq!(unpaid.events().len(), 2);
}

async fn the_options_compose(world: &World) {
    let options = json!({"ignore": ["at"], "rank": true, "confirm": 2, "cooldown": "6h"});
    let list = |ids: &[u32]| Value::from_iter(ids.iter().map(|id| json!({"id": id, "at": world.now().millis()})));
    let monitor = world
        .monitor(list(&[1, 2]), json!({"options": options, "rules": [{"on": "new_items", "remember_days": 1}]}))
        .await;
    for ids in [[1, 9], [1, 2], [1, 3], [3, 1], [1, 2], [1, 2], [1, 9], [9, 1]] {
        world.advance(MINUTE).await;
        monitor.sees(list(&ids)).await;
    }
    world.advance(HOUR * 7).await;
    assert_eq!(each(&monitor.events(), "/matched_rules/0/items"), json!([[{"id": "id=3"}], [{"id": "id=9"}]]));
}

async fn a_summary_keeps_a_move_that_came_back(world: &World) {
    let rules = json!([{"on": "text_change", "field": "s"}, {"on": "field_change", "field": "p"}]);
    let monitor =
        world.monitor(json!({"s": false, "p": 1}), json!({"rules": rules, "options": {"cooldown": "30m"}})).await;
    for (s, p) in [(false, 101), (true, 70), (true, 50), (false, 101)] {
        monitor.sees(json!({"s": s, "p": p})).await;
    }
    world.advance(MINUTE * 31).await;
    let matched = monitor.events()[1]["matched_rules"].take();
    assert_eq!(each(&matched[0]["items"], "/to"), json!([true, false]));
    assert_eq!(
        [each(&matched[1]["items"], "/from"), each(&matched[1]["items"], "/to")],
        [json!([101, 50]), json!([50, 101])]
    );
}

async fn a_held_change_outlives_an_edit_that_ignores_more(world: &World) {
    let monitor = world.monitor(json!({"t": "old", "at": 1}), json!({"options": {"confirm": 2}})).await;
    monitor.sees(json!({"t": "new", "at": 1})).await;
    monitor.change(json!({"options": {"confirm": 2, "ignore": ["at"]}})).await.data();
    for at in 1..4 {
        monitor.sees(json!({"t": "new", "at": at})).await;
    }
    assert_eq!(each(&monitor.events(), "/run/seq"), json!([3]));
}

async fn a_new_target_that_fails_is_reported_afresh(world: &World) {
    let monitor = world.monitor(Reply::status(404), json!({"options": {"alert_after_failures": 1}})).await;
    monitor.change(json!({"target": world.monitor_body("/gone", json!({}))["target"]})).await.data();
    world.advance(HOUR * 3).await;
    assert_eq!(each(&monitor.events(), "/run/seq"), json!([1, 2]));
}
