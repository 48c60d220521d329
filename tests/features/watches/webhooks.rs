//! A watch's webhook.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::support::network::PUBLIC;
use crate::support::*;

on_both!(
    an_event_is_posted_signed_and_without_its_delivery,
    a_failed_attempt_is_retried_after_1_5_and_25_minutes,
    an_answer_may_take_ten_seconds,
    eight_failed_events_in_a_row_make_a_watch_failing,
    a_webhook_must_be_https_on_a_public_address,
    the_address_is_checked_again_at_each_attempt,
);

async fn with_one_event(world: &World) -> Watch<'_> {
    world.index(&copies(&headline(0), 0..2)).await;
    world.new_watch(&world.user, world.hooked()).await
}

async fn delivery(watch: &Watch<'_>) -> Value {
    watch.events().await[0]["delivery"].take()
}

async fn an_event_is_posted_signed_and_without_its_delivery(world: &World) {
    world.receiver.set("/hook", Reply::status(204));
    let watch = with_one_event(world).await;
    world.settle().await;
    watch.sees(&copies(&headline(0), 2..5)).await;
    let (requests, events) = (world.receiver.received("/hook"), watch.events().await);
    assert_eq!((requests.len(), each(&events, "/kind")), (2, json!(["story_growth", "new_story"])));
    for (request, mut event) in requests.iter().zip(events.into_iter().rev()) {
        let mac = Hmac::<Sha256>::new_from_slice(watch.created["webhook_secret"].as_str().unwrap().as_bytes()).unwrap();
        let signature = format!("sha256={}", hex::encode(mac.chain_update(&request.body).finalize().into_bytes()));
        let headers =
            ["content-type", "x-unzoi-event", "x-unzoi-delivery", "x-unzoi-signature"].map(|name| request.header(name));
        assert_eq!(json!(headers), json!(["application/json", event["kind"], event["id"], signature]));

        let [id, delivery] = ["id", "delivery"].map(|field| event.as_object_mut().unwrap().remove(field).unwrap());
        let delivered = json!({
            "status": "delivered", "attempts": 1, "last_status": 204, "last_error": null, "next_attempt_at": null,
            "delivered_at": event["recorded_at"],
        });
        assert_eq!((request.json(), delivery), (with(event, json!({"event_id": id})), delivered));
    }
    assert!(requests[0].json().get("previous_outlets").is_none());
}

async fn a_failed_attempt_is_retried_after_1_5_and_25_minutes(world: &World) {
    world.receiver.play(
        "/hook",
        [Reply::status(500), Reply::redirect(307, "/elsewhere"), Reply::status(404), Reply::status(429)],
    );
    let watch = with_one_event(world).await;
    world.settle().await;
    for (attempts, (status, wait)) in (1..).zip([(500, 1), (307, 5), (404, 25)]) {
        world.advance(MINUTE * wait - SECOND).await;
        let pending = delivery(&watch).await;
        let expected = json!(["pending", attempts, status, moment(world.now() + SECOND)]);
        assert_eq!(
            json!(["status", "attempts", "last_status", "next_attempt_at"].map(|field| &pending[field])),
            expected
        );
        world.advance(SECOND).await;
    }
    world.advance(HOUR * 3).await;
    let failed = json!({"status": "failed", "attempts": 4, "last_status": 429, "last_error": "HTTP 429", "next_attempt_at": null, "delivered_at": null});
    assert_eq!(delivery(&watch).await, failed);
    let requests = world.receiver.all_received();
    assert!(requests.len() == 4 && requests.iter().all(|request| request.body == requests[0].body));
}

async fn an_answer_may_take_ten_seconds(world: &World) {
    world.receiver.set("/hook", Reply::status(200).held());
    let watch = with_one_event(world).await;
    tokio::join!(world.settle(), async {
        world.receiver.wait_for("/hook", 1).await;
        world.clock.skip(SECOND * 10);
    });
    assert_eq!(delivery(&watch).await["last_error"], "no complete answer within 10 s");
    world.clock.skip(MINUTE);
    tokio::join!(world.settle(), async {
        world.receiver.wait_for("/hook", 2).await;
        world.clock.skip(SECOND * 10 - Duration::from_millis(1));
        world.receiver.release();
    });
    assert_eq!(delivery(&watch).await["status"], "delivered");
}

