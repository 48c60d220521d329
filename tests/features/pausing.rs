//! Pausing, and the cap on active monitors.

use futures::future::join_all;

use crate::support::*;

on_both!(
    a_run_that_cannot_be_paid_pauses_the_monitor_and_says_why,
    a_manual_run_that_cannot_be_paid_answers_402,
    revoking_the_creating_key_pauses_the_monitor,
    a_paused_monitor_rests_but_can_be_run_by_hand,
    the_cap_counts_active_monitors,
    the_cap_is_exact_under_races,
);

async fn a_run_that_cannot_be_paid_pauses_the_monitor_and_says_why(world: &World) {
    let cases = [
        ("insufficient_credits", "accounts", json!({"credits": 0}), json!({"credits": 5})),
        ("key_budget_exceeded", "keys", json!({"credit_limit": 1}), json!({"credit_limit": null})),
        ("key_revoked", "keys", json!({"status": "suspended"}), json!({"status": "active"})),
    ];
    for (reason, collection, cause, remedy) in cases {
        let creator = world.metered(5).await;
        let mut monitor = world.new_monitor(&creator, json!(1), json!({})).await;
        monitor.owner = world.admin.new_key(&creator.account, json!({})).await;
        world.settle().await;
        let admin_path =
            format!("/admin/{collection}/{}", if collection == "keys" { &creator.key } else { &creator.account });
        world.admin.patch(&admin_path, cause).await.data();
        monitor.serve(json!(2));
        assert_eq!(monitor.read().await["status"], "active", "it pauses at its next run");

        world.advance(HOUR * 3).await;
        let paused = monitor.read().await;
        let fields = ["status", "paused_reason", "next_run_at", "runs", "credits_spent"].map(|field| &paused[field]);
        assert_eq!((json!(fields), monitor.fetches().len()), (json!(["paused", reason, null, 2, 1]), 1));
        let mut events = monitor.events();
        events.sort_by_key(|event| event["type"].to_string());
        assert_eq!(each(&events, "/type"), json!(["monitor.paused", "monitor.run_failed"]));
        assert_eq!(
            (each(&events, "/reason"), each(&events, "/monitor/paused_reason")),
            (json!([reason, null]), json!([reason, reason]))
        );
        assert_eq!(events[1]["run"]["error"]["type"], reason.to_uppercase());
        assert_eq!(each(&monitor.last_run().await["deliveries"], "/status"), json!(["delivered", "delivered"]));

        world.admin.patch(&admin_path, remedy).await.data();
        world.advance(HOUR * 2).await;
        assert_eq!(monitor.read().await["status"], "paused");
        assert_eq!(monitor.change(json!({"status": "active"})).await.data()["paused_reason"], Value::Null);
        world.settle().await;
        assert_eq!(monitor.statuses().await, json!(["baseline", "failed", "changed"]));
        monitor.owner.delete(&monitor.route("")).await.data();
    }
}

async fn a_manual_run_that_cannot_be_paid_answers_402(world: &World) {
    let user = world.metered(1).await;
    let monitor = world.new_monitor(&user, json!(1), json!({})).await;
    world.settle().await;
    for _ in 0..2 {
        monitor.post("/run").await.refused(402, "INSUFFICIENT_CREDITS", &["balance is 0"]);
        world.settle().await;
    }
    assert_eq!(monitor.read().await["paused_reason"], "insufficient_credits");
    let pauses = monitor.events().iter().filter(|event| event["type"] == "monitor.paused").count();
    assert_eq!(
        (pauses, monitor.events().len(), &user.get("/account").await.json()["active_monitors"]),
        (1, 3, &json!(0))
    );
    user.get(&format!("/v1/web/json?url={}", world.source.url(&monitor.path))).await.refused(
        402,
        "INSUFFICIENT_CREDITS",
        &[],
    );
    assert_eq!(monitor.fetches().len(), 1);
}

async fn a_paused_monitor_rests_but_can_be_run_by_hand(world: &World) {
    let monitor = world.monitor(json!(1), json!({"interval": "15m"})).await;
    world.advance(MINUTE * 14).await; // Its next run is in the queue by now.
    let paused = monitor.change(json!({"status": "paused"})).await.data();
    assert_eq!((&paused["paused_reason"], &paused["next_run_at"]), (&json!("user"), &Value::Null));
    world.advance(HOUR).await;
    assert_eq!(monitor.sees(json!(2)).await["seq"], 2);
    world.advance(HOUR).await;
    assert_eq!((&monitor.read().await["paused_reason"], monitor.runs().await.len()), (&json!("user"), 2));
    assert_eq!(each(&monitor.events(), "/type"), json!(["monitor.changed"]));
}

async fn the_cap_counts_active_monitors(world: &World) {
    let user = world.metered(100).await;
    let mut monitors = vec![];
    for _ in 0..25 {
        monitors.push(world.new_monitor(&user, json!(1), json!({})).await);
    }
    user.post("/v1/monitors", world.monitor_body("/x", json!({}))).await.refused(409, "MONITOR_LIMIT_REACHED", &["25"]);
    monitors[0].change(json!({"status": "active"})).await.data();
    for _ in 0..2 {
        monitors[0].change(json!({"status": "paused"})).await.data();
    }
    world.new_monitor(&user, json!(1), json!({})).await;
    monitors[0].change(json!({"status": "active", "name": "lost"})).await.refused(409, "MONITOR_LIMIT_REACHED", &[]);
    assert_eq!(monitors[0].read().await["name"], Value::Null);
    user.delete(&monitors[1].route("")).await.data();
    assert_eq!(monitors[0].change(json!({"status": "active"})).await.data()["status"], "active");
}

async fn the_cap_is_exact_under_races(world: &World) {
    let user = world.admin.new_account(json!({"trusted": true, "monitor_limit": 4})).await;
    let mut paused = vec![];
    for _ in 0..6 {
        paused
            .push_mut(world.new_monitor(&user, json!(1), json!({})).await)
            .change(json!({"status": "paused"}))
            .await
            .data();
    }
    let activations = join_all(paused.iter().chain(&paused).map(|monitor| monitor.change(json!({"status": "active"}))));
    let creates = join_all((0..8).map(|_| user.post("/v1/monitors", world.monitor_body("/x", json!({})))));
    let (activations, creates) = tokio::join!(activations, creates);
    assert!(activations.iter().chain(&creates).all(|answer| matches!(answer.status, 200 | 201 | 409)));
    let active =
        user.all("/v1/monitors", "monitors").await.iter().filter(|monitor| monitor["status"] == "active").count();
    assert_eq!((active, &user.get("/account").await.json()["active_monitors"]), (4, &json!(4)));
}

async fn revoking_the_creating_key_pauses_the_monitor(world: &World) {
    let creator = world.admin.new_key(&world.user.account, json!({})).await;
    let mut monitor = world.new_monitor(&creator, json!(1), json!({})).await;
    monitor.owner = world.user.clone();
    world.admin.patch(&format!("/admin/keys/{}", creator.key), json!({"status": "revoked"})).await.data();
    world.settle().await;
    assert_eq!((&monitor.read().await["paused_reason"], monitor.fetches().len()), (&json!("key_revoked"), 0));
    monitor.post("/run").await.refused(402, "KEY_REVOKED", &[&creator.key]);
}
