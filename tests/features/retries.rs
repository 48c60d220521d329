//! Attempts, the ladder, and auto-disable.

use crate::support::monitor::verify;
use crate::support::*;

on_both!(
    the_ladder_has_six_attempts_with_jitter,
    only_2xx_is_success_and_redirects_are_not_followed,
    one_deadline_covers_the_lookup_and_the_answer,
    ten_failures_in_a_row_disable_the_webhook_until_it_is_set_again,
    a_success_resets_the_count_and_test_events_add_to_it,
    an_attempt_cut_off_by_a_crash_is_made_again,
);

async fn delivery(monitor: &Monitor<'_>, seq: usize) -> Value {
    monitor.runs().await[seq - 1]["deliveries"][0].take()
}

async fn the_ladder_has_six_attempts_with_jitter(world: &World) {
    let monitor = world.monitor(json!(1), json!({"interval": "24h"})).await;
    monitor.receive_with(Reply::status(503));
    monitor.sees(json!(2)).await;
    let mut waits = vec![];
    for nominal in [MINUTE, MINUTE * 5, MINUTE * 30, HOUR * 2, HOUR * 12] {
        let pending = delivery(&monitor, 2).await;
        let (made, next_at) = (monitor.webhooks().len(), time(&pending["next_attempt_at"]));
        let wait = next_at.since(time(&pending["attempts"][made - 1]["at"]));
        assert!(pending["status"] == "pending" && wait.abs_diff(nominal) <= nominal / 5 + SECOND, "{pending}");
        waits.push(wait == nominal);
        world.advance(next_at.since(world.now()) - SECOND).await;
        assert_eq!(monitor.webhooks().len(), made);
        world.advance(SECOND * 3).await;
        assert_eq!(monitor.webhooks().len(), made + 1);
    }
    assert!(waits.contains(&false), "no wait had any jitter");
    world.advance(DAY).await;
    let (ended, webhooks) = (delivery(&monitor, 2).await, monitor.webhooks());
    assert_eq!((&ended["status"], &ended["next_attempt_at"], webhooks.len()), (&json!("failed"), &Value::Null, 6));
    assert_eq!(each(&ended["attempts"], "/attempt"), json!([1, 2, 3, 4, 5, 6]));
    for (webhook, attempt) in webhooks.iter().zip(ended["attempts"].as_array().unwrap()) {
        assert_eq!(verify(monitor.secret(), webhook), Some(time(&attempt["at"]).seconds()));
        assert_eq!(
            (&webhook.body, webhook.header("onekey-delivery-id")),
            (&webhooks[0].body, ended["id"].as_str().unwrap())
        );
    }
}

async fn only_2xx_is_success_and_redirects_are_not_followed(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    let elsewhere = world.receiver.url("/elsewhere");
    let successes =
        [Reply::status(204), Reply::status(299), Reply::ok("x".repeat(200_000)).endless()].map(|reply| (reply, true));
    let failures = [Reply::redirect(302, &elsewhere), Reply::redirect(307, &elsewhere), Reply::status(410)]
        .map(|reply| (reply, false));
    for (reply, ok) in successes.into_iter().chain(failures) {
        monitor.receive_with(reply);
        let attempt = monitor.post("/webhook/test").await.data()["attempts"][0].take();
        assert_eq!(
            (&attempt["ok"], attempt["error"].is_null(), attempt["status_code"].is_u64()),
            (&json!(ok), ok, true)
        );
    }
    assert!(world.receiver.received("/elsewhere").is_empty());
}

async fn one_deadline_covers_the_lookup_and_the_answer(world: &World) {
    let url = format!("http://hooks.test:{}/slow", world.receiver.port);
    let monitor = world.monitor(json!(1), json!({"webhook": {"url": url}})).await;
    world.receiver.set("/slow", Reply::status(200).held());
    for (made, wait, ok) in [(1, SECOND * 5 - Duration::from_millis(1), true), (2, SECOND * 5, false)] {
        world.network.answer_once("hooks.test", &["127.0.0.1"]);
        let (answer, ()) = tokio::join!(monitor.post("/webhook/test"), async {
            world.receiver.wait_for("/slow", made).await;
            world.clock.skip(wait);
            ok.then(|| world.receiver.release());
        });
        assert_eq!(answer.data()["attempts"][0]["ok"], ok);
    }
    world.network.hang_once("hooks.test");
    let (answer, ()) = tokio::join!(monitor.post("/webhook/test"), async {
        while world.network.lookups.lock().unwrap().len() < 3 {
            tokio::task::yield_now().await;
        }
        world.clock.skip(SECOND * 5);
    });
    let attempt = answer.data()["attempts"][0].take();
    assert_eq!((&attempt["status_code"], &attempt["error"]), (&Value::Null, &json!("no complete answer within 5 s")));
    world.advance(SECOND).await;
}

