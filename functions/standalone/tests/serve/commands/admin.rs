//! `watchbell admin`.

use serde_json::{Value, json};

use super::{Desk, Outcome};

#[test]
fn an_operator_gives_someone_an_account_credits_and_a_key() {
    let desk = Desk::new();
    desk.run(&["admin", "accounts", "add", "--name", "shop", "--credits", "0", "--monitor-limit", "1"])
        .says(&["0 active of 1"]);
    let key = desk.json(&["admin", "keys", "add", "shop", "--name", "till", "--credit-limit", "50", "--overage"]);
    let [id, secret] = ["id", "key"].map(|field| key[field].as_str().unwrap());
    let as_shop = |arguments: &[&str]| Outcome::of(desk.command(arguments).env("WATCHBELL_API_KEY", secret));
    let add = ["add", &desk.publish("/stock", 1)];

    as_shop(&add).fails(2, &["public host", "WATCHBELL_ALLOW_ORIGINS"]);
    desk.run(&["admin", "accounts", "set", "shop", "--trusted"]).says(&["true"]);
    as_shop(&add).fails(6, &["INSUFFICIENT_CREDITS", "admin credits"]);
    assert_eq!(desk.json(&["admin", "credits", "shop", "9"])["credits_remaining"], 9);
    as_shop(&add).says(&["mon_"]);
    as_shop(&add).fails(6, &["MONITOR_LIMIT_REACHED"]);
    as_shop(&["account"]).says(&["shop", "1 active of 1", "till", "REQUESTS"]);
    desk.run(&["admin", "accounts", "list"]).says(&["shop", "1 of 1", "default", "unmetered"]);
    desk.run(&["admin", "accounts", "set", "shop", "--credits", "none"]).says(&[]);
    assert_eq!(desk.json(&["admin", "accounts", "show", "shop"])["credits_remaining"], Value::Null);

    let changed = desk.json(&["admin", "keys", "set", id, "--credit-limit", "none", "--overage=false"]);
    assert_eq!(
        [&changed["credit_limit"], &changed["overage"], &changed["name"]],
        [&json!(null), &json!(false), &json!("till")]
    );
    desk.run(&["admin", "keys", "revoke", secret]).fails(2, &["keys list"]);
    desk.run(&["admin", "keys", "revoke", id]).says(&["revoked"]);
    assert!(!desk.run(&["admin", "keys", "list", "shop"]).says(&[id, "revoked"]).contains(secret));
    as_shop(&["list"]).fails(4, &["WATCHBELL_API_KEY"]);
    Outcome::of(desk.command(&["admin", "accounts", "list"]).env("WATCHBELL_ADMIN_TOKEN", "wrong"))
        .fails(4, &["WATCHBELL_ADMIN_TOKEN"]);
}

#[test]
fn an_operator_manages_feeds_and_endpoints() {
    let desk = Desk::new();
    let url = desk.publish("/feed", "<rss><channel></channel></rss>");
    let feed = desk.json(&["admin", "feeds", "add", &url]);
    desk.run(&["admin", "feeds", "list"]).says(&[&url]);
    desk.run(&["admin", "feeds", "rm", feed["id"].as_str().unwrap()]).says(&["Deleted feed_"]);
    assert_eq!(desk.json(&["admin", "feeds", "list"]), json!([]));

    let template = desk.publish("/orders/north", json!({"orders": [{"ref": 1}]})).replace("north", "{shop}");
    let flags = [
        "--select",
        "$.orders",
        "--price",
        "5",
        "--param",
        r#"{"name": "state", "default": "open"}"#,
        "-H",
        "X-Key: k",
    ];
    desk.run(&[&["admin", "endpoints", "set", "acme/orders", &template], &flags[..]].concat()).says(&["acme/orders"]);
    assert_eq!(desk.runtime.block_on(desk.server.get("/v1/acme/orders?shop=north")), json!({"items": [{"ref": 1}]}));
    let request = desk.requests_for("/orders/north").remove(0);
    assert_eq!((request.uri.query(), request.headers["x-key"].as_bytes()), (Some("state=open"), &b"k"[..]));
    desk.run(&["admin", "endpoints", "set", "web/page", "--off"]).says(&["false", "built in"]);
    desk.run(&["admin", "endpoints", "rm", "acme/orders"]).says(&["no longer offered"]);
    assert_eq!(desk.json(&["admin", "endpoints", "list"]).as_array().unwrap().len(), 1);
    desk.run(&["admin", "endpoints", "rm", "../accounts"]).fails(2, &["only letters"]);
}
