//! Accounts, keys, and who may see what.

use crate::support::*;

on_both!(
    routes_need_the_right_credential,
    accounts_have_defaults_and_can_be_changed_and_listed,
    keys_are_shown_once_and_stored_as_hashes,
    a_suspended_or_revoked_key_is_refused,
    bad_admin_input_names_the_field,
    one_account_cannot_reach_or_detect_anothers_monitor,
    unknown_routes_and_methods_get_the_envelope,
);

async fn routes_need_the_right_credential(world: &World) {
    let with = |header| Client::new(world.admin.router.clone(), header);
    let key = world.user.header.clone().unwrap().1;
    with(None).get("/v1/monitors").await.refused(401, "MISSING_API_KEY", &["x-api-key"]);
    for wrong in
        ["nonsense".to_owned(), format!("{key}0"), key[..key.len() - 1].to_owned(), "the-admin-token".to_owned()]
    {
        with(Some(("x-api-key", wrong))).get("/v1/monitors").await.refused(401, "INVALID_API_KEY", &[]);
    }
    world.user.get("/admin/accounts").await.refused(401, "MISSING_API_KEY", &["Authorization: Bearer"]);
    for wrong in [format!("Bearer {key}"), "Bearer ".to_owned()] {
        with(Some(("authorization", wrong))).get("/admin/accounts").await.refused(401, "INVALID_API_KEY", &[]);
    }
    assert_eq!(with(None).get("/health").await.json(), json!({"status": "ok", "overdue_s": 0}));
    let problem = with(None).get("/account").await;
    assert_eq!((problem.status, &problem.json()["code"]), (401, &json!("missing_api_key")));
    assert_eq!(problem.headers["content-type"], "application/problem+json");
}

async fn accounts_have_defaults_and_can_be_changed_and_listed(world: &World) {
    let created = world.admin.post("/admin/accounts", json!({"name": "acme"})).await;
    let id = created.data()["id"].as_str().unwrap().to_owned();
    let mut expected = json!({
        "id": id, "name": "acme", "created_at": "2027-01-15T10:00:00+00:00", "credits_remaining": null, "trusted": false,
        "active_monitors": 0, "monitor_limit": 25, "watches": 0, "watch_limit": 10, "watch_floor_minutes": 15,
    });
    assert_eq!((created.status, created.data()), (201, expected.clone()));

    let path = format!("/admin/accounts/{id}");
    let changed = world.admin.patch(&path, json!({"credits": 40, "monitor_limit": 3, "watch_floor_minutes": 5})).await;
    (expected["credits_remaining"], expected["monitor_limit"], expected["watch_floor_minutes"]) =
        (40.into(), 3.into(), 5.into());
    assert_eq!(changed.data(), expected);
    assert_eq!(
        world.admin.post(&format!("{path}/credits"), json!({"amount": 2})).await.data()["credits_remaining"],
        42
    );
    assert_eq!(world.admin.patch(&path, json!({"credits": 7})).await.data()["credits_remaining"], 7);
    assert_eq!(world.admin.patch(&path, json!({"credits": null})).await.data()["credits_remaining"], Value::Null);
    assert_eq!(
        each(&world.admin.all("/admin/accounts?limit=1", "accounts").await, "/id"),
        json!([id, world.user.account])
    );
}

async fn keys_are_shown_once_and_stored_as_hashes(world: &World) {
    let second =
        world.admin.new_key(&world.user.account, json!({"name": "ci", "credit_limit": 5, "overage": true})).await;
    let keys = world.admin.all(&format!("/admin/accounts/{}/keys", world.user.account), "keys").await;
    assert_eq!(each(&keys, "/id"), json!([second.key, world.user.key]));
    assert_eq!((each(&keys, "/key"), each(&keys, "/credit_limit")), (json!([null, null]), json!([5, null])));
    let own = second.get("/account").await.json();
    assert_eq!(
        (&own["id"], &own["key"]["name"], &own["key"]["overage"]),
        (&json!(second.account), &json!("ci"), &json!(true))
    );

    let secret = second.header.unwrap().1;
    let random_part = secret.rsplit('_').next().unwrap();
    assert!(world.table.items().await.iter().all(|item| !String::from_utf8_lossy(&item.body).contains(random_part)));
}

