//! `POST /v1/monitors/suggest`.

use crate::support::*;

on_both!(
    no_rule_is_suggested_for_an_ignored_field,
    a_suggestion_makes_a_monitor_for_one_fetch_and_one_charge,
    the_body_says_what_a_url_is,
    an_evident_list_is_selected,
    a_record_starts_on_quiet_rules,
    a_platforms_url_gets_its_endpoint,
    the_caller_can_say_how_to_read_it,
    a_suggestion_that_fails_is_free,
);

const ROUTE: &str = "/v1/monitors/suggest";

async fn suggested(world: &World, reply: impl Into<Reply>) -> Value {
    world.source.set("/doc", reply);
    world.user.post(ROUTE, json!({"url": world.source.url("/doc?token=1")})).await.data()
}

fn creation(suggestion: &Value) -> Value {
    ["name", "target", "interval", "rules"].into_iter().map(|name| (name, suggestion[name].clone())).collect()
}

async fn a_suggestion_makes_a_monitor_for_one_fetch_and_one_charge(world: &World) {
    let shelf =
        |price| json!({"total": 2, "shop": {"all goods": [{"sku": "a", "price": price}, {"sku": "b", "price": 2}]}});
    world.source.set("/doc", shelf(1));
    let (user, url) = (world.metered(5).await, world.source.url("/doc"));
    let suggestion = user.post(ROUTE, json!({"url": format!(" <{url}>.")})).await.data();
    let target = json!({"platform": "web", "endpoint": "json", "params": {"url": url, "select": "$.shop[\"all goods\"]", "id": "sku"}});
    let rules = json!([{"on": "new_items", "remember_days": 30}]);
    assert_eq!(
        creation(&suggestion),
        json!({"name": "127.0.0.1/doc", "target": target, "interval": "1h", "rules": rules})
    );
    assert_eq!(each(&suggestion["items"], "/id"), json!(["sku=a", "sku=b"]));
    assert_eq!((user.balance().await, world.source.received("/doc").len()), (json!(4), 1));

    let id = user.post("/v1/monitors", creation(&suggestion)).await.data()["id"].take();
    world.settle().await;
    world.source.set("/doc", shelf(9));
    let run = user.post(&format!("/v1/monitors/{}/run", id.as_str().unwrap()), json!({})).await.data();
    assert_eq!(run["delta"]["summary"], json!({"added": 0, "removed": 0, "changed": 1}));
}