async fn ten_failures_in_a_row_disable_the_webhook_until_it_is_set_again(world: &World) {
    let monitor = world.monitor(json!(0), json!({"interval": "24h"})).await;
    monitor.receive_with(Reply::status(500));
    for n in 1..=3 {
        monitor.sees(json!(n)).await;
    }
    world.advance(MINUTE * 10).await;
    assert_eq!(monitor.read().await["webhook"]["disabled"], false);
    monitor.sees(json!(4)).await;

    let disabled = monitor.read().await;
    assert_eq!(
        (&disabled["webhook"]["disabled"], &disabled["webhook"]["consecutive_failures"]),
        (&json!(true), &json!(10))
    );
    assert_eq!(
        (each(&disabled["notices"], "/type"), &disabled["status"]),
        (json!(["webhook_disabled"]), &json!("active"))
    );
    monitor.post("/webhook/test").await.refused(409, "WEBHOOK_DISABLED", &["PATCH"]);
    let run = monitor.sees(json!(5)).await;
    assert_eq!(
        (&run["status"], &run["delta"]["summary"]["changed"], &run["deliveries"]),
        (&json!("changed"), &json!(1), &json!([]))
    );

    monitor.receive_with(Reply::status(200));
    let enabled = monitor.change(json!({"webhook": {"url": disabled["webhook"]["url"]}})).await.data();
    assert_eq!(
        enabled["webhook"],
        json!({"url": disabled["webhook"]["url"], "disabled": false, "consecutive_failures": 0})
    );
    assert_eq!(enabled["notices"], json!([]));
    for wait in [Duration::ZERO, HOUR] {
        world.advance(wait).await;
        let runs = monitor.runs().await;
        assert_eq!(
            each(&runs, "/deliveries/0/status"),
            json!([null, "dropped", "dropped", "dropped", "dropped", null])
        );
        assert_eq!(
            (each(&runs, "/deliveries/0/next_attempt_at"), monitor.webhooks().len()),
            (json!(vec![Value::Null; 6]), 10)
        );
    }
    monitor.sees(json!(6)).await;
    assert!(verify(monitor.secret(), &monitor.webhooks()[10]).is_some());
}

async fn a_success_resets_the_count_and_test_events_add_to_it(world: &World) {
    let monitor = world.monitor(json!(0), json!({})).await;
    for (status, attempts, failures) in [(500, 9, 9), (200, 1, 0), (500, 9, 9)] {
        monitor.receive_with(Reply::status(status));
        futures::future::join_all((0..attempts).map(|_| monitor.post("/webhook/test"))).await;
        assert_eq!(monitor.read().await["webhook"]["consecutive_failures"], failures);
    }
    monitor.post("/webhook/test").await.data();
    assert_eq!(monitor.read().await["webhook"]["disabled"], true);
}

async fn an_attempt_cut_off_by_a_crash_is_made_again(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    world.receiver.play(&monitor.path, [Reply::status(200).held(), Reply::status(200)]);
    tokio::select! {
        _ = monitor.sees(json!(2)) => panic!("the attempt was not held"),
        () = world.receiver.wait_for(&monitor.path, 1) => world.restart_with(&[]).await,
    }
    world.advance(MINUTE * 5).await;
    let (ended, webhooks) = (delivery(&monitor, 2).await, monitor.webhooks());
    assert_eq!((&ended["status"], each(&ended["attempts"], "/attempt")), (&json!("delivered"), json!([1])));
    assert_eq!((webhooks.len(), &webhooks[0].body), (2, &webhooks[1].body));
}
