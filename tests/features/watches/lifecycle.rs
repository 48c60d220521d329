//! Creating, listing, reading and deleting watches.

use futures::future::join_all;

use crate::support::*;

on_both!(
    a_new_watch_is_answered_as_saved_and_runs_at_once,
    bad_settings_are_refused_before_anything_is_saved,
    the_cap_counts_all_of_an_accounts_keys,
    another_accounts_watch_does_not_exist,
    deleting_leaves_nothing_and_a_new_watch_starts_afresh,
    a_damaged_watch_is_named_and_can_be_deleted,
);

async fn a_new_watch_is_answered_as_saved_and_runs_at_once(world: &World) {
    let settings =
        json!({"label": "ports", "q": "port congestion OR backlog", "language": "eng", "minimum_outlets": 3});
    let watch = world.new_watch(&world.user, with(settings, world.hooked())).await;
    let secret = watch.created["webhook_secret"].as_str().unwrap();
    assert_eq!(hex::decode(secret.strip_prefix("whsec_").unwrap()).unwrap().len(), 24);
    assert_eq!(hex::decode(watch.id.strip_prefix("w-20270115100000-").unwrap()).unwrap().len(), 6);
    let saved = json!({
        "id": watch.id, "label": "ports", "query": {"language": "eng", "q": "port congestion OR backlog"},
        "interval_minutes": 15, "minimum_outlets": 3, "notify_on": ["new_story", "story_growth"],
        "webhook_url": world.receiver.url("/hook"), "status": "active", "created_at": "20270115100000",
        "last_run_at": null, "next_run_at": "20270115100000", "watermark": null,
        "consecutive_failures": 0, "consecutive_incomplete": 0,
    });
    assert_eq!(watch.created, with(saved.clone(), json!({"webhook_secret": secret})));
    assert_eq!(watch.get().await, saved);

    world.settle().await;
    let ran = json!({"last_run_at": "20270115100000", "next_run_at": "20270115101500", "watermark": "20270115100000"});
    assert_eq!(
        world.user.get("/watches").await.bare(),
        json!({"watches": [with(saved, ran)], "count": 1, "limit": 10})
    );

    let signals = json!([{"name": "tone", "max": -2}]);
    let plain = world
        .new_watch(&world.user, json!({"name": "Maersk", "signals": signals, "interval_minutes": "1440"}))
        .await
        .created;
    assert_eq!([&plain["label"], &plain["minimum_outlets"]], [&Value::Null, &json!(2)]);
    assert_eq!(plain["query"], json!({"name": "Maersk", "signals": signals}));

    // Runs that an outage passed over become one.
    world.clock.skip(HOUR * 3 + MINUTE);
    world.advance(SECOND).await;
    assert_eq!(watch.get().await["next_run_at"], "20270115131500");
    assert_eq!(world.user.log().await.iter().filter(|entry| entry["watch_id"] == watch.id).count(), 2);
}

async fn bad_settings_are_refused_before_anything_is_saved(world: &World) {
    let user = world.admin.new_account(json!({"credits": 5, "watch_floor_minutes": 30})).await;
    let create = async |settings: Value| user.post("/watches", with(json!({"interval_minutes": 30}), settings)).await;
    for name in ["from", "to", "offset", "limit", "sort", "signal_percentile_min", "estimate"] {
        create(json!({name: 1})).await.problem(400, "unknown_parameter", &[name]);
    }
    create(json!({"lable": "x"})).await.problem(400, "unknown_parameter", &["did you mean label?"]);
    create(json!({"signals": [{"name": "fear", "min": 1}]})).await.problem(400, "unknown_signal", &["fear"]);
    let long = Vec::from_iter((0..100).map(|n| format!("{n} {}", "a".repeat(99))));
    for (settings, word) in [
        (json!({"interval_minutes": 29}), "from 30"),
        (json!({"interval_minutes": 1441}), "from 30"),
        (json!({"interval_minutes": 30.5}), "whole number"),
        (json!({"interval_minutes": null}), "required"),
        (json!({"minimum_outlets": 0}), "1 to 100"),
        (json!({"minimum_outlets": 101}), "1 to 100"),
        (json!({"notify_on": []}), "notify_on"),
        (json!({"notify_on": ["new_story", "growth"]}), "notify_on"),
        (json!({"label": "x".repeat(201)}), "label"),
        (json!({"q": ["a"]}), "q must be"),
        (json!({"near": "1,2", "radius_km": 0}), "radius_km"),
        (json!({"signals": [{"name": "tone", "minimum": 1}]}), "name:min:max"),
        (json!({"person": long}), "8 KB"),
    ] {
        create(settings).await.problem(400, "invalid_parameter", &[word]);
    }
    user.send("POST", "/watches", "[]").await.problem(400, "invalid_parameter", &["JSON object"]);
    assert_eq!((user.balance().await, user.get("/watches").await.bare()["count"].take()), (json!(5), json!(0)));
}

