//! Prices, the ledger and the request log.

use futures::future::join_all;

use crate::support::*;

on_both!(
    a_run_costs_its_price_and_a_failed_one_nothing,
    a_cache_hit_is_free,
    the_cache_never_takes_a_monitor_back_in_time,
    an_unmetered_account_is_told_prices_and_never_refused,
    a_keys_limit_holds_for_the_utc_month,
    a_new_limit_counts_what_the_month_has_used,
    racing_runs_never_overdraw_and_the_log_explains_the_balance,
    the_log_pages_newest_first_through_shared_items,
    a_lost_log_write_is_made_good_by_the_next_run,
    use_is_reported_by_day_and_outlives_the_log,
    an_answer_too_large_to_send_is_not_charged,
);

const REPO: &str = "/api.github.com/repos/a/b";
const CALL: &str = "/v1/github/repo?owner=a&repo=b";

fn on_github() -> Value {
    json!({"target": {"platform": "github", "endpoint": "repo", "params": {"owner": "a", "repo": "b"}}})
}

fn charged(log: &[Value]) -> u64 {
    log.iter().map(|entry| entry["credits_charged"].as_u64().unwrap()).sum()
}

async fn a_run_costs_its_price_and_a_failed_one_nothing(world: &World) {
    let user = world.metered(10).await;
    let monitor = world.new_monitor(&user, json!(1), json!({})).await;
    assert_eq!(user.balance().await, 10);
    world.settle().await;
    let paid = monitor.post("/run").await;
    assert_eq!(
        (&paid.headers["x-credits-remaining"], &paid.json()["metadata"]["credits_used"]),
        (&8.into(), &json!(1))
    );

    monitor.serve(Reply::status(500));
    let failed = monitor.post("/run").await;
    assert_eq!((failed.headers.get("x-credits-remaining"), &failed.data()["credits_charged"]), (None, &json!(0)));
    for free in ["", "/runs", "/timeseries", "/export"] {
        assert_eq!(monitor.get(free).await.status, 200);
    }
    monitor.post("/webhook/test").await.data();
    assert_eq!((user.balance().await, &monitor.read().await["credits_spent"]), (json!(8), &json!(2)));

    let (log, runs) = (user.log().await, monitor.runs().await);
    let entry = json!({
        "id": log[0]["id"], "at": "2027-01-15T10:00:00+00:00", "key_id": user.key, "endpoint": "web/json", "monitor_id": monitor.id,
        "run_id": runs[2]["id"], "watch_id": null, "credits_charged": 0, "overage_credits": 0, "cached": false, "error_type": "UPSTREAM_ERROR",
    });
    assert_eq!((&log[0], each(&log, "/credits_charged")), (&entry, json!([0, 1, 1])));
    assert_eq!(log[0]["id"], failed.json()["metadata"]["request_id"]);
}

async fn a_cache_hit_is_free(world: &World) {
    let user = world.metered(10).await;
    world.source.set(REPO, json!({"id": 1, "stargazers_count": 5}));
    let monitor = world.new_monitor(&user, "", on_github()).await;
    world.advance(SECOND * 299).await;
    let (run, call) = (monitor.post("/run").await, user.get(CALL).await);
    assert_eq!(
        (&run.data()["cached"], &run.data()["credits_charged"], run.headers.get("x-credits-remaining")),
        (&json!(true), &json!(0), None)
    );
    assert_eq!(
        call.json()["metadata"],
        json!({"request_id": user.log().await[0]["id"], "cached": true, "age_s": 299, "credits_used": 0})
    );
    assert_eq!((user.balance().await, world.source.received(REPO).len()), (json!(9), 1));

    world.advance(SECOND).await;
    let call = user.get(CALL).await;
    assert_eq!(
        (&call.headers["x-credits-remaining"], &call.data()["entity"]["stats"]["stars"]),
        (&8.into(), &json!(5))
    );

    world.restart_with(&[("WATCHBELL_CACHE_SECONDS", "0")]).await;
    for _ in 0..2 {
        assert_eq!(monitor.post("/run").await.data()["cached"], false);
    }
    assert_eq!(user.balance().await, 6);
}

async fn the_cache_never_takes_a_monitor_back_in_time(world: &World) {
    world.source.set(REPO, json!({"id": 1, "stargazers_count": 5}));
    let monitor = world.monitor("", on_github()).await;
    let first_process = world.current_router();

    world.restart_with(&[]).await;
    world.clock.skip(SECOND);
    world.source.set(REPO, json!({"id": 1, "stargazers_count": 6}));
    assert_eq!(monitor.post("/run").await.data()["status"], "changed");
    let with_older_cache = Client { router: first_process, ..world.user.clone() };
    assert_eq!(with_older_cache.post(&monitor.route("/run"), json!({})).await.data()["status"], "unchanged");
}

async fn an_unmetered_account_is_told_prices_and_never_refused(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    let run = monitor.post("/run").await;
    assert_eq!((run.headers.get("x-credits-remaining"), &run.data()["credits_charged"]), (None, &json!(1)));
    let account = world.user.get("/account").await.json();
    assert_eq!(
        (&account["credits_remaining"], &account["key"]["credits_used"], &account["active_monitors"]),
        (&Value::Null, &json!(2), &json!(1))
    );
}

