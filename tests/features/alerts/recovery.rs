//! Replay, `Retry-After`, and the Standard Webhooks headers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::support::stub::Received;
use crate::support::*;

on_both!(
    a_replay_does_not_wait_for_the_next_retry,
    one_replay_brings_everything_after_an_auto_disable,
    a_watch_replays_what_failed,
    retry_after_lengthens_a_wait_up_to_the_next_step,
    standard_headers_hold_both_signatures_for_a_day,
);

async fn replay(monitor: &Monitor<'_>, since: Value) -> Value {
    monitor.owner.post(&monitor.route("/webhook/replay"), json!({"since": since})).await.data()
}

async fn one_replay_brings_everything_after_an_auto_disable(world: &World) {
    let monitor = world.monitor(json!(0), json!({"interval": "24h"})).await;
    monitor.receive_with(Reply::status(503));
    monitor.sees(json!(1)).await;
    world.advance(HOUR * 20).await;
    let since = json!(world.now());
    monitor.receive_with(Reply::status(200));
    monitor.sees(json!(2)).await;
    monitor.receive_with(Reply::status(503));
    monitor.post("/webhook/test").await.data();
    for n in 3..15 {
        monitor.sees(json!(n)).await;
    }
    assert_eq!(monitor.read().await["webhook"]["disabled"], true);
    let (before, first_body) = (monitor.webhooks().len(), monitor.webhooks()[0].body.clone());

    monitor.receive_with(Reply::status(200));
    assert_eq!(replay(&monitor, since.clone()).await, json!({"queued": 12, "continuing": false}));
    assert_eq!(replay(&monitor, since).await["queued"], 0);
    world.advance(HOUR).await;
    let mut values =
        Vec::from_iter(monitor.events()[before..].iter().map(|event| event["data"]["value"].as_u64().unwrap()));
    values.sort();
    assert_eq!((values, &monitor.read().await["webhook"]["disabled"]), (Vec::from_iter(3..15), &json!(false)));

    // The one that ran out of attempts gets a whole ladder again.
    monitor.receive_with(Reply::status(503));
    assert_eq!(replay(&monitor, json!("2027-01-01")).await["queued"], 1);
    world.advance(MINUTE * 2).await;
    assert_eq!(monitor.webhooks().last().unwrap().body, first_body);
    assert_eq!(each(&monitor.runs().await[1]["deliveries"][0]["attempts"], "/attempt"), json!(Vec::from_iter(1..=8)));

    monitor.owner.post(&monitor.route("/webhook/replay"), json!({"since": "soon"})).await.refused(
        422,
        "INVALID_PARAMS",
        &["since"],
    );
    monitor.change(json!({"webhook": null})).await.data();
    monitor.owner.post(&monitor.route("/webhook/replay"), json!({"since": "2027-01-01"})).await.refused(
        409,
        "WEBHOOK_DISABLED",
        &[],
    );
}

/// Over SQLite alone, since 500 runs take too long over the emulator.
#[tokio::test]
async fn a_long_replay_goes_on_in_the_background() {
    let world = World::new(Backend::Sqlite).await;
    let monitor = world.monitor(json!(0), json!({"webhook": null})).await;
    for n in 1..=510 {
        monitor.sees(json!(n)).await;
    }
    monitor.change(json!({"webhook": {"url": world.receiver.url(&monitor.path)}})).await.data();
    assert_eq!(replay(&monitor, json!("2027-01-01")).await, json!({"queued": 500, "continuing": true}));
    world.advance(MINUTE).await;
    assert_eq!(monitor.events().len(), 510);
}

async fn a_watch_replays_what_failed(world: &World) {
    world.receiver.set("/hook", Reply::status(500));
    world.index(&[copies(&headline(0), 0..2), copies(&headline(1), 0..2)].concat()).await;
    let watch = world.new_watch(&world.user, world.hooked()).await;
    world.advance(HOUR).await;
    world.receiver.set("/hook", Reply::status(200));
    let replay =
        async |watch: &Watch<'_>, since: &str| watch.user.post(&watch.route("/replay"), json!({"since": since})).await;
    assert_eq!(replay(&watch, "20270115100001").await.bare()["queued"], 0);
    assert_eq!(replay(&watch, "20270115100000").await.bare()["queued"], 2);
    world.settle().await;
    let events = watch.events().await;
    assert_eq!(
        [each(&events, "/delivery/status"), each(&events, "/delivery/attempts")],
        [json!(["delivered", "delivered"]), json!([5, 5])]
    );
    assert_eq!(world.user.log().await.iter().filter(|entry| entry["endpoint"] == "watches/delivery").count(), 10);
    assert_eq!(watch.get().await["consecutive_failures"], 0);
    replay(&world.new_watch(&world.user, json!({})).await, "2027-01-01").await.problem(
        400,
        "invalid_parameter",
        &["no webhook"],
    );
}

