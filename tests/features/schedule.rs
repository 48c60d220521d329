//! When runs happen.

use std::sync::atomic::Ordering;

use crate::support::*;

on_both!(
    the_baseline_is_taken_at_once_and_fires_no_rule,
    runs_land_within_five_percent_and_out_of_step,
    runs_missed_in_an_outage_collapse_into_one,
    a_new_interval_counts_from_the_last_due_time,
    the_sweep_recovers_lost_messages,
    a_scheduled_run_waits_for_a_manual_one,
    a_hanging_source_holds_only_unchanged_runs_and_for_a_second_at_most,
    the_first_success_is_the_baseline,
    a_run_that_is_always_interrupted_ends_as_failed,
    work_is_put_off_while_the_machine_is_offline,
    setting_the_clock_back_does_not_strand_work,
);

async fn the_baseline_is_taken_at_once_and_fires_no_rule(world: &World) {
    let rules =
        json!([{"on": "any_change"}, {"on": "new_items"}, {"on": "threshold", "field": "id", "op": "gt", "value": 0}]);
    let monitor = world.monitor(json!([{"id": 1}]), json!({"rules": rules})).await;
    let run = monitor.last_run().await;
    let fields =
        ["status", "trigger", "seq", "started_at", "delta", "previous_hash", "matched_rules"].map(|field| &run[field]);
    assert_eq!(json!(fields), json!(["baseline", "schedule", 1, monitor.created["created_at"], null, null, []]));
    assert!(monitor.webhooks().is_empty());
}

async fn runs_land_within_five_percent_and_out_of_step(world: &World) {
    let mut monitors = vec![];
    for _ in 0..8 {
        monitors.push(world.monitor(json!({}), json!({"interval": "15m"})).await);
    }
    world.advance(HOUR + MINUTE * 5).await;
    let mut last_runs = std::collections::BTreeSet::new();
    for monitor in monitors {
        let times: Vec<_> = monitor.runs().await.iter().map(|run| time(&run["started_at"])).collect();
        assert_eq!(times.len(), 5);
        assert!(times.windows(2).all(|pair| pair[1].since(pair[0]).as_secs().abs_diff(900) <= 45), "{times:?}");
        last_runs.insert(time(&monitor.read().await["next_run_at"]));
    }
    assert!(last_runs.len() > 2, "they are in lockstep");
}

async fn runs_missed_in_an_outage_collapse_into_one(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({})).await;
    monitor.serve(json!({"n": 2}));
    world.clock.skip(HOUR * 10);
    assert_eq!(world.admin.get("/health").await.json()["status"], "late");
    world.restart_with(&[]).await;
    let back_at = world.now();
    world.advance(MINUTE * 30).await;
    assert_eq!((monitor.statuses().await, monitor.events().len()), (json!(["baseline", "changed"]), 1));
    assert_eq!(time(&monitor.last_run().await["started_at"]), back_at);
    assert!(time(&monitor.read().await["next_run_at"]).since(back_at).abs_diff(HOUR) < MINUTE * 2);
}

async fn a_new_interval_counts_from_the_last_due_time(world: &World) {
    let monitor = world.monitor(json!({}), json!({})).await;
    let start = world.now();
    world.advance(MINUTE * 30).await;
    let next = time(&monitor.change(json!({"interval": "6h"})).await.data()["next_run_at"]);
    assert!(next.since(start).abs_diff(HOUR * 6) < MINUTE * 8);
    world.advance(HOUR).await;
    assert_eq!(monitor.runs().await.len(), 1);

    assert_eq!(time(&monitor.change(json!({"interval": "15m"})).await.data()["next_run_at"]), world.now());
    world.advance(MINUTE * 16).await;
    assert_eq!(monitor.runs().await.len(), 3);
}

async fn the_sweep_recovers_lost_messages(world: &World) {
    let monitor = world.new_monitor(&world.user, json!({"n": 1}), json!({})).await;
    world.tick().await;
    world.lose_messages();
    world.advance(MINUTE * 6).await;
    assert_eq!(monitor.statuses().await, json!(["baseline"]));

    monitor.serve(json!({"n": 2}));
    monitor.post("/run").await.data();
    world.lose_messages();
    world.advance(MINUTE * 3).await;
    assert_eq!(monitor.events().len(), 1);
}