async fn a_keys_limit_holds_for_the_utc_month(world: &World) {
    // Overage is for the Watches API, and lifts no limit here.
    let limited = world.admin.new_key(&world.user.account, json!({"credit_limit": 2, "overage": true})).await;
    world.source.set("/doc", json!(1));
    let call = format!("/v1/web/json?url={}", world.source.url("/doc"));
    for month_end in ["2027-01-31T23:59:59Z", "2027-02-28T23:59:59Z", "2027-03-31T23:59:59Z", "2027-04-30T23:59:59Z"] {
        let answers = join_all((0..4).map(|_| limited.get(&call))).await;
        assert_eq!(answers.iter().filter(|answer| answer.status == 200).count(), 2);
        world.clock.set(time(&json!(month_end)));
        limited.get(&call).await.refused(402, "KEY_BUDGET_EXCEEDED", &["2 of its 2"]);
        assert_eq!(
            (world.user.get(&call).await.status, &limited.get("/account").await.json()["key"]["credits_used"]),
            (200, &json!(2))
        );
        world.clock.skip(SECOND);
    }
    let ledger = world.table.items().await.into_iter().find(|item| item.key.sort == "ledger").unwrap();
    assert_eq!(ledger.counters.len(), 2, "old months are forgotten");
    world.advance(MINUTE).await;
}

async fn a_new_limit_counts_what_the_month_has_used(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    world.advance(HOUR * 2 + MINUTE * 5).await;
    let key = world.admin.patch(&format!("/admin/keys/{}", world.user.key), json!({"credit_limit": 4})).await.data();
    assert_eq!(key["credits_used"], 3);
    monitor.post("/run").await.data();
    monitor.post("/run").await.refused(402, "KEY_BUDGET_EXCEEDED", &["4 of its 4"]);
}

async fn racing_runs_never_overdraw_and_the_log_explains_the_balance(world: &World) {
    let user = world.metered(7).await;
    let monitors = join_all((0..12).map(|_| world.new_monitor(&user, Reply::from(json!(1)).held(), json!({})))).await;
    // Every run has passed the check of the balance before any of them commits.
    tokio::join!(world.settle(), async {
        join_all(monitors.iter().map(|monitor| world.source.wait_for(&monitor.path, 1))).await;
        world.source.release();
    });
    let listed = user.all("/v1/monitors", "monitors").await;
    let count = |field: &str, value: &str| listed.iter().filter(|monitor| monitor[field] == value).count();
    assert_eq!((count("last_run_status", "baseline"), count("paused_reason", "insufficient_credits")), (7, 5));
    assert_eq!(user.get("/account").await.json()["active_monitors"], 7);

    join_all(monitors.iter().map(|monitor| async { user.delete(&monitor.route("")).await.data() })).await;
    world.admin.post(&format!("/admin/accounts/{}/credits", user.account), json!({"amount": 3})).await.data();
    world.clock.skip(DAY * 400);
    world.advance(MINUTE * 10).await;
    assert_eq!((user.balance().await, charged(&user.log().await)), (json!(3), 7));
}

async fn the_log_pages_newest_first_through_shared_items(world: &World) {
    let monitors = join_all((0..7).map(|_| world.new_monitor(&world.user, json!(1), json!({})))).await;
    world.settle().await;
    world.clock.skip(HOUR + MINUTE * 5);
    world.advance(MINUTE).await;
    let log = world.user.log().await;
    assert_eq!((log.len(), world.table.keys_in("log#").await.len()), (14, 8));
    for limit in [1, 3, 7] {
        assert_eq!(world.user.all(&format!("/v1/requests?limit={limit}"), "requests").await, log);
    }
    assert!(log.windows(2).all(|pair| pair[0]["id"].as_str() > pair[1]["id"].as_str()));
    let newest = monitors[0].last_run().await;
    assert!(log[..7].iter().any(|entry| entry["run_id"] == newest["id"]));
    world.user.get("/v1/requests?after=1").await.refused(422, "INVALID_PARAMS", &["after"]);
}

async fn a_lost_log_write_is_made_good_by_the_next_run(world: &World) {
    let (kept, deleted) = (world.monitor(json!(1), json!({})).await, world.monitor(json!(1), json!({})).await);
    world.table.fail_write_to("log#");
    world.clock.skip(HOUR + MINUTE * 5);
    world.advance(MINUTE).await;
    assert_eq!((kept.runs().await.len(), world.user.log().await.len()), (2, 2));

    world.user.delete(&deleted.route("")).await.data();
    world.advance(HOUR * 2 + MINUTE * 5).await;
    let log = world.user.log().await;
    assert_eq!(
        [&kept, &deleted].map(|monitor| log.iter().filter(|entry| entry["monitor_id"] == monitor.id).count()),
        [4, 2]
    );
}

async fn use_is_reported_by_day_and_outlives_the_log(world: &World) {
    let monitor = world.monitor(json!(1), json!({"interval": "6h"})).await;
    world.advance(HOUR * 22).await;
    monitor.sees(Reply::status(500)).await;
    monitor.change(json!({"status": "paused"})).await.data();
    let expected = json!([{"date": "2027-01-15", "requests": 3, "credits": 3}, {"date": "2027-01-16", "requests": 2, "credits": 1}]);
    assert_eq!(world.user.get("/account").await.json()["usage_by_day"], expected);

    world.advance(DAY * 36).await;
    let account = world.user.get("/account").await.json();
    assert_eq!((&account["usage_by_day"], &account["key"]["credits_used"]), (&expected, &json!(0)));
    assert!(world.user.log().await.is_empty(), "entries that lowered no balance are kept for 35 days");
}

async fn an_answer_too_large_to_send_is_not_charged(world: &World) {
    let user = world.metered(1).await;
    world.source.set("/large", json!("x".repeat(6_500_000)));
    let answer = user.get(&format!("/v1/web/json?url={}", world.source.url("/large"))).await;
    let expected = if world.aws.is_some() { (413, json!(1)) } else { (200, json!(0)) };
    assert_eq!((answer.status, user.balance().await), expected);
}