async fn retry_after_lengthens_a_wait_up_to_the_next_step(world: &World) {
    let usual = 48..=72;
    for (status, asked, wait) in [
        (429, "120", 120..=120),
        (503, "Fri, 15 Jan 2027 10:03:00 GMT", 180..=180),
        (429, "999999999", 300..=300),
        (429, "99999999999999999999999", 300..=300),
        (429, "5", usual.clone()),
        (429, "-1", usual.clone()),
        (429, "Thu, 01 Jan 2015 00:00:00 GMT", usual.clone()),
        (500, "120", usual),
    ] {
        let monitor = world.monitor(json!(0), json!({})).await;
        monitor.receive_with(Reply::status(status).header("retry-after", asked));
        monitor.sees(json!(1)).await;
        let delivery = monitor.last_run().await["deliveries"][0].take();
        assert!(wait.contains(&time(&delivery["next_attempt_at"]).since(world.now()).as_secs()), "{asked}: {delivery}");
        assert_eq!(delivery["attempts"][0]["status_code"], status);
    }
}

fn verifies(secret: &Value, request: &Received) -> bool {
    let key = STANDARD.decode(secret.as_str().unwrap().strip_prefix("whsec_").unwrap()).unwrap();
    let signed = format!("{}.{}.", request.header("webhook-id"), request.header("webhook-timestamp"));
    let digest =
        Hmac::<Sha256>::new_from_slice(&key).unwrap().chain_update(signed).chain_update(&request.body).finalize();
    request
        .header("webhook-signature")
        .split(' ')
        .any(|signature| signature == format!("v1,{}", STANDARD.encode(digest.clone().into_bytes())))
}

async fn standard_headers_hold_both_signatures_for_a_day(world: &World) {
    let monitor = world.monitor(json!(""), json!({})).await;
    let secrets = [
        monitor.created["webhook"]["secret"].clone(),
        monitor.post("/webhook/rotate").await.data()["webhook"]["secret"].take(),
    ];
    for (wait, expected) in [(DAY - SECOND, [true, true]), (SECOND, [false, true])] {
        world.advance(wait).await;
        monitor.sees(json!(format!("café 🙂 {}", wait.as_secs()))).await;
        let request = monitor.webhooks().pop().unwrap();
        assert_eq!(secrets.each_ref().map(|secret| verifies(secret, &request)), expected);
        assert_eq!(monitor::verify(secrets[1].as_str().unwrap(), &request), Some(world.now().seconds()));
        assert_eq!(request.header("webhook-id"), request.json()["id"]);
    }

    world.index(&copies(&headline(0), 0..2)).await;
    let watches =
        [world.new_watch(&world.user, world.hooked()).await, world.new_watch(&world.user, world.hooked()).await];
    world.settle().await;
    let [one, other] = &world.receiver.received("/hook")[..] else { panic!("not two requests") };
    assert!(
        one.header("x-unzoi-delivery") == other.header("x-unzoi-delivery")
            && one.header("webhook-id") != other.header("webhook-id")
    );
    assert!(
        watches.iter().all(|watch| verifies(&watch.created["webhook_secret"], one)
            != verifies(&watch.created["webhook_secret"], other))
    );
}

async fn a_replay_does_not_wait_for_the_next_retry(world: &World) {
    let (monitor, since) = (world.monitor(json!(1), json!({})).await, json!({"since": world.now()}));
    monitor.receive_with(Reply::status(503));
    monitor.sees(json!(2)).await;
    world.advance(HOUR * 3).await;
    monitor.receive_with(Reply::status(200));
    let tried = monitor.webhooks().len();
    for queued in [1, 0] {
        assert_eq!(monitor.owner.post(&monitor.route("/webhook/replay"), since.clone()).await.data()["queued"], queued);
    }
    world.settle().await;
    assert_eq!(monitor.webhooks().len(), tried + 1);
    world.advance(DAY).await;
    assert_eq!(monitor.webhooks().len(), tried + 1);
}