async fn the_cap_counts_all_of_an_accounts_keys(world: &World) {
    let first = world.admin.new_account(json!({"watch_limit": 3})).await;
    let second = world.admin.new_key(&first.account, json!({})).await;
    let creates =
        [&first, &second].repeat(3).into_iter().map(|user| user.post("/watches", json!({"interval_minutes": 60})));
    let (made, refused): (Vec<_>, Vec<_>) =
        join_all(creates).await.into_iter().partition(|answer| answer.status == 201);
    assert_eq!((made.len(), first.log().await.len()), (3, 3));
    refused.iter().for_each(|answer| answer.problem(400, "watch_limit", &["may have 3", "has 3"]));

    second.delete(&format!("/watches/{}", made[0].json()["id"].as_str().unwrap())).await.bare();
    world.new_watch(&first, json!({})).await;
    let list = second.get("/watches").await.bare();
    assert_eq!([&list["count"], &list["limit"], &first.get("/account").await.bare()["watches"]], [3; 3]);
}

async fn another_accounts_watch_does_not_exist(world: &World) {
    let (watch, other) = (world.new_watch(&world.user, json!({})).await, world.metered(1).await);
    for id in [&watch.id, "w-20270115100000-000000000000", "%20"] {
        for (method, rest) in [("GET", ""), ("GET", "/events"), ("DELETE", "")] {
            other.send(method, &format!("/watches/{id}{rest}"), "").await.problem(404, "not_found", &["no watch"]);
        }
    }
    assert_eq!(other.get("/watches").await.bare()["watches"], json!([]));
    assert_eq!(watch.get().await["id"], watch.id);
}

async fn deleting_leaves_nothing_and_a_new_watch_starts_afresh(world: &World) {
    world.receiver.set("/hook", Reply::status(500));
    world.index(&copies(&headline(0), 0..2)).await;
    let watch = world.new_watch(&world.user, world.hooked()).await;
    world.settle().await;
    assert_eq!(watch.user.delete(&watch.route("")).await.bare(), json!({"id": watch.id, "deleted": true}));
    watch.user.get(&watch.route("/events")).await.problem(404, "not_found", &[]);
    world.advance(MINUTE * 40).await;
    assert_eq!((world.table.keys_in(&watch.id).await, world.receiver.received("/hook").len()), (vec![], 1));

    let again = world.new_watch(&world.user, json!({})).await;
    world.settle().await;
    assert_eq!(each(&again.events().await, "/kind"), json!(["new_story"]));
}

async fn a_damaged_watch_is_named_and_can_be_deleted(world: &World) {
    let (sound, damaged) =
        (world.new_watch(&world.user, json!({})).await, world.new_watch(&world.user, json!({})).await);
    world.table.damage(&damaged.id, "watch").await;
    world.settle().await;
    let list = world.user.get("/watches").await.bare();
    assert_eq!([each(&list["watches"], "/id"), list["unreadable"].clone()], [json!([sound.id]), json!([damaged.id])]);
    world.user.delete(&damaged.route("")).await.bare();
}
