//! Faults that users of other change monitors report.

use crate::support::*;

on_both!(
    only_real_differences_are_changes,
    a_counter_does_not_make_an_item_new,
    recovery_is_not_an_alert,
    a_removal_does_not_fire_new_items,
    a_blank_moment_is_not_believed,
    an_error_page_with_status_200_keeps_the_snapshot,
    half_an_emoji_is_survived,
    an_etag_is_saved_only_with_its_run,
    a_corrupt_record_stops_only_itself,
    a_corrupt_snapshot_gives_a_new_baseline,
    a_dripping_source_fails_at_the_deadline_and_holds_up_no_other,
    two_ticks_at_once_make_one_run,
    a_receiver_that_was_down_gets_the_same_bytes,
    the_ladder_survives_restarts_and_changing_errors,
);

async fn only_real_differences_are_changes(world: &World) {
    let cases: [(&[&str], &str); 6] = [
        (&[r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#], "unchanged"),
        (&[r#"[{"id":1},{"id":2}]"#, r#"[{"id":2},{"id":1}]"#], "unchanged"),
        (&["100", "100.0", "1e2"], "unchanged"),
        (&["0.10000000000000000001", "0.10000000000000000002"], "changed"),
        (&["1234567890123456789012345", "1234567890123456789012346"], "changed"),
        (&[r#""now here""#, r#""nowhere""#], "changed"),
    ];
    for (answers, expected) in cases {
        let monitor = world.monitor(answers[0], json!({})).await;
        for answer in &answers[1..] {
            assert_eq!(monitor.sees(*answer).await["status"], expected, "{answers:?}");
        }
    }
}

async fn a_counter_does_not_make_an_item_new(world: &World) {
    let monitor = world.monitor(json!([{"slug": "a", "plays": 5}]), json!({"params": {"id": "slug"}})).await;
    let delta = monitor.sees(json!([{"slug": "a", "plays": 6}])).await["delta"].take();
    assert_eq!((&delta["added"], each(&delta["changed"], "/id")), (&json!([]), json!(["slug=a"])));
}

async fn recovery_is_not_an_alert(world: &World) {
    let monitor = world.monitor(json!([{"id": 1}]), json!({})).await;
    monitor.sees(Reply::status(503)).await;
    monitor.sees(json!([{"id": 1}])).await;
    assert_eq!(monitor.statuses().await, json!(["baseline", "failed", "unchanged"]));
    assert_eq!(each(&monitor.events(), "/type"), json!(["monitor.run_failed"]));
}

async fn a_removal_does_not_fire_new_items(world: &World) {
    let monitor = world.monitor(json!([{"id": 1}, {"id": 2}]), json!({"rules": [{"on": "new_items"}]})).await;
    assert_eq!(
        (monitor.sees(json!([{"id": 1}])).await["status"].take(), monitor.webhooks().len()),
        (json!("changed"), 0)
    );
}

async fn a_blank_moment_is_not_believed(world: &World) {
    let monitor = world.monitor(json!([1, 2]), json!({})).await;
    world.source.play(&monitor.path, [json!([]).into(), json!([1, 2]).into()]);
    let run = monitor.post("/run").await.data();
    assert_eq!((&run["status"], &run["credits_charged"]), (&json!("unchanged"), &json!(1)));
    assert_eq!(*world.clock.pauses.lock().unwrap(), [SECOND]);

    world.source.play(&monitor.path, [json!([]).into(), Reply::status(503)]);
    assert_eq!(monitor.post("/run").await.data()["status"], "failed");
    assert_eq!(monitor.sees(json!([])).await["delta"]["summary"]["removed"], 2);
    monitor.sees("[ ]").await;
    assert_eq!(monitor.fetches().len(), 8, "a list that stays empty is fetched once");
}

async fn an_error_page_with_status_200_keeps_the_snapshot(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({})).await;
    let too_deep = format!("{}{}", "[".repeat(129), "]".repeat(129));
    let pages = [
        ("<html>Back soon</html>", "HTML"),
        ("{\"n\": ", "EOF"),
        ("", "empty"),
        ("null", "null"),
        (&too_deep, "128"),
        ("{} {}", "trailing"),
    ];
    for (page, word) in pages {
        let error = monitor.sees(page).await["error"].take();
        assert!(error["type"] == "UPSTREAM_ERROR" && error["message"].as_str().unwrap().contains(word), "{error}");
    }
    assert_eq!(monitor.sees(json!({"n": 1})).await["status"], "unchanged");
}

async fn half_an_emoji_is_survived(world: &World) {
    let other = world.monitor(json!(1), json!({})).await;
    let monitor = world.monitor(r#"{"t":"x\ud83d","n":1}"#, json!({})).await;
    monitor.serve(r#"{"t":"x\ud83d","u":"\ude42\\ud83d\ud83d\ud83d\ude42","n":2}"#);
    world.advance(HOUR + MINUTE * 2).await;
    let event = &monitor.events()[0];
    assert_eq!(event["delta"]["changed"][0]["fields"], json!({"n": {"from": 1, "to": 2, "delta": 1, "pct": 100}}));
    assert_eq!(event["data"]["u"], "\u{fffd}\\ud83d\u{fffd}🙂");
    assert_eq!(other.statuses().await, json!(["baseline", "unchanged"]));
}

async fn an_etag_is_saved_only_with_its_run(world: &World) {
    let monitor = world.monitor(Reply::from(json!(1)).header("etag", "\"a\""), json!({})).await;
    assert_eq!(monitor.sees(Reply::status(304)).await["status"], "unchanged");
    monitor.serve(Reply::from(json!(2)).header("etag", "\"b\""));
    world.table.fail_write_to("snapshot");
    monitor.post("/run").await.refused(500, "INTERNAL_ERROR", &[]);
    world.advance(MINUTE * 2).await;
    assert_eq!(monitor.post("/run").await.data()["status"], "changed");
    monitor.sees(Reply::status(304)).await;
    let sent: Vec<_> = monitor.fetches().iter().map(|fetch| fetch.header("if-none-match").to_owned()).collect();
    assert_eq!(sent, ["", "\"a\"", "\"a\"", "\"a\"", "\"b\""]);
}

async fn a_corrupt_record_stops_only_itself(world: &World) {
    let mut monitors = vec![];
    for _ in 0..3 {
        monitors.push(world.new_monitor(&world.user, json!(1), json!({})).await);
    }
    world.table.damage(&monitors[1].id, "monitor").await;
    world.lose_messages();
    world.advance(MINUTE * 6).await;
    assert_eq!(monitors.iter().map(|monitor| monitor.fetches().len()).collect::<Vec<_>>(), [1, 0, 1]);
    assert_eq!(world.admin.get("/health").await.json(), json!({"status": "late", "overdue_s": 360}));
    let list = world.user.get("/v1/monitors").await.data();
    assert_eq!((list["monitors"].as_array().unwrap().len(), &list["unreadable"]), (2, &json!([monitors[1].id])));

    world.user.delete(&monitors[1].route("")).await.data();
    assert_eq!(world.admin.get("/health").await.json()["status"], "ok");
}

async fn a_dripping_source_fails_at_the_deadline_and_holds_up_no_other(world: &World) {
    let dripping = world.new_monitor(&world.user, Reply::ok("{").endless(), json!({})).await;
    let healthy = world.new_monitor(&world.user, json!(1), json!({})).await;
    world.lose_messages();
    world.restart_with(&[]).await;
    world.tick().await; // They now share one message.
    tokio::join!(world.settle(), async {
        world.source.wait_for(&dripping.path, 1).await;
        while healthy.runs().await.is_empty() {}
        world.clock.skip(SECOND * 19);
        assert!(dripping.runs().await.is_empty());
        world.clock.skip(SECOND);
    });
    assert_eq!(dripping.last_run().await["error"]["message"], "no complete answer within 20 s");
}

async fn two_ticks_at_once_make_one_run(world: &World) {
    let user = world.metered(10).await;
    let monitor = world.new_monitor(&user, json!(1), json!({})).await;
    world.settle().await;
    monitor.serve(json!(2));
    world.clock.skip(HOUR + MINUTE * 3);
    tokio::join!(world.tick(), world.tick());
    world.settle().await;
    assert_eq!((monitor.statuses().await, monitor.fetches().len()), (json!(["baseline", "changed"]), 2));
    assert_eq!((user.balance().await, monitor.webhooks().len()), (json!(8), 1));
}

async fn a_receiver_that_was_down_gets_the_same_bytes(world: &World) {
    let monitor = world.monitor(json!(1), json!({"name": "before"})).await;
    world.receiver.play(&monitor.path, [Reply::status(503), Reply::status(200)]);
    monitor.sees(json!("café 🙂")).await;
    monitor.change(json!({"name": "after"})).await.data();
    world.advance(MINUTE * 10).await;
    let [first, second] = &monitor.webhooks()[..] else { panic!("expected two attempts") };
    assert_eq!((&first.body, first.header("onekey-delivery-id")), (&second.body, second.header("onekey-delivery-id")));
    assert_eq!(each(&monitor.last_run().await["deliveries"][0]["attempts"], "/ok"), json!([false, true]));
}

async fn the_ladder_survives_restarts_and_changing_errors(world: &World) {
    let url = format!("http://hooks.test:{}/forbidden", world.receiver.port);
    let monitor = world.monitor(json!(1), json!({"interval": "24h", "webhook": {"url": url}})).await;
    world.receiver.set("/forbidden", Reply::status(403));
    monitor.sees(json!(2)).await;
    for wait in [SECOND, MINUTE * 3, MINUTE * 10, HOUR, HOUR * 3, HOUR * 16] {
        world.network.answer_once("hooks.test", &["127.0.0.1"]);
        world.restart_with(&[]).await;
        world.advance(wait).await;
    }
    let delivery = monitor.last_run().await["deliveries"][0].take();
    assert_eq!(
        (&delivery["status"], each(&delivery["attempts"], "/status_code")),
        (&json!("failed"), json!([null, 403, 403, 403, 403, 403]))
    );
    assert_eq!(world.receiver.received("/forbidden").len(), 5);
}

async fn a_corrupt_snapshot_gives_a_new_baseline(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    world.table.damage(&monitor.id, "snapshot").await;
    monitor.sees(json!(2)).await;
    monitor.sees(json!(3)).await;
    assert_eq!(monitor.statuses().await, json!(["baseline", "baseline", "changed"]));
}
