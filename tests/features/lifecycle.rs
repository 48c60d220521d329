//! Creating, reading, listing, changing and running a monitor by hand.

use crate::support::*;

on_both!(
    create_answers_with_the_monitor_and_its_secret_once,
    estimates_follow_the_interval,
    the_list_pages_newest_first,
    each_setting_can_be_changed_alone,
    the_webhook_is_optional_and_can_come_and_go,
    a_manual_run_answers_with_the_run,
    runs_come_fifty_to_a_page_across_streaks,
    a_manual_run_is_refused_while_another_is_in_progress,
    an_edit_during_a_run_is_kept_and_respected,
    history_is_kept_for_a_thousand_runs_or_ninety_days,
);

async fn create_answers_with_the_monitor_and_its_secret_once(world: &World) {
    let target = json!({"platform": "github", "endpoint": "repo", "params": {"owner": "facebook", "repo": "react"}});
    let rules = json!([
        {"on": "threshold", "field": "entity.stats.stars", "op": "gte", "value": 251000},
        {"on": "field_change", "field": "entity.stats.stars", "op": "changed_by_pct", "value": 1},
    ]);
    let monitor =
        world.new_monitor(&world.user, "", json!({"name": "react stars", "target": target, "rules": rules})).await;
    let digits = monitor.secret().strip_prefix("whsec_").unwrap();
    assert!(digits.len() == 48 && hex::decode(digits).is_ok() && monitor.id.starts_with("mon_"));
    let mut expected = json!({
        "id": monitor.id, "name": "react stars", "status": "active", "paused_reason": null, "interval": "1h", "interval_s": 3600,
        "target": target, "rules": rules,
        "webhook": {"url": world.receiver.url(&monitor.path), "secret": monitor.secret(), "disabled": false, "consecutive_failures": 0},
        "estimated_credits_per_run": 1, "estimated_monthly_credits": 720, "estimated_monthly_credits_max": 720,
        "next_run_at": "2027-01-15T10:00:00+00:00", "last_run_at": null, "last_run_status": null, "runs": 0, "credits_spent": 0,
        "notices": [], "key_id": world.user.key, "created_at": "2027-01-15T10:00:00+00:00",
    });
    assert_eq!(monitor.created, expected);
    expected["webhook"].as_object_mut().unwrap().remove("secret");
    assert_eq!(monitor.read().await, expected);
    assert_eq!(world.user.get("/v1/monitors").await.data(), json!({"monitors": [expected], "next": null}));
    assert_eq!(monitor.change(json!({})).await.data(), expected);
}

async fn estimates_follow_the_interval(world: &World) {
    for (interval, seconds, runs) in
        [("15m", 900, 2880), ("1h", 3600, 720), ("6h", 21600, 120), ("12h", 43200, 60), ("24h", 86400, 30)]
    {
        let monitor = world.monitor(json!({}), json!({"interval": interval})).await.read().await;
        let figures = ["interval_s", "estimated_monthly_credits", "estimated_monthly_credits_max"]
            .map(|field| monitor[field].clone());
        assert_eq!(figures, [seconds, runs, runs]);
    }
}

async fn the_list_pages_newest_first(world: &World) {
    let mut ids = vec![];
    for _ in 0..5 {
        ids.insert(0, world.monitor(json!({}), json!({})).await.id);
    }
    assert_eq!(each(&world.user.all("/v1/monitors?limit=2", "monitors").await, "/id"), json!(ids));
    assert_eq!(world.user.get("/v1/monitors?limit=5").await.data()["next"], Value::Null);
    world.user.get("/v1/monitors?after=x").await.refused(422, "INVALID_PARAMS", &["after", "next"]);
    world.user.get("/v1/monitors?limit=0").await.refused(422, "INVALID_PARAMS", &["limit", "from 1 to 100"]);
    world.user.get("/v1/monitors?limit=1&limit=2").await.refused(422, "INVALID_PARAMS", &["limit", "twice"]);
}

async fn each_setting_can_be_changed_alone(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({"name": "old"})).await;
    assert_eq!(monitor.created["rules"], json!([{"on": "any_change"}]));
    let changes =
        [("name", json!("new")), ("name", Value::Null), ("rules", json!([{"on": "field_change", "field": "n"}]))];
    for (field, value) in changes {
        let mut expected = monitor.read().await;
        expected[field] = value.clone();
        assert_eq!(monitor.change(json!({field: value})).await.data(), expected);
        assert_eq!(monitor.read().await, expected);
    }
    assert_eq!(monitor.change(json!({"rules": []})).await.data()["rules"], json!([{"on": "any_change"}]));
}

async fn the_webhook_is_optional_and_can_come_and_go(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({"webhook": null})).await;
    assert_eq!(monitor.created["webhook"], Value::Null);
    let run = monitor.sees(json!({"n": 2})).await;
    assert_eq!((&run["status"], &run["deliveries"]), (&json!("changed"), &json!([])));
    for tail in ["/webhook/test", "/webhook/rotate"] {
        monitor.post(tail).await.refused(409, "WEBHOOK_DISABLED", &["no webhook"]);
    }

    let added = monitor.change(json!({"webhook": {"url": world.receiver.url(&monitor.path)}})).await.data();
    monitor.receive_with(Reply::status(500));
    monitor.sees(json!({"n": 3})).await;
    assert!(monitor::verify(added["webhook"]["secret"].as_str().unwrap(), &monitor.webhooks()[0]).is_some());

    assert_eq!(monitor.change(json!({"webhook": null})).await.data()["webhook"], Value::Null);
    world.advance(MINUTE * 2).await;
    assert_eq!(
        (monitor.webhooks().len(), &monitor.last_run().await["deliveries"][0]["status"]),
        (1, &json!("dropped"))
    );
}

