//! Editing a target, moving a monitor to another key, and `Idempotency-Key`.

use axum::http::Request;
use futures::future::join_all;

use crate::support::*;

on_both!(
    a_new_target_takes_a_new_baseline,
    a_run_of_the_old_target_is_discarded,
    a_monitor_moves_to_the_calling_key,
    a_request_with_a_key_does_its_work_once,
);

fn target(world: &World, path: &str) -> Value {
    json!({"target": world.monitor_body(path, json!({}))["target"]})
}

async fn a_new_target_takes_a_new_baseline(world: &World) {
    let monitor = world.monitor(json!([{"id": 1, "n": 1}]), json!({})).await;
    monitor.sees(json!([{"id": 1, "n": 2}])).await;
    monitor.change(target(world, &monitor.path)).await.data();
    world.source.play("/other", [json!({"n": 70}).into(), json!({"n": 71}).into()]);
    monitor.change(target(world, "/other")).await.data();
    world.advance(HOUR + MINUTE * 5).await;
    assert_eq!(monitor.statuses().await, json!(["baseline", "changed", "baseline", "changed"]));
    assert!(
        monitor.webhooks().iter().all(|request| monitor::verify(monitor.secret(), request).is_some())
            && monitor.webhooks().len() == 2
    );
    assert_eq!(each(&monitor.get("/timeseries?metric=n").await.data()["points"], "/value"), json!([1, 2, 70, 71]));
    monitor.change(json!({"target": {"platform": "web", "endpoint": "jsn"}})).await.refused(
        422,
        "INVALID_TARGET",
        &["json"],
    );
}

async fn a_run_of_the_old_target_is_discarded(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    monitor.serve(Reply::from(json!(2)).held());
    world.source.set("/other", json!(70));
    let (stale, ()) = tokio::join!(monitor.post("/run"), async {
        world.source.wait_for(&monitor.path, 2).await;
        monitor.change(target(world, "/other")).await.data();
        world.source.release();
    });
    world.advance(HOUR * 2 - MINUTE * 5).await;
    assert_eq!((stale.status, monitor.statuses().await), (409, json!(["baseline", "baseline", "unchanged"])));
}

async fn a_monitor_moves_to_the_calling_key(world: &World) {
    let old = world.admin.new_key(&world.user.account, json!({})).await;
    let mut monitor = world.new_monitor(&old, json!(1), json!({})).await;
    world.admin.patch(&format!("/admin/keys/{}", old.key), json!({"status": "revoked"})).await.data();
    world.settle().await;
    monitor.owner = world.user.clone();
    assert_eq!(monitor.change(json!({"key": "current", "status": "active"})).await.data()["key_id"], world.user.key);
    world.settle().await;
    assert_eq!(
        (monitor.statuses().await, &world.user.log().await[0]["key_id"]),
        (json!(["failed", "baseline"]), &json!(world.user.key))
    );
    monitor.change(json!({"key": old.key})).await.refused(422, "INVALID_TARGET", &["current"]);
}

async fn a_request_with_a_key_does_its_work_once(world: &World) {
    let user =
        world.admin.new_account(json!({"trusted": true, "credits": 10, "monitor_limit": 1, "watch_limit": 1})).await;
    let credits = format!("/admin/accounts/{}/credits", user.account);
    let post = async |client: &Client, path: &str, key: &str, body: &Value| {
        client.request(Request::post(path).header("idempotency-key", key), body.to_string()).await
    };
    let (monitor, watch) =
        (world.monitor_body("/absent", json!({})), with(world.hooked(), json!({"interval_minutes": 1440})));
    for (client, path, body, status, kept) in [
        (&user, "/v1/monitors", &monitor, 201, ["/data/id", "/data/webhook/secret"]),
        (&user, "/watches", &watch, 201, ["/id", "/webhook_secret"]),
        (&world.admin, &credits, &json!({"amount": 5}), 200, ["/data/id", "/data/credits_remaining"]),
    ] {
        let mut answers = join_all([0; 3].map(|_| post(client, path, "once", body))).await;
        answers.push(post(client, path, "once", body).await);
        let shown = |answer: &Answer| (answer.status, kept.map(|pointer| answer.json().pointer(pointer).cloned()));
        assert!(
            answers
                .iter()
                .all(|answer| shown(answer) == (status, shown(&answers[0]).1.map(|value| Some(value.unwrap())))),
            "{answers:?}"
        );
    }
    assert_eq!(user.balance().await, 14);
    post(&user, "/v1/monitors", "once", &with(monitor.clone(), json!({"name": "x"}))).await.refused(
        422,
        "IDEMPOTENCY_KEY_REUSED",
        &[],
    );
    post(&user, "/watches", "once", &json!({"interval_minutes": 15})).await.problem(422, "idempotency_key_reused", &[]);
    post(&user, "/watches", &"k".repeat(256), &watch).await.problem(400, "invalid_parameter", &["255"]);
    assert_eq!(post(&world.user, "/v1/monitors", "once", &monitor).await.data()["key_id"], world.user.key);

    world.advance(DAY).await;
    post(&user, "/v1/monitors", "once", &monitor).await.refused(409, "MONITOR_LIMIT_REACHED", &[]);
}