async fn the_body_says_what_a_url_is(world: &World) {
    let rss = "\u{feff}<?xml version='1.0'?><!-- c --><rss><channel><title><![CDATA[Q &amp; A]]></title><item><title>One</title></item></channel></rss>";
    let atom = "<feed xmlns='http://www.w3.org/2005/Atom'><entry><title>One</title></entry></feed>";
    let json_feed = r#"{"version": "https://jsonfeed.org/version/1.1", "title": "Notes", "items": [{"id": "1"}]}"#;
    let cases = [
        (rss, "text/html", "feed", "Q & A", "new_items"),
        (atom, "text/plain", "feed", "127.0.0.1/doc", "new_items"),
        (json_feed, "application/json", "feed", "Notes", "new_items"),
        (r#"[{"id": 1, "text": "<rss>"}]"#, "text/html", "json", "127.0.0.1/doc", "new_items"),
        ("42", "application/json", "json", "127.0.0.1/doc", "field_change"),
        ("<!doctype html><title>Hours</title><p>9 to 5", "application/json", "page", "Hours", "text_change"),
        ("[core]\nopen = true", "text/plain", "page", "127.0.0.1/doc", "text_change"),
    ];
    for (body, declared, endpoint, name, rule) in cases {
        let found = suggested(world, Reply::from(body).header("content-type", declared)).await;
        assert_eq!([&found["target"]["endpoint"], &found["name"], &found["rules"][0]["on"]], [endpoint, name, rule]);
        assert_eq!(found["notices"], json!([]), "{body}");
    }
}

async fn an_evident_list_is_selected(world: &World) {
    let many = Value::from_iter((0..40).map(|id| json!({"id": id})));
    let cases = [
        (json!({"count": 40, "jobs": many}), json!("$.jobs")),
        (json!({"jobs": many, "facets": [{"a": 1}], "errors": []}), json!("$.jobs")),
        (json!({"total": 0, "results": []}), json!("$.results")),
        (json!({"jobs": many, "people": many}), Value::Null),
        (json!({"id": 7, "images": many}), Value::Null),
        (json!({"about": "a long text that outweighs the list", "links": [{"a": 1}]}), Value::Null),
        (json!({"name": "lamp", "tags": ["a", "b", "c", "d", "e", "f"]}), Value::Null),
    ];
    for (document, select) in cases {
        let found = suggested(world, document.clone()).await;
        assert_eq!(
            (&found["target"]["params"]["select"], &found["is_list"]),
            (&select, &json!(!select.is_null())),
            "{document}"
        );
    }
}

async fn a_record_starts_on_quiet_rules(world: &World) {
    let text = |field| json!({"on": "text_change", "field": field});
    let moved = |field| json!({"on": "field_change", "field": field});
    let drift = |field| json!({"on": "field_change", "field": field, "op": "changed_by_pct", "value": 5, "since": "last_alert"});
    let shop = r#"<meta property="product:price:amount" content="9.50"><meta property="product:availability" content="in stock"><p>Lamp"#;
    let cases: [(Reply, _); 5] = [
        (
            json!({"id": 1, "updatedAt": 1, "views": 10, "price": "9.50", "page": {"status": "up", "request_id": "x"}})
                .into(),
            json!([text("page.status"), moved("price"), drift("views")]),
        ),
        (json!({"motto": "hello", "generated_at": "noon"}).into(), json!([text("motto")])),
        (json!({"tags": ["a"]}).into(), json!([{"on": "any_change"}])),
        ("<p>Open".into(), json!([text("content.text")])),
        (shop.into(), json!([text("content.text"), text("offer.in_stock"), moved("offer.price")])),
    ];
    for (reply, rules) in cases {
        let found = suggested(world, reply).await;
        assert_eq!((&found["rules"], &found["notices"]), (&rules, &json!([])));
    }
}

async fn a_platforms_url_gets_its_endpoint(world: &World) {
    world.source.set(
        "/api.github.com/repos/a/b",
        json!({"id": 1, "full_name": "a/b", "stargazers_count": 5, "forks_count": 1}),
    );
    let found = world.user.post(ROUTE, json!({"url": "github.com/a/b"})).await.data();
    assert_eq!([&found["name"], &found["interval"]], ["a/b", "6h"]);
    assert_eq!(each(&found["rules"], "/field"), json!(["entity.stats.stars"]));
    let target = json!({"platform": "github", "endpoint": "repo", "params": {"owner": "a", "repo": "b"}, "url": "github.com/a/b"});
    assert_eq!(world.user.post("/v1/monitors", creation(&found)).await.data()["target"], target);
    world.settle().await;

    world.source.set("/api.github.com/repos/a/b/releases", json!([]));
    let found =
        world.user.post(ROUTE, json!({"url": "github.com/a/b/releases", "params": {"prereleases": true}})).await.data();
    assert_eq!((&found["name"], &found["target"]["params"]["prereleases"]), (&json!("a/b releases"), &json!(true)));
    let video = world.user.post(ROUTE, json!({"url": "https://youtu.be/dQw4w9WgXcQ"})).await;
    video.refused(422, "INVALID_PARAMS", &["WATCHBELL_YOUTUBE_KEY"]);
}

async fn the_caller_can_say_how_to_read_it(world: &World) {
    let url = world.source.url("/doc?k={{k}}");
    let ask = async |mut body: Value| {
        (body["url"], body["params"]["secrets"]) = (url.as_str().into(), json!({"k": "hush-hush"}));
        world.user.post(ROUTE, body).await
    };
    world.source.set(
        "/doc",
        "<rss><channel><title>For hush-hush</title><item><description>One</description></item></channel></rss>",
    );
    assert_eq!(ask(json!({})).await.data()["name"], "For [secret]");
    assert_eq!(world.source.received("/doc")[0].query, "k=hush-hush");
    assert_eq!(ask(json!({"as": "page"})).await.data()["target"]["endpoint"], "page");
    ask(json!({"params": {"select": "$.a"}})).await.refused(502, "UPSTREAM_ERROR", &["instead of JSON"]);
    ask(json!({"params": {"select": "$["}})).await.refused(422, "INVALID_PARAMS", &["JSONPath"]);
    ask(json!({"params": {"select": "p >"}})).await.refused(422, "INVALID_PARAMS", &["CSS"]);

    world.source.set("/doc", json!({"results": [{"id": 1}]}));
    let rules = json!([{"on": "field_change", "field": "cost"}]);
    let whole = ask(json!({"params": {"select": "$"}, "rules": rules})).await.data();
    assert_eq!((&whole["is_list"], &whole["rules"]), (&json!(false), &rules));
    assert_eq!(each(&whole["notices"], "/type"), json!(["field_not_found"]));
}

async fn a_suggestion_that_fails_is_free(world: &World) {
    let (user, url) = (world.metered(1).await, json!({"url": world.source.url("/doc")}));
    user.post(ROUTE, url.clone()).await.refused(404, "NOT_FOUND", &[]);
    for (body, words) in [("PK\u{3}\u{4}\0\0", "not JSON, a feed or a page"), ("<rss><channel><item>", "cut short")] {
        world.source.set("/doc", body);
        user.post(ROUTE, url.clone()).await.refused(502, "UPSTREAM_ERROR", &[words]);
    }
    user.post(ROUTE, json!({"url": "not a url"})).await.refused(422, "INVALID_PARAMS", &["url"]);
    user.post(ROUTE, json!({})).await.refused(422, "INVALID_TARGET", &["url"]);
    assert_eq!(user.balance().await, 1);

    let fetches = world.source.all_received().len();
    let untrusted = world.admin.new_account(json!({})).await;
    untrusted.post(ROUTE, url.clone()).await.refused(422, "INVALID_PARAMS", &["url"]);
    world.metered(0).await.post(ROUTE, url).await.refused(402, "INSUFFICIENT_CREDITS", &[]);
    assert_eq!(world.source.all_received().len(), fetches);
}

async fn no_rule_is_suggested_for_an_ignored_field(world: &World) {
    world.source.set("/doc", json!({"price": 120, "status": "up"}));
    let body = json!({"url": world.source.url("/doc"), "options": {"ignore": ["price"]}});
    let suggestion = world.user.post(ROUTE, body).await.data();
    assert_eq!((each(&suggestion["rules"], "/field"), &suggestion["notices"]), (json!(["status"]), &json!([])));
}
