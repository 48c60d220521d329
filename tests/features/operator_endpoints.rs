//! An API provider's own endpoints, and its prices for the built-in ones.

use crate::support::*;

on_both!(
    an_endpoint_joins_the_catalogue_at_its_price,
    each_account_gets_its_own_answers,
    a_key_in_the_url_is_not_served_and_a_new_definition_applies_at_once,
    a_parameter_stays_in_its_place,
    bad_definitions_are_refused,
    built_in_endpoints_can_be_repriced_and_switched_off,
    other_processes_see_changes,
);

const ORDERS: &str = "/admin/endpoints/acme/orders";

async fn define(world: &World) -> Value {
    let definition = json!({
        "url": world.source.url("/shops/{shop}/orders"), "price": 5, "select": "$.orders", "id": "ref",
        "params": [{"name": "state", "choices": ["open", "paid"], "default": "open"}, {"name": "q"}],
        "headers": {"Authorization": "Bearer hush-operator"},
    });
    world.source.set("/shops/a/orders", json!({"orders": [{"ref": "r1", "note": "from hush-operator"}]}));
    world.admin.put(ORDERS, definition).await.data()
}

async fn an_endpoint_joins_the_catalogue_at_its_price(world: &World) {
    let (defined, tenant) = (define(world).await, world.admin.new_account(json!({"credits": 12})).await);
    let target = json!({"platform": "acme", "endpoint": "orders", "params": {"shop": "a"}});
    let monitor = world.new_monitor(&tenant, "", json!({"target": target, "webhook": null})).await;
    world.settle().await;
    assert_eq!((&monitor.created["estimated_credits_per_run"], tenant.balance().await), (&json!(5), json!(7)));
    assert_eq!(monitor.get("/timeseries").await.data()["items"], json!(["ref=r1"]));
    let request = &world.source.received("/shops/a/orders")[0];
    assert_eq!(
        [&request.query, request.header("authorization"), request.header("watchbell-account")],
        ["state=open", "Bearer hush-operator", &tenant.account]
    );

    let (call, document) = (tenant.get("/v1/acme/orders?shop=a").await, tenant.get("/openapi.json").await);
    assert_eq!(call.data(), json!({"items": [{"ref": "r1", "note": "from [secret]"}]}));
    assert_eq!(
        each(&document.json()["paths"]["/v1/acme/orders"]["get"]["parameters"], "/name"),
        json!(["state", "q", "shop"])
    );
    assert_eq!(world.admin.get("/admin/endpoints").await.data(), json!({"endpoints": [defined]}));
    assert!(
        !defined.to_string().contains("hush")
            && !document.text().contains("/shops/")
            && !tenant.get("/v1/platforms").await.text().contains("/shops/")
    );
    tenant.get("/v1/acme/orders?shop=a&state=lost").await.refused(422, "INVALID_PARAMS", &["open, paid"]);

    world.admin.delete(ORDERS).await.data();
    world.admin.delete(ORDERS).await.refused(404, "NOT_FOUND", &[]);
    let run = monitor.post("/run").await.data();
    assert_eq!(
        (&run["error"]["type"], &monitor.read().await["estimated_credits_per_run"]),
        (&json!("INVALID_TARGET"), &json!(0))
    );
}

async fn each_account_gets_its_own_answers(world: &World) {
    define(world).await;
    let other = world.metered(10).await;
    for (caller, cached) in [(&world.user, false), (&world.user, true), (&other, false)] {
        assert_eq!(caller.get("/v1/acme/orders?shop=a").await.json()["metadata"]["cached"], cached);
    }
    world.admin.put(ORDERS, json!({"url": world.source.url("/shops/{shop}/orders")})).await.data();
    assert!(
        world.user.get("/v1/acme/orders?shop=a").await.data()["orders"].is_array(),
        "the old definition's answer was served"
    );
}

async fn a_parameter_stays_in_its_place(world: &World) {
    define(world).await;
    for shop in ["..", ".", "../admin", "a\\..\\b", "a/"] {
        world.user.call("acme/orders", &[("shop", shop)]).await.refused(422, "INVALID_PARAMS", &["shop"]);
    }
    world.user.call("acme/orders", &[("shop", "a?b#{q}"), ("q", "1&admin=1")]).await.refused(404, "NOT_FOUND", &[]);
    let [request] = &world.source.all_received()[..] else { panic!("expected one request") };
    assert_eq!([&request.path, &request.query], ["/shops/a%3Fb%23%7Bq%7D/orders", "state=open&q=1%26admin%3D1"]);

    world.source.set("/shops/a/orders", Reply::redirect(302, &world.receiver.url("/")));
    world.user.get("/v1/acme/orders?shop=a").await.refused(502, "UPSTREAM_ERROR", &["address was refused"]);
}

