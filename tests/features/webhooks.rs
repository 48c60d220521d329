//! What a receiver is sent.

use crate::support::monitor::verify;
use crate::support::*;

on_both!(
    a_scheduled_change_arrives_signed_with_the_specified_body_and_headers,
    a_failed_run_is_reported_with_its_error,
    a_test_event_makes_one_attempt,
    rotation_applies_to_every_later_attempt,
    every_event_reaches_the_bus_webhook_or_not,
);

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

async fn a_scheduled_change_arrives_signed_with_the_specified_body_and_headers(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({"name": "café 🙂"})).await;
    monitor.serve(r#"{"z": "café 🙂", "n": 2.50}"#);
    world.advance(HOUR + MINUTE * 2).await;
    let ([webhook], mut run) = (&monitor.webhooks()[..], monitor.last_run().await) else {
        panic!("expected one webhook")
    };
    let deliveries = run.as_object_mut().unwrap().shift_remove("deliveries").unwrap();
    let id = deliveries[0]["id"].as_str().unwrap();

    let mut body = webhook.json();
    assert_eq!(body["data"].take().to_string(), r#"{"z":"café 🙂","n":2.50}"#);
    let expected = json!({
        "id": id, "type": "monitor.changed", "created_at": run["finished_at"], "api_version": "v1",
        "monitor": {"id": monitor.id, "name": "café 🙂", "target": monitor.created["target"], "interval": "1h", "status": "active", "paused_reason": null},
        "run": run, "delta": run["delta"], "matched_rules": [{"index": 0, "rule": {"on": "any_change"}, "items": []}], "data": null,
    });
    assert_eq!(body, expected);
    let headers = ["content-type", "user-agent", "onekey-event", "onekey-monitor-id", "onekey-delivery-id"]
        .map(|name| webhook.header(name));
    assert_eq!(headers, ["application/json", "Onekey-Monitors/1.0", "monitor.changed", &monitor.id, id]);
    assert_eq!(
        (webhook.method.as_str(), verify(monitor.secret(), webhook)),
        ("POST", Some(time(&run["finished_at"]).seconds()))
    );

    let attempts = json!([{"attempt": 1, "at": run["finished_at"], "status_code": 200, "error": null, "ok": true}]);
    let delivery = json!({"id": id, "type": "monitor.changed", "status": "delivered", "created_at": run["finished_at"], "next_attempt_at": null, "attempts": attempts});
    assert!(id.starts_with("dlv_"));
    assert_eq!(deliveries, json!([delivery]));
}

async fn a_failed_run_is_reported_with_its_error(world: &World) {
    let monitor = world.monitor(json!({}), json!({})).await;
    for (status, kind) in [(500, "UPSTREAM_ERROR"), (404, "NOT_FOUND"), (429, "UPSTREAM_RATE_LIMITED")] {
        let run = monitor.sees(Reply::status(status)).await;
        let event = monitor.events().pop().unwrap();
        assert_eq!(keys(&event), ["id", "type", "created_at", "api_version", "monitor", "run"]);
        assert_eq!(
            (&event["type"], &event["run"]["error"], &run["error"]["type"]),
            (&json!("monitor.run_failed"), &run["error"], &json!(kind))
        );
        assert_eq!(event["monitor"]["status"], "active");
    }
}

async fn a_test_event_makes_one_attempt(world: &World) {
    let monitor = world.monitor(json!({}), json!({})).await;
    let delivery = monitor.post("/webhook/test").await.data();
    let webhook = &monitor.webhooks()[0];
    assert_eq!(keys(&webhook.json()), ["id", "type", "created_at", "api_version", "monitor", "run", "message"]);
    assert_eq!((&delivery["status"], &delivery["id"]), (&json!("delivered"), &webhook.json()["id"]));
    assert!(webhook.header("onekey-event") == "test" && verify(monitor.secret(), webhook).is_some());

    monitor.receive_with(Reply::status(503));
    let delivery = monitor.post("/webhook/test").await.data();
    assert_eq!((&delivery["status"], &delivery["next_attempt_at"]), (&json!("failed"), &Value::Null));
    assert_eq!(each(&delivery["attempts"], "/status_code"), json!([503]));
    world.advance(MINUTE * 10).await;
    assert_eq!((monitor.webhooks().len(), monitor.runs().await.len()), (2, 1));
}

async fn rotation_applies_to_every_later_attempt(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({})).await;
    world.receiver.play(&monitor.path, [Reply::status(500), Reply::status(200)]);
    monitor.sees(json!({"n": 2})).await;
    let rotated = monitor.post("/webhook/rotate").await.data();
    let secret = rotated["webhook"]["secret"].as_str().unwrap();
    world.advance(MINUTE * 2).await;
    let verified =
        |secret| monitor.webhooks().iter().map(|webhook| verify(secret, webhook).is_some()).collect::<Vec<_>>();
    assert_eq!((verified(monitor.secret()), verified(secret)), (vec![true, false], vec![false, true]));
    assert!(!monitor.get("").await.text().contains("whsec_"));
}

async fn every_event_reaches_the_bus_webhook_or_not(world: &World) {
    let (with, without) =
        (world.monitor(json!(1), json!({})).await, world.monitor(json!(1), json!({"webhook": null})).await);
    with.sees(json!(2)).await;
    without.sees(Reply::status(500)).await;
    let deliveries = world.table.keys_in(&without.id).await.into_iter().filter(|sort| sort.starts_with("d#")).count();
    assert_eq!(deliveries, 0, "a bus delivery is removed once made, and one machine makes none");
    if let Some(events) = world.bus_events() {
        assert_eq!(
            (&events[0], &events[1]["type"], events.len()),
            (&with.events()[0], &json!("monitor.run_failed"), 2)
        );
        let entry = world.aws.as_ref().unwrap().state.lock().unwrap().bus[0].clone();
        assert_eq!(
            [&entry["Source"], &entry["DetailType"], &entry["EventBusName"]],
            ["watchbell", "monitor.changed", "alerts"]
        );
    }
}
