//! What watches cost, and how they pause and resume.

use crate::support::*;

on_both!(
    every_call_run_and_attempt_is_charged,
    an_estimate_creates_and_deletes_nothing,
    a_suspended_key_pauses_its_watch_until_it_is_active_again,
    a_capped_key_pauses_until_the_month_resets,
    an_empty_balance_pauses_until_credits_are_added,
    a_key_with_overage_never_pauses,
    deliveries_are_held_while_there_are_no_credits,
);

/// Read with another key, so that looking costs the watch's own nothing.
async fn observed<'a>(world: &'a World, key_settings: Value, settings: Value) -> (Watch<'a>, Client) {
    let payer = world.admin.new_key(&world.user.account, key_settings).await;
    let mut watch = world.new_watch(&payer, settings).await;
    watch.user = world.user.clone();
    (watch, payer)
}

async fn used(payer: &Client) -> Value {
    payer.get("/account").await.bare()["key"]["credits_used"].take()
}

async fn schedule(watch: &Watch<'_>) -> [Value; 2] {
    let mut now = watch.get().await;
    ["status", "next_run_at"].map(|field| now[field].take())
}

async fn every_call_run_and_attempt_is_charged(world: &World) {
    world.receiver.play("/hook", [Reply::status(500), Reply::status(204)]);
    world.index(&[with(article("a.com", &headline(0)), json!({"event_type": "strike"}))]).await;
    let user = world.metered(100).await;
    let watch =
        world.new_watch(&user, with(world.hooked(), json!({"event_type": "strike", "minimum_outlets": 1}))).await;
    world.advance(SLOT).await;
    for (method, path) in [
        ("GET", "/watches".into()),
        ("GET", watch.route("")),
        ("GET", watch.route("/events")),
        ("DELETE", watch.route("")),
    ] {
        assert_eq!(user.send(method, &path, "").await.headers["x-credits-used"], "1");
    }
    let log = Vec::from_iter(user.log().await.into_iter().rev());
    let calls = ["create", "run", "delivery", "delivery", "run", "list", "get", "events", "delete"];
    assert_eq!(each(&log, "/endpoint"), json!(calls.map(|call| format!("watches/{call}"))));
    assert_eq!(each(&log, "/credits_charged"), json!([1, 2, 1, 1, 2, 1, 1, 1, 1]));
    assert_eq!((user.balance().await, used(&user).await), (json!(89), json!(11)));
}

async fn an_estimate_creates_and_deletes_nothing(world: &World) {
    let (user, body) = (world.metered(5).await, json!({"interval_minutes": 15, "entity_id": "org:maersk"}));
    let estimate = user.post("/watches?estimate=true", body.clone()).await;
    let costs = json!({"estimate": true, "credits": {"min": 1, "max": 1}, "per_run": 2, "runs_per_month": 2880, "webhook_attempts_per_event_max": 4});
    assert_eq!((estimate.status, estimate.json()), (200, costs));
    user.post("/watches?max_credits=0", body).await.problem(402, "max_credits_exceeded", &[]);

    let watch = world.new_watch(&user, json!({})).await;
    for (method, path) in [
        ("GET", "/watches".into()),
        ("GET", watch.route("")),
        ("GET", watch.route("/events")),
        ("DELETE", watch.route("")),
    ] {
        assert_eq!(user.send(method, &format!("{path}?estimate=true"), "").await.bare()["credits"]["max"], 1);
        user.send(method, &format!("{path}?max_credits=0"), "").await.problem(402, "max_credits_exceeded", &[]);
    }
    assert_eq!((user.balance().await, user.get("/watches").await.bare()["count"].take()), (json!(4), json!(1)));
}

async fn a_suspended_key_pauses_its_watch_until_it_is_active_again(world: &World) {
    world.receiver.play("/hook", [Reply::status(500), Reply::status(200)]);
    world.index(&copies(&headline(0), 0..2)).await;
    let (watch, payer) = observed(world, json!({"overage": true}), world.hooked()).await;
    let set = async |status: &str| {
        world.admin.patch(&format!("/admin/keys/{}", payer.key), json!({"status": status})).await.data()
    };
    world.settle().await;
    set("suspended").await;
    watch.sees(&copies(&headline(1), 0..2)).await;
    world.advance(HOUR * 2).await;
    assert_eq!(schedule(&watch).await, ["paused_key", "20270115123000"]);
    assert_eq!((set("active").await["credits_used"].take(), world.receiver.received("/hook").len()), (json!(3), 1));

    world.advance(MINUTE * 20).await;
    assert_eq!(schedule(&watch).await, ["active", "20270115124500"]);
    assert_eq!(each(&watch.events().await, "/delivery/status"), json!(["delivered", "delivered"]));
    set("revoked").await;
    world.advance(SLOT).await;
    assert_eq!(schedule(&watch).await[0], "paused_key");
}