async fn eight_failed_events_in_a_row_make_a_watch_failing(world: &World) {
    world.receiver.set("/hook", Reply::status(503));
    let watch = world.new_watch(&world.user, world.hooked()).await;
    for (stories, failures, status) in [(0..7, 7, "active"), (7..8, 8, "failing"), (8..20, 20, "failing")] {
        watch.sees(&Vec::from_iter(stories.flat_map(|story| copies(&headline(story), 0..2)))).await;
        world.advance(SLOT * 3).await;
        let now = watch.get().await;
        assert_eq!((&now["consecutive_failures"], &now["status"]), (&json!(failures), &json!(status)));
    }
    world.receiver.set("/hook", Reply::status(200));
    watch.sees(&copies(&headline(20), 0..2)).await;
    let now = watch.get().await;
    assert_eq!((&now["consecutive_failures"], &now["status"]), (&json!(0), &json!("active")));
    assert_eq!(world.receiver.received("/hook").len(), 20 * 4 + 1);
}

/// Only estimates are asked for, so nothing is ever sent to these addresses.
async fn a_webhook_must_be_https_on_a_public_address(world: &World) {
    let check = async |url: &str| {
        world.user.post("/watches?estimate=true", json!({"interval_minutes": 15, "webhook_url": url})).await
    };
    let private = "127.0.0.1 10.0.0.1 172.31.0.1 192.168.0.1 169.254.169.254 100.64.0.1 198.19.0.1 192.0.2.1 198.51.100.1 \
                   203.0.113.1 224.0.0.1 255.255.255.255 240.0.0.1 0.0.0.0 0.1.2.3 192.0.0.8 ::1 :: ff02::1 fc00::1 fe80::1 \
                   2001:db8::1 64:ff9b::808:808 ::ffff:10.0.0.1 ::ffff:169.254.169.254 2002:808:808::1";
    for address in private.split_whitespace() {
        let host = if address.contains(':') { format!("[{address}]") } else { address.into() };
        check(&format!("https://{host}/")).await.problem(400, "invalid_parameter", &["webhook_url", "public"]);
        world.network.answer_once("hooks.example.com", &[PUBLIC, address]);
        check("https://hooks.example.com/").await.problem(400, "invalid_parameter", &["only to public"]);
    }
    for (url, word) in [
        ("http://a.example.com/", "https"),
        ("https://u:p@a.example.com/", "user name"),
        ("https://a.example.com/", "resolves"),
        ("", "absolute"),
    ] {
        check(url).await.problem(400, "invalid_parameter", &[word]);
    }
    world.network.answer_once("hooks.example.com", &[&format!("::ffff:{PUBLIC}")]);
    for url in [
        "https://hooks.example.com:8443/",
        &format!("https://[::ffff:{PUBLIC}]/"),
        "https://172.32.0.1/",
        "https://[2606:4700::1]/",
    ] {
        check(url).await.bare();
    }
}

async fn the_address_is_checked_again_at_each_attempt(world: &World) {
    world.index(&copies(&headline(0), 0..2)).await;
    world.network.answer_once("hooks.example.com", &[PUBLIC]);
    world.network.answer_once("hooks.example.com", &["127.0.0.1"]);
    let watch = world
        .new_watch(&world.user, json!({"webhook_url": format!("https://hooks.example.com:{}/", world.receiver.port)}))
        .await;
    world.settle().await;
    let refused = delivery(&watch).await;
    assert!(refused["last_error"].as_str().unwrap().contains("address was refused"), "{refused}");
    assert_eq!((&refused["attempts"], &refused["last_status"]), (&json!(1), &Value::Null));
}