async fn a_scheduled_run_waits_for_a_manual_one(world: &World) {
    let monitor = world.new_monitor(&world.user, Reply::from(json!({})).held(), json!({})).await;
    tokio::join!(monitor.post("/run"), async {
        world.source.wait_for(&monitor.path, 1).await;
        world.settle().await;
        monitor.serve(json!({}));
        world.source.release();
    });
    world.settle().await;
    assert_eq!(each(&monitor.runs().await, "/trigger"), json!(["manual", "schedule"]));
}

async fn a_hanging_source_holds_only_unchanged_runs_and_for_a_second_at_most(world: &World) {
    let new = async || world.monitor(json!({"n": 1}), json!({})).await;
    let (hanging, unchanged, changed) = (new().await, new().await, new().await);
    hanging.serve(Reply::status(500).held());
    changed.serve(json!({"n": 2}));
    world.clock.skip(DAY);
    world.tick().await;
    tokio::join!(world.settle(), async {
        world.source.wait_for(&hanging.path, 2).await;
        while unchanged.runs().await.len() + changed.runs().await.len() < 4 {
            tokio::task::yield_now().await;
        }
        assert_eq!(*world.clock.pauses.lock().unwrap(), [Duration::from_secs(1)]);
        hanging.serve(json!({"n": 1}));
        world.source.release();
    });
    assert_eq!(unchanged.statuses().await, json!(["baseline", "unchanged"]));
    assert_eq!(changed.events().len(), 1);
}

async fn the_first_success_is_the_baseline(world: &World) {
    let monitor = world.monitor(Reply::status(500), json!({})).await;
    monitor.serve(json!({"n": 1}));
    world.advance(HOUR + MINUTE * 2).await;
    assert_eq!(monitor.statuses().await, json!(["failed", "baseline"]));
    assert_eq!(each(&monitor.events(), "/type"), json!(["monitor.run_failed"]));
}

async fn a_run_that_is_always_interrupted_ends_as_failed(world: &World) {
    let monitor = world.new_monitor(&world.user, Reply::status(200).held(), json!({})).await;
    for fetches in 1..=3 {
        tokio::select! {
            () = world.advance(MINUTE * 10) => panic!("the run was not tried again"),
            () = world.source.wait_for(&monitor.path, fetches) => world.restart_with(&[]).await,
        }
    }
    world.advance(MINUTE * 10).await;
    let run = monitor.last_run().await;
    assert_eq!((&run["seq"], &run["status"], &run["credits_charged"]), (&json!(1), &json!("failed"), &json!(0)));
    assert!(run["error"]["message"].as_str().unwrap().contains("interrupted 3 times"));
    assert_eq!(monitor.fetches().len(), 3);
}

async fn work_is_put_off_while_the_machine_is_offline(world: &World) {
    let outside =
        world.monitor(json!({}), json!({"params": {"url": "https://api.example.com/"}, "webhook": null})).await;
    assert!(outside.last_run().await["error"]["message"].as_str().unwrap().contains("does not resolve"));
    let url = format!("http://hooks.test:{}/offline", world.receiver.port);
    let alerting = world.monitor(json!({"n": 1}), json!({"webhook": {"url": url}})).await;

    world.network.offline.store(true, Ordering::SeqCst);
    alerting.sees(json!({"n": 2})).await;
    outside.post("/run").await.refused(503, "UNAVAILABLE", &["no network"]);
    world.advance(HOUR + MINUTE * 10).await;
    assert_eq!(outside.runs().await.len(), 1);
    assert_eq!(alerting.runs().await[1]["deliveries"][0]["attempts"], json!([]));
    assert_eq!(alerting.read().await["webhook"]["consecutive_failures"], 0);

    world.network.offline.store(false, Ordering::SeqCst);
    world.network.answer_once("hooks.test", &["127.0.0.1"]);
    world.advance(MINUTE * 5).await;
    assert_eq!((outside.runs().await.len(), world.receiver.received("/offline").len()), (2, 1));
}

async fn setting_the_clock_back_does_not_strand_work(world: &World) {
    let monitor = world.monitor(json!({}), json!({"interval": "15m"})).await;
    let start = world.now();
    world.clock.skip(DAY);
    world.tick().await;
    world.lose_messages();
    world.clock.set(start);
    world.advance(MINUTE * 16).await;
    assert_eq!(monitor.runs().await.len(), 2);
}