async fn bad_definitions_are_refused(world: &World) {
    let url = world.source.url("/x");
    let cases = [
        ("acme/x", json!({}), "url is required"),
        ("acme/x", json!({"url": "https://{host}.example.com/"}), "host"),
        ("acme/x", json!({"url": "http://10.0.0.1/"}), "WATCHBELL_ALLOW_ORIGINS"),
        ("acme/x", json!({"url": format!("{url}/{{open")}), "{name}"),
        ("acme/x", json!({"url": url, "params": ["a", "a"]}), "distinct"),
        ("acme/x", json!({"url": url, "params": [{"name": "a", "choices": ["b"], "default": "c"}]}), "default of a"),
        ("acme/x", json!({"url": url, "select": "orders"}), "JSONPath"),
        ("acme/x", json!({"url": url, "headers": {"Host": "x"}}), "headers"),
        ("acme/x", json!({"url": url, "price": -1}), "price"),
        ("Acme/x", json!({"url": url}), "lowercase"),
        ("monitors/x", json!({"url": url}), "cannot be named"),
        ("github/repo", json!({"url": url}), "built in"),
    ];
    for (path, definition, words) in cases {
        world.admin.put(&format!("/admin/endpoints/{path}"), definition).await.refused(422, "INVALID_PARAMS", &[words]);
    }
    assert_eq!(world.admin.get("/admin/endpoints").await.data()["endpoints"], json!([]));
    world.user.put(ORDERS, json!({"url": url})).await.refused(401, "MISSING_API_KEY", &[]);
}

async fn built_in_endpoints_can_be_repriced_and_switched_off(world: &World) {
    let (user, path) = (world.metered(100).await, "/admin/endpoints/hackernews/search");
    world.source.set("/hn.algolia.com/api/v1/search_by_date", json!({"hits": []}));
    let price = async |query: &str| {
        user.call("search/multi", &[("query", query), ("platforms", "hackernews")]).await.json()["metadata"]["credits_used"].take()
    };
    world.admin.put(path, json!({"price": 7})).await.data();
    assert_eq!(price("a").await, 7);

    for switch_off in [("PUT", r#"{"enabled": false}"#), ("DELETE", "")] {
        world.admin.send(switch_off.0, path, switch_off.1).await.data();
        user.get("/v1/hackernews/search?query=a").await.refused(404, "NOT_FOUND", &["switched hackernews/search off"]);
        assert!(!user.get("/v1/platforms").await.text().contains("/v1/hackernews/search"));
        world.admin.put(path, json!({})).await.data();
        assert_eq!(price(switch_off.0).await, 1);
    }
}

async fn other_processes_see_changes(world: &World) {
    let elsewhere = Client { router: world.current_router(), ..world.user.clone() };
    elsewhere.get("/v1/platforms").await.data();
    world.restart_with(&[]).await;
    define(world).await;
    assert_eq!(elsewhere.get("/v1/acme/orders?shop=a").await.status, 200);
    world.admin.delete(ORDERS).await.data();
    world.advance(SECOND * 15).await;
    assert_eq!(elsewhere.get("/v1/acme/orders?shop=a").await.status, 404);
}

async fn a_key_in_the_url_is_not_served_and_a_new_definition_applies_at_once(world: &World) {
    let define = async |select| {
        world
            .admin
            .put(ORDERS, json!({"url": world.source.url("/orders?api_key=hush-key"), "select": select}))
            .await
            .data()
    };
    world.source.set("/orders", Reply::from(json!({"a": 1, "b": "/orders?api_key=hush-key"})).header("etag", "\"1\""));
    define("$.a").await;
    let monitor = world.monitor("", json!({"target": {"platform": "acme", "endpoint": "orders"}})).await;
    define("$.b").await;
    monitor.sees("").await;
    assert_eq!(each(&monitor.events(), "/data/value"), json!(["/orders?api_key=[secret]"]));
    assert_eq!(world.source.received("/orders")[1].header("if-none-match"), "");
}