async fn a_capped_key_pauses_until_the_month_resets(world: &World) {
    world.advance(DAY * 16 + HOUR * 11).await;
    let (watch, payer) = observed(world, json!({"credit_limit": 4}), json!({"signals": "tone::0"})).await;
    let (daily, _) = observed(world, json!({"credit_limit": 1}), json!({"interval_minutes": 1440})).await;
    world.advance(SLOT).await;
    assert_eq!(schedule(&watch).await, ["paused_credits", "20270131221500"]);
    assert_eq!(schedule(&daily).await, ["paused_credits", "20270201210000"]);
    world
        .index(&[0, 1].map(|n| with(copies(&headline(0), n..n + 1).remove(0), json!({"signals": {"tone": -1}}))))
        .await;

    world.advance(HOUR * 2).await;
    assert_eq!(
        (schedule(&watch).await, used(&payer).await),
        (["paused_credits", "20270201001500"].map(Value::from), json!(3))
    );
    world.advance(HOUR).await;
    assert_eq!(
        (schedule(&watch).await[0].take(), used(&payer).await, watch.events().await.len()),
        (json!("active"), json!(2), 1)
    );

    world.advance(SLOT * 2).await;
    assert_eq!(schedule(&watch).await[0], "paused_credits");
    world.admin.patch(&format!("/admin/keys/{}", payer.key), json!({"credit_limit": null})).await.data();
    world.advance(HOUR).await;
    assert_eq!(schedule(&watch).await[0], "active");
}

async fn an_empty_balance_pauses_until_credits_are_added(world: &World) {
    let watch = world.new_watch(&world.metered(1).await, json!({})).await;
    world.settle().await;
    watch.user.get(&watch.route("")).await.problem(402, "insufficient_credits", &[]);
    world.admin.post(&format!("/admin/accounts/{}/credits", watch.user.account), json!({"amount": 9})).await.data();
    assert_eq!(schedule(&watch).await, ["paused_credits", "20270115110000"]);
    world.advance(HOUR).await;
    assert_eq!(schedule(&watch).await, ["active", "20270115111500"]);
}

async fn a_key_with_overage_never_pauses(world: &World) {
    let (watch, payer) = observed(world, json!({"credit_limit": 2, "overage": true}), world.hooked()).await;
    world.settle().await;
    watch.sees(&copies(&headline(0), 0..2)).await;
    assert_eq!(each(&watch.events().await, "/delivery/status"), json!(["delivered"]));
    let key = payer.get("/account").await.bare()["key"].take();
    assert_eq!([&key["credits_used"], &key["overage_credits"]], [4, 2]);
}

async fn deliveries_are_held_while_there_are_no_credits(world: &World) {
    world.index(&(0..6).flat_map(|story| copies(&headline(story), 0..2)).collect::<Vec<_>>()).await;
    let (watch, payer) =
        observed(world, json!({"credit_limit": 4}), with(world.hooked(), json!({"interval_minutes": 1440}))).await;
    let held = async || {
        let held = Vec::from_iter(
            watch.events().await.into_iter().filter(|event| event["delivery"]["status"] == "held_credits"),
        );
        assert!(held.iter().all(|event| event["delivery"]["attempts"] == 0));
        (held.len(), world.receiver.received("/hook").len())
    };
    world.advance(HOUR * 2).await;
    assert_eq!(held().await, (4, 2));
    world.admin.patch(&format!("/admin/keys/{}", payer.key), json!({"credit_limit": 7})).await.data();
    world.advance(MINUTE * 20).await;
    assert_eq!((held().await, used(&payer).await), ((1, 5), json!(7)));

    // The last one goes with its event.
    world.clock.skip(DAY * 7);
    world.advance(MINUTE * 5).await;
    assert_eq!(world.table.keys_in(&watch.id).await, ["state", "watch", "webhook"]);
}