async fn a_suspended_or_revoked_key_is_refused(world: &World) {
    for (status, expected) in [("suspended", 401), ("active", 200), ("revoked", 401)] {
        let changed = world.admin.patch(&format!("/admin/keys/{}", world.user.key), json!({"status": status})).await;
        assert_eq!(changed.data()["status"], status);
        assert_eq!(world.user.get("/v1/monitors").await.status, expected);
    }
    world.admin.patch(&format!("/admin/keys/{}", world.user.key), json!({"status": "active"})).await.refused(
        422,
        "INVALID_PARAMS",
        &["revoked"],
    );
}

async fn bad_admin_input_names_the_field(world: &World) {
    let (account, before) = (format!("/admin/accounts/{}", world.user.account), world.table.items().await);
    let cases: [(&str, Value, &[&str]); 7] = [
        ("/admin/accounts", json!({"credits": -1}), &["credits", "whole number from 0"]),
        ("/admin/accounts", json!({"credits": 1.5}), &["credits", "whole number"]),
        ("/admin/accounts", json!({"watch_floor_minutes": 4}), &["watch_floor_minutes", "from 5"]),
        ("/admin/accounts", json!({"credit": 1}), &["`credit`", "`credits`"]),
        (&format!("{account}/credits"), json!({}), &["amount"]),
        (&format!("{account}/credits"), json!({"amount": 5}), &["unmetered"]),
        (&format!("{account}/keys"), json!({"status": "gone"}), &["status", "suspended"]),
    ];
    for (path, body, words) in cases {
        world.admin.post(path, body).await.refused(422, "INVALID_PARAMS", words);
    }
    world.admin.post("/admin/accounts/acc_0000000000000000000000/keys", json!({})).await.refused(
        404,
        "NOT_FOUND",
        &["account"],
    );
    world.admin.patch("/admin/keys/nonsense", json!({})).await.refused(404, "NOT_FOUND", &["key"]);
    assert_eq!(world.table.items().await, before);
}

async fn one_account_cannot_reach_or_detect_anothers_monitor(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({})).await;
    let (stranger, before) = (world.metered(10).await, world.table.items().await);
    let change = json!({"name": "mine", "webhook": {"url": "https://localhost/"}}).to_string();
    let routes =
        [("GET", ""), ("PATCH", ""), ("DELETE", ""), ("GET", "/runs"), ("GET", "/timeseries"), ("GET", "/export")];
    for (method, tail) in
        routes.into_iter().chain(["/run", "/webhook/test", "/webhook/rotate"].map(|tail| ("POST", tail)))
    {
        let mut errors = vec![];
        for id in [&monitor.id, "mon_0000000000000000000000", "nonsense"] {
            let answer = stranger.send(method, &format!("/v1/monitors/{id}{tail}"), change.clone()).await;
            answer.refused(404, "MONITOR_NOT_FOUND", &[]);
            errors.push(answer.json()["error"].clone());
        }
        assert!(errors.iter().all(|error| *error == errors[0]));
    }
    assert!(stranger.all("/v1/monitors", "monitors").await.is_empty());
    assert_eq!(stranger.get(&format!("/v1/monitors?after={}", monitor.id)).await.data()["monitors"], json!([]));
    assert!(stranger.log().await.is_empty());
    assert_eq!(world.table.items().await, before);

    let colleague = world.admin.new_key(&world.user.account, json!({})).await;
    assert_eq!(colleague.get(&monitor.route("")).await.data()["id"], monitor.id);
}

async fn unknown_routes_and_methods_get_the_envelope(world: &World) {
    world.user.get("/v1/monitors/x/y/z").await.refused(404, "NOT_FOUND", &["openapi.json"]);
    let answer = world.user.send("PUT", "/v1/monitors", "").await;
    answer.refused(405, "METHOD_NOT_ALLOWED", &[]);
    assert!(answer.headers["allow"].to_str().unwrap().contains("POST"));
}