async fn a_manual_run_answers_with_the_run(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({})).await;
    let (before, baseline) = (monitor.read().await, monitor.last_run().await);
    world.advance(MINUTE).await;
    let run = monitor.sees(json!({"n": 1})).await;
    let expected = json!({
        "id": run["id"], "seq": 2, "trigger": "manual", "status": "unchanged",
        "started_at": "2027-01-15T10:01:00+00:00", "finished_at": "2027-01-15T10:01:00+00:00", "credits_charged": 1, "cached": false,
        "content_hash": baseline["content_hash"], "previous_hash": baseline["content_hash"],
        "delta": {"added": [], "removed": [], "changed": [], "count": {"from": 1, "to": 1}, "summary": {"added": 0, "removed": 0, "changed": 0}},
        "matched_rules": [], "error": null, "deliveries": [],
    });
    assert_eq!((&run, &monitor.last_run().await), (&expected, &expected));
    assert!(run["id"].as_str().unwrap().starts_with("run_") && run["id"] != baseline["id"]);

    let failed = monitor.sees(Reply::status(404)).await;
    assert_eq!((&failed["status"], &failed["error"]["type"]), (&json!("failed"), &json!("NOT_FOUND")));
    let after = monitor.read().await;
    assert_eq!(
        (&after["next_run_at"], &after["runs"], &after["status"]),
        (&before["next_run_at"], &json!(3), &json!("active"))
    );
    assert_eq!(after["last_run_at"], "2027-01-15T10:01:00+00:00");
}

async fn runs_come_fifty_to_a_page_across_streaks(world: &World) {
    let monitor = world.monitor(json!({"n": 0}), json!({"webhook": null})).await;
    let mut made = vec![monitor.last_run().await];
    for seq in 2..=110 {
        world.clock.skip(SECOND);
        made.push(monitor.sees(json!({"n": ([34, 35, 101].iter().filter(|change| seq >= **change).count())})).await);
    }
    let page = monitor.get("/runs").await.data();
    assert_eq!(
        (each(&page["runs"], "/seq"), &page["next"]),
        (json!((61..=110).rev().collect::<Vec<_>>()), &json!("61"))
    );
    assert_eq!(monitor.runs().await, made);
    made.reverse();
    assert_eq!(world.user.all(&monitor.route("/runs?limit=7"), "runs").await, made);
}

async fn a_manual_run_is_refused_while_another_is_in_progress(world: &World) {
    let monitor = world.new_monitor(&world.user, Reply::from(json!({})).held(), json!({})).await;
    tokio::join!(world.settle(), async {
        world.source.wait_for(&monitor.path, 1).await;
        monitor.post("/run").await.refused(409, "MONITOR_RUN_IN_PROGRESS", &[]);
        world.source.release();
    });
    assert_eq!((monitor.statuses().await, monitor.fetches().len()), (json!(["baseline"]), 1));
}

async fn an_edit_during_a_run_is_kept_and_respected(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({})).await;
    monitor.serve(Reply::from(json!({"n": 2})).held());
    let rules = json!([{"on": "threshold", "field": "n", "op": "gt", "value": 1}]);
    tokio::join!(world.advance(HOUR + MINUTE * 2), async {
        world.source.wait_for(&monitor.path, 2).await;
        monitor.change(json!({"name": "edited", "rules": rules, "status": "paused"})).await.data();
        world.source.release();
    });
    let after = monitor.read().await;
    assert_eq!(
        (&after["name"], &after["status"], &after["next_run_at"]),
        (&json!("edited"), &json!("paused"), &Value::Null)
    );
    assert_eq!(each(&monitor.last_run().await["matched_rules"], "/rule"), rules);
    assert_eq!((monitor.fetches().len(), &after["runs"]), (2, &json!(2)));
}

async fn history_is_kept_for_a_thousand_runs_or_ninety_days(world: &World) {
    let monitor = world.monitor(json!({"n": 0}), json!({})).await;
    monitor.change(json!({"status": "paused"})).await.data();
    let run_until = async |last: u64| {
        while monitor.post("/run").await.data()["seq"] != last {}
        monitor.get("/export?format=json").await.data()["rows"][0]["seq"].clone()
    };
    monitor.sees(json!({"n": 1})).await;
    assert_eq!(run_until(1_100).await, 1, "nothing is ninety days old");
    world.clock.skip(DAY * 91);
    world.advance(MINUTE).await;
    let oldest = run_until(1_200).await.as_u64().unwrap();
    assert!((170..=201).contains(&oldest), "the last thousand stay, however old: {oldest}");
    assert!(
        !world.table.keys_in(&monitor.id).await.iter().any(|sort| sort.starts_with("e#") || sort.starts_with("d#"))
    );
}
